import { convertEach } from '../domain/convert-each.ts';
import { InputError, quote } from '../domain/errors.ts';
import { LIMITS } from '../domain/limits.ts';
import type { EndedRun, RunRecord } from '../domain/placements/experiment.ts';
import { omitServiceFields, type Placement, toCanonicalJson } from '../domain/placements/placement.ts';
import { checkPlacement } from '../serving/placements/check-placement.ts';
import { applyVariant, getVariant } from '../serving/placements/variants.ts';
import type { PlacementSet, PlacementStore } from '../storage/placements.ts';
import { ConflictError, NotFoundError } from './errors.ts';
import { assignRun, restoreRuns, toRunRecord, updateRuns } from './experiment-runs.ts';
import type { Runtime } from './runtime.ts';

interface SaveResult {
  stored: number;
  /** As now stored. */
  placements: Placement[];
  /** The earlier versions of the placements that were changed without a `revision`. */
  replaced?: Placement[];
}

function haveEqualContent(a: Placement, b: Placement): boolean {
  return toCanonicalJson(omitServiceFields(a)) === toCanonicalJson(omitServiceFields(b));
}

function checkRevision(id: string, expected: number | undefined, stored: Placement | undefined, field: string): void {
  if (expected === undefined || expected === (stored?.revision ?? 0)) return;
  const state = stored
    ? `${expected === 0 ? 'already exists' : 'has been changed'}, and is at revision ${stored.revision}: read it again, and reapply your change`
    : 'does not exist: omit revision to create it';
  throw new ConflictError(`${field} is ${expected}, but placement ${quote(id)} ${state}`, field);
}

function replacePlacements(set: PlacementSet, placements: Map<string, Placement>): PlacementSet {
  const experimentRuns = updateRuns(set.experimentRuns, placements.values(), Date.now());
  return { lastRevision: set.lastRevision + 1, placements, experimentRuns };
}

function checkExperimentIds(inputs: Placement[], placements: Map<string, Placement>): void {
  const byExperiment = Map.groupBy(placements.values(), ({ experiment }) => experiment?.id);
  convertEach(inputs, 'placements', ({ id, experiment }) => {
    const other = experiment && byExperiment.get(experiment.id)?.find((placement) => placement.id !== id);
    if (!other) return;
    const message = `experiment.id must be unique, and placement ${quote(other.id)} has ${quote(experiment.id)} too`;
    throw new InputError(message, 'experiment.id');
  });
}

/** An input that equals the stored placement changes nothing, whatever its revision, so a retry is idempotent. */
function applyPlacements(set: PlacementSet, inputs: Placement[], endedRuns: EndedRun[] = []): PlacementSet {
  const experimentRuns = restoreRuns(set.experimentRuns, endedRuns);
  const placements = new Map(set.placements);
  let isChanged = experimentRuns !== set.experimentRuns;
  for (const [index, input] of inputs.entries()) {
    const stored = set.placements.get(input.id);
    if (stored && haveEqualContent(stored, input)) continue;
    checkRevision(input.id, input.revision, stored, `placements[${index}].revision`);
    placements.set(input.id, { ...assignRun(input, stored, experimentRuns), revision: set.lastRevision + 1 });
    isChanged = true;
  }
  if (placements.size > LIMITS.placements) {
    throw new InputError(`placements would exceed the limit of ${LIMITS.placements}: delete some`, 'placements');
  }
  if (JSON.stringify([...placements.values()]).length > LIMITS.placementCharacters) {
    const message = `placements would exceed ${LIMITS.placementCharacters} characters of JSON in all: delete some`;
    throw new InputError(message, 'placements');
  }
  checkExperimentIds(inputs, placements);
  return isChanged ? replacePlacements({ ...set, experimentRuns }, placements) : set;
}

async function updatePlacements(
  runtime: Runtime,
  change: (set: PlacementSet) => PlacementSet,
): ReturnType<PlacementStore['update']> {
  const result = await runtime.placements.update(change);
  runtime.currentPlacements.expire();
  return result;
}

/**
 * Creates or replaces placements, all or none. Throws `ConflictError` if one has a stale `revision`. `endedRuns`, from
 * an export, are added to the record of runs.
 */
export async function savePlacements(
  runtime: Runtime,
  inputs: Placement[],
  endedRuns?: EndedRun[],
): Promise<SaveResult> {
  convertEach(inputs, 'placements', (input) => {
    if (inputs.find(({ id }) => id === input.id) !== input) {
      throw new InputError(`id must be unique, and ${quote(input.id)} is repeated`, 'id');
    }
    checkPlacement(input, runtime.settings);
  });
  const { before, after } = await updatePlacements(runtime, (set) => applyPlacements(set, inputs, endedRuns));
  const replaced = inputs.flatMap(({ id, revision }) => {
    const previous = before.placements.get(id);
    return previous && revision === undefined && previous !== after.placements.get(id) ? [previous] : [];
  });
  return {
    stored: inputs.length,
    placements: inputs.flatMap(({ id }) => after.placements.get(id) ?? []),
    ...(replaced.length > 0 && { replaced }),
  };
}

/** Returns the placements of `ids` that exist, or all of them, in id order, with their experiments' runs. */
export async function getPlacements(
  runtime: Runtime,
  ids?: string[],
): Promise<{ placements: Placement[]; experimentRuns: RunRecord[] }> {
  const { placements, experimentRuns } = await runtime.placements.read();
  const selectedIds = new Set(ids ?? placements.keys());
  return {
    placements: [...selectedIds].sort().flatMap((id) => placements.get(id) ?? []),
    experimentRuns: experimentRuns.filter(({ placement }) => !ids || selectedIds.has(placement)).map(toRunRecord),
  };
}

/** Deletes placements and ends their experiments. Returns the number that existed. */
export async function deletePlacements(runtime: Runtime, ids: string[], revision?: number): Promise<number> {
  if (revision !== undefined && ids.length > 1) {
    throw new InputError(`revision applies to one placement, and ${ids.length} are given`, 'revision');
  }
  const { before, after } = await updatePlacements(runtime, (set) => {
    const placements = new Map(set.placements);
    for (const id of ids) if (placements.delete(id)) checkRevision(id, revision, set.placements.get(id), 'revision');
    return placements.size === set.placements.size ? set : replacePlacements(set, placements);
  });
  return before.placements.size - after.placements.size;
}

/** Makes a variant the placement itself, which ends the experiment. */
export async function adoptVariant(
  runtime: Runtime,
  id: string,
  variantId: string,
  revision?: number,
): Promise<Placement> {
  const { after } = await updatePlacements(runtime, (set) => {
    const stored = set.placements.get(id);
    if (!stored) throw new NotFoundError(`placement ${quote(id)} does not exist`, 'placement');
    checkRevision(id, revision, stored, 'revision');
    return applyPlacements(set, [{ id, ...applyVariant(stored, getVariant(stored, variantId)) }]);
  });
  return after.placements.get(id) as Placement;
}
