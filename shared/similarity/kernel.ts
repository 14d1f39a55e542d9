import { type CsrMatrix, getDegree, transpose } from '../math/csr-matrix.ts';
import { getHighDegreeThreshold } from '../math/high-degree-threshold.ts';
import { memoize } from '../math/memoize.ts';
import { type NeighborList, NO_NEIGHBORS, type RowBuilder } from '../math/neighbor-list.ts';
import type { SelectedNeighbors } from '../math/selection-layout.ts';
import type { KernelLimits, Measure } from './measure.ts';
import { ScalarStrategy } from './scalar-strategy.ts';
import type { KernelContext, KernelStrategy } from './strategy.ts';
import { createVectorStrategy, getVectorScore } from './vector-strategy.ts';

/** Lists are views of a slab for this many neighbors, since two allocations per row cost more than sorting the row. */
const SLAB_LENGTH = 1 << 16;

/** Returns the sum of the degrees of the columns of `row`, or 0 if one is a high-degree column. */
function computeWork({ matrix, transposed, highDegreeThreshold }: KernelContext, row: number): number {
  const { rowOffsets, columnIndices } = matrix;
  const columnOffsets = transposed.rowOffsets;
  let work = 0;
  for (let entry = rowOffsets[row], end = rowOffsets[row + 1]; entry < end; entry++) {
    const degree = columnOffsets[columnIndices[entry] + 1] - columnOffsets[columnIndices[entry]];
    if (degree > highDegreeThreshold) return 0;
    work += degree;
  }
  return work;
}

/**
 * Creates a builder of each row's nearest neighbors among the other rows of `matrix`: the top k of each row of
 * matrix × matrixᵀ, by Gustavson's row-wise sparse product (1978). A list holds positive scores in descending order,
 * with ties to the lower index. `onStrategy` is told which strategy builds each list.
 *
 * @example
 * const buildLists = createKernel(byItem, createNamedMeasure('cosine', byItem), { neighbours: 20, minSupport: 2 });
 * const [{ index, score }] = buildLists(Int32Array.of(item));
 */
export function createKernel(
  matrix: CsrMatrix,
  measure: Measure,
  limits: KernelLimits,
  transposed: CsrMatrix = transpose(matrix),
  onStrategy?: (name: KernelStrategy['name']) => void,
): RowBuilder {
  let slab = new ArrayBuffer(0);
  let slabOffset = 0;
  /** Includes the current row. It bounds the slab, so that a short request does not retain a full one. */
  let remainingRows = 0;

  function copyList({ neighborRows, neighborScores }: SelectedNeighbors, length: number): NeighborList {
    if (length === 0) return NO_NEIGHBORS;
    if (slabOffset + 8 * length > slab.byteLength) {
      slab = new ArrayBuffer(8 * Math.max(length, Math.min(SLAB_LENGTH, length * remainingRows)));
      slabOffset = 0;
    }
    const index = new Int32Array(slab, slabOffset, length);
    const score = new Float32Array(slab, slabOffset + 4 * length, length);
    slabOffset += 8 * length;
    index.set(length === neighborRows.length ? neighborRows : neighborRows.subarray(0, length));
    score.set(length === neighborRows.length ? neighborScores : neighborScores.subarray(0, length));
    return { index, score };
  }

  const context: KernelContext = {
    matrix,
    transposed,
    measure,
    neighbours: limits.neighbours,
    minSupport: Math.max(1, limits.minSupport),
    highDegreeThreshold: getHighDegreeThreshold(matrix.columnIndices.length),
    copyList,
  };
  const vectorScore = getVectorScore(measure, context.minSupport);
  const getVectorStrategy = vectorScore && memoize(() => createVectorStrategy(context, vectorScore));
  const getScalarStrategy = memoize(() => new ScalarStrategy(context));

  function buildList(row: number): NeighborList {
    if (getDegree(matrix, row) < context.minSupport) return NO_NEIGHBORS;
    const work = computeWork(context, row);
    const strategy = getVectorStrategy && work > 0 ? getVectorStrategy() : getScalarStrategy();
    onStrategy?.(strategy.name);
    return strategy.buildList(row, work);
  }

  return (rows) => {
    const lists: NeighborList[] = [];
    for (let position = 0; position < rows.length; position++) {
      remainingRows = rows.length - position;
      lists.push(buildList(rows[position]));
    }
    return lists;
  };
}
