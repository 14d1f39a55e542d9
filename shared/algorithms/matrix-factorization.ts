import type { History } from '../dataset/interactions.ts';
import type { Algorithm } from './algorithm.ts';
import type { ListKind } from './model-rows.ts';
import { getOwnRatings, type PredictionContext } from './rating-prediction/context.ts';
import { createPosteriorRowBuilder, fitPredictor, type Predictor } from './rating-prediction/fit.ts';
import type { ServingContext } from './serving-context.ts';
import { awaitValue, type Task } from './task.ts';

/** Reads the lists of `kinds` of the items that the user rated, and of `requestedIds`. */
export function* readPredictionContext(
  { model, settings }: ServingContext,
  history: History,
  requestedIds: string[],
  kinds: ListKind[],
): Task<PredictionContext> {
  const ids = [...new Set([...getOwnRatings(history).map(({ id }) => id), ...requestedIds])];
  const rows = yield* awaitValue(model.readItemRows(ids, kinds));
  const rowsById = new Map(ids.map((id, index) => [id, rows[index]]));
  return {
    parameters: model.metadata.prediction,
    settings,
    history,
    getRow: (id) => rowsById.get(id),
    indexOf: (id) => model.items.indexOf(id),
  };
}

/**
 * Variational Bayesian matrix factorization (Lim and Teh, "Variational Bayesian approach to movie rating prediction",
 * 2007). It retrieves no candidates. Item-based prediction reads its factors under `measure: auto`, and every method
 * falls back to its biases.
 */
export const matrixFactorization = {
  // No neighbors: `extra` holds the item's posterior.
  lists: [{ kind: 'predict', rowType: 'item', neighborType: 'item', needsTraining: true }],

  train: ({ dataset }) => fitPredictor(dataset),

  getFingerprintInputs: ({ interactions }) => ({ interactions }),

  getMetadata: ({ parameters }) => ({ prediction: parameters }),

  createRowBuilders: (dataset, predictor) => ({
    predict: () => predictor && createPosteriorRowBuilder(dataset, predictor),
  }),
} satisfies Algorithm<Predictor>;
