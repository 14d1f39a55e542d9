import type { NeighborList } from '../../math/neighbor-list.ts';

/** Upper estimates of the memory of a row: its objects, and each of its entries. */
const ROW_OVERHEAD_BYTES = 800;
const ENTRY_BYTES = 20;
/** The share of the cached rows that an eviction keeps. */
const KEPT_SHARE = 0.9;

/**
 * Memoizes `buildRow` in about `maxBytes`. When the cache is full, it evicts the least popular items, and admits none
 * as unpopular again: their rows are the cheapest to build and the least often read.
 */
export function cacheRows<Row extends NeighborList>(
  buildRow: (item: number) => Row,
  popularityRank: Int32Array,
  maxBytes: number,
): (item: number) => Row {
  const rows = new Array<Row | undefined>(popularityRank.length).fill(undefined);
  const getSize = ({ index }: Row): number => index.length && ROW_OVERHEAD_BYTES + ENTRY_BYTES * index.length;
  let cachedItems: number[] = [];
  let cachedBytes = 0;
  let maxRank = popularityRank.length;

  function evictRows(): void {
    cachedItems.sort((a, b) => popularityRank[a] - popularityRank[b]);
    const keptCount = Math.floor(cachedItems.length * KEPT_SHARE);
    maxRank = popularityRank[cachedItems[keptCount]];
    for (const item of cachedItems.slice(keptCount)) {
      cachedBytes -= getSize(rows[item] as Row);
      rows[item] = undefined;
    }
    cachedItems = cachedItems.slice(0, keptCount);
  }

  return (item) => {
    let row = rows[item];
    if (row) return row;
    row = buildRow(item);
    if (popularityRank[item] >= maxRank) return row;
    rows[item] = row;
    cachedItems.push(item);
    cachedBytes += getSize(row);
    if (cachedBytes > maxBytes) evictRows();
    return row;
  };
}
