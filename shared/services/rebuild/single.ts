import pMap from 'p-map';
import { createStatisticsBuilder } from '../../algorithms/ranker/item-tables.ts';
import type { Progress } from '../../storage/control.ts';
import { countRows, getModelRowRanges } from '../../training/row-blocks.ts';
import { TrainingDeadlineError } from '../../training/train-model.ts';
import { countItems, mergeInMemory } from './history.ts';
import { renewLease } from './lease.ts';
import { scanShard } from './scan.ts';
import { planScan, type SegmentPlan } from './scan-plan.ts';
import {
  finishRebuild,
  finishScan,
  prepareModel,
  type RebuildJob,
  readCatalog,
  writeItemStatistics,
  writeRows,
} from './steps.ts';

const SEGMENT_COUNT = 8;
const REPORT_INTERVAL_MS = 1000;
/** The fraction of the time limit that the scan may take, which leaves the rest for training and writing. */
const MAX_SCAN_FRACTION = 1 / 3;
/** The write rate is extrapolated only after this fraction of the time limit, when startup no longer skews it. */
const WARM_UP_FRACTION = 0.1;
/** The fraction of the time limit that is reserved for publishing, or for starting the state machine. */
const RESERVED_FRACTION = 0.1;

/** The resource limits of one invocation. */
export interface RebuildLimits {
  /** In epoch milliseconds. */
  deadline: number;
  /** Returns the most events that fit the memory, with `itemCount` items. */
  getMaxEventCount(itemCount: number): number;
}

const NO_LIMITS: RebuildLimits = {
  deadline: Number.POSITIVE_INFINITY,
  getMaxEventCount: () => Number.POSITIVE_INFINITY,
};

export class CapacityExceededError extends Error {
  override readonly name = 'CapacityExceededError';

  constructor(scannedEventCount: number) {
    super(`The rebuild exceeds the time or memory of one invocation, after scanning ${scannedEventCount} events`);
  }
}

/** Stores progress for `status`, throttled. Throws LeaseLostError if the run has lost its lease. */
function createProgressReporter({ runtime, run }: RebuildJob): (progress: Progress) => Promise<void> {
  let lastReport = { step: '', time: 0 };
  return async (progress) => {
    if (progress.step === lastReport.step && Date.now() - lastReport.time < REPORT_INTERVAL_MS) return;
    // The interval starts when the update ends, so that the segments' updates cannot conflict with each other.
    lastReport = { step: progress.step, time: Number.POSITIVE_INFINITY };
    await runtime.control.update((control) => renewLease(control, run, { progress }));
    lastReport.time = Date.now();
  };
}

/** Runs the whole rebuild in this process. Throws CapacityExceededError as soon as it is projected to exceed `limits`. */
export async function rebuildInProcess(job: RebuildJob, limits = NO_LIMITS): Promise<void> {
  const reportProgress = createProgressReporter(job);
  const { startedAt } = job.run;
  const timeLimitMs = limits.deadline - startedAt;
  const workDeadline = startedAt + timeLimitMs * (1 - RESERVED_FRACTION);
  let eventCount = 0;

  const catalog = await readCatalog(job);
  const productCount = catalog.products().length;
  const scanController = new AbortController();
  const onPage = async (pageEventCount: number): Promise<void> => {
    scanController.signal.throwIfAborted();
    eventCount += pageEventCount;
    if (
      eventCount > limits.getMaxEventCount(productCount) ||
      Date.now() - startedAt > timeLimitMs * MAX_SCAN_FRACTION
    ) {
      throw new CapacityExceededError(eventCount);
    }
    await reportProgress({ step: 'reading events', done: eventCount });
  };
  const { segmentPlans, commit } = await planScan(job, SEGMENT_COUNT);
  const segments = segmentPlans.length;
  const scanSegment = (plan: SegmentPlan, segment: number) =>
    scanShard(job, catalog, { segment, segments, plan }, onPage);
  const shards = await pMap(segmentPlans.splice(0), scanSegment, { concurrency: SEGMENT_COUNT }).finally(() =>
    scanController.abort(),
  );

  const itemCount = countItems(
    catalog,
    shards.map(({ interactions }) => interactions.items),
  );
  const keptEventCount = shards.reduce((sum, { events }) => sum + events, 0);
  if (keptEventCount > limits.getMaxEventCount(itemCount)) throw new CapacityExceededError(eventCount);

  await reportProgress({ step: 'training' });
  await finishScan(
    job,
    commit,
    shards.map(({ traffic }) => traffic),
  );
  const prepared = await prepareModel(job, catalog, mergeInMemory(job, catalog, shards), workDeadline).catch(
    (error) => {
      throw error instanceof TrainingDeadlineError ? new CapacityExceededError(eventCount) : error;
    },
  );
  if (prepared) {
    const ranges = getModelRowRanges(prepared.trained.dataset);
    const total = countRows(ranges);
    const statisticsBuilder = createStatisticsBuilder(prepared.trained.dataset);
    const writeStartTime = Date.now();
    let done = 0;
    await writeRows(job, prepared, ranges, async ({ listKinds, rows, lists }) => {
      for (const [index, edges] of lists[listKinds.indexOf('edges')]?.entries() ?? [])
        statisticsBuilder?.addRow(rows[index], edges);
      done += rows.length;
      const elapsedMs = Date.now() - writeStartTime;
      const projectedEndTime = writeStartTime + (elapsedMs * total) / done;
      if (done < total && elapsedMs > timeLimitMs * WARM_UP_FRACTION && projectedEndTime > workDeadline) {
        throw new CapacityExceededError(eventCount);
      }
      await reportProgress({ step: 'writing neighbours', done, total });
    });
    await writeItemStatistics(job, prepared, statisticsBuilder?.finish());
  }
  await finishRebuild(job, prepared?.model);
}
