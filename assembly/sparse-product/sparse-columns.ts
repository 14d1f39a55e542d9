import { importArray, Pointer, prefetchBytes } from '../pointer';
import { addTerms } from '../scatter';
import { candidateRows } from '../top-neighbors';
import {
  CODE_SHIFT,
  codeScale,
  columnEntries,
  columnOffsets,
  columnValues,
  hasValues,
  isCounted,
  overlaps,
  rowColumns,
  rowFactors,
  sums,
} from './columns';

// Columns are first expanded into one list of labels and terms, and then added to the accumulator. The first step
// overlaps the cache misses of several columns, and the second is one long loop with no unpredictable branch.

/** `Sum` values, for the rows that were expanded and not yet added. */
export const terms = importArray<u8>('terms');
/** The list is added once it has this many terms, so that it stays in the L1 cache. */
declare const termBatchLength: i32;

/** A column without values that is this long is added without being expanded. */
const MIN_DIRECT_LENGTH = 64;
/** Columns are prefetched until they have this many entries. */
const PREFETCH_LENGTH = 2048;

/** Prefetches the row's next columns, from `first`, and returns the end of those columns. */
function prefetchColumns(first: i32, degree: i32): i32 {
  const offsets = columnOffsets;
  const entries = columnEntries;
  const columns = rowColumns;
  let entry = first;
  for (let length = 0; entry < degree && length < PREFETCH_LENGTH; entry++) {
    const start = offsets[columns[entry]];
    const end = offsets[columns[entry] + 1];
    length += end - start;
    prefetchBytes(entries.getAddress(start), entries.getAddress(end - 1));
  }
  return entry;
}

/** Writes the labels and the terms of the four entries at `input`, whose float64 values, if any, are at `values`. */
function expandEntries<Sum>(
  input: usize,
  values: usize,
  labels: usize,
  output: usize,
  factors: v128,
  isScaled: bool,
): void {
  const entries = v128.load(input);
  if (sizeof<Sum>() === 8) {
    v128.store(labels, entries);
    v128.store(output, isScaled ? f64x2.mul(factors, v128.load(values)) : factors);
    v128.store(output, isScaled ? f64x2.mul(factors, v128.load(values, 16)) : factors, 16);
  } else if (isScaled) {
    v128.store(labels, i32x4.shr_u(i32x4.shl(entries, 32 - CODE_SHIFT), 32 - CODE_SHIFT));
    v128.store(output, f32x4.mul(factors, f32x4.convert_i32x4_s(i32x4.shr_s(entries, CODE_SHIFT))));
  } else {
    v128.store(labels, entries);
    v128.store(output, factors);
  }
}

/** Adds `count` `terms` to the sums of `labels`. */
function addExpandedTerms<Sum>(labels: Pointer<i32>, count: i32): void {
  if (isCounted) addOverlaps(labels, count);
  addTerms<Sum, Pointer<Sum>>(sums.viewFrom<Sum>(0), labels, count, terms.viewFrom<Sum>(0));
}

function incrementOverlap(counts: Pointer<u8>, label: i32): void {
  const overlap = i32(counts[label]) + 1;
  counts[label] = u8(overlap - (overlap >> 8));
}

/** Increments `overlaps` for each of `count` `labels`. */
function addOverlaps(labels: Pointer<i32>, count: i32): void {
  const counts = overlaps;
  const end = labels.getAddress(count);
  let input = labels.getAddress(0);
  for (; input + 12 < end; input += 16) {
    const a = load<i32>(input);
    const b = load<i32>(input, 4);
    const c = load<i32>(input, 8);
    const d = load<i32>(input, 12);
    incrementOverlap(counts, a);
    incrementOverlap(counts, b);
    incrementOverlap(counts, c);
    incrementOverlap(counts, d);
  }
  for (; input < end; input += 4) incrementOverlap(counts, load<i32>(input));
}

/** Accumulates the row's `degree` columns. If `isListed`, `candidateRows` then holds the labels of every column in turn. */
export function addSparseColumns<Sum>(degree: i32, isListed: bool): void {
  const isScaled = hasValues;
  const unit = sizeof<Sum>() === 4 ? 1 / f64(codeScale) : 1;
  const isDirect = !isScaled && !isListed && !isCounted;
  let labels = candidateRows;
  let count = 0;
  for (let entry = 0, prefetchEnd = 0; entry < degree; entry++) {
    if (entry === prefetchEnd) prefetchEnd = prefetchColumns(entry, degree);
    const start = columnOffsets[rowColumns[entry]];
    const end = columnOffsets[rowColumns[entry] + 1];
    const factor = <Sum>(rowFactors[entry] * unit);
    if (isDirect && end - start >= MIN_DIRECT_LENGTH) {
      // Terms are added in column order, since floating-point addition is not associative.
      addExpandedTerms<Sum>(labels, count);
      count = 0;
      addTerms<Sum, Sum>(sums.viewFrom<Sum>(0), columnEntries.viewFrom<i32>(start), end - start, factor);
      continue;
    }
    const factors = v128.splat<Sum>(factor);
    const vectorBytes = 4 * sizeof<Sum>();
    let labelOutput = labels.getAddress(count);
    let output = terms.viewFrom<Sum>(0).getAddress(count);
    let values = columnValues.getAddress(start);
    // The last iteration copies up to 15 entries too many, which the next column overwrites.
    for (let input = columnEntries.getAddress(start), last = columnEntries.getAddress(end); input < last; input += 64) {
      expandEntries<Sum>(input, values, labelOutput, output, factors, isScaled);
      expandEntries<Sum>(input + 16, values + 32, labelOutput + 16, output + vectorBytes, factors, isScaled);
      expandEntries<Sum>(input + 32, values + 64, labelOutput + 32, output + 2 * vectorBytes, factors, isScaled);
      expandEntries<Sum>(input + 48, values + 96, labelOutput + 48, output + 3 * vectorBytes, factors, isScaled);
      labelOutput += 64;
      output += 4 * vectorBytes;
      values += 128;
    }
    count += end - start;
    if (count < termBatchLength) continue;
    addExpandedTerms<Sum>(labels, count);
    if (isListed) labels = labels.viewFrom<i32>(count);
    count = 0;
  }
  addExpandedTerms<Sum>(labels, count);
}
