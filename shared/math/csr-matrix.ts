/**
 * A matrix in compressed sparse row (CSR) format. Row r has the entries from `rowOffsets[r]` up to `rowOffsets[r + 1]`,
 * sorted by column.
 */
export interface CsrMatrix {
  rowCount: number;
  columnCount: number;
  rowOffsets: Int32Array;
  columnIndices: Int32Array;
  /** Absent when every entry is 1. */
  values?: Float64Array;
  /** The transpose, where building the matrix produced it as a by-product. */
  transposed?: CsrMatrix;
}

/** Replaces `counts` with its inclusive prefix sums, and returns it. */
export function computePrefixSums(counts: Int32Array): Int32Array {
  for (let index = 1; index < counts.length; index++) counts[index] += counts[index - 1];
  return counts;
}

/** Returns the start offset of each key in a counting sort of `keys`, then the total. Ignores negative keys. */
export function computeKeyOffsets(keys: Int32Array, keyCount: number): Int32Array {
  const rowOffsets = new Int32Array(keyCount + 1);
  for (let entry = 0; entry < keys.length; entry++) if (keys[entry] >= 0) rowOffsets[keys[entry] + 1]++;
  return computePrefixSums(rowOffsets);
}

/** Returns `values[position]` for each of `positions`. A negative position is copied unchanged. */
export function gather(values: Int32Array, positions: Int32Array): Int32Array {
  const gathered = new Int32Array(positions.length);
  for (let entry = 0; entry < positions.length; entry++) {
    const position = positions[entry];
    gathered[entry] = position < 0 ? position : values[position];
  }
  return gathered;
}

/** Stable counting sort of `values` by `keys`. `rowOffsets` is the result of `computeKeyOffsets(keys)`. */
export function sortByKey(values: Int32Array, keys: Int32Array, rowOffsets: Int32Array): Int32Array {
  const nextOffsets = rowOffsets.slice();
  const sorted = new Int32Array(rowOffsets[rowOffsets.length - 1]);
  for (let entry = 0; entry < keys.length; entry++) {
    const key = keys[entry];
    if (key >= 0) sorted[nextOffsets[key]++] = values[entry];
  }
  return sorted;
}

/** Returns the positions of the keys, sorted by `primary` and then `secondary`, and each primary key's offset. Ignores negative primary keys. */
export function sortByTwoKeys(
  primary: Int32Array,
  primaryCount: number,
  secondary: Int32Array,
  secondaryCount: number,
): [positions: Int32Array, offsets: Int32Array] {
  const secondaryOffsets = computeKeyOffsets(secondary, secondaryCount);
  const bySecondary = sortByKey(createRange(0, secondary.length), secondary, secondaryOffsets);
  const offsets = computeKeyOffsets(primary, primaryCount);
  return [sortByKey(bySecondary, sortByKey(primary, secondary, secondaryOffsets), offsets), offsets];
}

/**
 * Transposes `matrix`, whose rows may be unsorted. The result has sorted rows, and uses `rowOffsets`, `output` and
 * `outputValues` as its arrays.
 */
export function transposeInto(
  matrix: CsrMatrix,
  rowOffsets: Int32Array,
  output: Int32Array,
  outputValues: Float64Array | undefined = matrix.values && new Float64Array(output.length),
): CsrMatrix {
  const { rowCount, columnCount, rowOffsets: sourceOffsets, columnIndices, values } = matrix;
  const nextOffsets = rowOffsets.slice();
  for (let row = 0; row < rowCount; row++) {
    for (let entry = sourceOffsets[row], end = sourceOffsets[row + 1]; entry < end; entry++) {
      const offset = nextOffsets[columnIndices[entry]]++;
      output[offset] = row;
      if (outputValues && values) outputValues[offset] = values[entry];
    }
  }
  return { rowCount: columnCount, columnCount: rowCount, rowOffsets, columnIndices: output, values: outputValues };
}

/** Returns the transpose of `matrix`. Treat it as read-only: it may be `matrix.transposed`. */
export function transpose(matrix: CsrMatrix): CsrMatrix {
  if (matrix.transposed) return matrix.transposed;
  const { columnIndices, columnCount } = matrix;
  return transposeInto(matrix, computeKeyOffsets(columnIndices, columnCount), new Int32Array(columnIndices.length));
}

/** Returns the number of entries in `row`. */
export function getDegree(matrix: Pick<CsrMatrix, 'rowOffsets'>, row: number): number {
  return matrix.rowOffsets[row + 1] - matrix.rowOffsets[row];
}

/** Returns the integers in [`start`, `end`). */
export function createRange(start: number, end: number): Int32Array {
  const values = new Int32Array(end - start);
  for (let index = 0; index < values.length; index++) values[index] = start + index;
  return values;
}

/** Creates a binary matrix with no rows. */
export function createEmptyMatrix(columnCount: number): CsrMatrix {
  return {
    rowCount: 0,
    columnCount,
    rowOffsets: new Int32Array(1),
    columnIndices: new Int32Array(),
    values: undefined,
  };
}

/** Returns the row offsets of the rows of several matrices, in order, from the row offsets of each. */
export function concatenateOffsets(parts: Int32Array[]): Int32Array {
  const offsets = new Int32Array(parts.reduce((sum, { length }) => sum + length - 1, 1));
  let row = 0;
  for (const part of parts) {
    const start = offsets[row];
    for (let partRow = 1; partRow < part.length; partRow++) offsets[++row] = start + part[partRow];
  }
  return offsets;
}

/** Returns the binary matrix that has the rows of `parts`, in order. */
export function stackRows(parts: CsrMatrix[], columnCount: number): CsrMatrix {
  const rowOffsets = concatenateOffsets(parts.map((part) => part.rowOffsets));
  const rowCount = rowOffsets.length - 1;
  const columnIndices = new Int32Array(rowOffsets[rowCount]);
  let row = 0;
  for (const part of parts) {
    columnIndices.set(part.columnIndices, rowOffsets[row]);
    row += part.rowCount;
  }
  return { rowCount, columnCount, rowOffsets, columnIndices };
}
