import { type CsrMatrix, getDegree } from '../../math/csr-matrix.ts';

/** Returns the submatrix of a binary matrix that has `rows`, in that order. */
export function selectRows({ columnCount, rowOffsets, columnIndices }: CsrMatrix, rows: Int32Array): CsrMatrix {
  const selected = { rowCount: rows.length, columnCount, rowOffsets: new Int32Array(rows.length + 1) };
  const selectedColumns = new Int32Array(rows.reduce((sum, row) => sum + getDegree({ rowOffsets }, row), 0));
  rows.forEach((row, position) => {
    selectedColumns.set(columnIndices.subarray(rowOffsets[row], rowOffsets[row + 1]), selected.rowOffsets[position]);
    selected.rowOffsets[position + 1] = selected.rowOffsets[position] + getDegree({ rowOffsets }, row);
  });
  return { ...selected, columnIndices: selectedColumns };
}
