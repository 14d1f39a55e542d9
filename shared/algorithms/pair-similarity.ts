import { buildRatingMatrix, buildUserMatrix, type Dataset } from '../dataset/dataset.ts';
import { LIKED } from '../dataset/interactions.ts';
import type { NamedMeasure } from '../domain/settings.ts';
import { type CsrMatrix, transpose } from '../math/csr-matrix.ts';
import { findSortedIndex } from '../math/id-index.ts';
import type { RowBuilder } from '../math/neighbor-list.ts';
import { compareRows } from '../similarity/compare.ts';
import { createKernel } from '../similarity/kernel.ts';
import { createNamedMeasure } from '../similarity/measures.ts';

/** Returns the named measure and the users-by-items matrix that it applies to. For `auto`, the cosine of the likes. */
function getSimilarityInput(dataset: Dataset): { measure: NamedMeasure; byUser: CsrMatrix } {
  const { measure } = dataset.settings;
  if (measure === 'auto') return { measure: 'cosine', byUser: buildUserMatrix(dataset, LIKED) };
  return { measure, byUser: buildRatingMatrix(dataset) };
}

/** Returns the builder of each item's or each user's nearest neighbors under the named measure. */
export function createNearestNeighborBuilder(dataset: Dataset, entityType: 'items' | 'users'): RowBuilder {
  const { measure, byUser } = getSimilarityInput(dataset);
  const byItem = transpose(byUser);
  const [matrix, transposed] = entityType === 'users' ? [byUser, byItem] : [byItem, byUser];
  const totals = entityType === 'items' ? dataset.totals?.users : undefined;
  return createKernel(matrix, createNamedMeasure(measure, matrix, totals), dataset.settings, transposed);
}

/** Returns the similarity of two items or two users, of either sign; 0 for an unknown id. */
export function computeSimilarity(dataset: Dataset, entityType: 'items' | 'users', ids: [string, string]): number {
  const [a, b] = ids.map((id) => findSortedIndex(dataset.interactions[entityType], id));
  if (a < 0 || b < 0) return 0;
  const { measure, byUser } = getSimilarityInput(dataset);
  const matrix = entityType === 'users' ? byUser : transpose(byUser);
  return compareRows(matrix, createNamedMeasure(measure, matrix), a, b, dataset.settings.minSupport);
}
