import { createRange } from '../math/csr-matrix.ts';
import { hashInteger, hashText } from '../math/hash.ts';
import { UNDATED } from './event-log.ts';
import type { InteractionMatrix } from './interactions.ts';

/** Returns the time after which at most `fraction` of `sortedTimes` lie. */
export function findTimeQuantile(sortedTimes: Float64Array, fraction: number): number {
  return sortedTimes[Math.floor((sortedTimes.length - 1) * (1 - fraction))];
}

/**
 * Whether most users active after `cutoffTime` were also active before it. If not, a temporal split mostly tests cold
 * start.
 */
export function hasMostlyReturningUsers(
  { users, rowOffsets }: InteractionMatrix,
  at: Float64Array,
  cutoffTime: number,
): boolean {
  let returningSurplus = 0;
  for (let user = 0; user < users.length; user++) {
    const times = at.subarray(rowOffsets[user], rowOffsets[user + 1]);
    if (times.some((time) => time > cutoffTime)) returningSurplus += times.some((time) => time <= cutoffTime) ? 1 : -1;
  }
  return returningSurplus > 0;
}

/** Returns a tie-breaker for pairs with equal times, or none, that depends only on the ids. */
export function hashPair(user: string, item: string): number {
  return hashText(item, hashText(user));
}

/** Returns the indices of the pairs in the row of `user`. */
export function getPairIndices({ rowOffsets }: InteractionMatrix, user: number): number[] {
  return [...createRange(rowOffsets[user], rowOffsets[user + 1])];
}

/**
 * Returns the newest `fraction` of `pairs`, oldest first, with seeded stochastic rounding. At least one pair is never
 * selected.
 */
export function selectNewestPairs(
  interactions: InteractionMatrix,
  user: number,
  pairs: number[],
  fraction: number,
): number[] {
  const { users, items, itemIndices, at } = interactions;
  const keyed = pairs.map((pair) => ({
    pair,
    time: at?.[pair] ?? UNDATED,
    hash: hashPair(users[user], items[itemIndices[pair]]),
  }));
  keyed.sort((a, b) => a.time - b.time || a.hash - b.hash);
  const keptCount = Math.ceil(
    pairs.length * (1 - fraction) - hashInteger(hashText(users[user]) + pairs.length) / 2 ** 32,
  );
  return keyed.slice(Math.max(1, keptCount)).map(({ pair }) => pair);
}
