import { type CsrMatrix, computeKeyOffsets, createRange } from '../../math/csr-matrix.ts';

/** The kernel's pair budget is the larger of this and `PAIRS_PER_ENTRY` × the entry count. */
const MIN_PAIR_BUDGET = 3e8;
const PAIRS_PER_ENTRY = 100;

/** Returns the largest group size that fits the pair budget. `documentFrequencies` is in ascending order. */
function computeMaxGroupSize(documentFrequencies: Int32Array, entryCount: number): number {
  let budget = Math.max(MIN_PAIR_BUDGET, PAIRS_PER_ENTRY * entryCount);
  let remainingEntries = entryCount;
  for (const count of documentFrequencies) {
    if (count * remainingEntries > budget) return Math.floor(budget / remainingEntries);
    budget -= count * count;
    remainingEntries -= count;
  }
  return Number.POSITIVE_INFINITY;
}

/** Sorts the rows lexicographically by their columns from `firstFrequent` on. */
function sortByFrequentFeatures({ rowCount, rowOffsets, columnIndices }: CsrMatrix, firstFrequent: number): Int32Array {
  const startEntries = rowOffsets.slice(0, rowCount);
  for (let row = 0; row < rowCount; row++)
    while (startEntries[row] < rowOffsets[row + 1] && columnIndices[startEntries[row]] < firstFrequent)
      startEntries[row]++;
  return createRange(0, rowCount).sort((a, b) => {
    let [entryA, entryB] = [startEntries[a], startEntries[b]];
    for (; entryA < rowOffsets[a + 1] && entryB < rowOffsets[b + 1]; entryA++, entryB++) {
      if (columnIndices[entryA] !== columnIndices[entryB]) return columnIndices[entryA] - columnIndices[entryB];
    }
    return rowOffsets[a + 1] - entryA - (rowOffsets[b + 1] - entryB);
  });
}

/**
 * Blocking: splits each very frequent feature, whose pairs would be quadratic, into one column per group of items with
 * similar frequent features. Returns undefined if no feature needs it.
 */
export function splitFrequentFeatures(features: CsrMatrix): CsrMatrix | undefined {
  const { rowOffsets, columnIndices } = features;
  const ends = computeKeyOffsets(columnIndices, features.columnCount);
  const documentFrequencies = ends.subarray(1).map((end, feature) => end - ends[feature]);
  const size = computeMaxGroupSize(documentFrequencies, columnIndices.length);
  const firstFrequent = documentFrequencies.findIndex((count) => count > size);
  if (firstFrequent < 0) return undefined;

  const firstGroup = new Int32Array(documentFrequencies.length + 1);
  for (const [feature, count] of documentFrequencies.entries())
    firstGroup[feature + 1] = firstGroup[feature] + Math.ceil(count / size);
  const assignedCounts = new Int32Array(documentFrequencies.length);
  const group = new Int32Array(columnIndices.length);
  for (const row of sortByFrequentFeatures(features, firstFrequent)) {
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++) {
      const feature = columnIndices[entry];
      const groups = firstGroup[feature + 1] - firstGroup[feature];
      group[entry] =
        firstGroup[feature] + Math.floor((assignedCounts[feature]++ * groups) / documentFrequencies[feature]);
    }
  }
  return { ...features, columnCount: firstGroup[documentFrequencies.length], columnIndices: group };
}
