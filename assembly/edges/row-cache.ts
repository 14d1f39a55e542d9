import { DirectRow } from '../direct-row';
import { importArray, Pointer, prefetchBytes } from '../pointer';

// The cache of direct rows. When it is full, it evicts the least popular items, and admits none as unpopular again:
// their rows are the cheapest to build and the least often read.

/** The rows, back to back, in `cacheBytes` plus the size of the largest row. */
const cache = importArray<u8>('cache');
declare const cacheBytes: i32;
/** By popularity rank: the address of the cached row, or 0. */
const rowAddresses = importArray<usize>('rowAddresses');
declare const itemCount: i32;
const popularityRank = importArray<i32>('popularityRank');
/** Writes the row of `item`, except for its `popularityRank`, to `address`. */
declare function loadDirectRow(item: i32, address: usize): void;

/** The share of `cacheBytes` that an eviction keeps. */
const KEPT_SHARE = 0.9;

let usedBytes = 0;
let maxRank = itemCount;

function evictRows(): void {
  for (let keptBytes = usedBytes; keptBytes > i32(KEPT_SHARE * cacheBytes);) {
    maxRank--;
    if (rowAddresses[maxRank]) keptBytes -= changetype<DirectRow>(rowAddresses[maxRank]).byteCount;
    rowAddresses[maxRank] = 0;
  }
  const end = usedBytes;
  usedBytes = 0;
  for (let offset = 0; offset < end;) {
    const row = changetype<DirectRow>(cache.getAddress(offset));
    const byteCount = row.byteCount;
    if (row.popularityRank < maxRank) {
      rowAddresses[row.popularityRank] = cache.getAddress(usedBytes);
      cache.viewFrom<u8>(usedBytes).copyFrom(cache.viewFrom<u8>(offset), byteCount);
      usedBytes += byteCount;
    }
    offset += byteCount;
  }
}

/** Returns the row of `item`, which is valid until the next call. */
export function getDirectRow(item: i32): DirectRow {
  const rank = popularityRank[item];
  if (rowAddresses[rank]) return changetype<DirectRow>(rowAddresses[rank]);
  if (usedBytes > cacheBytes) evictRows();
  const row = changetype<DirectRow>(cache.getAddress(usedBytes));
  loadDirectRow(item, changetype<usize>(row));
  row.popularityRank = rank;
  if (rank < maxRank) {
    rowAddresses[rank] = changetype<usize>(row);
    usedBytes += row.byteCount;
  }
  return row;
}

/** Prefetches the cached rows of `count` `items`: the first `scoredCount` up to their scores, the others up to their cosines. */
export function prefetchDirectRows(items: Pointer<i32>, count: i32, scoredCount: i32): void {
  // The lengths are in the first cache lines.
  for (let position = 0; position < count; position++) {
    const address = rowAddresses[popularityRank[items[position]]];
    prefetchBytes(address, address);
  }
  for (let position = 0; position < count; position++) {
    const row = changetype<DirectRow>(rowAddresses[popularityRank[items[position]]]);
    if (changetype<usize>(row) === 0) continue;
    if (position < scoredCount) prefetchBytes(changetype<usize>(row), row.codes.getAddress(0));
    else if (row.headSize === 0) prefetchBytes(changetype<usize>(row), row.scores.getAddress(0));
  }
}
