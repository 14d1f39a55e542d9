import pMap from 'p-map';
import { buildItemStatistics } from '../../algorithms/ranker/item-tables.ts';
import type { Shard } from '../../dataset/shards.ts';
import { Catalog } from '../../domain/catalog/catalog.ts';
import type { Entry } from '../../domain/catalog/entry.ts';
import { createTraffic, mergeTraffic, type Traffic } from '../../evaluation/online/traffic.ts';
import { createRange } from '../../math/csr-matrix.ts';
import { IdIndex } from '../../math/id-index.ts';
import type { PublishedModel, Run } from '../../storage/control.ts';
import type { WorkBucket } from '../../storage/work-bucket.ts';
import { collectGarbage } from '../../training/collect-garbage.ts';
import { createMemoryBudget } from '../../training/partitioned/budget.ts';
import {
  type ObjectStore,
  type ShardDescriptor,
  storeShard,
  streamObjects,
} from '../../training/partitioned/object-store.ts';
import { describeError } from '../telemetry.ts';
import { countItems } from './history.ts';
import { renewLease } from './lease.ts';
import { loadHistory, planMergeTasks, runIndexTask, runMergeTask, sampleHistory } from './merge-tasks.ts';
import { scanShard } from './scan.ts';
import { planScan, type ScanCommit, type ScanTask, type SegmentPlan } from './scan-plan.ts';
import { toStepError } from './step-errors.ts';
import {
  failRebuild,
  finishRebuild,
  finishScan,
  prepareModel,
  type RebuildJob,
  readCatalog,
  writeItemStatistics,
} from './steps.ts';
import { runCountTask, runWriteTask, storeWriteInputs, type WriteTask } from './write-tasks.ts';

/** Outlasts one step with all its retries. Every step renews it. */
export const STEP_LEASE_MS = 2 * 3_600_000;

const EVENTS_PER_SEGMENT = 1_000_000;
const MIN_SEGMENTS = 8;
/** Keeps a list of tasks within the 256 KB that a state can pass on. */
const MAX_SEGMENTS = 1024;

interface StateError {
  Error?: string;
  Cause?: string;
}

/** The state machine's payload: only keys and counts. The data is in the bucket. */
export type Step = { run: Run } & (
  | { step: 'scan'; task: Omit<ScanTask, 'plan'> }
  | { step: 'group' | 'sample'; tasks: unknown[] }
  | { step: 'merge' | 'index' | 'count'; task: number }
  | { step: 'write'; task: WriteTask }
  | { step: 'plan' | 'prepare' | 'publish' }
  | { step: 'fail'; error: StateError }
);

/** The tasks of the Map states that follow a step. */
interface NextTasks {
  tasks: unknown[];
  /** Only from Prepare. It is empty unless the history is partitioned. */
  countTasks?: number[];
}

/** What a Scan task leaves for Group, besides its shards. */
interface ScannedSegment {
  shards: ShardDescriptor[];
  /** The ids of the items of those shards. */
  items: string[];
  traffic: Traffic;
}

const getPlanName = (segment: number): string => `scan-plan-${segment}`;
const getSegmentName = (segment: number): string => `segment-${segment}`;

/** Returns a power of two, so that the count seldom changes as the table grows. */
function getSegmentCount(rowCount: number): number {
  return Math.min(MAX_SEGMENTS, Math.max(MIN_SEGMENTS, 2 ** Math.ceil(Math.log2(rowCount / EVENTS_PER_SEGMENT))));
}

async function scanSegment(job: RebuildJob, store: ObjectStore, catalog: Catalog, task: ScanTask): Promise<void> {
  const plan = await store.get<SegmentPlan>(getPlanName(task.segment));
  const shards: ShardDescriptor[] = [];
  const items = new IdIndex();
  const onFullShard = async (shard: Shard): Promise<void> => {
    for (const id of shard.interactions.items) items.add(id);
    shards.push(await storeShard(store, `shard-${task.segment}-${shards.length}`, shard));
  };
  const eventCount = createMemoryBudget(job.memoryMb, catalog.size).shardEventCount;
  const { traffic, ...lastShard } = await scanShard(job, catalog, { ...task, plan }, undefined, {
    eventCount,
    onFullShard,
  });
  await onFullShard(lastShard);
  await store.put(getSegmentName(task.segment), { shards, items: items.ids, traffic } satisfies ScannedSegment);
}

/** Finishes the scan, and returns the groups of the Merge tasks. There are none if one function can hold the history. */
async function groupShards(
  job: RebuildJob,
  store: ObjectStore,
  catalog: Catalog,
  segmentCount: number,
): Promise<number[]> {
  const descriptors: ShardDescriptor[] = [];
  const items = new IdIndex();
  const traffic = [createTraffic()];
  const names = Array.from(createRange(0, segmentCount), getSegmentName);
  for await (const segment of streamObjects<ScannedSegment>(store, names)) {
    descriptors.push(...segment.shards);
    for (const id of segment.items) items.add(id);
    traffic[0] = mergeTraffic([traffic[0], segment.traffic]);
  }
  await finishScan(job, await store.get<ScanCommit>('scan-commit'), traffic);
  return planMergeTasks(job, store, descriptors, countItems(catalog, [items.ids]));
}

/** Trains on the whole history if one function could, and otherwise on a sample. Stores what the later steps read. */
async function prepareTasks(
  job: RebuildJob,
  store: ObjectStore,
  catalog: Catalog,
  deadline: number,
): Promise<NextTasks> {
  const { plan, ...history } = await loadHistory(job, store, catalog);
  const prepared = await prepareModel(job, catalog, history, deadline);
  await store.put('model', prepared?.model);
  if (!prepared) return { tasks: [], countTasks: [] };
  // In a partitioned rebuild, a Write task finishes the statistics, from the rows of all partitions.
  if (!plan) await writeItemStatistics(job, prepared, buildItemStatistics(prepared.trained.dataset));
  collectGarbage();
  return storeWriteInputs(store, prepared, plan);
}

function toError({ Error: name = 'Error', Cause: cause = '' }: StateError, stepError: string | undefined): Error {
  // A function's own error comes as JSON text, with the stack trace after the message.
  const message = /"errorMessage":\s*"((?:[^"\\]|\\.)*)"/.exec(cause)?.[1] ?? stepError ?? cause;
  return Object.assign(new Error(`A step of the scaled-out rebuild failed: ${message}`), { name });
}

async function executeStep(job: RebuildJob, bucket: WorkBucket, step: Step, deadline: number): Promise<NextTasks> {
  const { runtime, run } = job;
  const put = (name: string, value: unknown): Promise<void> => bucket.put(run, name, value);
  const get = <Value>(name: string): Promise<Value> => bucket.get(run, name);
  const store = { put, get };
  // Every step sees the catalog as it was when the run was planned.
  const readPlannedCatalog = async (): Promise<Catalog> => new Catalog(await get<Entry[]>('catalog'));
  const beginStep = (name: string, done?: number, total?: number): Promise<unknown> => {
    // Until the first step, a retry of the invocation that started the state machine may reacquire the lease.
    const change = { holder: 'steps', expiresAt: Date.now() + STEP_LEASE_MS, progress: { step: name, done, total } };
    return runtime.control.update((control) => renewLease(control, run, change));
  };

  switch (step.step) {
    case 'plan': {
      await beginStep('planning');
      await put('catalog', [...(await readCatalog(job)).entries()]);
      const rowCount = await runtime.ratings.estimateRowCount();
      const { segmentPlans, commit } = await planScan(job, getSegmentCount(rowCount));
      await pMap(segmentPlans, (plan, segment) => put(getPlanName(segment), plan), { concurrency: 4 });
      await put('scan-commit', commit);
      const segments = segmentPlans.length;
      return { tasks: Array.from(createRange(0, segments), (segment) => ({ segment, segments })) };
    }
    case 'scan':
      await beginStep('reading segments', step.task.segment, step.task.segments);
      await scanSegment(job, store, await readPlannedCatalog(), step.task);
      break;
    case 'group':
      await beginStep('grouping segments');
      return { tasks: await groupShards(job, store, await readPlannedCatalog(), step.tasks.length) };
    case 'merge':
      await beginStep('merging segments', step.task);
      await runMergeTask(store, step.task);
      break;
    case 'sample':
      if (step.tasks.length === 0) break;
      await beginStep('sampling users');
      return { tasks: await sampleHistory(job, store, await readPlannedCatalog()) };
    case 'index':
      await beginStep('indexing segments', step.task);
      await runIndexTask(store, step.task);
      break;
    case 'prepare':
      await beginStep('training');
      return prepareTasks(job, store, await readPlannedCatalog(), deadline);
    case 'count':
      await beginStep('counting pairs', step.task);
      await runCountTask(store, step.task);
      break;
    case 'write':
      await beginStep('writing neighbours', step.task.start);
      await runWriteTask(job, store, step.task);
      break;
    case 'publish':
      await finishRebuild(job, await get<PublishedModel | undefined>('model'));
      break;
    case 'fail':
      await failRebuild(runtime, run, toError(step.error, (await runtime.control.readOrRecover()).lease?.stepError));
  }
  return { tasks: [] };
}

/** Runs one idempotent step, and returns the tasks of the next Map state. `deadline` is the invocation's. */
export function runStep(job: RebuildJob, bucket: WorkBucket, step: Step, deadline: number): Promise<NextTasks> {
  return executeStep(job, bucket, step, deadline).catch(async (error) => {
    const stepError = describeError(error).error.slice(0, 400);
    await job.runtime.control.update((control) => renewLease(control, job.run, { stepError })).catch(() => undefined);
    throw toStepError(error);
  });
}
