import { buildUserMatrix, type Dataset } from '../../dataset/dataset.ts';
import { RATED } from '../../dataset/interactions.ts';
import { type CsrMatrix, transpose } from '../../math/csr-matrix.ts';
import { memoize } from '../../math/memoize.ts';
import { NO_NEIGHBORS, type RowBuilder } from '../../math/neighbor-list.ts';
import { createKernel } from '../../similarity/kernel.ts';
import type { Measure } from '../../similarity/measure.ts';
import type { PredictionParameters } from './context.ts';
import { fitFactors } from './matrix-factorization.ts';
import type { Posterior } from './posterior.ts';

const FACTOR_COUNT = 16;

/** A trained rating model. Plain data, so that it can be sent to a worker thread. */
export interface Predictor {
  parameters: PredictionParameters;
  /** The items' posteriors, concatenated. An item with no ratings has all zeros. */
  posteriors: Posterior;
}

/** Builds the user × item matrix of the training users' ratings, without likes. */
export function buildExplicitRatingMatrix(dataset: Dataset): CsrMatrix {
  const { rating = new Float64Array() } = dataset.interactions;
  return buildUserMatrix(dataset, RATED, (pair) => rating[pair]);
}

/** Trains the rating model, or returns undefined if there are no ratings. With a named measure, it has biases only. */
export function fitPredictor(dataset: Dataset): Predictor | undefined {
  if (!dataset.interactions.rating) return undefined;
  const byUser = buildExplicitRatingMatrix(dataset);
  const { values } = byUser;
  if (!values?.length) return undefined;
  // Summing from the first rating keeps the mean exact when all are the same.
  const mean = values[0] + values.reduce((sum, rating) => sum + (rating - values[0]), 0) / values.length;
  const spread = Math.sqrt(values.reduce((sum, rating) => sum + (rating - mean) ** 2, 0) / values.length) || 1;
  for (let pair = 0; pair < values.length; pair++) values[pair] = (values[pair] - mean) / spread;
  const { posteriors, prior } = fitFactors(byUser, dataset.settings.measure === 'auto' ? FACTOR_COUNT : 0);
  return { parameters: { mean, spread, ...prior }, posteriors };
}

/** Builds lists that have no neighbors, and hold each rated item's posterior in `extra`. */
export function createPosteriorRowBuilder(_dataset: Dataset, { parameters, posteriors }: Predictor): RowBuilder {
  const size = 2 * parameters.variances.length;
  return (rowCount) =>
    Array.from(rowCount, (item) => {
      const extra = posteriors.slice(item * size, (item + 1) * size);
      return extra.some(Boolean) ? { ...NO_NEIGHBORS, extra } : NO_NEIGHBORS;
    });
}

/**
 * Builds the rows of weighted slope one (Lemire and Maclachlan, 2005). `score` is the number of common raters, and
 * `extra` is the sum of their (neighbor's rating − item's rating).
 */
export function createSlopeOneBuilder(dataset: Dataset): RowBuilder {
  const measure: Measure = {
    sums: 'difference',
    finalizeScore: ({ count }) => count,
    extra: ({ difference }) => 0 - difference,
  };
  const kernel = memoize(() => {
    const byUser = buildExplicitRatingMatrix(dataset);
    return createKernel(transpose(byUser), measure, dataset.settings, byUser);
  });
  return (rowCount) => kernel()(rowCount);
}
