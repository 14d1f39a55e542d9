import type { Algorithm } from './algorithm.ts';
import { createContentNeighborBuilder } from './content/content-neighbors.ts';
import { buildContentFeatures, type FeatureMatrix } from './content/features.ts';
import { getLikedItems, readWeightedLists, scoreBySum } from './neighbor-sums.ts';

/**
 * Content-based filtering by the cosine of TF-IDF vectors of titles, categories and attributes (Salton and Buckley,
 * "Term-weighting approaches in automatic text retrieval", 1988). Its parameters are the items-by-features matrix.
 */
export const contentBased = {
  method: 'content',
  lists: [{ kind: 'content', rowType: 'item', neighborType: 'item', needsTraining: true }],

  train: ({ dataset, catalog }) =>
    catalog?.size && dataset.settings.methods.includes('content')
      ? buildContentFeatures(dataset.interactions.items, catalog)
      : undefined,

  // Hashing the features instead of the catalog means that a stock update causes no rebuild.
  getFingerprintInputs: (_dataset, getFeatures) => ({ features: getFeatures() }),

  createRowBuilders: (dataset, features) => ({
    content: () => features && createContentNeighborBuilder(dataset, features),
  }),

  *scoreCandidates(request) {
    const { model } = request.context;
    const terms = yield* readWeightedLists(model, 'content', getLikedItems(request.user.history));
    return scoreBySum(model, terms, request, 'content');
  },
} satisfies Algorithm<FeatureMatrix>;
