import type { History } from '../dataset/interactions.ts';
import type { Algorithm, ScoringRequest, TrainedRanker } from './algorithm.ts';
import { createSimilarItemBuilder } from './item-knn/similar-items.ts';
import { readPredictionContext } from './matrix-factorization.ts';
import {
  computeSums,
  explainSum,
  getLikedItems,
  readWeightedLists,
  scoreBySum,
  type WeightedLists,
} from './neighbor-sums.ts';
import { createNearestNeighborBuilder } from './pair-similarity.ts';
import { createEdgeRowBuilder, hasRanker } from './ranker/item-tables.ts';
import { type ItemScores, rankGivenItems } from './ranker/ranked-candidates.ts';
import { createPredictor } from './rating-prediction/predict.ts';
import type { ModelSource } from './serving-context.ts';
import { awaitValue, type Task } from './task.ts';

/** Reads the terms of a user's item-kNN scores: the neighbor list and the weight of each liked item. */
export function* readHistoryLists(model: ModelSource, history: History): Task<WeightedLists> {
  const { tuning } = model.metadata;
  const kind = (yield* awaitValue(model.readRanker())) ? 'edges' : tuning ? 'rank' : 'similar';
  return yield* readWeightedLists(model, kind, getLikedItems(history, tuning));
}

/** Scores the products `ids` for the user: by the learned ranker if the model has one, or else by the item-kNN sum. */
export function* scoreItems(request: ScoringRequest, ids: string[]): Task<ItemScores> {
  const { model } = request.context;
  const parameters = yield* awaitValue(model.readRanker());
  const ranked = parameters && (yield* rankGivenItems(request, parameters, ids));
  if (ranked) return ranked;
  const terms = yield* readHistoryLists(model, request.user.history);
  const scores = computeSums(model, terms, ids);
  return {
    scores,
    hasEvidence: scores.map((score) => score > 0),
    explain: (id, isVisible) => explainSum(model, terms, id, isVisible),
  };
}

/**
 * Item-based k-nearest neighbors (Sarwar et al., "Item-based collaborative filtering recommendation algorithms", 2001;
 * Deshpande and Karypis, "Item-based top-N recommendation algorithms", 2004). Under `measure: auto` it trains the
 * learned ranker, which then replaces the sum of `scoreCandidates`.
 */
export const itemKnn = {
  method: 'item-based',
  lists: [
    // The similar-items list, with positive scores only.
    { kind: 'similar', rowType: 'item', neighborType: 'item' },
    // Only in a model of format 1: the weights that `measure: auto` sums over a history.
    { kind: 'rank', rowType: 'item', neighborType: 'item' },
    // The learned ranker's `EdgeRow`.
    { kind: 'edges', rowType: 'item', neighborType: 'item', needsTraining: true },
  ],

  train: ({ dataset, trainRanker }) => (hasRanker(dataset) ? trainRanker() : undefined),

  getFingerprintInputs: ({ interactions }) => ({ interactions, sequences: interactions.sequences }),

  getMetadata: ({ tuning, ranker }) => ({ tuning, ranker }),

  createRowBuilders: (dataset, trained) => ({
    similar: () =>
      dataset.settings.measure === 'auto'
        ? createSimilarItemBuilder(dataset)
        : createNearestNeighborBuilder(dataset, 'items'),
    rank: () => undefined,
    edges: () => trained && createEdgeRowBuilder(dataset, trained.cacheBytes),
  }),

  *scoreCandidates(request) {
    const { model } = request.context;
    return scoreBySum(model, yield* readHistoryLists(model, request.user.history), request, 'collaborative');
  },

  *predictRatings(context, { history }, items) {
    const kinds = context.settings.measure === 'auto' ? ['predict'] : ['predict', 'similar'];
    return items.map(createPredictor(yield* readPredictionContext(context, history, items, kinds)).itemBased);
  },
} satisfies Algorithm<TrainedRanker>;
