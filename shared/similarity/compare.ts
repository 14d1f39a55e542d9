import type { CsrMatrix } from '../math/csr-matrix.ts';
import { createPairSums, getScoreFunction, type Measure } from './measure.ts';
import { getWorkspace } from './workspace.ts';

/** Returns the similarity of rows `a` and `b`, which may be negative, or 0 if their overlap is below `minSupport`. */
export function compareRows(matrix: CsrMatrix, measure: Measure, a: number, b: number, minSupport: number): number {
  const { rowOffsets, columnIndices, values } = matrix;
  const { accumulator } = getWorkspace(1);
  const otherValue = new Float64Array(1);
  const cell: CsrMatrix = {
    rowCount: 1,
    columnCount: 1,
    rowOffsets: Int32Array.of(0, 1),
    columnIndices: Int32Array.of(0),
    values: otherValue,
  };
  for (let left = rowOffsets[a], right = rowOffsets[b]; left < rowOffsets[a + 1]; left++) {
    while (right < rowOffsets[b + 1] && columnIndices[right] < columnIndices[left]) right++;
    if (right === rowOffsets[b + 1] || columnIndices[right] !== columnIndices[left]) continue;
    otherValue[0] = values ? values[right] : 1;
    const weight = measure.columnWeight?.[columnIndices[left]] ?? 1;
    accumulator.add(measure.sums, cell, 0, values ? values[left] : 1, weight);
  }
  const candidateCount = accumulator.collectTouchedRows(1);
  if (candidateCount === 0) return 0;
  const pair = { ...createPairSums(), row: a, neighbor: b };
  accumulator.read(measure.sums, 0, pair);
  accumulator.clear(candidateCount);
  return pair.count < minSupport ? 0 : getScoreFunction(measure)(pair);
}
