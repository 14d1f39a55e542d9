import { hash } from 'node:crypto';
import type { Connection } from '../domain/connections.ts';
import type { Key } from './table.ts';

/** A row of the Ratings table. docs/storage.md describes the format. */
export interface RatingRow extends Key {
  sk: string;
  /** The user's id. */
  u?: string;
  ttl?: number;
  /** On an event or a connection: the `importId` that wrote it. */
  i?: string;
  /** On an event: its sequence. */
  s?: number;
  /** On an event: its price. */
  p?: number;
  /** On an event or an impression: its recommendationId. */
  r?: string;
  /** On an event or an impression: when it was stored, or its `p` or `r` last changed, in epoch milliseconds. */
  m?: number;
  /** On an impression: its item ids, separated by NUL. */
  l?: string;
  /** On a rating: the rating scale that it was given on. */
  scale?: [number, number];
  /** On a buyer row: the time of the purchase. */
  t?: number;
  /** On a marker: the account that the id is merged into at present. */
  merged?: string;
  /** On a marker: pairs of a time and the account that took over the id then. An erased account is empty. */
  owners?: [number, string][];
  /** On a marker: events up to this time are erased. */
  erased?: number;
  /** On a marker: the times of erased events that were dated after `erased`. */
  erasedTimes?: number[];
  /** On a marker: incremented by each write, for compare-and-swap. */
  revision?: number;
}

/**
 * The first character of a sort key. From `friend` to `impression`, one range holds a user's history.
 * A new kind takes an upper-case letter, which keeps it out of that range.
 */
export const ROW_KIND = {
  buyer: 'B',
  change: 'C',
  webhookState: 'W',
  follower: 'a',
  alias: 'b',
  friend: 'c',
  marker: 'd',
  feedback: 'e',
  engagement: 'u',
  view: 'v',
  impression: 'w',
} as const;

/** A key holds a hash of the id, so that a marker can outlive the id. */
export function hashId(id: string): string {
  return hash('sha256', id, 'base64url').slice(0, 22);
}

export function getHashPartition(userHash: string): string {
  return `u${userHash}`;
}

export function getUserPartition(user: string): string {
  return getHashPartition(hashId(user));
}

export function getOrderPartition(order: string): string {
  return `o${hashId(order)}`;
}

/** Returns one row for each side, so that erasing either user finds both. */
export function encodeConnection({ user, friend }: Connection, importId?: string): [RatingRow, RatingRow] {
  return [
    { pk: getUserPartition(user), sk: ROW_KIND.friend + friend, u: user, i: importId },
    { pk: getUserPartition(friend), sk: ROW_KIND.follower + user, u: friend },
  ];
}

export function decodeConnection({ sk, u = '' }: RatingRow): Connection {
  return sk[0] === ROW_KIND.friend ? { user: u, friend: sk.slice(1) } : { user: sk.slice(1), friend: u };
}

export function encodeAlias(alias: string, account: string): RatingRow {
  return { pk: getUserPartition(account), sk: ROW_KIND.alias + alias };
}
