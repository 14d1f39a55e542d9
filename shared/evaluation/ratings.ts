import { getOwnRatings } from '../algorithms/rating-prediction/context.ts';
import type { ServingContext } from '../algorithms/serving-context.ts';
import { runSync } from '../algorithms/task.ts';
import { getHistory, type InteractionMatrix } from '../dataset/interactions.ts';
import { InputError } from '../domain/errors.ts';
import type { Method } from '../domain/settings.ts';
import { predict } from '../serving/predict.ts';

/** The root mean squared error and the mean absolute error of predicted ratings. */
export interface RatingErrors {
  rmse: number;
  mae: number;
  /** The number of test ratings. */
  ratings: number;
}

/** Predicts every rating of `test` with the serving code, including those of unknown users and items. */
export function evaluateRatings(context: ServingContext, test: InteractionMatrix, method: Method): RatingErrors {
  if (!test.rating) throw new InputError('There are no held-out ratings to predict');
  let [squaredErrorSum, absoluteErrorSum, ratingCount] = [0, 0, 0];
  for (const [userIndex, user] of test.users.entries()) {
    const heldOut = getOwnRatings(getHistory(test, userIndex));
    if (heldOut.length === 0) continue;
    const predictions = runSync(predict(context, { user, item: heldOut.map(({ id }) => id), method }));
    for (const [index, { rating }] of heldOut.entries()) {
      const error = predictions[index].rating - rating;
      squaredErrorSum += error * error;
      absoluteErrorSum += Math.abs(error);
    }
    ratingCount += heldOut.length;
  }
  return { rmse: Math.sqrt(squaredErrorSum / ratingCount), mae: absoluteErrorSum / ratingCount, ratings: ratingCount };
}
