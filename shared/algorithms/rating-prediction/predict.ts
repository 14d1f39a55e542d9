import { memoize } from '../../math/memoize.ts';
import { computeSlopeOneRatings } from '../slope-one-ratings.ts';
import { clampToScale, getOwnRatings, type PredictionContext, type PredictionParameters } from './context.ts';
import { PosteriorSolver } from './posterior.ts';

/** One user's predicted ratings, always within the scale. With no evidence, each method gives the baseline. */
export interface UserPredictor {
  baseline(item: string): number;
  itemBased(item: string): number;
  slopeOne(item: string): number;
}

type Predict = (item: string) => number;

const SWEEP_COUNT = 10;

/** Parameters for a model without ratings: the middle of the scale, plus the user's bias. */
function getDefaultParameters([low, high]: [number, number]): PredictionParameters {
  return { mean: (low + high) / 2, spread: 1, variances: [1], noise: 1 };
}

/** Fits the user's bias, and the factors if `withFactors`, to the current history. */
function foldInUser(context: PredictionContext, withFactors: boolean): Predict {
  const { settings, history, getRow } = context;
  const parameters = context.parameters ?? getDefaultParameters(settings.ratingScale);
  const width = withFactors ? parameters.variances.length : 1;
  const unrated = new Float32Array(2 * width);
  const getPosterior = (item: string): Float32Array => getRow(item)?.predict?.extra ?? unrated;
  const ownRatings = getOwnRatings(history);
  const user = new Float32Array(2 * width);
  const solver = new PosteriorSolver(width, ownRatings.length);
  solver.start(user, 0);
  for (const { id, rating } of ownRatings)
    solver.observe((rating - parameters.mean) / parameters.spread, getPosterior(id), 0);
  solver.solve(parameters, SWEEP_COUNT);
  return (item) => {
    const posterior = getPosterior(item);
    let rating = user[0] + posterior[0];
    for (let factor = 1; factor < width; factor++) rating += user[factor] * posterior[factor];
    return clampToScale(parameters.mean + parameters.spread * rating, settings);
  };
}

/**
 * Item-kNN prediction (Sarwar et al., 2001): the similarity-weighted mean of the user's ratings of the item's
 * neighbors.
 */
function createNeighborPredictor(
  { settings, history, getRow, indexOf }: PredictionContext,
  baseline: Predict,
): Predict {
  const ratings = new Map(getOwnRatings(history).map(({ id, rating }) => [indexOf(id), rating]));
  return (item) => {
    const similar = getRow(item)?.similar;
    let total = 0;
    let weight = 0;
    similar?.index.forEach((neighbor, index) => {
      const rating = ratings.get(neighbor);
      if (rating === undefined) return;
      total += similar.score[index] * rating;
      weight += similar.score[index];
    });
    return weight > 0 ? clampToScale(total / weight, settings) : baseline(item);
  };
}

function createSlopeOnePredictor(context: PredictionContext, baseline: Predict): Predict {
  const ratings = computeSlopeOneRatings(context);
  return (item) => ratings.get(context.indexOf(item)) ?? baseline(item);
}

function createLazyPredictor(prepare: () => Predict): Predict {
  const predict = memoize(prepare);
  return (item) => predict()(item);
}

/** Creates the predictors for one user. Each is fitted on first use. */
export function createPredictor(context: PredictionContext): UserPredictor {
  const baseline = createLazyPredictor(() => foldInUser(context, false));
  return {
    baseline,
    itemBased: createLazyPredictor(() =>
      context.settings.measure === 'auto' ? foldInUser(context, true) : createNeighborPredictor(context, baseline),
    ),
    slopeOne: createLazyPredictor(() => createSlopeOnePredictor(context, baseline)),
  };
}
