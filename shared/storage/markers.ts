import { getCurrentAccount, type Ownership, UNCHANGED_OWNERSHIP } from '../domain/events/ownership.ts';
import type { ChangeFeed } from './change-feed.ts';
import { UnavailableError } from './errors.ts';
import { getHashPartition, hashId, type RatingRow, ROW_KIND } from './rating-rows.ts';
import { backOff, type Key, type Table } from './table.ts';

const MAX_ATTEMPTS = 10;

function getMarkerKey(userHash: string): Required<Key> {
  return { pk: getHashPartition(userHash), sk: ROW_KIND.marker };
}

export function decodeMarker({ merged, owners, erased, erasedTimes }: RatingRow): Ownership {
  // Format 1 has only the current account, which has held the id since any erasure.
  const pairs = owners ?? (merged === undefined ? [] : [[(erased ?? -1) + 1, merged] as const]);
  return {
    changes: pairs.map(([at, account]) => ({ at, account: account || undefined })),
    erasedUntil: erased,
    erasedTimes,
  };
}

function encodeMarker(key: Required<Key>, user: string | undefined, ownership: Ownership): RatingRow {
  const { changes, erasedUntil, erasedTimes } = ownership;
  return {
    ...key,
    // The id itself is kept only while an account that was not erased has held it.
    u: changes.some(({ account }) => account !== undefined) ? user : undefined,
    merged: getCurrentAccount(ownership),
    owners: changes.length > 0 ? changes.map(({ at, account = '' }) => [at, account]) : undefined,
    erased: erasedUntil,
    erasedTimes,
  };
}

/** Merge and erasure markers. Each is in its user's own partition. */
export class MarkerStore {
  private readonly table: Table<RatingRow>;
  private readonly feed: ChangeFeed;

  constructor(table: Table<RatingRow>, feed: ChangeFeed) {
    this.table = table;
    this.feed = feed;
  }

  /** Returns an entry for each of `users`, whether or not it has a marker. */
  async readOwnerships(users: Iterable<string>): Promise<Map<string, Ownership>> {
    const keys = new Map(Array.from(users, (user) => [user, getMarkerKey(hashId(user))]));
    const rows = new Map((await this.table.getAll([...keys.values()])).map((row) => [row.pk, decodeMarker(row)]));
    return new Map(Array.from(keys, ([user, { pk }]) => [user, rows.get(pk) ?? UNCHANGED_OWNERSHIP]));
  }

  updateOwnership(user: string, update: (ownership: Ownership) => Ownership): Promise<Ownership> {
    return this.updateOwnershipByHash(hashId(user), update, user);
  }

  /** Applies a pure `update` by compare-and-swap. An update that returns its argument writes nothing. */
  async updateOwnershipByHash(
    userHash: string,
    update: (ownership: Ownership) => Ownership,
    user?: string,
  ): Promise<Ownership> {
    const key = getMarkerKey(userHash);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const row = await this.table.get(key);
      const before = row ? decodeMarker(row) : UNCHANGED_OWNERSHIP;
      const after = update(before);
      if (after === before) return after;
      const condition = row?.revision
        ? { ConditionExpression: 'revision = :revision', ExpressionAttributeValues: { ':revision': row.revision } }
        : { ConditionExpression: 'attribute_not_exists(revision)' };
      const marker = { ...encodeMarker(key, user ?? row?.u, after), revision: (row?.revision ?? 0) + 1 };
      await this.feed.announce([key]);
      if (await this.table.put(marker, condition)) return after;
      await backOff(attempt);
    }
    throw new UnavailableError(`The user's marker was changed concurrently in each of ${MAX_ATTEMPTS} attempts`);
  }
}
