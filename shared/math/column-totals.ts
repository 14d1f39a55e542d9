import { type CsrMatrix, getDegree } from './csr-matrix.ts';

/** Sums over the rows of a matrix. Those of disjoint sets of rows can be added. */
export interface ColumnTotals {
  rowCount: number;
  /** By column: its entries. */
  counts: Float64Array;
  /** By column: Σ row weight × value². */
  squaredNorms: Float64Array;
}

/** Returns 1 / √degree for each row, and 1 for an empty row. */
export function computeRowWeights(matrix: CsrMatrix): Float64Array {
  const weights = new Float64Array(matrix.rowCount);
  for (let row = 0; row < matrix.rowCount; row++) weights[row] = 1 / Math.sqrt(Math.max(1, getDegree(matrix, row)));
  return weights;
}

/** Computes the totals of `matrix`. Without `rowWeights`, every row has weight 1. */
export function computeColumnTotals(matrix: CsrMatrix, rowWeights?: Float64Array): ColumnTotals {
  const { rowCount, columnCount, rowOffsets, columnIndices, values } = matrix;
  const counts = new Float64Array(columnCount);
  const squaredNorms = new Float64Array(columnCount);
  for (let row = 0; row < rowCount; row++) {
    const weight = rowWeights ? rowWeights[row] : 1;
    for (let entry = rowOffsets[row], end = rowOffsets[row + 1]; entry < end; entry++) {
      counts[columnIndices[entry]]++;
      squaredNorms[columnIndices[entry]] += values ? weight * values[entry] * values[entry] : weight;
    }
  }
  return { rowCount, counts, squaredNorms };
}

/** Returns 1 / the norm of each column, and 0 for an empty column. */
export function computeInverseColumnNorms({ squaredNorms }: ColumnTotals): Float64Array {
  return squaredNorms.map((squaredNorm) => squaredNorm && 1 / Math.sqrt(squaredNorm));
}

/** Adds each value of `source` to that of `target`, which has the same length. */
export function addValues<Values extends Int32Array | Float64Array>(target: Values, source: Values): void {
  for (let index = 0; index < target.length; index++) target[index] += source[index];
}

/** Adds `source` to `target`. */
export function addColumnTotals(target: ColumnTotals, source: ColumnTotals): void {
  target.rowCount += source.rowCount;
  addValues(target.counts, source.counts);
  addValues(target.squaredNorms, source.squaredNorms);
}
