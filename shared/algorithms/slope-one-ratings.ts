import { clampToScale, getOwnRatings, type PredictionContext } from './rating-prediction/context.ts';

/**
 * Returns the weighted slope one prediction of every neighbor of the user's rated items, by item index. In a `slope`
 * list, `score` counts the common raters and `extra` sums their (neighbor's rating − this item's rating).
 */
export function computeSlopeOneRatings({ history, getRow, settings }: PredictionContext): Map<number, number> {
  const sums = new Map<number, { total: number; raterCount: number }>();
  for (const { id, rating } of getOwnRatings(history)) {
    const list = getRow(id)?.slope;
    if (!list?.extra) continue;
    for (let position = 0; position < list.index.length; position++) {
      const sum = sums.getOrInsertComputed(list.index[position], () => ({ total: 0, raterCount: 0 }));
      sum.total += list.score[position] * rating + list.extra[position];
      sum.raterCount += list.score[position];
    }
  }
  return new Map(Array.from(sums, ([index, sum]) => [index, clampToScale(sum.total / sum.raterCount, settings)]));
}
