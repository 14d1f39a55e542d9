import { hash } from 'node:crypto';
import { toEpochMs } from '../domain/events/time.ts';
import { LIMITS } from '../domain/limits.ts';
import { type EndedRun, type ExperimentRun, getWeight, type RunRecord } from '../domain/placements/experiment.ts';
import { type Placement, toCanonicalJson } from '../domain/placements/placement.ts';
import { applyVariant } from '../serving/placements/variants.ts';

const RUN_KEY_LENGTH = 12;

/** Serializes everything whose change would mix an experiment's results. */
function serializeDesign(placement: Placement): string {
  const { id, experiment } = placement;
  const variants = experiment?.variants.map((variant) => {
    const { pins = [], promotions = [], ...fields } = applyVariant(placement, variant);
    return [variant.id, getWeight(variant), fields, pins, promotions];
  });
  return toCanonicalJson([id, experiment?.id, variants]);
}

/** Returns the keys that a run of `design` may have, and that none of `runs` has. */
function getUnusedKeys(design: string, runs: ExperimentRun[]): string[] {
  const designHash = hash('sha256', design);
  const usedKeys = new Set(runs.map(({ run }) => run));
  return Array.from({ length: LIMITS.endedRuns + 2 }, (_, repetition) =>
    hash('sha256', `${designHash}${repetition}`).slice(0, RUN_KEY_LENGTH),
  ).filter((key) => !usedKeys.has(key));
}

/**
 * Sets `experiment.run`. It stays that of `stored` while the design is unchanged. Otherwise it is a hash of the design
 * that no earlier run has, so that reverting a change does not resume the run before it. A given key is kept if it is
 * such a hash, so that an imported experiment continues its run.
 */
export function assignRun(placement: Placement, stored: Placement | undefined, runs: ExperimentRun[]): Placement {
  const { experiment } = placement;
  if (!experiment) return placement;
  const design = serializeDesign(placement);
  const keys = stored && serializeDesign(stored) === design ? [stored.experiment?.run] : getUnusedKeys(design, runs);
  return { ...placement, experiment: { ...experiment, run: keys.includes(experiment.run) ? experiment.run : keys[0] } };
}

/** Ends the runs that no placement has any more, starts the new ones, and drops the oldest ended runs. */
export function updateRuns(runs: ExperimentRun[], placements: Iterable<Placement>, now: number): ExperimentRun[] {
  const activeRuns = new Map<string, ExperimentRun>();
  for (const { id: placement, experiment } of placements) {
    if (experiment?.run === undefined) continue;
    const { run } = experiment;
    const variants = experiment.variants.map((variant) => ({ id: variant.id, weight: getWeight(variant) }));
    activeRuns.set(run, { experiment: experiment.id, run, placement, variants, startedAt: now });
  }
  const knownRuns = runs.map((run) => (activeRuns.delete(run.run) ? run : { ...run, endedAt: run.endedAt ?? now }));
  const droppedRuns = new Set(knownRuns.filter(({ endedAt }) => endedAt !== undefined).slice(0, -LIMITS.endedRuns));
  return [...knownRuns.filter((run) => !droppedRuns.has(run)), ...activeRuns.values()];
}

/** Returns `runs` with those of `endedRuns` that it lacks, oldest first; `runs` itself if it lacks none. */
export function restoreRuns(runs: ExperimentRun[], endedRuns: EndedRun[]): ExperimentRun[] {
  const runByKey = new Map(runs.map((run) => [run.run, run]));
  for (const run of endedRuns) {
    runByKey.getOrInsert(run.run, { ...run, startedAt: toEpochMs(run.startedAt), endedAt: toEpochMs(run.endedAt) });
  }
  return runByKey.size === runs.length ? runs : [...runByKey.values()].sort((a, b) => a.startedAt - b.startedAt);
}

/** Converts a run to the form that the API has. */
export function toRunRecord({ startedAt, endedAt, ...run }: ExperimentRun): RunRecord {
  return {
    ...run,
    startedAt: new Date(startedAt).toISOString(),
    ...(endedAt !== undefined && { endedAt: new Date(endedAt).toISOString() }),
  };
}
