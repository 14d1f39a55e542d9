import { buildUserMatrix, type Dataset } from '../../dataset/dataset.ts';
import { LIKED } from '../../dataset/interactions.ts';
import { computeColumnTotals, computeInverseColumnNorms, computeRowWeights } from '../../math/column-totals.ts';
import { transpose } from '../../math/csr-matrix.ts';
import { type RowBuilder, roundToBfloat16 } from '../../math/neighbor-list.ts';
import { createKernel } from '../../similarity/kernel.ts';

/**
 * Returns the builder of the `similar` lists of `measure: auto`: the cosine of the likes, with each user weighted by
 * 1 / √degree. It is symmetric, so it has no more popularity bias than plain cosine.
 */
export function createSimilarItemBuilder(dataset: Dataset): RowBuilder {
  const byUser = buildUserMatrix(dataset, LIKED);
  const columnWeight = computeRowWeights(byUser);
  const scale = computeInverseColumnNorms(dataset.totals?.users ?? computeColumnTotals(byUser, columnWeight));
  const buildLists = createKernel(
    transpose(byUser),
    { sums: 'product', columnWeight, finalizeScore: { row: scale, neighbor: scale } },
    dataset.settings,
    byUser,
  );
  return (rows) => {
    const lists = buildLists(rows);
    for (const { score } of lists) roundToBfloat16(score);
    return lists;
  };
}
