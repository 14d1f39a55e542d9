import type { CsrMatrix } from '../math/csr-matrix.ts';
import type { PairSums } from './measure.ts';

// Field offsets within a neighbor's record.
const ROW_ORIGIN = 0;
const NEIGHBOR_ORIGIN = 1;
const ROW_SUM = 2;
const NEIGHBOR_SUM = 3;
const ROW_SQUARES = 4;
const NEIGHBOR_SQUARES = 5;
const PRODUCT = 6;
const RECORD_LENGTH = 7;

/**
 * Accumulates the moments of Pearson correlation with the shifted-data algorithm (Chan, Golub and LeVeque, 1983). Each
 * pair is shifted by its first common values, so large ratings lose no precision and constant ones give exactly 0.
 * `count` is shared with the accumulator.
 */
export function createMoments(count: Int32Array) {
  /** Laid out in order of first touch, which keeps them in the cache. */
  const records = new Float64Array(count.length * RECORD_LENGTH);
  const recordOffsets = new Int32Array(count.length);
  let usedLength = 0;

  function add({ rowOffsets, columnIndices: otherRows, values }: CsrMatrix, column: number, ownValue: number): void {
    let next = usedLength;
    for (let entry = rowOffsets[column], end = rowOffsets[column + 1]; entry < end; entry++) {
      const other = otherRows[entry];
      const otherValue = values ? values[entry] : 1;
      if (count[other]++ === 0) {
        recordOffsets[other] = next;
        records[next + ROW_ORIGIN] = ownValue;
        records[next + NEIGHBOR_ORIGIN] = otherValue;
        records[next + ROW_SUM] = records[next + NEIGHBOR_SUM] = records[next + PRODUCT] = 0;
        records[next + ROW_SQUARES] = records[next + NEIGHBOR_SQUARES] = 0;
        next += RECORD_LENGTH;
        continue;
      }
      const record = recordOffsets[other];
      const a = ownValue - records[record + ROW_ORIGIN];
      const b = otherValue - records[record + NEIGHBOR_ORIGIN];
      records[record + ROW_SUM] += a;
      records[record + NEIGHBOR_SUM] += b;
      records[record + ROW_SQUARES] += a * a;
      records[record + NEIGHBOR_SQUARES] += b * b;
      records[record + PRODUCT] += a * b;
    }
    usedLength = next;
  }

  /** Writes the sums into `pair`, centered on the means. */
  function read(other: number, pair: PairSums): void {
    const record = recordOffsets[other];
    const rowSum = records[record + ROW_SUM];
    const neighborSum = records[record + NEIGHBOR_SUM];
    const inverseCount = 1 / count[other];
    pair.product = records[record + PRODUCT] - rowSum * neighborSum * inverseCount;
    pair.rowSquares = records[record + ROW_SQUARES] - rowSum * rowSum * inverseCount;
    pair.neighborSquares = records[record + NEIGHBOR_SQUARES] - neighborSum * neighborSum * inverseCount;
  }

  function clear(): void {
    usedLength = 0;
  }

  return { add, read, clear };
}
