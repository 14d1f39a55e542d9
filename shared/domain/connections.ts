import { InputError } from './errors.ts';
import { parseEventTime } from './events/event.ts';
import { toId } from './ids.ts';
import { isVisitorUser } from './visitors.ts';

/** `user` follows `friend`: the friend's ratings count for the user, and not the other way round. */
export interface Connection {
  user: string;
  friend: string;
}

/** The events of `from` count for `into`. */
export interface Merge {
  from: string;
  into: string;
  /** When `into` took over the id, in epoch milliseconds. Absent when undated: before every dated merge. */
  at?: number;
}

/** A connection as users send it. */
export interface ConnectionInput {
  user: string | number;
  friend: string | number;
}

/** Validates one connection, or throws an InputError that names the field. */
export function toConnection(input: ConnectionInput): Connection {
  return { user: toId(input.user, 'user'), friend: toId(input.friend, 'friend') };
}

/** A merge as users send it. */
export interface MergeInput {
  from: string | number;
  into: string | number;
  at?: string | number | null;
}

/** What programs write in place of a missing id. Unrelated visitors would share it. */
const PLACEHOLDER_ID = /^\s*(undefined|null|nil|none|nan|n\/a|\(not set\)|\[object object\])?\s*$/i;

/** Whether `id` is blank or a serialized missing value, such as "undefined". */
export function isPlaceholderId(id: string): boolean {
  return PLACEHOLDER_ID.test(id);
}

/** Validates one merge, or throws an InputError that names the field. */
export function toMerge(input: MergeInput): Merge {
  const merge: Merge = { from: toId(input.from, 'from'), into: toId(input.into, 'into') };
  if (merge.from === merge.into) throw new InputError('into must be another user than from', 'into');
  if (isVisitorUser(merge.into)) {
    throw new InputError("into must be an account: a visitor's browser could read what is merged into its id", 'into');
  }
  if (input.at != null) merge.at = parseEventTime(input.at, Date.now());
  return merge;
}
