import { getOwnerAt, type Ownership } from '../domain/events/ownership.ts';
import { UnavailableError } from '../storage/errors.ts';
import type { Runtime } from './runtime.ts';

/** A merge points earlier ids directly at the account, so a chain is longer than one step only during a merge. */
export const MAX_MERGE_CHAIN = 8;

export function createMergeCycleError(): UnavailableError {
  return new UnavailableError('Two users are being merged into each other concurrently');
}

/** A request with `Runtime.isVisitorRequest` named an id that is merged into an account. */
export class MergedVisitorError extends Error {}

/** The markers of some user ids, and of every account that those lead to. */
export class Identities {
  private readonly ownerships: Map<string, Ownership>;

  constructor(ownerships: Map<string, Ownership>) {
    this.ownerships = ownerships;
  }

  /** Returns the id under which an event of `user` at `time` is stored, or undefined if the event is erased. */
  getOwnerAt(user: string, time: number | undefined): string | undefined {
    let id = user;
    for (let depth = 0; depth <= MAX_MERGE_CHAIN; depth++) {
      const ownership = this.ownerships.get(id);
      const owner = ownership ? getOwnerAt(id, ownership, time) : id;
      if (owner === id || owner === undefined) return owner;
      id = owner;
    }
    throw createMergeCycleError();
  }

  /** Returns the id under which new data of `user` is stored. */
  getAccount(user: string): string {
    return this.getOwnerAt(user, Number.POSITIVE_INFINITY) ?? user;
  }

  /** Returns the time of the last erasure of the id `user`, or -1 if there was none. */
  getErasureTime(user: string): number {
    return this.ownerships.get(user)?.erasedUntil ?? -1;
  }

  /** Returns the time of the last erasure of `user` or of its account, or -1 if there was none. */
  getAccountErasureTime(user: string): number {
    return Math.max(this.getErasureTime(user), this.getErasureTime(this.getAccount(user)));
  }
}

/** Reads the markers of `users`, and of the accounts that they lead to. */
export async function readIdentities({ markers }: Runtime, users: Iterable<string>): Promise<Identities> {
  const ownerships = new Map<string, Ownership>();
  let pending = new Set(users);
  while (pending.size > 0) {
    const read = await markers.readOwnerships(pending);
    for (const [user, ownership] of read) ownerships.set(user, ownership);
    const accounts = [...read.values()].flatMap(({ changes }) => changes.flatMap(({ account }) => account ?? []));
    pending = new Set(accounts.filter((account) => !ownerships.has(account)));
  }
  return new Identities(ownerships);
}

/** Whether `user` was erased and has had no event since. Undated data, such as a connection, must not restore the id. */
export async function isErasedAndInactive(
  { ratings }: Runtime,
  identities: Identities,
  user: string,
): Promise<boolean> {
  if (identities.getAccountErasureTime(user) < 0) return false;
  return (await ratings.readHistory(identities.getAccount(user), false)).events.length === 0;
}
