import { toUnicodeEscape } from '../../domain/text.ts';

/** What a spreadsheet could take for a formula, and the mark that guards it, so that the guard can be undone. */
const NEEDS_GUARD = /^[\s=+\-@＝＋－＠']/;
/** What it would save differently, as a number or a date: 007, 1.50, 1E5, $5, 3-4, or more than eleven digits. */
const NUMBER_LIKE = /^(?!(0|[1-9]\d{0,10})$)[.($€£]?\d[\d.,:/%e +)-]*$/;
/** The same for words: true, MAR-1, 1 Dec. */
const WORD_LIKE = /^(true|false|(?=.*\d)[\d /-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[\d /-]*)$/;
/** Matches the cells that must be escaped to survive a round trip through a spreadsheet. */
export const NEEDS_GUARD_TO_RETURN = new RegExp(
  [NEEDS_GUARD, NUMBER_LIKE, WORD_LIKE].map(({ source }) => source).join('|'),
  'i',
);

/**
 * A formula after a character that could be chosen as the separator. A spreadsheet that splits on it ignores the
 * cell's quotes, so the formula starts a cell of its own, as it does after a line break. Prose often has these signs
 * after a space, so there they count only as part of an expression or a call.
 */
const EMBEDDED_FORMULA = /[;|\t\r\n][ "]*[=+\-@＝＋－＠]| "*(?:[=＝]\S|[+\-@＋－＠][\w.]*[(|!])/;
const FORMULA_START = /(?<![\p{L}\p{N}])[=+\-@＝＋－＠]/gu;

/** Besides what RFC 4180 quotes: a guard, another possible separator, an outer space and a byte order mark. */
const NEEDS_QUOTES = /[",\r\n;\t\uFEFF]|^[' ]| $/;

function guardCell(text: string, guard: RegExp): string {
  if (EMBEDDED_FORMULA.test(text)) return `'${JSON.stringify(text).replace(FORMULA_START, toUnicodeEscape)}`;
  return guard.test(text) ? `'${text}` : text;
}

/** Returns one cell of CSV, as `toCsv` does. */
export function formatCell(cell: string | number | undefined, guard: RegExp): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  const text = guardCell(cell, guard);
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * Lines of CSV in which text stays text. A cell that matches `guard` gets a leading `'`. A cell with an embedded
 * formula is written as `'` and a JSON string in which the formula's first character is escaped.
 */
export function toCsv(rows: (string | number | undefined)[][], guard = NEEDS_GUARD): string {
  return rows.map((row) => `${row.map((cell) => formatCell(cell, guard)).join(',')}\n`).join('');
}
