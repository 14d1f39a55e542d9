import { buildRatingMatrix } from '../dataset/dataset.ts';
import type { CsrMatrix } from '../math/csr-matrix.ts';
import type { RowBuilder } from '../math/neighbor-list.ts';
import type { Algorithm } from './algorithm.ts';
import type { Scored } from './candidates.ts';
import { createNearestNeighborBuilder } from './pair-similarity.ts';
import type { ServingContext } from './serving-context.ts';
import { awaitValue, type Task } from './task.ts';
import { predictWeightedMeans, WeightedSums } from './weighted-sums.ts';

/** Copies each matrix row into a list. A binary matrix gives scores of 1. */
function createMatrixRowBuilder({ rowOffsets, columnIndices, values }: CsrMatrix): RowBuilder {
  return (rows) =>
    Array.from(rows, (row) => {
      const index = columnIndices.slice(rowOffsets[row], rowOffsets[row + 1]);
      const score = new Float32Array(index.length).fill(1);
      if (values) score.set(values.subarray(rowOffsets[row], rowOffsets[row + 1]));
      return { index, score };
    });
}

/** Returns the user's nearest neighbors in the model, except those deleted since it was built. */
export function* readUserNeighbors(context: ServingContext, userId: string): Task<Scored[]> {
  const [{ ids, score }] = yield* awaitValue(context.model.readUserLists([userId], 'peers'));
  const deletedIds = yield* awaitValue(context.findDeletedUsers([userId, ...ids]));
  if (deletedIds.has(userId)) return [];
  return ids.map((id, index) => ({ id, score: score[index] })).filter(({ id }) => !deletedIds.has(id));
}

/** Sums the neighbors' ratings, weighted by similarity. If the model has no ratings, each value is 1. */
function* sumNeighborRatings(context: ServingContext, userId: string): Task<WeightedSums> {
  const neighbors = yield* readUserNeighbors(context, userId);
  const neighborIds = neighbors.map(({ id }) => id);
  const ratingLists = yield* awaitValue(context.model.readUserLists(neighborIds, 'rated'));
  const { hasRatings } = context.model.metadata;
  const sums = new WeightedSums();
  for (const [neighborIndex, { ids, score }] of ratingLists.entries()) {
    for (let index = 0; index < ids.length; index++) {
      sums.add(ids[index], neighbors[neighborIndex].score, hasRatings ? score[index] : 1);
    }
  }
  return sums;
}

/** User-based k-nearest neighbors (Resnick et al., "GroupLens: an open architecture for collaborative filtering of netnews", 1994). */
export const userKnn = {
  method: 'user-based',
  lists: [
    // The user's nearest neighbors.
    { kind: 'peers', rowType: 'user', neighborType: 'user' },
    // The user's ratings, or liked items with a score of 1.
    { kind: 'rated', rowType: 'user', neighborType: 'item' },
  ],

  getFingerprintInputs: ({ interactions }) => ({ interactions }),

  createRowBuilders: (dataset) => ({
    peers: () => createNearestNeighborBuilder(dataset, 'users'),
    rated: () => createMatrixRowBuilder(buildRatingMatrix(dataset)),
  }),

  *scoreCandidates({ context, user }) {
    const sums = yield* sumNeighborRatings(context, user.id);
    return { source: 'collaborative', candidates: sums.rankItems(context.model.metadata.hasRatings ? 'mean' : 'sum') };
  },

  *predictRatings(context, { id, history }, items) {
    const ratings = context.model.metadata.hasRatings ? yield* sumNeighborRatings(context, id) : new WeightedSums();
    return yield* predictWeightedMeans(context, history, items, ratings);
  },
} satisfies Algorithm<never>;
