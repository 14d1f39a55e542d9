import { type CsrMatrix, getDegree } from '../math/csr-matrix.ts';
import { getHighDegreeThreshold } from '../math/high-degree-threshold.ts';
import type { KernelLimits } from './measure.ts';

const CANDIDATES_PER_NEIGHBOR = 2;

interface ColumnLookup {
  /** Each row's entry in the transposed matrix; -1 for a row that lacks the column. */
  entryByRow: Int32Array;
  /**
   * The lowest-degree rows among those with `minSupport` high-degree columns, whose scores these columns affect most.
   */
  candidates: Int32Array;
}

/**
 * Avoids the quadratic cost of high-degree columns by restricting them to the current row's candidates: the rows
 * reached through its other columns, and a bounded number from each high-degree column. Every column still contributes
 * to every candidate, so scores are exact.
 *
 * Both public methods return an unsorted one-row matrix, which is valid until the next call.
 */
export class HighDegreeColumns {
  private readonly byColumn = new Map<number, ColumnLookup>();
  private readonly isCandidate: Uint8Array;
  private readonly output: CsrMatrix;
  private readonly matrix: CsrMatrix;
  private readonly transposed: CsrMatrix;
  private readonly limits: KernelLimits;

  constructor(matrix: CsrMatrix, transposed: CsrMatrix, limits: KernelLimits) {
    this.matrix = matrix;
    this.transposed = transposed;
    this.limits = limits;
    const { rowCount, values } = matrix;
    this.isCandidate = new Uint8Array(rowCount);
    this.output = {
      rowCount: 1,
      columnCount: rowCount,
      rowOffsets: new Int32Array(2),
      columnIndices: new Int32Array(rowCount),
      values: values && new Float64Array(rowCount),
    };
  }

  /** Returns the union of the candidates of `columns`. */
  collectCandidates(columns: number[]): CsrMatrix {
    const { isCandidate, output } = this;
    let length = 0;
    for (const column of columns) {
      const { candidates } = this.getLookup(column);
      for (let index = 0; index < candidates.length; index++) {
        if (!isCandidate[candidates[index]]) output.columnIndices[length++] = candidates[index];
        isCandidate[candidates[index]] = 1;
      }
    }
    for (let index = 0; index < length; index++) isCandidate[output.columnIndices[index]] = 0;
    output.rowOffsets[1] = length;
    return output;
  }

  /** Returns the entries of `column` in `rows`. */
  restrictColumn(column: number, rows: Int32Array): CsrMatrix {
    const { output } = this;
    const { columnIndices: outputRows, values: outputValues } = output;
    const { entryByRow } = this.getLookup(column);
    const { values } = this.transposed;
    let length = 0;
    for (let index = 0; index < rows.length; index++) {
      const entry = entryByRow[rows[index]];
      if (entry < 0) continue;
      if (outputValues && values) outputValues[length] = values[entry];
      outputRows[length++] = rows[index];
    }
    output.rowOffsets[1] = length;
    return output;
  }

  private getLookup(column: number): ColumnLookup {
    let lookup = this.byColumn.get(column);
    if (lookup) return lookup;
    const { matrix, limits } = this;
    const { rowOffsets, columnIndices: columnRows } = this.transposed;
    const entryByRow = new Int32Array(matrix.rowCount).fill(-1);
    for (let entry = rowOffsets[column]; entry < rowOffsets[column + 1]; entry++) entryByRow[columnRows[entry]] = entry;
    const candidates = columnRows
      .subarray(rowOffsets[column], rowOffsets[column + 1])
      .filter((row) => this.countHighDegreeColumns(row) >= limits.minSupport)
      .sort((a, b) => getDegree(matrix, a) - getDegree(matrix, b))
      .slice(0, CANDIDATES_PER_NEIGHBOR * limits.neighbours);
    lookup = { entryByRow, candidates };
    this.byColumn.set(column, lookup);
    return lookup;
  }

  private countHighDegreeColumns(row: number): number {
    const { rowOffsets, columnIndices } = this.matrix;
    const limit = getHighDegreeThreshold(columnIndices.length);
    let count = 0;
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++) {
      count += +(getDegree(this.transposed, columnIndices[entry]) > limit);
    }
    return count;
  }
}
