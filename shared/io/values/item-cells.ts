import type { AttributeValue } from '../../domain/catalog/item.ts';
import { isJsonObject } from '../../domain/catalog/item.ts';
import { InputError, quote } from '../../domain/errors.ts';
import { getCellText, isMissing } from '../cells.ts';
import { MAX_ATTRIBUTE_LENGTH } from '../limits.ts';
import { toColumnKey } from '../mapping/columns.ts';
import type { Table } from '../mapping/table.ts';
import type { Row } from '../rows.ts';
import { NumberColumn } from './numbers.ts';

function toKeyMap(positive: string, negative: string): Map<string, boolean> {
  return new Map(
    [positive, negative].flatMap((keys) => keys.split(' ').map((key) => [key, keys === positive] as const)),
  );
}

const BOOLEANS = toKeyMap(
  'true t yes y x on wahr vrai verdadero ja oui si sim tak',
  'false f no n off falsch faux falso nein non nee nej nao nie',
);
/** Values that say by themselves whether an item can be listed, whatever their column is called. */
const LISTING_STATES = toKeyMap(
  'active enabled publish published live public visible available instock lowstock limitedavailability backorder ' +
    'onbackorder preorder availablefororder buildtoorder catalog search catalogsearch both aktiv actif activo auflager ' +
    'verfugbar lieferbar enstock disponible',
  'draft archived unlisted private pending trash deleted inactive disabled unpublished hidden invisible notvisible ' +
    'notvisibleindividually unavailable notavailable outofstock soldout discontinued inaktiv inactif inactivo entwurf ' +
    'brouillon borrador ausverkauft nichtverfugbar nichtauflager epuise rupturedestock agotado',
);
const PRICE_KEY = /^(regular|sale|unit|variant)?price$/;

/** Returns whether a state such as "active" or "sold out" allows listing; undefined for other text. */
export function parseListingState(text: string): boolean | undefined {
  return LISTING_STATES.get(toColumnKey(text.replace(/^https?:\/\/schema\.org\//, '')));
}

/** Parses a boolean, a listing state, or a count (true above 0). Undefined for other text. */
export function parseFlag(text: string): boolean | undefined {
  const digits = /^(-?\d[\d.,]*)(\+|e[+-]?\d+)?$/i.exec(text.normalize('NFKC'))?.[1];
  if (digits) return digits[0] !== '-' && /[1-9]/.test(digits);
  return BOOLEANS.get(toColumnKey(text)) ?? parseListingState(text);
}

/** Splits a cell's list. A cell that is already an array is not split. */
export function readList(row: Row, column: number | undefined, separator: RegExp): string[] {
  const cell = row[column ?? -1];
  const parts = Array.isArray(cell)
    ? cell.map((_, index) => getCellText(cell, index))
    : getCellText(row, column).split(separator);
  return parts.map((part) => part.trim().replaceAll('\\,', ',')).filter((part) => !isMissing(part));
}

/** An object of the entries that have a value; undefined if none has. */
export function omitBlanks<Value>(entries: [string, Value | undefined][]): Record<string, Value> | undefined {
  const kept = entries.filter(([, value]) => value !== undefined && value !== '' && (value as []).length !== 0);
  return kept.length === 0 ? undefined : (Object.fromEntries(kept) as Record<string, Value>);
}

/** Reads an attribute: a number as any locale writes it, a list between `|`, or else text. */
export function createAttributeReader(
  table: Table,
  column: number,
  key = toColumnKey(table.header?.[column] ?? ''),
): (row: Row) => AttributeValue | undefined {
  const numbers = new NumberColumn(table, 'attributes', column);
  const isPrice = PRICE_KEY.test(key);
  return (row) => {
    const cell = row[column];
    if (cell == null || (Array.isArray(cell) && cell.some(isJsonObject))) return undefined;
    if (typeof cell !== 'string' && !(cell instanceof Date))
      return isJsonObject(cell) ? undefined : (cell as AttributeValue);
    const text = getCellText(row, column);
    // Square writes "variable" for a price that is entered at the sale.
    if (isMissing(text) || (isPrice && text === 'variable')) return undefined;
    if (text.includes('|') || key === 'tags') return readList(row, column, key === 'tags' ? /\||(?<!\\),/ : /\|/);
    if (text.length > MAX_ATTRIBUTE_LENGTH) return undefined;
    // Leading zeros and 16 or more digits indicate a code.
    if (!isPrice && (!/\p{Nd}/u.test(text) || /^0\d|\d{16}|\de\d/i.test(text) || table.format === 'json')) return text;
    const number = isPrice ? numbers.parseMoney(text) : numbers.parse(text);
    if (Number.isFinite(number)) return Math.abs(number) > Number.MAX_SAFE_INTEGER ? text : number;
    if (!isPrice) return text;
    // As text, a price would fall outside every range filter.
    throw new InputError(`the price in column ${quote(table.header?.[column])} must be a number, not ${quote(text)}`);
  };
}
