/** What one process may hold at once. docs/scaling.md gives the measurements behind it. */
export interface MemoryBudget {
  /** The events of one shard. */
  shardEventCount: number;
  /** The events of the sample on which a partitioned rebuild trains. */
  sampleEventCount: number;
  /** The events that are loaded for one partition of the items. */
  partitionEventCount: number;
  partitionItemCount: number;
  /** The values of the activity tables, beyond which their days are rounded. */
  activityValueCount: number;
}

const MB = 2 ** 20;
/** Node, the SDK, the initial young generation and the garbage between two collections. */
const RUNTIME_MB = 190;
/** From this much memory, the young generation may grow, which halves the CPU time of a scan. */
const MIN_GROWING_HEAP_MB = 1769;
/** Two semi-spaces, as Lambda sizes them. */
const YOUNG_GENERATION_SHARE = 0.1;
/** The ranker's examples and caches take this share of the memory, up to `MAX_RANKER_MB`. */
const RANKER_SHARE = 0.33;
const MAX_RANKER_MB = 1000;
/** A catalog entry, its content features, and the arrays by item. */
const BYTES_PER_ITEM = 1200;
/** For data with UUIDs, times and orders, from the scan to the last row. */
const BYTES_PER_EVENT = 300;
const BYTES_PER_SAMPLE_EVENT = 250;
const BYTES_PER_PARTITION_EVENT = 90;
/** No budget assumes less than this share of the memory, however many items there are. */
const MIN_FREE_SHARE = 0.1;
const SHARD_EVENTS_PER_MB = 400;
const PARTITION_ITEMS_PER_MB = 6;
/** The share of the memory that the rows of those items take. */
const PARTITION_ITEM_SHARE = 0.15;
const ACTIVITY_VALUES_PER_MB = 8000;
/** The serving functions load these tables too. */
const MAX_ACTIVITY_VALUES = 12_000_000;
/** More memory brings more threads, and each has its own indexes. */
const MAX_UNPARTITIONED_EVENTS = 12_000_000;
/** These bound the time of a step, which more memory does not shorten. */
const MAX_SHARD_EVENTS = 1_000_000;
const MAX_SAMPLE_EVENTS = 10_000_000;
const MAX_PARTITION_EVENTS = 40_000_000;

/** Returns the memory by which the main thread's young generation may grow, in a process with `memoryMb`. */
export function getYoungGenerationMb(memoryMb: number): number {
  return memoryMb < MIN_GROWING_HEAP_MB ? 0 : YOUNG_GENERATION_SHARE * memoryMb;
}

function getFreeBytes(memoryMb: number, usedMb: number): number {
  return MB * Math.max(MIN_FREE_SHARE * memoryMb, memoryMb - RUNTIME_MB - usedMb);
}

function getTrainingBytes(memoryMb: number, itemCount: number): number {
  return getFreeBytes(memoryMb, Math.min(MAX_RANKER_MB, RANKER_SHARE * memoryMb) + (itemCount * BYTES_PER_ITEM) / MB);
}

/** Returns the most events from which one process can build a whole model. A larger history is partitioned. */
export function getMaxEventCount(memoryMb: number, itemCount: number): number {
  return Math.min(MAX_UNPARTITIONED_EVENTS, getTrainingBytes(memoryMb, itemCount) / BYTES_PER_EVENT);
}

/** Returns the budget of a process with `memoryMb` of memory, for a model of `itemCount` items. */
export function createMemoryBudget(memoryMb: number, itemCount: number): MemoryBudget {
  const partitionBytes = getFreeBytes(memoryMb, PARTITION_ITEM_SHARE * memoryMb + getYoungGenerationMb(memoryMb));
  return {
    shardEventCount: Math.min(MAX_SHARD_EVENTS, SHARD_EVENTS_PER_MB * memoryMb),
    sampleEventCount: Math.min(MAX_SAMPLE_EVENTS, getTrainingBytes(memoryMb, itemCount) / BYTES_PER_SAMPLE_EVENT),
    partitionEventCount: Math.min(MAX_PARTITION_EVENTS, partitionBytes / BYTES_PER_PARTITION_EVENT),
    partitionItemCount: Math.ceil(PARTITION_ITEMS_PER_MB * memoryMb),
    activityValueCount: Math.min(MAX_ACTIVITY_VALUES, ACTIVITY_VALUES_PER_MB * memoryMb),
  };
}
