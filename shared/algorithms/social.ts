import { LIKED, RATED } from '../dataset/interactions.ts';
import { LIMITS } from '../domain/limits.ts';
import type { Algorithm } from './algorithm.ts';
import type { ServingContext, UserProfile } from './serving-context.ts';
import { awaitValue, type Task } from './task.ts';
import { predictWeightedMeans, WeightedSums } from './weighted-sums.ts';

/** Sums likes or ratings in a breadth-first traversal of the connection graph. Each level halves the weight. */
function* sumFriendValues(context: ServingContext, user: UserProfile, type: 'likes' | 'ratings'): Task<WeightedSums> {
  const sums = new WeightedSums();
  const flag = type === 'likes' ? LIKED : RATED;
  const requestedIds = new Set([user.id]);
  // Several requested ids can resolve to one merged user.
  const visitedIds = new Set([user.id]);
  let frontier = [user];
  for (let depth = 1; depth <= LIMITS.socialDepth; depth++) {
    const nextIds = [...new Set(frontier.flatMap(({ friends }) => friends))]
      .filter((id) => !requestedIds.has(id))
      .slice(0, LIMITS.socialReads - requestedIds.size);
    for (const id of nextIds) requestedIds.add(id);
    frontier = yield* awaitValue(context.readUsers(nextIds, depth < LIMITS.socialDepth));
    for (const { id, history } of frontier) {
      if (visitedIds.has(id)) continue;
      visitedIds.add(id);
      const values = type === 'likes' ? history.strength : (history.rating ?? []);
      for (const [index, item] of history.items.entries()) {
        if (history.flags[index] & flag) sums.add(item, 2 ** (1 - depth), values[index]);
      }
    }
  }
  return sums;
}

/**
 * Trust-aware collaborative filtering (Massa and Avesani, "Trust-aware recommender systems", 2007), with trust that
 * decays exponentially with distance. It reads live histories and stores no rows.
 */
export const social = {
  method: 'social',
  lists: [],
  needsFriends: true,

  *scoreCandidates({ context, user }) {
    return { source: 'social', candidates: (yield* sumFriendValues(context, user, 'likes')).rankItems('sum') };
  },

  *predictRatings(context, user, items) {
    return yield* predictWeightedMeans(context, user.history, items, yield* sumFriendValues(context, user, 'ratings'));
  },
} satisfies Algorithm<never>;
