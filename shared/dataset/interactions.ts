import type { CsrMatrix } from '../math/csr-matrix.ts';

/** Positive feedback: engagement, a like, or a rating of at least `likeThreshold`. */
export const LIKED = 1;
/** A dislike, or a rating under `likeThreshold`. */
export const DISLIKED = 2;
export const RATED = 4;
export const PURCHASED = 8;

/** Aggregated (user, item) pairs in columnar layout. Every pair counts as seen. */
export interface Interactions {
  flags: Uint8Array;
  /** How strongly the item is liked: 1 for a plain like or the top rating, 0 where it is not LIKED. */
  strength: Float32Array;
  /** The rating as given where RATED, else NaN. Absent when there is none. */
  rating?: Float64Array;
  /** The time of the pair's newest event that counts, or UNDATED. Absent when no event has a time. */
  at?: Float64Array;
}

/** The events of liked and disliked pairs in columnar layout, oldest first. A repeat of an item is a separate event. */
export interface EventSequence {
  item: Int32Array;
  /** Epoch milliseconds, or UNDATED. */
  time: Float64Array;
  /** The weight of the event type or rating, where a like is 1; 0 for a disliked pair. */
  strength: Float32Array;
  /** PURCHASED, VIEWED and SAME_STEP of the event, and DISLIKED of its pair. */
  flags: Uint8Array;
}

/** The sequences of several users, concatenated. */
export interface UserSequences extends EventSequence {
  /** User u has the events from `userOffsets[u]` up to `userOffsets[u + 1]`. */
  userOffsets: Int32Array;
}

/** One user's interactions, sorted by item id. */
export interface History extends Interactions {
  items: string[];
  /** Absent where `InteractionMatrix.sequences` is. Read it with `getEventSequence`. */
  events?: EventSequence;
}

/** All interactions, as a user × item CSR matrix. Both id lists are sorted, so index order is id order. */
export interface InteractionMatrix extends Interactions {
  users: string[];
  items: string[];
  rowOffsets: Int32Array;
  itemIndices: Int32Array;
  /** `item` indexes the user's row. Absent when no event has a time or an order: read it with `getUserSequences`. */
  sequences?: UserSequences;
  /** The item × user matrix, with any `rating` as its values, where aggregation produced it. Derived data: never store it. */
  transposed?: CsrMatrix;
}

/** Returns a view of the events in [`start`, `end`). */
export function sliceEvents({ item, time, strength, flags }: EventSequence, start: number, end: number): EventSequence {
  return {
    item: item.subarray(start, end),
    time: time.subarray(start, end),
    strength: strength.subarray(start, end),
    flags: flags.subarray(start, end),
  };
}

/** Returns views of one user's row. */
export function getInteractions(interactions: InteractionMatrix, user: number): Interactions {
  const start = interactions.rowOffsets[user];
  const end = interactions.rowOffsets[user + 1];
  return {
    flags: interactions.flags.subarray(start, end),
    strength: interactions.strength.subarray(start, end),
    rating: interactions.rating?.subarray(start, end),
    at: interactions.at?.subarray(start, end),
  };
}

export const NO_HISTORY: History = { items: [], flags: new Uint8Array(), strength: new Float32Array() };

/** Returns the history of `user`, which is empty for -1. */
export function getHistory(interactions: InteractionMatrix, user: number): History {
  if (user < 0) return NO_HISTORY;
  const items: string[] = [];
  for (let pair = interactions.rowOffsets[user]; pair < interactions.rowOffsets[user + 1]; pair++) {
    items.push(interactions.items[interactions.itemIndices[pair]]);
  }
  const { sequences } = interactions;
  const events = sequences && sliceEvents(sequences, sequences.userOffsets[user], sequences.userOffsets[user + 1]);
  return { items, ...getInteractions(interactions, user), events };
}
