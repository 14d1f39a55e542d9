import type { Row } from './rows.ts';

/** Up to here a double holds every whole number. */
export const EXACT_DIGITS = 15;
/** What databases and spreadsheets write for a missing value. */
export const NULL_MARKERS = new Set(['NULL', '\\N', 'N/A', '#N/A', '(not set)']);
/** These could be ids, so they count as missing only where a row can do without the id. */
const AMBIGUOUS_MISSING = new Set(['null', 'NA', 'n/a', 'NaN', 'nan', 'None', 'undefined', '-']);
function isPrintableAscii(code: number): boolean {
  return code > 32 && code < 127;
}

/** A cell's text without the padding around it. */
export function trimCell(cell: string): string {
  if (cell === '' || (isPrintableAscii(cell.charCodeAt(0)) && isPrintableAscii(cell.charCodeAt(cell.length - 1))))
    return cell;
  const text = cell.trim();
  // After ", " a quoted cell arrives with its quotes still on.
  return cell[0] === ' ' && /^".*"$/s.test(text) ? text.slice(1, -1).replaceAll('""', '"') : text;
}

/** Any cell as text; empty where it is blank or the file has no such column. */
export function getCellText(row: Row, column: number | undefined): string {
  const cell = column === undefined ? undefined : row[column];
  if (typeof cell === 'string') return trimCell(cell);
  return cell == null ? '' : cell instanceof Date ? cell.toISOString() : JSON.stringify(cell);
}

/** Whether `text` is empty or a missing-value marker, such as NULL or N/A. */
export function isMissing(text: string): boolean {
  return text === '' || NULL_MARKERS.has(text) || AMBIGUOUS_MISSING.has(text);
}
