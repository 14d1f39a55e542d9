import { InputError } from '../domain/errors.ts';

/** Characters in one row or record. Also bounds the search for a closing quote. */
export const MAX_ROW_LENGTH = 4_000_000;
/** Titles and export details may precede the header. */
export const MAX_HEADER_ROW = 30;
const MAX_COLUMN_COUNT = 1000;
/** Applies to JSON, XML and Parquet. */
export const MAX_NESTING_DEPTH = 64;
/** Above the 1,048,576 rows that a spreadsheet can pad a CSV file to. */
export const MAX_BLANK_ROW_RUN = 2_000_000;
const MAX_EXPANSION_RATIO = 200;
/** Output below this size is accepted at any compression ratio. */
const EXPANSION_ALLOWANCE_BYTES = 64 * 2 ** 20;
/** Longer text is prose, which no other item would share, so it is not an attribute. */
export const MAX_ATTRIBUTE_LENGTH = 200;

/** Creates the error for a file whose `subject` exceeds `limit`. */
export function createLimitError(path: string, subject: string, limit: number, unit: string): InputError {
  return new InputError(`${path} has ${subject} over the limit of ${limit.toLocaleString('en')} ${unit}`);
}

/** Throws if `depth` exceeds `MAX_NESTING_DEPTH`. */
export function checkNestingDepth(path: string, depth: number): void {
  if (depth > MAX_NESTING_DEPTH) throw createLimitError(path, 'nesting', MAX_NESTING_DEPTH, 'levels');
}

/** Throws if `length` exceeds `MAX_ROW_LENGTH`. */
export function checkRecordLength(path: string, length: number): void {
  if (length > MAX_ROW_LENGTH) throw createLimitError(path, 'a record', MAX_ROW_LENGTH, 'characters');
}

/** Throws if `columnCount` exceeds `MAX_COLUMN_COUNT`. */
export function checkColumnCount(path: string, columnCount: number): void {
  if (columnCount > MAX_COLUMN_COUNT) throw createLimitError(path, 'a column count', MAX_COLUMN_COUNT, 'columns');
}

/** Throws if the compression ratio exceeds `MAX_EXPANSION_RATIO`. */
export function checkExpansion(path: string, compressedBytes: number, expandedBytes: number): void {
  if (expandedBytes > Math.max(EXPANSION_ALLOWANCE_BYTES, compressedBytes * MAX_EXPANSION_RATIO)) {
    throw createLimitError(path, 'a compression ratio', MAX_EXPANSION_RATIO, 'to 1');
  }
}
