import { selectRows } from '../../algorithms/baskets/select-rows.ts';
import type { Dataset } from '../../dataset/dataset.ts';
import type { InteractionMatrix } from '../../dataset/interactions.ts';
import { mergeInteractions } from '../../dataset/shards.ts';
import type { ColumnTotals } from '../../math/column-totals.ts';
import { type CsrMatrix, createRange, gather, stackRows } from '../../math/csr-matrix.ts';
import { hashInteger } from '../../math/hash.ts';
import { type Block, computeItemTotals, getBasketSize, getBlockName, getUserSize, selectUsers } from './blocks.ts';
import type { PartitionPlan } from './index-shards.ts';
import { type ObjectStore, streamObjects } from './object-store.ts';
import { BASKET_SHARE } from './partitions.ts';
import { BoundedSample, isSampled } from './sampling.ts';

/** Baskets have no ids, so each is sampled by a hash of its number among all baskets. */
interface NumberedBaskets {
  matrix: CsrMatrix;
  numbers: Int32Array;
}

function hasMember(rowOffsets: Int32Array, indices: Int32Array, row: number, isMember: Uint8Array): boolean {
  for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++) if (isMember[indices[entry]]) return true;
  return false;
}

function sampleBaskets({ matrix, numbers }: NumberedBaskets, rate: number, isMember: Uint8Array): NumberedBaskets {
  const rows = createRange(0, matrix.rowCount).filter(
    (row) =>
      hashInteger(numbers[row] + 1) < rate * 2 ** 32 &&
      hasMember(matrix.rowOffsets, matrix.columnIndices, row, isMember),
  );
  return { matrix: selectRows(matrix, rows), numbers: gather(numbers, rows) };
}

/**
 * Estimates the totals of a uniform sample at `rate`: their expected values, but no less than those of the `loaded`
 * part of that sample, so that no similarity exceeds 1. At a rate of 1, they are the `exact` totals.
 */
function estimateTotals(exact: ColumnTotals, loaded: ColumnTotals, rate: number): ColumnTotals {
  return {
    rowCount: Math.max(loaded.rowCount, Math.round(rate * exact.rowCount)),
    counts: exact.counts.map((count, item) => Math.max(loaded.counts[item], Math.ceil(rate * count))),
    squaredNorms: exact.squaredNorms.map((norm, item) => Math.max(loaded.squaredNorms[item], rate * norm)),
  };
}

/**
 * Streams the blocks, and returns the users and the baskets that have any of `members`: all of them if they fit
 * `plan.partitionEventCount`, and otherwise those of the largest uniform sample that fits. It is valid only for the
 * rows of `members`.
 */
export async function loadPartitionDataset(
  store: ObjectStore,
  plan: PartitionPlan,
  members: Int32Array,
): Promise<Dataset> {
  const { settings, minUserItems, maxUserItems, items, totals, partitionEventCount } = plan;
  const itemRange = createRange(0, items.length);
  const isMember = new Uint8Array(items.length);
  for (const item of members) isMember[item] = 1;
  const sampleUsers = (part: InteractionMatrix, rate: number): InteractionMatrix =>
    selectUsers(
      part,
      itemRange,
      (user) => hasMember(part.rowOffsets, part.itemIndices, user, isMember) && isSampled(part.users[user], rate),
    );
  const users = new BoundedSample(
    partitionEventCount * (1 - BASKET_SHARE),
    (part) => getUserSize(part, 0, part.users.length),
    sampleUsers,
  );
  const baskets = new BoundedSample<NumberedBaskets>(
    partitionEventCount * BASKET_SHARE,
    ({ matrix }) => getBasketSize(matrix, 0, matrix.rowCount),
    (part, rate) => sampleBaskets(part, rate, isMember),
  );

  const hasEvents = members.some((item) => totals.users.counts[item] + totals.baskets.counts[item] > 0);
  const names = Array.from({ length: hasEvents ? plan.blockCount : 0 }, (_, block) => getBlockName(block));
  let [blockCount, basketCount] = [0, 0];
  for await (const block of streamObjects<Block>(store, names)) {
    const progress = ++blockCount / names.length;
    users.add(sampleUsers(block.interactions, users.rate), progress);
    const numbers = createRange(basketCount, basketCount + block.baskets.rowCount);
    basketCount += numbers.length;
    baskets.add(sampleBaskets({ matrix: block.baskets, numbers }, baskets.rate, isMember), progress);
  }

  const dataset: Dataset = {
    settings,
    minUserItems,
    maxUserItems,
    interactions: mergeInteractions(users.parts.splice(0), items, Array(blockCount).fill(itemRange)),
    baskets: stackRows(
      baskets.parts.splice(0).map(({ matrix }) => matrix),
      items.length,
    ),
  };
  const loaded = computeItemTotals(dataset);
  dataset.totals = {
    users: estimateTotals(totals.users, loaded.users, users.rate),
    baskets: estimateTotals(totals.baskets, loaded.baskets, baskets.rate),
  };
  return dataset;
}
