/** From `at` on, an id belongs to `account`. An absent `account` has been erased. */
export interface OwnershipChange {
  at: number;
  account?: string;
}

/** Who has held a user id over time, and which of its events are erased. All times are epoch milliseconds. */
export interface Ownership {
  /** In time order. */
  changes: OwnershipChange[];
  /** Events up to this time, and undated ones, are erased, except where `changes` names another account. */
  erasedUntil?: number;
  /** The times of erased events that were dated after `erasedUntil`. */
  erasedTimes?: number[];
}

/** The ownership of an id that was never merged or erased. */
export const UNCHANGED_OWNERSHIP: Ownership = { changes: [] };

/** Bounds the size of a marker. Events from before the oldest change that is kept are no longer accepted. */
export const MAX_OWNERSHIP_CHANGES = 100;
const MAX_ERASED_TIMES = 1000;

/** Whether an erasure covers an event at `time` that is stored under the id itself. */
export function isErasedAt({ erasedUntil, erasedTimes }: Omit<Ownership, 'changes'>, time = -1): boolean {
  return erasedUntil !== undefined && (time <= erasedUntil || erasedTimes?.includes(time) === true);
}

/**
 * Returns the id that owns an event of `user` at `time`, or undefined if that owner was erased.
 * The first merge since the last erasure also claims the events before it.
 */
export function getOwnerAt(user: string, ownership: Ownership, time = -1): string | undefined {
  const { changes, erasedUntil = Number.NEGATIVE_INFINITY, erasedTimes } = ownership;
  if (erasedTimes?.includes(time)) return undefined;
  const isBeforeErasure = time <= erasedUntil;
  const candidates = changes.filter(({ at }) => at <= erasedUntil === isBeforeErasure);
  const change = candidates.findLast(({ at }) => at <= time) ?? candidates[0];
  return change ? change.account : isBeforeErasure ? undefined : user;
}

/** Returns the account that the id is merged into at present, if any. */
export function getCurrentAccount({ changes, erasedUntil = Number.NEGATIVE_INFINITY }: Ownership): string | undefined {
  const last = changes.at(-1);
  return last && last.at > erasedUntil ? last.account : undefined;
}

/** Sorts and bounds `changes`, and drops them if the erasure time alone says the same. */
function withChanges(ownership: Ownership, changes: OwnershipChange[]): Ownership {
  const { erasedUntil = Number.NEGATIVE_INFINITY } = ownership;
  const sorted = changes.toSorted((a, b) => a.at - b.at);
  if (sorted.every(({ at, account }) => account === undefined && at <= erasedUntil))
    return { ...ownership, changes: [] };
  if (sorted.length > MAX_OWNERSHIP_CHANGES) {
    const dropped = sorted.splice(0, sorted.length - MAX_OWNERSHIP_CHANGES + 1);
    sorted.unshift({ at: dropped[0].at });
  }
  return { ...ownership, changes: sorted };
}

/** Records that `account` took over the id at `time`. Returns `ownership` itself if the account held it then already. */
export function addOwner(ownership: Ownership, account: string, time: number): Ownership {
  if (getOwnerAt('', ownership, time) === account) return ownership;
  return withChanges(ownership, [...ownership.changes, { at: time, account }]);
}

/** Transfers the periods of `account` to `successor`, or marks them as erased if there is none. */
export function replaceOwner(ownership: Ownership, account: string, successor: string | undefined): Ownership {
  return withChanges(
    ownership,
    ownership.changes.map((change) => (change.account === account ? { at: change.at, account: successor } : change)),
  );
}

/** Removes the periods of `account`, as if it had never been merged into. */
export function removeOwner(ownership: Ownership, account: string): Ownership {
  return withChanges(
    ownership,
    ownership.changes.filter((change) => change.account !== account),
  );
}

/** Adds an erasure: its times, and the starts of erased periods as `changes` without an account. */
export function addErasure(ownership: Ownership, erasure: Ownership): Ownership {
  const untilTimes = [ownership.erasedUntil, erasure.erasedUntil].filter((time) => time !== undefined);
  const erasedUntil = untilTimes.length > 0 ? Math.max(...untilTimes) : undefined;
  const erasedTimes = [...new Set([...(ownership.erasedTimes ?? []), ...(erasure.erasedTimes ?? [])])]
    .filter((time) => time > (erasedUntil ?? -1))
    .slice(0, MAX_ERASED_TIMES);
  // An earlier erasure becomes a change, so that the first merge after it does not claim the events before it.
  const erasedStarts = new Set([
    ...untilTimes.filter((time) => time !== erasedUntil),
    ...erasure.changes.map(({ at }) => at),
  ]);
  const changes = [
    ...ownership.changes.filter(({ at }) => !erasedStarts.has(at)),
    ...[...erasedStarts].map((at) => ({ at })),
  ];
  return withChanges({ changes, erasedUntil, erasedTimes: erasedTimes.length > 0 ? erasedTimes : undefined }, changes);
}
