import type { ItemTotals } from '../../dataset/dataset.ts';
import { type CsrMatrix, createRange } from '../../math/csr-matrix.ts';
import { type Block, getBasketSize, getUserSize } from './blocks.ts';
import type { MemoryBudget } from './budget.ts';

/** Each partition reads every block, so this bounds the time and the cost. The limits below take precedence. */
const TARGET_PARTITION_COUNT = 64;
/** An item with at most this many users is never sampled, and any other keeps at least this many on average. */
const MIN_USERS_PER_ITEM = 20;
const SEARCH_STEP = 0.9;
/** The share of a partition's memory that holds baskets. */
export const BASKET_SHARE = 0.15;

/** The memory of the rows of one matrix, in events: of all, and by item of those that have the item. */
interface RowSizes {
  total: number;
  byItem: Float64Array;
}

export type PartitionSizes = Record<'users' | 'baskets', RowSizes>;

/** Creates the sizes of no rows. */
export function createRowSizes(itemCount: number): RowSizes {
  return { total: 0, byItem: new Float64Array(itemCount) };
}

function addRowSizes(
  sizes: RowSizes,
  { rowOffsets, columnIndices }: Pick<CsrMatrix, 'rowOffsets' | 'columnIndices'>,
  getSize: (row: number) => number,
): void {
  for (let row = 0; row < rowOffsets.length - 1; row++) {
    const size = getSize(row);
    sizes.total += size;
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++) sizes.byItem[columnIndices[entry]] += size;
  }
}

/** Adds the users and the baskets of a block to `sizes`. */
export function addBlockSizes(sizes: PartitionSizes, { interactions, baskets }: Block): void {
  const { rowOffsets, itemIndices: columnIndices } = interactions;
  addRowSizes(sizes.users, { rowOffsets, columnIndices }, (user) => getUserSize(interactions, user, user + 1));
  addRowSizes(sizes.baskets, baskets, (basket) => getBasketSize(baskets, basket, basket + 1));
}

/** `items` ascend by popularity, so a partition's first item needs its highest sampling rate. */
function splitItems(
  items: Int32Array,
  { users, baskets }: PartitionSizes,
  { partitionEventCount, partitionItemCount }: MemoryBudget,
  getRate: (item: number) => number,
): Int32Array[] {
  const partitions: Int32Array[] = [];
  for (let start = 0, end = 0; start < items.length; start = end) {
    const capacity = partitionEventCount / getRate(items[start]);
    // Upper bounds, since a user who has several of the items is loaded once.
    let [userSize, basketSize] = [0, 0];
    for (; end < Math.min(items.length, start + partitionItemCount); end++) {
      userSize = Math.min(users.total, userSize + users.byItem[items[end]]);
      basketSize = Math.min(baskets.total, basketSize + baskets.byItem[items[end]]);
      if (end > start && (userSize > capacity * (1 - BASKET_SHARE) || basketSize > capacity * BASKET_SHARE)) break;
    }
    partitions.push(items.slice(start, end));
  }
  return partitions;
}

/**
 * Groups items of similar popularity, so that the users of each group, or enough of them, fit one process. Returns the
 * items of each partition, for the most users per item that `TARGET_PARTITION_COUNT` allows.
 */
export function planPartitions(
  { users, baskets }: ItemTotals,
  sizes: PartitionSizes,
  budget: MemoryBudget,
): Int32Array[] {
  const popularity = users.counts.map((count, item) => Math.max(count, baskets.counts[item]));
  const items = createRange(0, popularity.length).sort((a, b) => popularity[a] - popularity[b] || a - b);
  const maxCount = Math.max(TARGET_PARTITION_COUNT, (2 * items.length) / budget.partitionItemCount);
  for (let usersPerItem = popularity[items.at(-1) ?? 0] ?? 0; ; usersPerItem *= SEARCH_STEP) {
    const getRate = (item: number): number =>
      Math.min(1, Math.max(MIN_USERS_PER_ITEM, usersPerItem) / popularity[item]);
    const partitions = splitItems(items, sizes, budget, getRate);
    if (partitions.length <= maxCount || usersPerItem <= MIN_USERS_PER_ITEM) return partitions;
  }
}
