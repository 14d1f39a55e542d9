import type { Tuning } from '../algorithms/item-knn/tuning.ts';
import type { Summary } from '../dataset/summary.ts';
import type { Settings } from '../domain/settings.ts';
import { diffTrainingSettings, getServingSettings } from '../domain/training-settings.ts';
import type { Control, Progress } from '../storage/control.ts';
import { DamagedDataError, ModelReplacedError } from '../storage/errors.ts';
import { ModelReader } from '../storage/model-reader.ts';
import { ConflictError } from './errors.ts';
import { ABANDONED, isLeaseHeld } from './rebuild/lease.ts';
import type { Runtime } from './runtime.ts';
import { putControlStates } from './telemetry.ts';

/** A requested rebuild that has not started after this time is reported as failed. The next scheduled run serves the request. */
const START_TIMEOUT_MS = 15 * 60_000;

export interface ModelStatus extends Omit<Summary, 'via'> {
  version: number;
  builtAt: string;
  /** When a rebuild last found it up to date. */
  checkedAt: string;
  tuning?: Tuning;
  /** The version and start time of the rebuild that measured `tuning`. */
  tunedVersion?: number;
  tunedAt?: string;
}

export interface Status {
  model: ModelStatus | null;
  rebuilding: boolean;
  progress?: Progress;
  lastError: string | null;
  pinned: boolean;
  /** The version that a rollback would restore. */
  previous: number | null;
  via: Summary['via'];
  /** The configured settings. */
  settings: Settings;
  /** The live model's value of each setting that differs from the configured one. Absent when none does. */
  modelSettings?: Partial<Settings>;
}

function getRebuildStatus({
  lease,
  requestedAt,
  lastError,
}: Control): Pick<Status, 'rebuilding' | 'progress' | 'lastError'> {
  const now = Date.now();
  const isRunning = isLeaseHeld(lease, now);
  const isPending = requestedAt !== undefined && now - requestedAt < START_TIMEOUT_MS;
  const neverStarted = requestedAt !== undefined && !isPending && !isRunning && 'A requested rebuild never started';
  return {
    rebuilding: isRunning || isPending,
    progress: isRunning ? lease?.progress : undefined,
    lastError: lease && !isRunning ? ABANDONED : neverStarted || (lastError ?? null),
  };
}

/** Reports a damaged model in `lastError` instead of throwing. */
export async function readStatus(runtime: Runtime): Promise<Status> {
  const control = await runtime.control.readOrRecover();
  runtime.currentModel.expire();
  const { live, previous, pinned = false, checkedAt = 0 } = control;
  const status: Status = {
    model: null,
    ...getRebuildStatus(control),
    pinned,
    previous: previous?.version ?? null,
    via: [],
    settings: runtime.settings,
  };
  if (!live) return status;
  try {
    const { via, ...summary } = await new ModelReader(runtime.modelRows, live).readSummary();
    const [builtAt, checkedAtIso] = [live.startedAt, checkedAt].map((time) => new Date(time).toISOString());
    const { version, metadata, tunedBy } = live;
    const tuned = tunedBy && { tunedVersion: tunedBy.version, tunedAt: new Date(tunedBy.startedAt).toISOString() };
    const model = { version, ...summary, builtAt, checkedAt: checkedAtIso, tuning: metadata.tuning, ...tuned };
    const serving = getServingSettings(runtime.settings, {
      trainingSettings: live.settings ?? { measure: summary.measure },
    });
    return { ...status, model, via, modelSettings: diffTrainingSettings(serving, runtime.settings) };
  } catch (error) {
    if (error instanceof ModelReplacedError) return readStatus(runtime);
    if (error instanceof DamagedDataError) return { ...status, lastError: error.message };
    throw error;
  }
}

/** Returns the last allocated version. The requested model will have a higher one. */
export async function requestRebuild(runtime: Runtime): Promise<number> {
  const { after } = await runtime.control.update((control) => ({ ...control, requestedAt: Date.now() }));
  await runtime.launchRebuild?.();
  return after.lastVersion;
}

/** Restores the previous model and pins it. A running rebuild loses its lease, so it cannot undo this. */
export async function rollBack(runtime: Runtime, expectedVersion?: number): Promise<void> {
  const { after } = await runtime.control.update(({ lastVersion, previous }) => {
    if (!previous) throw new ConflictError('There is no earlier model to roll back to');
    if (expectedVersion !== undefined && previous.version !== expectedVersion) {
      throw new ConflictError(
        `Cannot roll back to version ${expectedVersion}: the previous model is version ${previous.version}`,
      );
    }
    return { lastVersion, live: previous, pinned: true, checkedAt: previous.startedAt };
  });
  runtime.currentModel.expire();
  putControlStates(runtime.telemetry, after);
}
