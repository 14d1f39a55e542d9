import { type History, RATED } from '../../dataset/interactions.ts';
import type { Settings } from '../../domain/settings.ts';
import type { ItemRow } from '../model-rows.ts';
import type { Prior } from './posterior.ts';

/** The global parameters of the rating model. Stored with the model as JSON. */
export interface PredictionParameters extends Prior {
  mean: number;
  /** The ratings' standard deviation, or 1 if they are all the same. */
  spread: number;
}

/** The inputs of prediction for one user. The rows of the history's items and of the requested items are loaded. */
export interface PredictionContext {
  /** Absent when the model has no ratings. */
  parameters: PredictionParameters | undefined;
  settings: Settings;
  history: History;
  getRow: (id: string) => ItemRow | undefined;
  /** -1 for an unknown id. */
  indexOf: (id: string) => number;
}

export interface OwnRating {
  id: string;
  rating: number;
}

/** Returns the explicit ratings in a history. */
export function getOwnRatings({ items, flags, rating }: History): OwnRating[] {
  return items.flatMap((id, index) => (rating && flags[index] & RATED ? { id, rating: rating[index] } : []));
}

/** Clamps `rating` to the `ratingScale` setting. */
export function clampToScale(rating: number, { ratingScale: [low, high] }: Settings): number {
  return Math.min(high, Math.max(low, rating));
}
