import type { Algorithm } from './algorithm.ts';
import { compareByScore } from './candidates.ts';
import { readPredictionContext } from './matrix-factorization.ts';
import { getOwnRatings } from './rating-prediction/context.ts';
import { createSlopeOneBuilder } from './rating-prediction/fit.ts';
import { createPredictor } from './rating-prediction/predict.ts';
import { computeSlopeOneRatings } from './slope-one-ratings.ts';

/** Weighted slope one (Lemire and Maclachlan, "Slope one predictors for online rating-based collaborative filtering", 2005). */
export const slopeOne = {
  method: 'slope-one',
  lists: [{ kind: 'slope', rowType: 'item', neighborType: 'item' }],

  getFingerprintInputs: ({ interactions }) => ({ interactions }),

  createRowBuilders: (dataset) => ({ slope: () => dataset.interactions.rating && createSlopeOneBuilder(dataset) }),

  *scoreCandidates({ context, user: { history } }) {
    const ratings = computeSlopeOneRatings(yield* readPredictionContext(context, history, [], ['slope']));
    const { items } = context.model;
    for (const { id } of getOwnRatings(history)) ratings.delete(items.indexOf(id));
    const candidates = Array.from(ratings, ([index, score]) => ({ id: items.ids[index], score }));
    return { source: 'collaborative', candidates: candidates.sort(compareByScore) };
  },

  *predictRatings(context, { history }, items) {
    const predictor = createPredictor(yield* readPredictionContext(context, history, items, ['predict', 'slope']));
    return items.map(predictor.slopeOne);
  },
} satisfies Algorithm<never>;
