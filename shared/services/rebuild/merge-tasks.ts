import pMap from 'p-map';
import type { Dataset } from '../../dataset/dataset.ts';
import type { EventCounts, Shard } from '../../dataset/shards.ts';
import type { Catalog } from '../../domain/catalog/catalog.ts';
import { collectGarbage } from '../../training/collect-garbage.ts';
import { createMemoryBudget, getMaxEventCount, type MemoryBudget } from '../../training/partitioned/budget.ts';
import {
  createIndexPlan,
  type IndexPlan,
  indexGroup,
  mergeGroupSums,
  type PartitionPlan,
} from '../../training/partitioned/index-shards.ts';
import { createMergePlan, mergeGroupSummaries, summarizeGroup } from '../../training/partitioned/merge-shards.ts';
import type { ObjectStore, ShardDescriptor } from '../../training/partitioned/object-store.ts';
import { createAggregationContext, type MergedHistory, mergeInMemory } from './history.ts';
import type { RebuildJob } from './steps.ts';

// The steps between the scan and training. A history that one function cannot hold is read twice, by a task for each
// group of its shards, so that the time of no single step grows with it.

/** How Prepare loads the history: from these shards, or from the results of the two passes. */
type HistorySource = { shardNames: string[] } | { budget: MemoryBudget };

/** Decides whether the history is partitioned, and returns the groups of the Merge tasks if it is. */
export async function planMergeTasks(
  { memoryMb }: RebuildJob,
  store: ObjectStore,
  descriptors: ShardDescriptor[],
  itemCount: number,
): Promise<number[]> {
  const eventCount = descriptors.reduce((sum, shard) => sum + shard.eventCount, 0);
  if (eventCount <= getMaxEventCount(memoryMb, itemCount)) {
    await store.put('history-source', { shardNames: descriptors.map(({ name }) => name) } satisfies HistorySource);
    return [];
  }
  const budget = createMemoryBudget(memoryMb, itemCount);
  const plan = createMergePlan(descriptors, budget);
  await store.put('history-source', { budget } satisfies HistorySource);
  await store.put('merge-plan', plan);
  return [...plan.groups.keys()];
}

/** Runs the first pass over the shards of `group`. */
export async function runMergeTask(store: ObjectStore, group: number): Promise<void> {
  await summarizeGroup(store, await store.get('merge-plan'), group);
}

/** Stores the sample and the counts of the whole history, and returns the groups of the Index tasks. */
export async function sampleHistory(job: RebuildJob, store: ObjectStore, catalog: Catalog): Promise<number[]> {
  const context = createAggregationContext(job, catalog);
  const merged = await mergeGroupSummaries(store, await store.get('merge-plan'), catalog.products(), context);
  collectGarbage();
  await store.put('index-plan', createIndexPlan(merged));
  // The arrays of an object are read as views of one buffer, and Prepare frees the counts before it trains.
  await store.put('training-sample', merged.sample);
  await store.put('event-counts', merged.eventCounts);
  return [...merged.groups.keys()];
}

/** Runs the second pass over the shards of `group`. */
export async function runIndexTask(store: ObjectStore, group: number): Promise<void> {
  await indexGroup(store, await store.get('index-plan'), group);
}

/** Loads what Prepare trains on. There is a `plan` if the history is partitioned. */
export async function loadHistory(
  job: RebuildJob,
  store: ObjectStore,
  catalog: Catalog,
): Promise<MergedHistory & { plan?: PartitionPlan }> {
  const source = await store.get<HistorySource>('history-source');
  if ('shardNames' in source) {
    const shards = await pMap(source.shardNames, (name) => store.get<Shard>(name), { concurrency: 4 });
    return mergeInMemory(job, catalog, shards);
  }
  const indexPlan = await store.get<IndexPlan>('index-plan');
  return {
    ...(await mergeGroupSums(store, indexPlan, source.budget)),
    dataset: await store.get<Dataset>('training-sample'),
    eventCounts: await store.get<EventCounts>('event-counts'),
    hasRatings: indexPlan.hasRatings,
  };
}
