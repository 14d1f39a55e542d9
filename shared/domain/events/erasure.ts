import * as z from 'zod/mini';
import { MAX_OWNERSHIP_CHANGES, type Ownership } from './ownership.ts';

const epochMs = z.int().check(z.minimum(0));

/** An erasure marker as an export carries it. It holds no id. */
export const erasureSchema = z.strictObject({
  /** The first 22 characters of the base64url SHA-256 of the id. */
  userHash: z.string().check(z.regex(/^[\w-]{22}$/, 'must be the 22 characters that an export gives')),
  /** Events up to this time, and undated ones, are erased. */
  until: z.optional(epochMs),
  /** The times of erased events that were dated after `until`. */
  times: z.optional(z.array(epochMs).check(z.maxLength(1000))),
  /** The starts of the periods in which an erased account held the id. */
  periods: z.optional(z.array(epochMs).check(z.maxLength(MAX_OWNERSHIP_CHANGES))),
});

/** A validated erasure marker. */
export type Erasure = z.output<typeof erasureSchema>;

/** Returns the erased part of `ownership`, or undefined if it has none. */
export function toErasure(userHash: string, { changes, erasedUntil, erasedTimes }: Ownership): Erasure | undefined {
  const periods = changes.filter(({ account }) => account === undefined).map(({ at }) => at);
  if (erasedUntil === undefined && periods.length === 0) return undefined;
  return { userHash, until: erasedUntil, times: erasedTimes, periods: periods.length > 0 ? periods : undefined };
}

/** The inverse of `toErasure`, without the hash. */
export function fromErasure({ until, times, periods = [] }: Erasure): Ownership {
  return { changes: periods.map((at) => ({ at })), erasedUntil: until, erasedTimes: times };
}
