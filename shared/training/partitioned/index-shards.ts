import { createHash } from 'node:crypto';
import { buildInteractionIndex } from '../../algorithms/ranker/interaction-index.ts';
import { computeTimeScale, ItemStatisticsBuilder, type TimeScale } from '../../algorithms/ranker/item-statistics.ts';
import { hasRanker } from '../../algorithms/ranker/item-tables.ts';
import { getTrainingSequences } from '../../algorithms/ranker/steps.ts';
import type { Dataset, ItemTotals } from '../../dataset/dataset.ts';
import type { Shard } from '../../dataset/shards.ts';
import { countDataset, type DatasetCounts } from '../../dataset/summary.ts';
import { addColumnTotals } from '../../math/column-totals.ts';
import { gather } from '../../math/csr-matrix.ts';
import { hashColumns } from '../../math/hash-columns.ts';
import { IdIndex } from '../../math/id-index.ts';
import { computeItemTotals, createBlock, getBlockName } from './blocks.ts';
import type { MemoryBudget } from './budget.ts';
import { addItemSums, createItemSums, type ItemSums } from './item-sums.ts';
import type { MergedShards } from './merge-shards.ts';
import { type ObjectStore, streamObjects } from './object-store.ts';
import { addBlockSizes, planPartitions } from './partitions.ts';

// The second pass over the shards: a task indexes each group of them, and one step adds the tasks' sums.

/** The object with the `ItemStatistics` that need no edges. */
export const EVENT_STATISTICS_NAME = 'event-statistics';

/** The values of the whole history that a task needs to read a part of it. */
interface HistoryContext extends Pick<Dataset, 'settings' | 'minUserItems' | 'maxUserItems'> {
  items: string[];
  /** `TrainingSequences.isOrdered`, as the sample has it. */
  isOrdered: boolean;
}

/** What the tasks of the second pass share. Plain data, whose size depends only on the numbers of items and shards. */
export interface IndexPlan extends Pick<MergedShards, 'groups' | 'hasRatings'> {
  context: HistoryContext;
  /** Absent if the settings use no ranker. */
  timeScale: TimeScale | undefined;
}

/** What every later task of a partitioned rebuild shares. Plain data, whose size depends only on the number of items. */
export interface PartitionPlan extends HistoryContext {
  /** Of the whole history. */
  totals: ItemTotals;
  blockCount: number;
  /** The items of each partition. Each item is in exactly one. */
  partitions: Int32Array[];
  partitionEventCount: number;
}

/** The result of the second pass over the shards. It covers every user. */
export interface IndexedShards {
  plan: PartitionPlan;
  datasetCounts: DatasetCounts;
  /** A hash of all interactions and baskets. */
  digest: string;
}

/** The result of one task. */
interface IndexedGroup extends Pick<IndexedShards, 'digest'> {
  sums: ItemSums;
}

const getResultName = (group: number): string => `sums-${group}`;

/** Derives the plan of the second pass from the result of the first. */
export function createIndexPlan({ sample, groups, hasRatings, newestTime }: MergedShards): IndexPlan {
  const { settings, minUserItems, maxUserItems, interactions } = sample;
  const { isOrdered, time } = getTrainingSequences(sample);
  return {
    groups,
    hasRatings,
    context: { settings, minUserItems, maxUserItems, items: interactions.items, isOrdered },
    timeScale: hasRanker(sample) ? computeTimeScale(time, newestTime) : undefined,
  };
}

/** Both id lists are sorted, so each row stays sorted. */
function toDataset({ interactions, baskets }: Shard, { context, hasRatings }: IndexPlan, items: IdIndex): Dataset {
  const { settings, minUserItems, maxUserItems } = context;
  const mapping = Int32Array.from(interactions.items, (id) => items.indexOf(id));
  const itemIndices = gather(mapping, interactions.itemIndices);
  // A like is mapped onto the rating scale if any shard has ratings.
  const rating = hasRatings
    ? (interactions.rating ?? new Float64Array(itemIndices.length).fill(Number.NaN))
    : undefined;
  return {
    settings,
    minUserItems,
    maxUserItems,
    interactions: { ...interactions, items: items.ids, itemIndices, rating, transposed: undefined },
    baskets: { ...baskets, columnCount: items.ids.length, columnIndices: gather(mapping, baskets.columnIndices) },
  };
}

function createAccumulators({ context: { items }, timeScale }: IndexPlan) {
  const statistics = timeScale && new ItemStatisticsBuilder(items.length, timeScale);
  return { statistics, sums: createItemSums(items.length, statistics?.sums), digest: createHash('sha256') };
}

/** Streams the shards of `group`, and stores a block for each, and their sums by item. */
export async function indexGroup(store: ObjectStore, plan: IndexPlan, group: number): Promise<void> {
  const { groups, context } = plan;
  const items = new IdIndex(context.items);
  const { statistics, sums, digest } = createAccumulators(plan);
  let blockIndex = groups.slice(0, group).flat().length;
  for await (const shard of streamObjects<Shard>(store, groups[group])) {
    const dataset = toDataset(shard, plan, items);
    const { interactions, baskets } = dataset;
    countDataset(dataset, sums.datasetCounts);
    const shardTotals = computeItemTotals(dataset);
    addColumnTotals(sums.totals.users, shardTotals.users);
    addColumnTotals(sums.totals.baskets, shardTotals.baskets);
    if (statistics) {
      const sequences = { ...getTrainingSequences(dataset), isOrdered: context.isOrdered };
      statistics.add(sequences, buildInteractionIndex(sequences));
    }
    hashColumns(digest, [interactions.users], { interactions, sequences: interactions.sequences, baskets });
    const block = createBlock(dataset);
    addBlockSizes(sums.sizes, block);
    await store.put(getBlockName(blockIndex++), block);
  }
  await store.put(getResultName(group), { sums, digest: digest.digest('base64url') } satisfies IndexedGroup);
}

/** Adds the sums of all groups, stores the statistics that need no edges, and partitions the items. */
export async function mergeGroupSums(
  store: ObjectStore,
  plan: IndexPlan,
  budget: MemoryBudget,
): Promise<IndexedShards> {
  const { groups, context } = plan;
  const { statistics, sums, digest } = createAccumulators(plan);
  const names = groups.map((_, group) => getResultName(group));
  for await (const result of streamObjects<IndexedGroup>(store, names)) {
    addItemSums(sums, result.sums);
    digest.update(result.digest);
  }
  await store.put(EVENT_STATISTICS_NAME, statistics?.finish());
  const { datasetCounts, totals, sizes } = sums;
  const partitions = planPartitions(totals, sizes, budget);
  const { partitionEventCount } = budget;
  return {
    plan: { ...context, totals, blockCount: groups.flat().length, partitions, partitionEventCount },
    datasetCounts,
    digest: digest.digest('base64url'),
  };
}
