import { type CsrMatrix, computeKeyOffsets, computePrefixSums, createRange, transposeInto } from './csr-matrix.ts';

/** Removes duplicate entries in place, and keeps the last value of each. Each row must be sorted by column. */
function removeDuplicateEntries({ rowCount, rowOffsets, columnIndices, values }: CsrMatrix): void {
  for (let row = 0, entry = 0, keptCount = 0; row < rowCount; row++) {
    for (let previous = -1, end = rowOffsets[row + 1]; entry < end; entry++) {
      if (columnIndices[entry] === previous) keptCount--;
      previous = columnIndices[entry];
      if (values) values[keptCount] = values[entry];
      columnIndices[keptCount++] = previous;
    }
    rowOffsets[row + 1] = keptCount;
  }
}

/** One axis of a coordinate (COO) list: pair p has the index `indexByKey[keys[p]]`, which is below `size`. */
export interface PairAxis {
  keys: Int32Array;
  indexByKey: Int32Array;
  size: number;
}

/** Creates an axis whose keys are its indices. */
export function createPairAxis(keys: Int32Array, size: number): PairAxis {
  return { keys, indexByKey: createRange(0, size), size };
}

function addKeyCounts(keyOffsets: Int32Array, indexByKey: Int32Array, counts: Int32Array): void {
  for (let key = 0; key < indexByKey.length; key++)
    counts[indexByKey[key] + 1] += keyOffsets[key + 1] - keyOffsets[key];
}

function computeAxisOffsets({ keys, indexByKey, size }: PairAxis): Int32Array {
  const counts = new Int32Array(size + 1);
  addKeyCounts(computeKeyOffsets(keys, indexByKey.length), indexByKey, counts);
  return computePrefixSums(counts);
}

/** Returns the pairs as a matrix whose rows are in input order. */
function groupPairs(row: PairAxis, column: PairAxis, pairValues: Float64Array | undefined): CsrMatrix {
  const { keys: rowKeys, indexByKey: rowByKey } = row;
  const { keys: columnKeys, indexByKey: columnByKey } = column;
  const rowOffsets = computeAxisOffsets(row);
  const nextOffsets = rowOffsets.slice();
  const columnIndices = new Int32Array(rowKeys.length);
  const values = pairValues && new Float64Array(rowKeys.length);
  for (let pair = 0; pair < rowKeys.length; pair++) {
    const entry = nextOffsets[rowByKey[rowKeys[pair]]]++;
    columnIndices[entry] = columnByKey[columnKeys[pair]];
    if (values) values[entry] = pairValues[pair];
  }
  return { rowCount: row.size, columnCount: column.size, rowOffsets, columnIndices, values };
}

function truncateEntries(matrix: CsrMatrix, entryCount: number): CsrMatrix {
  const { columnIndices, values } = matrix;
  return { ...matrix, columnIndices: columnIndices.subarray(0, entryCount), values: values?.subarray(0, entryCount) };
}

/**
 * Converts (row, column) pairs in any order to a CSR matrix and its transpose, by counting sort. Duplicate pairs count
 * once, with the last of their `values`. Without `values` the matrix is binary.
 */
export function buildCsrFromPairs(
  row: PairAxis,
  column: PairAxis,
  values?: Float64Array,
): { matrix: CsrMatrix; transposed: CsrMatrix } {
  const grouped = groupPairs(row, column, values);
  const pairCount = row.keys.length;
  const byColumn = transposeInto(grouped, computeAxisOffsets(column), new Int32Array(pairCount));
  removeDuplicateEntries(byColumn);
  const entryCount = byColumn.rowOffsets[column.size];
  const transposed = truncateEntries(byColumn, entryCount);
  const output = truncateEntries(grouped, entryCount);
  const rowOffsets =
    entryCount === pairCount ? grouped.rowOffsets : computeKeyOffsets(transposed.columnIndices, row.size);
  return { matrix: transposeInto(transposed, rowOffsets, output.columnIndices, output.values), transposed };
}
