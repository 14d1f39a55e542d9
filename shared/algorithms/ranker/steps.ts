import { type Dataset, isTrainingUser } from '../../dataset/dataset.ts';
import { UNDATED } from '../../dataset/event-log.ts';
import type { EventSequence, UserSequences } from '../../dataset/interactions.ts';
import { allocateEvents, copyEvents, getUserSequences, SAME_STEP } from '../../dataset/sequences.ts';
import { MINUTE_MS } from '../../domain/limits.ts';
import { hasDistinctValues } from '../../math/statistics.ts';

/** The sequences of the users that count in the model. */
export interface TrainingSequences extends UserSequences {
  /** The exclusive upper bound of the item indices, including catalog items without events. */
  itemCount: number;
  /** If false, the sequence channels and the recency features are omitted. */
  isOrdered: boolean;
}

export const SESSION_TIMEOUT_MS = 30 * MINUTE_MS;
/** The order of events is learned only if users with several dated steps have this share of the events. */
const MIN_ORDERED_SHARE = 0.2;
const IDLE_LEVELS_PER_DOUBLING = 4;
const MAX_SAMPLED_GAPS = 20_000;

function hasEnoughOrder({ userOffsets, time, flags }: UserSequences): boolean {
  let orderedCount = 0;
  for (let user = 0; user < userOffsets.length - 1; user++) {
    let [eventCount, stepCount] = [0, 0];
    for (let event = userOffsets[user]; event < userOffsets[user + 1]; event++) {
      if (time[event] === UNDATED) continue;
      eventCount++;
      if (!(flags[event] & SAME_STEP)) stepCount++;
    }
    if (stepCount > 1) orderedCount += eventCount;
  }
  return orderedCount >= MIN_ORDERED_SHARE * time.length && hasDistinctValues(time);
}

/** Selects the sequences of the training users of `dataset`. */
export function getTrainingSequences(dataset: Dataset): TrainingSequences {
  const sequences = getUserSequences(dataset.interactions, (user) => isTrainingUser(dataset, user));
  return { ...sequences, itemCount: dataset.interactions.items.length, isOrdered: hasEnoughOrder(sequences) };
}

/** Returns the sequence distance from event `index - 1` to event `index`: 0 in a step, 1 in a session, otherwise 2. */
export function getStepDistance({ time, flags }: EventSequence, index: number): number {
  if (flags[index] & SAME_STEP) return 0;
  return time[index] - time[index - 1] > SESSION_TIMEOUT_MS ? 2 : 1;
}

/**
 * Rounds `at` up, so that the time since the newest event of `history` is at least a minute, and is on a geometric
 * scale. Consecutive requests then have equal features, and so equal lists and consistent pages.
 */
export function roundRequestTime({ time }: EventSequence, at: number): number {
  if (time.length === 0) return at;
  const newestTime = time[time.length - 1];
  const level = Math.ceil(IDLE_LEVELS_PER_DOUBLING * Math.log2(Math.max(1, (at - newestTime) / MINUTE_MS)));
  return newestTime + Math.floor(MINUTE_MS * 2 ** (level / IDLE_LEVELS_PER_DOUBLING));
}

/** Returns `history` followed by `sessionItems`, as likes a minute apart that end a minute before `at`. */
export function appendSession(history: EventSequence, sessionItems: readonly number[], at: number): EventSequence {
  const storedCount = history.item.length;
  const newestTime = history.time.at(-1) ?? Number.NEGATIVE_INFINITY;
  const events = allocateEvents(storedCount + sessionItems.length);
  copyEvents(history, events, 0);
  events.item.set(sessionItems, storedCount);
  events.strength.fill(1, storedCount);
  for (let event = storedCount; event < events.time.length; event++) {
    events.time[event] = Math.max(newestTime, at - (events.time.length - event) * MINUTE_MS);
  }
  return events;
}

/** Returns the median time between consecutive steps of a user, from a systematic sample, as a 32-bit float. */
export function computeMedianGap({ userOffsets, time, flags }: UserSequences): number {
  const stride = Math.ceil(time.length / MAX_SAMPLED_GAPS);
  const gaps: number[] = [];
  for (let event = 1, user = 0; event < time.length; event += stride) {
    while (userOffsets[user + 1] <= event) user++;
    if (event === userOffsets[user] || flags[event] & SAME_STEP || time[event - 1] === UNDATED) continue;
    gaps.push(time[event] - time[event - 1]);
  }
  return Float32Array.from(gaps).sort()[gaps.length >> 1] ?? 0;
}
