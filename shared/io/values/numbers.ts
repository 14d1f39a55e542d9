import { InputError, quote } from '../../domain/errors.ts';
import { EXACT_DIGITS, getCellText, isMissing, trimCell } from '../cells.ts';
import type { Table } from '../mapping/table.ts';
import { describeColumn, searchColumn } from '../mapping/table-columns.ts';
import { FileOptionError } from '../option-error.ts';
import { AmbiguousCell } from '../read-pass.ts';
import type { Row } from '../rows.ts';

type Mark = '.' | ',';

const NUMBER_PATTERN_BY_MARK: Record<Mark, RegExp> = {
  '.': /^[+-]?(\d+|[1-9]\d{0,2}((,\d\d)*,\d{3}|([, '’]\d{3})+)|(?=\.\d))(\.\d*)?(e[+-]?\d+)?$/i,
  ',': /^[+-]?(\d+|[1-9]\d{0,2}([. '’]\d{3})+|(?=,\d))(,\d+)?(e[+-]?\d+)?$/i,
};

const CURRENCY = /^(?<sign>-?)(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3})\s?|\s?(?:\p{Sc}|[A-Z]{3}|kr\.?|zł|Kč)$/gu;

/** Digits with at most two decimals, which mean the same in every locale; else NaN. Faster than `Number`. */
export function parsePlainNumber(text: string): number {
  const { length } = text;
  if (length === 0 || length > EXACT_DIGITS) return Number.NaN;
  let digits = 0;
  let divisor = 1;
  for (let index = 0; index < length; index++) {
    const digit = text.charCodeAt(index) - 48;
    if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
    else if (digit === -2 && divisor === 1 && index >= length - 3 && index < length - 1)
      divisor = index < length - 2 ? 100 : 10;
    else return Number.NaN;
  }
  return digits / divisor;
}

function parseWithMark(mark: Mark, text: string): number {
  const plain = text.normalize('NFKC').replace('−', '-');
  if (!NUMBER_PATTERN_BY_MARK[mark].test(plain)) return Number.NaN;
  return Number(plain.replace(mark === '.' ? /[, '’]/g : /[. '’]/g, '').replace(',', '.'));
}

/** The decimal mark that a text must have been written with, if only one makes it a number. */
function inferMark(text: string): Mark | undefined {
  const [point, comma] = [parseWithMark('.', text), parseWithMark(',', text)].map(Number.isFinite);
  return point === comma ? undefined : point ? '.' : ',';
}

/** Reads numbers as any locale writes them. `1,234` is disambiguated by the rest of its column, or of the first rows. */
export class NumberColumn {
  private readonly table: Table;
  private readonly field: string;
  private readonly column: number;
  private mark?: Mark;

  constructor(table: Table, field: string, column = table.columns[field] ?? -1) {
    this.table = table;
    this.field = field;
    this.column = column;
    const { decimalMark } = table.options;
    if (decimalMark) this.mark = decimalMark === 'comma' ? ',' : '.';
  }

  /** Undefined for a blank. A JSON value that is no text passes through, to be validated later. */
  read(row: Row): number | undefined {
    if (this.column < 0) return undefined;
    const cell = row[this.column];
    if (typeof cell !== 'string') return (cell ?? undefined) as number | undefined;
    const text = trimCell(cell);
    if (text === '' || text === 'NULL' || text === '\\N') return undefined;
    const value = this.parse(text);
    if (!Number.isNaN(value)) return value;
    // Where rows are of several types, NA fills the columns that a type has no use for.
    if (this.table.columns.type !== undefined && isMissing(text)) return undefined;
    throw new InputError(`${this.field} must be a number, not ${quote(text)}`, this.field);
  }

  /** Parses an amount that may have a currency sign or code; NaN for other text. */
  parseMoney(text: string): number {
    const plain = parsePlainNumber(text);
    return Number.isNaN(plain) ? this.parse(text.replace(CURRENCY, '$<sign>'), true) : plain;
  }

  /** NaN for text that is no number. */
  parse(text: string, isMoney = false): number {
    const plain = parsePlainNumber(text);
    if (!Number.isNaN(plain)) return plain;
    const point = parseWithMark('.', text);
    const comma = parseWithMark(',', text);
    if (Number.isNaN(point)) return comma;
    if (Number.isNaN(comma) || point === comma) return point;
    if (!this.mark) throw new AmbiguousCell(() => this.resolveMark(text, isMoney));
    return this.mark === '.' ? point : comma;
  }

  private async resolveMark(text: string, isMoney: boolean): Promise<void> {
    const { table, column } = this;
    const nearby = new Set(table.sample.flatMap((row) => row.map((_, index) => inferMark(getCellText(row, index)))));
    nearby.delete(undefined);
    // Programs write a point, whatever the locale; only spreadsheets that use semicolons as delimiters put it between thousands.
    const usual = table.delimiter !== ';' && (isMoney || text.includes('.')) ? '.' : undefined;
    this.mark = (await searchColumn(table, column, inferMark)) ?? (nearby.size === 1 ? [...nearby][0] : usual);
    if (this.mark) return;

    throw new FileOptionError(
      `${table.path}, column ${describeColumn(table, column)}: ${quote(text)} could be ${parseWithMark('.', text)} or ${parseWithMark(',', text)}, and no other row decides it`,
      (['point', 'comma'] as const).map((value) => ({
        option: 'decimalMark',
        value,
        purpose: `For a decimal ${value}`,
      })),
    );
  }
}
