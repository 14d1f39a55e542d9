import { UNDATED_DAY } from '../../dataset/activity.ts';
import type { AggregationContext } from '../../dataset/aggregate-events.ts';
import { computeMinUserItems, createDataset, type Dataset } from '../../dataset/dataset.ts';
import { aggregateVisitorEvents, type Shard } from '../../dataset/shards.ts';
import { createEmptyMatrix } from '../../math/csr-matrix.ts';
import { splitRange } from '../../math/split-range.ts';
import type { MemoryBudget } from './budget.ts';
import { type ObjectStore, type ShardDescriptor, streamObjects } from './object-store.ts';
import { type ShardSummary, type SummaryLimits, SummaryMerger, summarizeShard } from './shard-summary.ts';

// The first pass over the shards: a task summarizes each group of them, and one step merges the summaries.

const VISITOR_SHARD_NAME = 'shard-visitors';
const EVENTS_PER_GROUP = 5_000_000;
const MIN_GROUP_COUNT = 4;
/** Bounds the time of the steps that read a result of every group. */
const MAX_GROUP_COUNT = 64;

/** What the tasks of the first pass share. Plain data. */
export interface MergePlan extends SummaryLimits {
  /** The names of the shards of each task. */
  groups: string[][];
}

/** The result of the first pass. */
export interface MergedShards extends Pick<ShardSummary, 'eventCounts' | 'hasRatings' | 'newestTime'> {
  /** A uniform sample of the users, with no baskets. Its items are those of the whole history. */
  sample: Dataset;
  /** Those of the `MergePlan`, with the shard of the admitted visitors. */
  groups: string[][];
}

const getSummaryName = (group: number): string => `summary-${group}`;

/** Groups the shards, and sets the sampling rates that fill `budget`. */
export function createMergePlan(descriptors: ShardDescriptor[], budget: MemoryBudget): MergePlan {
  const eventCount = descriptors.reduce((sum, shard) => sum + shard.eventCount, 0);
  const visitorEventCount = descriptors.reduce((sum, shard) => sum + shard.visitorEventCount, 0);
  const keptVisitorEventCount = Math.min(visitorEventCount, budget.sampleEventCount / 2);
  const groupCount = Math.min(MAX_GROUP_COUNT, Math.max(MIN_GROUP_COUNT, Math.ceil(eventCount / EVENTS_PER_GROUP)));
  const names = descriptors.map(({ name }) => name);
  return {
    groups: splitRange(names.length, groupCount).map(({ start, end }) => names.slice(start, end)),
    userRate: budget.sampleEventCount / (eventCount - visitorEventCount + keptVisitorEventCount),
    visitorRate: keptVisitorEventCount / Math.max(1, visitorEventCount),
    newestDay: descriptors.reduce((newest, shard) => Math.max(newest, shard.newestDay), UNDATED_DAY),
    activityValueCount: budget.activityValueCount,
  };
}

/** Streams the shards of `group`, and stores their summary. */
export async function summarizeGroup(store: ObjectStore, plan: MergePlan, group: number): Promise<void> {
  const merger = new SummaryMerger(plan);
  for await (const shard of streamObjects<Shard>(store, plan.groups[group])) merger.addSummary(summarizeShard(shard));
  await store.put(getSummaryName(group), merger.finishSummary());
}

/** Merges the summaries of all groups. The quotas of visitors are sequential, so they apply to a uniform sample of the visitors. */
export async function mergeGroupSummaries(
  store: ObjectStore,
  plan: MergePlan,
  catalogItems: string[],
  context: AggregationContext,
): Promise<MergedShards> {
  const { settings } = context;
  const merger = new SummaryMerger(plan, catalogItems);
  const names = plan.groups.map((_, group) => getSummaryName(group));
  for await (const summary of streamObjects<ShardSummary>(store, names)) merger.addSummary(summary);
  const visitorEvents = merger.takeVisitorEvents();
  if (visitorEvents) {
    const admitted = aggregateVisitorEvents([visitorEvents], merger.verifiedUsers, catalogItems, context);
    merger.addSummary(summarizeShard(admitted));
    await store.put(VISITOR_SHARD_NAME, admitted);
  }
  const { interactions, verifiedUsers, eventCounts, hasRatings, newestTime } = merger.finishSummary();
  const sample = {
    ...createDataset({ interactions, baskets: createEmptyMatrix(interactions.items.length) }, settings),
    minUserItems: computeMinUserItems(settings, () => verifiedUsers.countsByItem.size),
  };
  const groups = visitorEvents ? [...plan.groups, [VISITOR_SHARD_NAME]] : plan.groups;
  return { sample, eventCounts, hasRatings, newestTime, groups };
}
