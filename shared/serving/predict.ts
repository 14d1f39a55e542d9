import { getAlgorithm } from '../algorithms/registry.ts';
import type { ServingContext } from '../algorithms/serving-context.ts';
import type { Task } from '../algorithms/task.ts';
import { InputError } from '../domain/errors.ts';
import { DEFAULT_METHOD, type PredictQuery } from '../domain/list-queries.ts';
import { readUser, requireMethod } from './user-profile.ts';

/** The rating that a user is expected to give the item `id`. */
export interface Prediction {
  id: string;
  rating: number;
}

/** Predicts the user's rating of each requested item, in the order of the request. */
export function* predict(context: ServingContext, query: PredictQuery): Task<Prediction[]> {
  const { item, method = DEFAULT_METHOD } = query;
  const algorithm = getAlgorithm(method);
  if (!algorithm.predictRatings) {
    throw new InputError(
      `method ${method} predicts no ratings: use item-based, user-based, slope-one or social`,
      'method',
    );
  }
  requireMethod(context.settings, method);
  const user = yield* readUser(context, query.user, algorithm.needsFriends);
  const ratings = yield* algorithm.predictRatings(context, user, item.map(context.catalog.getProductId));
  return item.map((id, index) => ({ id, rating: ratings[index] }));
}
