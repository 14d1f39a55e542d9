import { type CsrMatrix, getDegree } from '../math/csr-matrix.ts';
import type { NeighborList } from '../math/neighbor-list.ts';
import { HighDegreeColumns } from './high-degree-columns.ts';
import { createPairSums, getScaleFactors, getScoreFunction, type PairSums } from './measure.ts';
import { PREFETCH_COLUMNS, prefetch } from './prefetch.ts';
import type { KernelContext, KernelStrategy } from './strategy.ts';
import { getWorkspace, type Workspace } from './workspace.ts';

/** Accumulates and scores in JavaScript. It supports every measure, and rows that have high-degree columns. */
export class ScalarStrategy implements KernelStrategy {
  readonly name = 'scalar';
  private readonly context: KernelContext;
  private readonly workspace: Workspace;
  private readonly pair = createPairSums();
  private readonly computeScore: (pair: PairSums) => number;
  private highDegreeColumns?: HighDegreeColumns;

  constructor(context: KernelContext) {
    this.context = context;
    this.workspace = getWorkspace(context.matrix.rowCount);
    this.computeScore = getScoreFunction(context.measure);
  }

  buildList(row: number, work: number): NeighborList {
    const { matrix, measure, minSupport } = this.context;
    const { sums, extra } = measure;
    const { accumulator } = this.workspace;
    const touchedCount = this.accumulateRow(row, work > matrix.rowCount);
    const scales = getScaleFactors(measure);
    if (scales) {
      const candidateCount = accumulator.finalizeScaledAndClear(row, touchedCount, scales, minSupport);
      return this.selectList(candidateCount);
    }
    const candidateCount = accumulator.keepSupported(row, touchedCount, minSupport);
    this.pair.row = row;
    try {
      accumulator.finalizeScores(sums, candidateCount, this.pair, this.computeScore);
      const list = this.selectList(candidateCount);
      return extra && list.index.length > 0 ? { ...list, extra: this.computeExtras(list.index, extra) } : list;
    } finally {
      accumulator.clear(touchedCount);
    }
  }

  private selectList(candidateCount: number): NeighborList {
    const { exports, arrays } = this.workspace.selector;
    const { matrix, neighbours, copyList } = this.context;
    return copyList(arrays, exports.selectNeighbors(candidateCount, Math.min(neighbours, matrix.rowCount)));
  }

  /** Returns the number of rows touched. If `isDense`, one scan afterward finds them faster than tracking does. */
  private accumulateRow(row: number, isDense: boolean): number {
    const { matrix, transposed, highDegreeThreshold } = this.context;
    const { accumulator } = this.workspace;
    const start = matrix.rowOffsets[row];
    const end = matrix.rowOffsets[row + 1];
    const highDegreeEntries: number[] = [];
    let touchedCount = 0;
    for (let entry = start; entry < end; entry++) {
      if ((entry - start) % PREFETCH_COLUMNS === 0) prefetch(matrix, transposed, entry, end);
      const column = matrix.columnIndices[entry];
      if (getDegree(transposed, column) > highDegreeThreshold) {
        highDegreeEntries.push(entry);
        continue;
      }
      if (!isDense) touchedCount = accumulator.appendNewRows(transposed, column, touchedCount);
      this.accumulateEntry(entry, transposed, column);
    }
    if (isDense) touchedCount = accumulator.collectTouchedRows(matrix.rowCount);
    return highDegreeEntries.length > 0 ? this.accumulateHighDegree(highDegreeEntries, touchedCount) : touchedCount;
  }

  private accumulateHighDegree(entries: number[], previousCount: number): number {
    const { matrix, transposed } = this.context;
    const columns = entries.map((entry) => matrix.columnIndices[entry]);
    this.highDegreeColumns ??= new HighDegreeColumns(matrix, transposed, this.context);
    const additionalRows = this.highDegreeColumns.collectCandidates(columns);
    const touchedCount = this.workspace.accumulator.appendNewRows(additionalRows, 0, previousCount);
    const touchedRows = this.workspace.selector.arrays.candidateRows.subarray(0, touchedCount);
    for (const [position, entry] of entries.entries()) {
      this.accumulateEntry(entry, this.highDegreeColumns.restrictColumn(columns[position], touchedRows), 0);
    }
    return touchedCount;
  }

  /** Accumulates `entry` of the current row against row `sourceRow` of `source`, which holds that entry's column. */
  private accumulateEntry(entry: number, source: CsrMatrix, sourceRow: number): void {
    const { matrix, measure } = this.context;
    const weight = measure.columnWeight ? measure.columnWeight[matrix.columnIndices[entry]] : 1;
    this.workspace.accumulator.add(measure.sums, source, sourceRow, matrix.values ? matrix.values[entry] : 1, weight);
  }

  private computeExtras(neighbors: Int32Array, computeExtra: (pair: PairSums) => number): Float32Array {
    const { measure } = this.context;
    const extras = new Float32Array(neighbors.length);
    for (let position = 0; position < neighbors.length; position++) {
      this.pair.neighbor = neighbors[position];
      this.workspace.accumulator.read(measure.sums, neighbors[position], this.pair);
      extras[position] = computeExtra(this.pair);
    }
    return extras;
  }
}
