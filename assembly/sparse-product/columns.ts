import { importArray } from '../pointer';

// The inputs that shared/similarity/vector-strategy.ts supplies, and the accumulator.

export declare const rowCount: i32;
export declare const columnCount: i32;
/** Whether the sums are float32 values, and not float64. Each entry's value is then a code in `columnEntries`. */
export declare const isSinglePrecision: bool;
/** A code is a value times this, and is an integer. */
export declare const codeScale: f32;
export declare const hasValues: bool;
/** Whether the current row uses `overlaps`. */
export let isCounted = false;

export function setCounted(value: bool): void {
  isCounted = value;
}

// The transposed matrix. A row is identified by its label: its position in `rowsByLabel`, which is ordered for locality.
export const columnOffsets = importArray<i32>('columnOffsets');
/** Each entry's label, and its signed code from bit `CODE_SHIFT` if it has one. */
export const columnEntries = importArray<i32>('columnEntries');
/** Empty if the entries have codes, or no values. */
export const columnValues = importArray<f64>('columnValues');
export const CODE_SHIFT = 24;
export const LABEL_MASK = (1 << CODE_SHIFT) - 1;

/** The current row's columns, and for each its value times the column's weight. */
export const rowColumns = importArray<i32>('rowColumns');
export const rowFactors = importArray<f64>('rowFactors');

/** By label: the sum of products with the current row. All are 0 between rows. */
export const sums = importArray<u8>('sums');
/** By label: the number of columns in common with the current row, up to 255. All are 0 between rows. */
export const overlaps = importArray<u8>('overlaps');
