import { deserialize, serialize } from 'node:v8';
import type { AggregationContext } from '../../shared/dataset/aggregate-events.ts';
import type { Shard } from '../../shared/dataset/shards.ts';
import type { NeighborList } from '../../shared/math/neighbor-list.ts';
import { createMemoryBudget, type MemoryBudget } from '../../shared/training/partitioned/budget.ts';
import { createIndexPlan, indexGroup, mergeGroupSums } from '../../shared/training/partitioned/index-shards.ts';
import {
  createMergePlan,
  mergeGroupSummaries,
  summarizeGroup,
} from '../../shared/training/partitioned/merge-shards.ts';
import { type ObjectStore, storeShard } from '../../shared/training/partitioned/object-store.ts';
import {
  buildPartitionRows,
  countPartition,
  finishItemStatistics,
} from '../../shared/training/partitioned/partition-rows.ts';
import { trainModel } from '../../shared/training/train-model.ts';

function createMemoryStore(): ObjectStore {
  const objects = new Map<string, Buffer>();
  return {
    put: async (name, value) => void objects.set(name, serialize(value)),
    get: async (name) => deserialize(objects.get(name) ?? Buffer.of()),
  };
}

/** Runs the steps of a partitioned rebuild in this process. `lists` has each kind's lists by item index. */
export async function buildPartitionedModel(
  shards: Shard[],
  context: AggregationContext,
  limits: Partial<MemoryBudget>,
) {
  const store = createMemoryStore();
  const budget = { ...createMemoryBudget(3008, 0), ...limits };
  const descriptors = await Promise.all(shards.map((shard, index) => storeShard(store, `shard-${index}`, shard)));
  const mergePlan = createMergePlan(descriptors, budget);
  for (const group of mergePlan.groups.keys()) await summarizeGroup(store, mergePlan, group);
  const merged = await mergeGroupSummaries(store, mergePlan, [], context);
  const indexPlan = createIndexPlan(merged);
  for (const group of indexPlan.groups.keys()) await indexGroup(store, indexPlan, group);
  const indexed = await mergeGroupSums(store, indexPlan, budget);
  const { plan } = indexed;
  const { parameters } = trainModel(merged.sample);
  for (const partition of plan.partitions.keys())
    await countPartition(store, plan, parameters.matrixFactorization, partition);
  const lists: Record<string, NeighborList[]> = {};
  for await (const built of buildPartitionRows(store, plan, parameters, plan.partitions.keys())) {
    for (const [index, kind] of built.listKinds.entries()) {
      lists[kind] ??= Array(plan.items.length);
      for (const [position, row] of built.rows.entries()) lists[kind][row] = built.lists[index][position];
    }
  }
  return { ...merged, ...indexed, store, parameters, lists, statistics: await finishItemStatistics(store, plan) };
}
