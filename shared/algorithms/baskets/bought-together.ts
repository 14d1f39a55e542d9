import type { Dataset } from '../../dataset/dataset.ts';
import { computeColumnTotals, computeInverseColumnNorms, computeRowWeights } from '../../math/column-totals.ts';
import { type CsrMatrix, createRange, getDegree, transpose } from '../../math/csr-matrix.ts';
import { memoize } from '../../math/memoize.ts';
import { type RowBuilder, roundToBfloat16 } from '../../math/neighbor-list.ts';
import { createKernel } from '../../similarity/kernel.ts';
import type { Measure } from '../../similarity/measure.ts';
import { selectRows } from './select-rows.ts';

/** The co-occurrence count at which a score is halved, which suppresses coincidences. */
const SUPPORT_SHRINKAGE = 10;
/**
 * The lift at which a score is halved, which demotes items that are in most baskets but keeps their scores positive.
 */
const LIFT_SHRINKAGE = 3;
/** Larger orders are ignored: they are not consumer baskets, and their pair count is quadratic. */
const MAX_BASKET_ITEMS = 5000;

/** Returns the rows of `orders` that count as baskets. */
export function selectBaskets(orders: CsrMatrix): CsrMatrix {
  const isBasket = (order: number): boolean =>
    getDegree(orders, order) > 0 && getDegree(orders, order) <= MAX_BASKET_ITEMS;
  return selectRows(orders, createRange(0, orders.rowCount).filter(isBasket));
}

function createBuilder(dataset: Dataset): RowBuilder {
  const baskets = selectBaskets(dataset.baskets);
  // Weights each basket by 1 / √size, since co-occurrence in a small order is more informative.
  const columnWeight = computeRowWeights(baskets);
  const totals = dataset.totals?.baskets ?? computeColumnTotals(baskets, columnWeight);
  const { rowCount: basketCount, counts } = totals;
  const scale = computeInverseColumnNorms(totals);
  const measure: Measure = {
    sums: 'product',
    columnWeight,
    finalizeScore: ({ row, neighbor, count, product }) => {
      const expectedCount = (counts[row] * counts[neighbor]) / basketCount;
      const shrinkage = (count * count) / ((count + SUPPORT_SHRINKAGE) * (count + LIFT_SHRINKAGE * expectedCount));
      return product * scale[row] * scale[neighbor] * shrinkage;
    },
    extra: ({ count }) => count,
  };
  const kernel = createKernel(transpose(baskets), measure, dataset.settings, baskets);
  return (rows) =>
    kernel(rows).map(({ index, score, extra: jointCounts }, rowPosition) => {
      if (!jointCounts?.length) return { index, score };
      const extra = new Float32Array(2 + 2 * index.length);
      extra[0] = basketCount;
      extra[1] = counts[rows[rowPosition]];
      for (let position = 0; position < index.length; position++) {
        extra[2 + 2 * position] = jointCounts[position];
        extra[3 + 2 * position] = counts[index[position]];
      }
      roundToBfloat16(score);
      return { index, score, extra };
    });
}

/**
 * Builds bought-together lists: weighted cosine over baskets, shrunk by support and lift. `getPairMetrics` reads their
 * `extra`.
 */
export function createBoughtTogetherBuilder(dataset: Dataset): RowBuilder {
  const builder = memoize(() => createBuilder(dataset));
  return (rows) => builder()(rows);
}
