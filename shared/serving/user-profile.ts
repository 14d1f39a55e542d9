import { getAlgorithm } from '../algorithms/registry.ts';
import type { ServingContext, UserProfile } from '../algorithms/serving-context.ts';
import { awaitValue, type Task } from '../algorithms/task.ts';
import { UNDATED } from '../dataset/event-log.ts';
import { type History, LIKED, NO_HISTORY } from '../dataset/interactions.ts';
import { InputError } from '../domain/errors.ts';
import type { Method, Settings } from '../domain/settings.ts';
import { findSortedIndex } from '../math/id-index.ts';
import { computeMaximum } from '../math/statistics.ts';

/** Throws `InputError` unless the `methods` setting has `method`. */
export function requireMethod({ methods }: Settings, method: Method): void {
  if (methods.includes(method)) return;
  throw new InputError(`method ${method} is off: add it to the methods setting, then rebuild`, 'method');
}

/** Whether a query's `method` reads the user's connections. */
export function needsFriends(method: Method | undefined): boolean {
  return method !== undefined && getAlgorithm(method).needsFriends === true;
}

/** Reads a user's profile. Without `userId`, returns an anonymous profile with an empty history. */
export function* readUser(context: ServingContext, userId?: string, withFriends = false): Task<UserProfile> {
  if (userId === undefined) return { id: '', history: NO_HISTORY, friends: [] };
  const [user] = yield* awaitValue(context.readUsers([userId], withFriends));
  return user;
}

/** Returns `history` with a like of each of `likedIds`, dated as its newest event. */
export function addLikes(history: History, likedIds: readonly string[]): History {
  if (likedIds.length === 0) return history;
  const addedIds = new Set(likedIds);
  const items = [...new Set([...history.items, ...likedIds])].sort();
  const historyIndices = items.map((id) => (addedIds.has(id) ? -1 : findSortedIndex(history.items, id)));
  const extendColumn = (values: ArrayLike<number>, addedValue: number): number[] =>
    historyIndices.map((index) => (index < 0 ? addedValue : values[index]));
  const newestTime = history.at ? computeMaximum(history.at, UNDATED) : UNDATED;
  return {
    items,
    flags: Uint8Array.from(extendColumn(history.flags, LIKED)),
    strength: Float32Array.from(extendColumn(history.strength, 1)),
    rating: history.rating && Float64Array.from(extendColumn(history.rating, Number.NaN)),
    at: history.at && Float64Array.from(extendColumn(history.at, newestTime)),
  };
}
