import type { Connection, Merge } from '../domain/connections.ts';
import { extractEmailAddress, hashEmail } from '../domain/email.ts';
import type { Cancellation } from '../domain/events/cancellation.ts';
import type { Event } from '../domain/events/event.ts';
import type { Impression } from '../domain/events/impression.ts';
import type { Runtime } from './runtime.ts';

interface UserRecords {
  events: Event[];
  impressions: Impression[];
  connections: Connection[];
  merges: Merge[];
  orders: Cancellation[];
}

/** Returns the ids under which data of `user` may be stored: for an e-mail address, its hash and the address itself. */
export function getCandidateIds(user: string): string[] {
  const address = extractEmailAddress(user);
  return address === undefined ? [user] : [hashEmail(address), user];
}

/**
 * Replaces each user id that is an e-mail address with its hash, unless `exactIds` is set. An address that data is
 * already stored under, by format 1 or by an import with `exactIds`, is kept, so that its history stays whole.
 */
export async function hashAddresses(
  { ratings }: Runtime,
  records: Partial<UserRecords>,
  exactIds = false,
): Promise<UserRecords> {
  const { events = [], impressions = [], connections = [], merges = [], orders = [] } = records;
  const users = new Set([
    ...[...events, ...impressions, ...orders].flatMap(({ user }) => user ?? []),
    ...connections.flatMap(({ user, friend }) => [user, friend]),
    ...merges.flatMap(({ from, into }) => [from, into]),
  ]);
  const addresses = exactIds ? [] : [...users].filter((user) => extractEmailAddress(user) !== undefined);
  if (addresses.length === 0) return { events, impressions, connections, merges, orders };
  const stored = new Set(await ratings.filterStoredUsers(addresses));
  const mapId = (user: string): string => (stored.has(user) ? user : getCandidateIds(user)[0]);
  const mapUser = <Entry extends { user?: string }>(entry: Entry): Entry =>
    entry.user === undefined ? entry : { ...entry, user: mapId(entry.user) };
  return {
    events: events.map(mapUser),
    impressions: impressions.map(mapUser),
    orders: orders.map(mapUser),
    connections: connections.map(({ user, friend }) => ({ user: mapId(user), friend: mapId(friend) })),
    merges: merges.map(({ from, into, at }) => ({ from: mapId(from), into: mapId(into), at })),
  };
}
