import type { History } from '../dataset/interactions.ts';
import { compareByScore, type Scored } from './candidates.ts';
import { readPredictionContext } from './matrix-factorization.ts';
import { clampToScale } from './rating-prediction/context.ts';
import { createPredictor } from './rating-prediction/predict.ts';
import type { ServingContext } from './serving-context.ts';
import type { Task } from './task.ts';

/** Accumulates other users' values by item id, each with the weight of its user. */
export class WeightedSums {
  private readonly sums = new Map<string, { totalWeight: number; total: number }>();

  add(id: string, weight: number, value: number): void {
    const sum = this.sums.get(id);
    if (sum) {
      sum.totalWeight += weight;
      sum.total += weight * value;
    } else this.sums.set(id, { totalWeight: weight, total: weight * value });
  }

  /** Returns undefined for an item with no values. */
  getMean(id: string): number | undefined {
    const sum = this.sums.get(id);
    return sum && sum.total / sum.totalWeight;
  }

  /** Sorts by the weighted mean or sum. Ties go to the larger total weight. */
  rankItems(statistic: 'mean' | 'sum'): Scored[] {
    return Array.from(this.sums, ([id, { total, totalWeight }]) => ({
      id,
      // Rounded to float32, so that means which differ only by rounding error tie.
      score: statistic === 'mean' ? Math.fround(total / totalWeight) : total,
      totalWeight,
    })).sort((a, b) => b.score - a.score || b.totalWeight - a.totalWeight || compareByScore(a, b));
  }
}

/** Predicts each item's weighted mean in `ratings`, or the baseline for an item that has none. */
export function* predictWeightedMeans(
  context: ServingContext,
  history: History,
  items: string[],
  ratings: WeightedSums,
): Task<number[]> {
  const predictor = createPredictor(yield* readPredictionContext(context, history, items, ['predict']));
  return items.map((id) => {
    const mean = ratings.getMean(id);
    return mean === undefined ? predictor.baseline(id) : clampToScale(mean, context.settings);
  });
}
