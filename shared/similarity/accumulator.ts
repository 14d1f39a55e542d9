import type { CsrMatrix } from '../math/csr-matrix.ts';
import type { Measure, PairSums, ScaleFactors } from './measure.ts';
import { createMoments } from './moments.ts';

function square(values: number): number {
  return values * values;
}

/**
 * The sparse accumulator of Gustavson's row-wise matrix product (1978): sums between the current row and every other,
 * added one column at a time. Only the touched rows become candidates and are read and cleared, so the cost is
 * independent of the row count.
 *
 * `touched` and `score` receive the candidates. The loops are unrolled by four, and are branchless where a branch would be unpredictable.
 */
export function createAccumulator(touched: Int32Array, score: Float32Array) {
  const count = new Int32Array(touched.length);
  const sums = new Float64Array(touched.length);
  const moments = createMoments(count);

  function appendIf(condition: boolean, other: number, length: number): number {
    touched[length] = other;
    return (length + +condition) | 0;
  }

  /** Appends the rows of `column` that are not yet candidates. Returns the new candidate count. */
  function appendNewRows(
    { rowOffsets, columnIndices: otherRows }: CsrMatrix,
    column: number,
    candidateCount: number,
  ): number {
    let length = candidateCount;
    for (let entry = rowOffsets[column], end = rowOffsets[column + 1]; entry < end; entry++) {
      const other = otherRows[entry];
      length = appendIf(count[other] === 0, other, length);
    }
    return length;
  }

  /** Collects the touched rows by scanning all `rowCount` rows. Returns the candidate count. */
  function collectTouchedRows(rowCount: number): number {
    let length = 0;
    for (let other = 0; other < rowCount; other++) length = appendIf(count[other] > 0, other, length);
    return length;
  }

  function addTerm(other: number, term: number): void {
    sums[other] += term;
    count[other]++;
  }

  function addConstant(otherRows: Int32Array, start: number, end: number, term: number): void {
    let entry = start;
    for (; entry + 3 < end; entry += 4) {
      addTerm(otherRows[entry], term);
      addTerm(otherRows[entry + 1], term);
      addTerm(otherRows[entry + 2], term);
      addTerm(otherRows[entry + 3], term);
    }
    for (; entry < end; entry++) addTerm(otherRows[entry], term);
  }

  function addLinear(
    otherRows: Int32Array,
    values: Float64Array,
    start: number,
    end: number,
    base: number,
    slope: number,
  ): void {
    let entry = start;
    for (; entry + 3 < end; entry += 4) {
      addTerm(otherRows[entry], base + slope * values[entry]);
      addTerm(otherRows[entry + 1], base + slope * values[entry + 1]);
      addTerm(otherRows[entry + 2], base + slope * values[entry + 2]);
      addTerm(otherRows[entry + 3], base + slope * values[entry + 3]);
    }
    for (; entry < end; entry++) addTerm(otherRows[entry], base + slope * values[entry]);
  }

  function addDistances(
    otherRows: Int32Array,
    values: Float64Array,
    start: number,
    end: number,
    ownValue: number,
  ): void {
    let entry = start;
    for (; entry + 3 < end; entry += 4) {
      addTerm(otherRows[entry], square(ownValue - values[entry]));
      addTerm(otherRows[entry + 1], square(ownValue - values[entry + 1]));
      addTerm(otherRows[entry + 2], square(ownValue - values[entry + 2]));
      addTerm(otherRows[entry + 3], square(ownValue - values[entry + 3]));
    }
    for (; entry < end; entry++) addTerm(otherRows[entry], square(ownValue - values[entry]));
  }

  /** Accumulates `column`, in which the current row has `ownValue`. */
  function add(kind: Measure['sums'], transposed: CsrMatrix, column: number, ownValue: number, weight: number): void {
    const { rowOffsets, columnIndices: otherRows, values } = transposed;
    const start = rowOffsets[column];
    const end = rowOffsets[column + 1];
    if (kind === 'centered') moments.add(transposed, column, ownValue);
    else if (!values || kind === 'count') addConstant(otherRows, start, end, kind === 'product' ? weight : 0);
    else if (kind === 'product') addLinear(otherRows, values, start, end, 0, ownValue * weight);
    else if (kind === 'difference') addLinear(otherRows, values, start, end, ownValue, -1);
    else addDistances(otherRows, values, start, end, ownValue);
  }

  /** Copies the count and the sums of the candidate `other` into `pair`. */
  function read(kind: Measure['sums'], other: number, pair: PairSums): void {
    pair.count = count[other];
    if (kind === 'centered') moments.read(other, pair);
    else pair.product = pair.difference = pair.distance = sums[other];
  }

  /** Moves the candidates that reach `minSupport`, except `row`, to the front. Returns their count. */
  function keepSupported(row: number, length: number, minSupport: number): number {
    let keptCount = 0;
    count[row] = 0;
    for (let entry = 0; entry < length; entry++) {
      const other = touched[entry];
      touched[entry] = touched[keptCount];
      touched[keptCount] = other;
      keptCount += +(count[other] >= minSupport);
    }
    return keptCount;
  }

  function finalizeScores(
    kind: Measure['sums'],
    length: number,
    pair: PairSums,
    computeScore: (pair: PairSums) => number,
  ): void {
    for (let entry = 0; entry < length; entry++) {
      pair.neighbor = touched[entry];
      read(kind, touched[entry], pair);
      score[entry] = computeScore(pair);
    }
  }

  function clear(length: number): void {
    moments.clear();
    for (let entry = 0; entry < length; entry++) {
      count[touched[entry]] = 0;
      sums[touched[entry]] = 0;
    }
  }

  /** Fuses `keepSupported`, `finalizeScores` and `clear`, for measures that have `ScaleFactors`. */
  function finalizeScaledAndClear(row: number, length: number, scales: ScaleFactors, minSupport: number): number {
    const rowScale = scales.row[row];
    const scale = scales.neighbor;
    let keptCount = 0;
    count[row] = 0;
    for (let entry = 0; entry < length; entry++) {
      const other = touched[entry];
      touched[keptCount] = other;
      score[keptCount] = sums[other] * rowScale * scale[other];
      keptCount += +(count[other] >= minSupport);
      count[other] = 0;
      sums[other] = 0;
    }
    return keptCount;
  }

  return {
    appendNewRows,
    collectTouchedRows,
    add,
    read,
    keepSupported,
    finalizeScores,
    clear,
    finalizeScaledAndClear,
  };
}
