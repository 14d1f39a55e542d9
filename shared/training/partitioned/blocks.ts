import { selectBaskets } from '../../algorithms/baskets/bought-together.ts';
import { hasRanker } from '../../algorithms/ranker/item-tables.ts';
import {
  buildRatingMatrix,
  buildUserMatrix,
  type Dataset,
  type ItemTotals,
  isTrainingUser,
} from '../../dataset/dataset.ts';
import { type InteractionMatrix, LIKED } from '../../dataset/interactions.ts';
import { mergeInteractions } from '../../dataset/shards.ts';
import { computeColumnTotals, computeRowWeights } from '../../math/column-totals.ts';
import { type CsrMatrix, createRange } from '../../math/csr-matrix.ts';

/** The training users and the baskets of one shard, with the model's item indices and without the item ids. */
export interface Block {
  interactions: InteractionMatrix;
  baskets: CsrMatrix;
}

/** The memory of a user's id and offsets, and of a basket's, in events. */
const USER_OVERHEAD = 3;
const BASKET_OVERHEAD = 1;
/** The memory of a basket's line, in events. */
const LINE_SIZE = 0.25;

export function getBlockName(block: number): string {
  return `block-${block}`;
}

/** Returns the users of `interactions` that `isIncluded` accepts. `itemRange` maps each item index to itself. */
export function selectUsers(
  interactions: InteractionMatrix,
  itemRange: Int32Array,
  isIncluded: (user: number) => boolean,
): InteractionMatrix {
  return mergeInteractions([interactions], [], [itemRange], isIncluded);
}

/** Keeps what the row builders read of `dataset`. */
export function createBlock(dataset: Dataset): Block {
  const { interactions } = dataset;
  const columns = {
    ...interactions,
    at: undefined,
    sequences: hasRanker(dataset) ? interactions.sequences : undefined,
  };
  return {
    interactions: selectUsers(columns, createRange(0, interactions.items.length), (user) =>
      isTrainingUser(dataset, user),
    ),
    baskets: selectBaskets(dataset.baskets),
  };
}

/** Returns the memory of the users from `start` up to `end`, in events. */
export function getUserSize({ rowOffsets, sequences }: InteractionMatrix, start: number, end: number): number {
  const eventCount = sequences ? sequences.userOffsets[end] - sequences.userOffsets[start] : 0;
  return Math.max(eventCount, rowOffsets[end] - rowOffsets[start]) + USER_OVERHEAD * (end - start);
}

/** Returns the memory of the baskets from `start` up to `end`, in events. */
export function getBasketSize({ rowOffsets }: CsrMatrix, start: number, end: number): number {
  return LINE_SIZE * (rowOffsets[end] - rowOffsets[start]) + BASKET_OVERHEAD * (end - start);
}

/** Computes the totals by which the row builders normalize, when `dataset` has no `totals`. */
export function computeItemTotals(dataset: Dataset): ItemTotals {
  const isAuto = dataset.settings.measure === 'auto';
  const byUser = isAuto ? buildUserMatrix(dataset, LIKED) : buildRatingMatrix(dataset);
  const baskets = selectBaskets(dataset.baskets);
  return {
    users: computeColumnTotals(byUser, isAuto ? computeRowWeights(byUser) : undefined),
    baskets: computeColumnTotals(baskets, computeRowWeights(baskets)),
  };
}
