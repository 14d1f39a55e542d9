import type { ListKind } from '../../algorithms/model-rows.ts';
import type { ItemStatistics } from '../../algorithms/ranker/item-statistics.ts';
import { hasRanker } from '../../algorithms/ranker/item-tables.ts';
import { NeighborhoodStatisticsBuilder } from '../../algorithms/ranker/neighborhood-statistics.ts';
import type { Predictor } from '../../algorithms/rating-prediction/fit.ts';
import { foldInItems } from '../../algorithms/rating-prediction/fold-in.ts';
import {
  type AlgorithmParameters,
  createRowBuilders,
  getListDefinition,
  ITEM_LIST_KINDS,
  USER_LIST_KINDS,
} from '../../algorithms/registry.ts';
import type { Dataset } from '../../dataset/dataset.ts';
import type { InteractionMatrix } from '../../dataset/interactions.ts';
import { mergeInteractions } from '../../dataset/shards.ts';
import { createEmptyMatrix, createRange } from '../../math/csr-matrix.ts';
import { collectGarbage } from '../collect-garbage.ts';
import { getPackedList, type PackedLists, packLists } from '../packed-lists.ts';
import { type BuiltRows, ROWS_PER_BLOCK } from '../row-blocks.ts';
import { type Block, getBlockName, selectUsers } from './blocks.ts';
import { buildDirectRows, createEdgeFinisher } from './direct-rows.ts';
import { EVENT_STATISTICS_NAME, type PartitionPlan } from './index-shards.ts';
import { type ObjectStore, streamObjects } from './object-store.ts';
import { loadPartitionDataset } from './partition-dataset.ts';

const getListsName = (partition: number, kind: ListKind): string => `partition-${partition}-${kind}`;
const getSharedRowsName = (partition: number): string => `partition-${partition}-direct-rows`;

/** The kinds that `countPartition` finishes. The others need other items' direct rows, or no users. */
const COUNTED_KINDS = ITEM_LIST_KINDS.filter((kind) => kind === 'predict' || !getListDefinition(kind).needsTraining);

function createPlanDataset(
  { settings, minUserItems, maxUserItems, items }: PartitionPlan,
  parts: InteractionMatrix[],
): Dataset {
  const interactions = mergeInteractions(parts, items, Array(parts.length).fill(createRange(0, items.length)));
  return { settings, minUserItems, maxUserItems, interactions, baskets: createEmptyMatrix(items.length) };
}

/** Computes and stores everything in the rows of one partition that depends on its users and baskets. */
export async function countPartition(
  store: ObjectStore,
  plan: PartitionPlan,
  predictor: Predictor | undefined,
  partition: number,
): Promise<void> {
  const members = plan.partitions[partition];
  const dataset = await loadPartitionDataset(store, plan, members);
  collectGarbage();
  const parameters = { matrixFactorization: predictor && foldInItems(dataset, predictor, members) };
  // Each kind has its own builders, so that only one kind's indexes are alive at a time.
  for (const kind of COUNTED_KINDS) {
    await store.put(getListsName(partition, kind), packLists(createRowBuilders(dataset, parameters)(kind)(members)));
    collectGarbage();
  }
  if (!hasRanker(dataset)) return;
  const { shared, own } = buildDirectRows(plan, dataset, members);
  await store.put(getSharedRowsName(partition), shared);
  await store.put(getListsName(partition, 'edges'), own);
}

/** Yields the finished rows of the items of `partitions`. Call it after `countPartition` of every partition. */
export async function* buildPartitionRows(
  store: ObjectStore,
  plan: PartitionPlan,
  parameters: AlgorithmParameters,
  partitions: Iterable<number>,
): AsyncGenerator<BuiltRows> {
  const getBuilder = createRowBuilders(createPlanDataset(plan, []), parameters);
  const sharedNames = plan.partitions.map((_, partition) => getSharedRowsName(partition));
  const finishEdges =
    parameters.itemKnn &&
    createEdgeFinisher(plan, await Array.fromAsync(streamObjects<PackedLists>(store, sharedNames)));
  const storedKinds = finishEdges ? [...COUNTED_KINDS, 'edges'] : COUNTED_KINDS;
  for (const partition of partitions) {
    const members = plan.partitions[partition];
    const stored = new Map<ListKind, PackedLists>();
    for (const kind of storedKinds) stored.set(kind, await store.get(getListsName(partition, kind)));
    for (let start = 0; start < members.length; start += ROWS_PER_BLOCK) {
      const rows = members.subarray(start, start + ROWS_PER_BLOCK);
      const lists = ITEM_LIST_KINDS.map((kind) => {
        const packed = stored.get(kind);
        if (!packed) return getBuilder(kind)(rows);
        const storedLists = Array.from(rows, (_, index) => getPackedList(packed, start + index));
        return kind === 'edges' && finishEdges
          ? storedLists.map((own, index) => finishEdges(rows[index], own))
          : storedLists;
      });
      yield { listKinds: ITEM_LIST_KINDS, rows, lists };
    }
  }
}

/** Returns undefined if the settings use no ranker. Call it after `countPartition` of every partition. */
export async function finishItemStatistics(
  store: ObjectStore,
  plan: PartitionPlan,
): Promise<ItemStatistics | undefined> {
  const statistics = await store.get<ItemStatistics | undefined>(EVENT_STATISTICS_NAME);
  if (!statistics) return undefined;
  const builder = new NeighborhoodStatisticsBuilder(statistics);
  for (const [partition, members] of plan.partitions.entries()) {
    const names = [getSharedRowsName(partition), getListsName(partition, 'edges')];
    const [shared, own] = await Array.fromAsync(streamObjects<PackedLists>(store, names));
    for (const [row, item] of members.entries()) {
      builder.addRow(item, { index: getPackedList(shared, row).index, codes: getPackedList(own, row).codes });
    }
  }
  return builder.finish();
}

/** Yields the rows of the users of `block`. Their neighbors come from that block and from `sample`, and index `users`. */
export async function* buildUserRows(
  store: ObjectStore,
  plan: PartitionPlan,
  sample: InteractionMatrix,
  block: number,
): AsyncGenerator<BuiltRows & { users: string[] }> {
  const { interactions } = await store.get<Block>(getBlockName(block));
  const blockUsers = new Set(interactions.users);
  const others = selectUsers(sample, createRange(0, plan.items.length), (user) => !blockUsers.has(sample.users[user]));
  const dataset = createPlanDataset(
    plan,
    [interactions, others].map((part) => ({ ...part, at: undefined, sequences: undefined })),
  );
  const { users } = dataset.interactions;
  const members = createRange(0, users.length).filter((user) => blockUsers.has(users[user]));
  const getBuilder = createRowBuilders(dataset, {});
  for (let start = 0; start < members.length; start += ROWS_PER_BLOCK) {
    const rows = members.subarray(start, start + ROWS_PER_BLOCK);
    yield { listKinds: USER_LIST_KINDS, rows, lists: USER_LIST_KINDS.map((kind) => getBuilder(kind)(rows)), users };
  }
}
