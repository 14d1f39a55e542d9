import type { NamedMeasure } from '../domain/settings.ts';
import { type ColumnTotals, computeInverseColumnNorms } from '../math/column-totals.ts';
import { type CsrMatrix, getDegree } from '../math/csr-matrix.ts';
import type { Measure, PairSums } from './measure.ts';

/** A correlation below this magnitude is rounding error, and is treated as 0. */
const CORRELATION_EPSILON = 1e-13;

function computeInverseNorms({ rowCount, rowOffsets, values }: CsrMatrix): Float64Array {
  const inverses = new Float64Array(rowCount);
  for (let row = 0; row < rowCount; row++) {
    let squaredNorm = values ? 0 : rowOffsets[row + 1] - rowOffsets[row];
    if (values)
      for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++)
        squaredNorm += values[entry] * values[entry];
    if (squaredNorm > 0) inverses[row] = 1 / Math.sqrt(squaredNorm);
  }
  return inverses;
}

function computeCorrelation({ product, rowSquares, neighborSquares }: PairSums): number {
  if (!(rowSquares > 0 && neighborSquares > 0)) return 0;
  const ratio = product / (Math.sqrt(rowSquares) * Math.sqrt(neighborSquares));
  return Math.abs(ratio) < CORRELATION_EPSILON ? 0 : Math.max(-1, Math.min(1, ratio));
}

/**
 * Creates the cosine, Jaccard, Pearson or Euclidean similarity between the rows of `matrix`. `totals` replaces the
 * rows' degrees and norms, where `matrix` has only some of the columns.
 */
export function createNamedMeasure(name: NamedMeasure, matrix: CsrMatrix, totals?: ColumnTotals): Measure {
  switch (name) {
    case 'cosine': {
      const inverses = totals ? computeInverseColumnNorms(totals) : computeInverseNorms(matrix);
      return { sums: 'product', finalizeScore: { row: inverses, neighbor: inverses } };
    }
    case 'jaccard': {
      const sizes = totals?.counts ?? new Float64Array(matrix.rowCount).map((_, row) => getDegree(matrix, row));
      return { sums: 'count', finalizeScore: { sizes } };
    }
    case 'pearson':
      return { sums: 'centered', finalizeScore: computeCorrelation };
    case 'euclidean':
      return { sums: 'distance', finalizeScore: ({ distance }) => 1 / (1 + distance) };
  }
}
