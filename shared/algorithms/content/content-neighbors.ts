import type { Dataset } from '../../dataset/dataset.ts';
import { memoize } from '../../math/memoize.ts';
import { type NeighborList, type RowBuilder, roundToBfloat16 } from '../../math/neighbor-list.ts';
import { createKernel } from '../../similarity/kernel.ts';
import type { Measure } from '../../similarity/measure.ts';
import type { FeatureMatrix } from './features.ts';
import { splitFrequentFeatures } from './frequent-features.ts';

const MAX_NEIGHBORS = 30;
/** Where frequent features were split, this many candidates per neighbor are rescored on all their features. */
const CANDIDATES_PER_NEIGHBOR = 2;

/** Returns the most neighbors that a `content` list has. */
export function getContentListLength({ neighbours }: Pick<Dataset['settings'], 'neighbours'>): number {
  return Math.min(neighbours, MAX_NEIGHBORS);
}

/** Returns a function that replaces the scores of the list of `row` with dot products over all of `features`. */
function createRescorer({ columnCount, rowOffsets, columnIndices, values }: FeatureMatrix) {
  /** The current row, as a dense vector. */
  const weights = new Float64Array(columnCount);
  return (row: number, { index, score }: NeighborList): void => {
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++)
      weights[columnIndices[entry]] = values[entry];
    // Software prefetch: these loads are independent, so their cache misses overlap.
    for (let rank = 0; rank < index.length; rank++) {
      const first = rowOffsets[index[rank]];
      const last = rowOffsets[index[rank] + 1] - 1;
      score[rank] =
        columnIndices[first] + columnIndices[last] + values[first] + values[(first + last) >> 1] + values[last];
    }
    for (let rank = 0; rank < index.length; rank++) {
      let sum = 0;
      for (let entry = rowOffsets[index[rank]], end = rowOffsets[index[rank] + 1]; entry < end; entry++) {
        sum += weights[columnIndices[entry]] * values[entry];
      }
      score[rank] = sum;
    }
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++) weights[columnIndices[entry]] = 0;
  };
}

/** Rounds before it sorts, so that scores which are stored as equal are in id order. The list is nearly sorted already. */
function roundAndSort({ index, score }: NeighborList): void {
  roundToBfloat16(score);
  for (let position = 1; position < index.length; position++) {
    const neighbor = index[position];
    const cosine = score[position];
    let rank = position;
    for (; rank > 0 && (score[rank - 1] - cosine || neighbor - index[rank - 1]) < 0; rank--) {
      index[rank] = index[rank - 1];
      score[rank] = score[rank - 1];
    }
    index[rank] = neighbor;
    score[rank] = cosine;
  }
}

/** Builds each row's `count` nearest neighbors by the cosine of `features`. */
export function createCosineBuilder(features: FeatureMatrix, count: number): RowBuilder {
  const ones = new Float64Array(features.rowCount).fill(1);
  const cosine: Measure = { sums: 'product', finalizeScore: { row: ones, neighbor: ones } };
  const split = splitFrequentFeatures(features);
  const rescore = split && createRescorer(features);
  const kernel = createKernel(split ?? features, cosine, {
    neighbours: split ? CANDIDATES_PER_NEIGHBOR * count : count,
    minSupport: 1,
  });
  return (rows) =>
    kernel(rows).map((list, position) => {
      const { index, score } = list;
      rescore?.(rows[position], list);
      roundAndSort(list);
      return index.length > count ? { index: index.slice(0, count), score: score.slice(0, count) } : list;
    });
}

/** Builds each item's nearest neighbors by the cosine of `features`, the result of `buildContentFeatures`. */
export function createContentNeighborBuilder({ settings }: Dataset, features: FeatureMatrix): RowBuilder {
  const builder = memoize(() => createCosineBuilder(features, getContentListLength(settings)));
  return (rows) => builder()(rows);
}
