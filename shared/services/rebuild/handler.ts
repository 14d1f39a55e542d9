import { availableParallelism } from 'node:os';
import { SCALE_OUT_CONCURRENCY } from '../../domain/settings.ts';
import type { Run } from '../../storage/control.ts';
import { runWithDeadline } from '../../storage/deadline.ts';
import type { WorkBucket } from '../../storage/work-bucket.ts';
import { collectGarbage } from '../../training/collect-garbage.ts';
import { getMaxEventCount } from '../../training/partitioned/budget.ts';
import type { Runtime } from '../runtime.ts';
import { putControlStates, putState } from '../telemetry.ts';
import { runStep, STEP_LEASE_MS, type Step } from './distributed.ts';
import { acquireLease, transferLease } from './lease.ts';
import { refreshReports } from './reports.ts';
import { CapacityExceededError, rebuildInProcess } from './single.ts';
import { failRebuild, type RebuildJob } from './steps.ts';

const MB_PER_CORE = 1769;
/** Reports alone hold no events, so this bounds the time of their scan. A function's CPU grows with its memory. */
const REPORT_ROWS_PER_MB = 3500;
/** A new on-demand table sustains 4,000. */
const WRITE_UNITS_PER_SECOND = 3000;

export interface ScaleOut {
  bucket: WorkBucket;
  start(run: Run): Promise<void>;
}

/** The part of Lambda's context that holds the invocation's id and resource limits. */
export interface Invocation {
  awsRequestId: string;
  memoryLimitInMB: string;
  getRemainingTimeInMillis(): number;
}

export type RebuildHandler = (event: unknown, context: Invocation) => Promise<unknown>;

function isStep(event: unknown): event is Step {
  return typeof event === 'object' && event !== null && 'step' in event;
}

function toRun({ version, slot, requested, startedAt }: Run): Run {
  return { version, slot, requested, startedAt };
}

/** Any event but a step of the state machine starts a rebuild. The local stack has no `scaleOut`, and no write throttling. */
export function createRebuildHandler(runtime: Runtime, codeHash: string, scaleOut?: ScaleOut): RebuildHandler {
  const { control, telemetry } = runtime;
  async function handleEvent(event: unknown, context: Invocation): Promise<unknown> {
    // Lambda reuses the process, and V8 would keep the previous invocation's data until it needs the space.
    collectGarbage();
    const memoryMb = Number(context.memoryLimitInMB);
    const threads = Math.min(availableParallelism(), Math.ceil(memoryMb / MB_PER_CORE));
    const unitsPerSecond = scaleOut ? WRITE_UNITS_PER_SECOND : Number.POSITIVE_INFINITY;
    const deadline = Date.now() + context.getRemainingTimeInMillis();
    if (isStep(event) && scaleOut) {
      const job = {
        runtime,
        run: event.run,
        codeHash,
        threads,
        memoryMb,
        unitsPerSecond: unitsPerSecond / SCALE_OUT_CONCURRENCY,
      };
      return runStep(job, scaleOut.bucket, event, deadline);
    }

    // A function cannot outlive its deadline, so the lease needs no heartbeat.
    const { before, after } = await control
      .update((current) => acquireLease(current, context.awsRequestId, deadline))
      .catch((error) => {
        putState(telemetry, 'RebuildFailedState', true);
        throw error;
      });
    if (after === before || !after.lease) {
      if (!after.lease) putControlStates(telemetry, after);
      telemetry.log('INFO', after.lease ? 'Another rebuild is running' : 'The model is pinned by a rollback');
      if (!after.lease) await refreshReports(runtime, scaleOut && memoryMb * REPORT_ROWS_PER_MB);
      return;
    }
    // Lambda retries an invocation that ran out of time or memory under the same id, and the retry scales out.
    const isRetry = before.lease?.holder === context.awsRequestId;
    if (before.lease && !isRetry) putState(telemetry, 'RebuildFailedState', true);
    const job: RebuildJob = { runtime, run: toRun(after.lease), codeHash, threads, memoryMb, unitsPerSecond };

    async function rebuildOrScaleOut(): Promise<void> {
      if (!scaleOut) return rebuildInProcess(job);
      try {
        if (isRetry || (await runtime.ratings.reportedRows()) > getMaxEventCount(memoryMb, 0))
          throw new CapacityExceededError(0);
        await rebuildInProcess(job, {
          deadline,
          getMaxEventCount: (itemCount) => getMaxEventCount(memoryMb, itemCount),
        });
      } catch (error) {
        if (!(error instanceof CapacityExceededError)) throw error;
        const transfer = await control.update((current) => transferLease(current, job.run, Date.now() + STEP_LEASE_MS));
        job.run = toRun(transfer.after.lease ?? job.run);
        await scaleOut.start(job.run);
        telemetry.log('INFO', 'Handed the rebuild to Step Functions', { version: job.run.version });
      }
    }
    await rebuildOrScaleOut().catch(async (error) => {
      if (await failRebuild(runtime, job.run, error)) throw error;
    });
  }
  // Lambda enforces the timeout. The scope aborts the calls that are still being retried when the invocation ends.
  return (event, context) => runWithDeadline(Number.POSITIVE_INFINITY, () => handleEvent(event, context));
}
