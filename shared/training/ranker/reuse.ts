import type { Tuning } from '../../algorithms/item-knn/tuning.ts';
import type { TrainingSequences } from '../../algorithms/ranker/steps.ts';
import type { Dataset } from '../../dataset/dataset.ts';
import { UNDATED } from '../../dataset/event-log.ts';
import { LIKED } from '../../dataset/interactions.ts';
import type { Settings } from '../../domain/settings.ts';
import { hashText } from '../../math/hash.ts';
import { hasDistinctValues } from '../../math/statistics.ts';

/** Training runs again once this fraction of the likes has been added or removed. */
const RETUNE_CHANGE_FRACTION = 0.2;

/** Returns the dataset statistics that a `Tuning` stores, and the number of likes after `since`. */
export function computeDatasetStats(
  dataset: Dataset,
  since = UNDATED,
): Pick<Tuning, 'pairs' | 'newest'> & { newPairCount: number } {
  const { flags, at } = dataset.interactions;
  let [pairs, newest, newPairCount] = [0, UNDATED, 0];
  for (let pair = 0; pair < flags.length; pair++) {
    if (!(flags[pair] & LIKED)) continue;
    pairs++;
    if (!at) continue;
    newest = Math.max(newest, at[pair]);
    if (at[pair] > since) newPairCount++;
  }
  return { pairs, newest: newest === UNDATED ? undefined : newest, newPairCount };
}

/** Returns `Tuning.basis`. */
export function hashTuningInputs(
  settings: Settings,
  { isOrdered, strength }: TrainingSequences,
  hasContent: boolean,
): number {
  const { neighbours, minSupport, minUserSupport, ratingScale, likeThreshold, eventWeights } = settings;
  const weights = Object.entries(eventWeights).sort();
  const relevantSettings = [neighbours, minSupport, minUserSupport, ratingScale, likeThreshold, weights];
  return hashText(JSON.stringify([isOrdered, hasDistinctValues(strength), hasContent, ...relevantSettings]));
}

/**
 * Whether `tuning` can be reused: it has this `basis`, and `dataset` has changed by at most
 * `RETUNE_CHANGE_FRACTION`.
 */
export function isTuningCurrent(tuning: Tuning, basis: number, dataset: Dataset): boolean {
  const { pairs, newPairCount } = computeDatasetStats(dataset, tuning.newest);
  return (
    basis === tuning.basis &&
    Math.max(newPairCount, Math.abs(pairs - tuning.pairs)) <= RETUNE_CHANGE_FRACTION * tuning.pairs
  );
}
