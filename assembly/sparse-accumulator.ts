import { importArray, Pointer } from './pointer';
import { candidateRows, candidateScores, neighborRows, selectCandidates } from './top-neighbors';

// A sparse accumulator (Gilbert, Moler and Schreiber, 1992) for positive terms. Each array has a value for each item,
// and one more.

/** By item. It is 0 except for the first `touchedCount` of `touchedItems`. */
export const totals = importArray<f32>('totals');
const touchedItems = importArray<i32>('touchedItems');

/** Added to each term, so that a total is 0 only before its first term. */
const MIN_TERM: f32 = 1e-37;
/** A total up to this counts as 0. */
const MIN_TOTAL: f32 = 1e-30;

let touchedCount = 0;

export function clearTotals(): void {
  const sums = totals;
  const touched = touchedItems;
  for (let position = touchedCount - 1; position >= 0; position--) sums[touched[position]] = 0;
  touchedCount = 0;
}

/** Adds `weight` × each of `count` `scores` to the total of its item. */
export function addToTotals(items: Pointer<i32>, scores: Pointer<f32>, count: i32, weight: f32): void {
  const sums = totals;
  const touched = touchedItems;
  let end = touchedCount;
  for (let position = 0; position < count; position++) {
    const item = items[position];
    // Branchless append: always written, and counted only for a new item.
    touched[end] = item;
    end += i32(sums.viewFrom<i32>(0)[item] === 0);
    sums[item] += weight * scores[position] + MIN_TERM;
  }
  touchedCount = end;
}

/**
 * Writes the items with the `limit` largest positive totals to `neighborRows`, and returns their number. Ties are in
 * order of first use, so the result does not depend on how items are numbered.
 */
export function selectTopItems(limit: i32): i32 {
  const sums = totals.viewFrom<i32>(0);
  const values = candidateScores.viewFrom<i32>(0);
  const touched = touchedItems;
  const items = candidateRows;
  let count = 0;
  for (let position = 0, end = touchedCount; position < end; position++) {
    const item = touched[position];
    const bits = sums[item];
    items[count] = item;
    values[count] = bits;
    count += i32(bits > reinterpret<i32>(MIN_TOTAL));
  }
  const length = selectCandidates(count, limit, null, null);
  for (let rank = 0; rank < length; rank++) neighborRows[rank] = items[neighborRows[rank]];
  return length;
}
