import { createRange } from '../math/csr-matrix.ts';
import { UNDATED } from './event-log.ts';
import {
  DISLIKED,
  type EventSequence,
  type History,
  type InteractionMatrix,
  type Interactions,
  LIKED,
  PURCHASED,
  sliceEvents,
  type UserSequences,
} from './interactions.ts';

/** Event flag: a view. */
export const VIEWED = 16;
/**
 * Event flag: the event has no order relative to the previous one, as with two lines of one order or two undated
 * events. A maximal run of such events is a step.
 */
export const SAME_STEP = 32;

/** Allocates the columns of `length` events. */
export function allocateEvents(length: number): EventSequence {
  return {
    item: new Int32Array(length),
    time: new Float64Array(length),
    strength: new Float32Array(length),
    flags: new Uint8Array(length),
  };
}

/** Copies `source` into `target`, from `offset`. */
export function copyEvents(source: EventSequence, target: EventSequence, offset: number): void {
  target.item.set(source.item, offset);
  target.time.set(source.time, offset);
  target.strength.set(source.strength, offset);
  target.flags.set(source.flags, offset);
}

/** Returns a copy of the events at `indices`, in that order. */
export function gatherEvents(events: EventSequence, indices: ArrayLike<number>): EventSequence {
  const gathered = allocateEvents(indices.length);
  for (let index = 0; index < indices.length; index++) {
    const source = indices[index];
    gathered.item[index] = events.item[source];
    gathered.time[index] = events.time[source];
    gathered.strength[index] = events.strength[source];
    gathered.flags[index] = events.flags[source];
  }
  return gathered;
}

/** Without times and orders, each liked or disliked pair is one event, and a user has one step. */
function deriveSequences({ flags, strength }: Interactions, rowOffsets: Int32Array): UserSequences {
  const events = allocateEvents(flags.length);
  const userOffsets = new Int32Array(rowOffsets.length);
  let count = 0;
  for (let user = 0; user < rowOffsets.length - 1; user++) {
    for (let pair = rowOffsets[user]; pair < rowOffsets[user + 1]; pair++) {
      if (!(flags[pair] & (LIKED | DISLIKED))) continue;
      events.item[count] = pair - rowOffsets[user];
      events.strength[count] = strength[pair];
      events.flags[count] = (flags[pair] & (DISLIKED | PURCHASED)) | (count > userOffsets[user] ? SAME_STEP : 0);
      count++;
    }
    userOffsets[user + 1] = count;
  }
  events.time.fill(UNDATED);
  return { ...sliceEvents(events, 0, count), userOffsets };
}

/** Returns the events of `history`, oldest first. `item` indexes `history.items`. */
export function getEventSequence(history: History): EventSequence {
  return history.events ?? deriveSequences(history, Int32Array.of(0, history.items.length));
}

/** Returns the sequences of `users`, each given as a row of one of `parts`. `item` indexes that user's row. */
export function concatenateSequences(
  parts: InteractionMatrix[],
  users: { part: number; row: number }[],
): UserSequences | undefined {
  if (!parts.some(({ sequences }) => sequences)) return undefined;
  const sources = parts.map((part) => part.sequences ?? deriveSequences(part, part.rowOffsets));
  const countEvents = ({ userOffsets }: UserSequences, row: number): number => userOffsets[row + 1] - userOffsets[row];
  const events = allocateEvents(users.reduce((sum, { part, row }) => sum + countEvents(sources[part], row), 0));
  const userOffsets = new Int32Array(users.length + 1);
  for (const [user, { part, row }] of users.entries()) {
    const [start, end] = sources[part].userOffsets.subarray(row, row + 2);
    copyEvents(sliceEvents(sources[part], start, end), events, userOffsets[user]);
    userOffsets[user + 1] = userOffsets[user] + end - start;
  }
  return { ...events, userOffsets };
}

/**
 * Returns the non-empty sequences of the users that `isIncluded` accepts, by default all. `item` indexes
 * `interactions.items`. Treat the result as read-only: it may share the arrays of `interactions`.
 */
export function getUserSequences(
  interactions: InteractionMatrix,
  isIncluded: (user: number) => boolean = () => true,
): UserSequences {
  const { rowOffsets, itemIndices } = interactions;
  const source = interactions.sequences ?? deriveSequences(interactions, rowOffsets);
  const users = createRange(0, interactions.users.length).filter(
    (user) => source.userOffsets[user] < source.userOffsets[user + 1] && isIncluded(user),
  );
  const userOffsets = new Int32Array(users.length + 1);
  const eventCount = users.reduce((sum, user) => sum + source.userOffsets[user + 1] - source.userOffsets[user], 0);
  const eventIndices = eventCount < source.item.length ? new Int32Array(eventCount) : undefined;
  const item = new Int32Array(eventCount);
  let count = 0;
  for (const [index, user] of users.entries()) {
    for (let event = source.userOffsets[user]; event < source.userOffsets[user + 1]; event++) {
      if (eventIndices) eventIndices[count] = event;
      item[count++] = itemIndices[rowOffsets[user] + source.item[event]];
    }
    userOffsets[index + 1] = count;
  }
  return { ...(eventIndices ? gatherEvents(source, eventIndices) : source), item, userOffsets };
}
