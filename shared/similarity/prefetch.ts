import type { CsrMatrix } from '../math/csr-matrix.ts';

/** Columns per batch: enough to overlap the memory loads, and few enough to stay in the cache. */
export const PREFETCH_COLUMNS = 16;

/** Prevents dead-code elimination of the loads. */
const sink = new Int32Array(1);

/**
 * Software prefetch: loads five entries of each of the next `PREFETCH_COLUMNS` columns in [`start`, `end`). The loads
 * are independent, so their cache misses overlap.
 */
export function prefetch(
  { columnIndices }: CsrMatrix,
  { rowOffsets, columnIndices: otherRows }: CsrMatrix,
  start: number,
  end: number,
): void {
  const batchEnd = Math.min(end, start + PREFETCH_COLUMNS);
  let checksum = 0;
  for (let entry = start; entry < batchEnd; entry++) {
    const first = rowOffsets[columnIndices[entry]];
    const last = rowOffsets[columnIndices[entry] + 1] - 1;
    const quarter = (last - first) >> 2;
    checksum ^=
      otherRows[first] ^
      otherRows[first + quarter] ^
      otherRows[first + 2 * quarter] ^
      otherRows[last - quarter] ^
      otherRows[last];
  }
  sink[0] = checksum;
}
