import { DirectEdgeBuilder, type DirectRow } from '../../algorithms/ranker/direct-edges.ts';
import { EdgeBuilder } from '../../algorithms/ranker/edge-builder.ts';
import { EMPTY_EDGE_ROW } from '../../algorithms/ranker/edges.ts';
import { buildInteractionIndex, createItemIndex, type ItemIndex } from '../../algorithms/ranker/interaction-index.ts';
import { getTrainingSequences } from '../../algorithms/ranker/steps.ts';
import type { Dataset } from '../../dataset/dataset.ts';
import type { ColumnTotals } from '../../math/column-totals.ts';
import type { NeighborList } from '../../math/neighbor-list.ts';
import { getPackedList, type PackedLists, packLists } from '../packed-lists.ts';
import type { PartitionPlan } from './index-shards.ts';

// An item's `edges` list depends on the direct rows of its neighbors, which other partitions compute. So the direct
// rows of all partitions are stored first, and the lists are finished in a later step.

/** The direct rows of one partition. */
export interface PackedDirectRows {
  /** What any item's row reads of them: `extra` holds the `cosines`, and `codes` the `headCosines`. */
  shared: PackedLists;
  /** What only the item's own row reads: its `codes`. */
  own: PackedLists;
}

function toItemIndex({ counts, squaredNorms }: ColumnTotals): ItemIndex {
  return createItemIndex(Int32Array.from(counts), Float32Array.from(squaredNorms));
}

/** Builds the direct rows of `members` from their partition's `dataset`. */
export function buildDirectRows(plan: PartitionPlan, dataset: Dataset, members: Int32Array): PackedDirectRows {
  const sequences = { ...getTrainingSequences(dataset), isOrdered: plan.isOrdered };
  const index = {
    ...buildInteractionIndex(sequences),
    ...toItemIndex((dataset.totals ?? plan.totals).users),
    // `headCosines` is indexed by rank, which must be the same in every partition.
    popularityRank: toItemIndex(plan.totals.users).popularityRank,
  };
  const builder = new DirectEdgeBuilder(sequences, index, plan.settings);
  const rows = Array.from(members, (item) => builder.buildRow(item));
  return {
    shared: packLists(
      rows.map(({ index, score, cosines, headCosines }) => ({ index, score, extra: cosines, codes: headCosines })),
    ),
    own: packLists(rows.map(({ codes }) => ({ ...EMPTY_EDGE_ROW, codes }))),
  };
}

/** Returns a function that builds an item's `edges` list from its `own` list. `shared` has an entry for each partition. */
export function createEdgeFinisher(
  plan: PartitionPlan,
  shared: PackedLists[],
): (item: number, own: NeighborList) => NeighborList {
  const partitionByItem = new Int32Array(plan.items.length);
  const rowByItem = new Int32Array(plan.items.length);
  for (const [partition, members] of plan.partitions.entries()) {
    for (const [row, item] of members.entries()) [partitionByItem[item], rowByItem[item]] = [partition, row];
  }
  const noCosines = new Float32Array();
  function getDirectRow(item: number): DirectRow {
    const { index, score, extra = noCosines, codes } = getPackedList(shared[partitionByItem[item]], rowByItem[item]);
    return { index, score, codes: EMPTY_EDGE_ROW.codes, cosines: extra, headCosines: codes };
  }
  const builder = new EdgeBuilder(plan.isOrdered, toItemIndex(plan.totals.users), plan.settings, getDirectRow, 0);
  return (item, own) => builder.buildRow(item, own.codes ?? EMPTY_EDGE_ROW.codes);
}
