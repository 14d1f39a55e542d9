import type { Algorithm } from './algorithm.ts';
import { createBoughtTogetherBuilder } from './baskets/bought-together.ts';
import { getPairMetrics } from './baskets/rule-metrics.ts';
import { findContributions, iterateTopSums, readWeightedLists } from './neighbor-sums.ts';

/**
 * Co-occurrence in orders (Linden et al., "Amazon.com recommendations: item-to-item collaborative filtering", 2003),
 * explained as association rules (Agrawal et al., "Mining association rules between sets of items", 1993).
 */
export const basketCooccurrence = {
  lists: [{ kind: 'together', rowType: 'item', neighborType: 'item' }],

  getFingerprintInputs: ({ baskets }) => ({ baskets }),

  createRowBuilders: (dataset) => ({
    together: () => (dataset.baskets.columnIndices.length ? createBoughtTogetherBuilder(dataset) : undefined),
  }),

  *scoreCandidates(request) {
    const { model } = request.context;
    const ids = [...new Set(request.queryItems)].sort();
    const terms = yield* readWeightedLists(model, 'together', { ids, weights: ids.map(() => 1) });
    return {
      source: 'collaborative',
      candidates: iterateTopSums(model, terms, request),
      explain(id) {
        const strongest = findContributions(model, terms, id).reduce((best, next) =>
          next.list.score[next.position] > best.list.score[best.position] ? next : best,
        );
        return { because: [strongest.id], ...getPairMetrics(strongest.list, strongest.position) };
      },
    };
  },
} satisfies Algorithm<never>;
