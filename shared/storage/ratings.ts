import pMap from 'p-map';
import type { Connection } from '../domain/connections.ts';
import type { Event } from '../domain/events/event.ts';
import type { Impression } from '../domain/events/impression.ts';
import type { Settings } from '../domain/settings.ts';
import type { ChangeFeed, FeedWrite } from './change-feed.ts';
import { decodeEvent, encodeBuyers, encodeEvents, getFormat1Key, isEventRow, type StoredEvent } from './event-rows.ts';
import { readStoredHistory, type StoredHistory } from './history-reader.ts';
import { decodeImpression, encodeImpression, isImpressionRow } from './impression-rows.ts';
import {
  decodeConnection,
  encodeAlias,
  encodeConnection,
  getHashPartition,
  getOrderPartition,
  getUserPartition,
  hashId,
  type RatingRow,
  ROW_KIND,
} from './rating-rows.ts';
import { CONCURRENCY, inPartition, type Key, type Table } from './table.ts';

/** `estimateRowCount` reads one in this many segments of the table. */
const SIZE_SAMPLE_SEGMENTS = 1024;

/** Everything in one user's partition, erased or not. */
export interface UserRecords {
  events: StoredEvent[];
  impressions: Impression[];
  connections: Connection[];
  /** The ids that are, or once were, merged into the user. */
  aliases: string[];
}

export interface OrderRecords {
  buyers: string[];
  guestLines: StoredEvent[];
}

/** The `importId` of each record that exists, by its index in the list that was looked up. */
export type ExistingRecords = Map<number, string | undefined>;

export function decodeUserRecords(rows: RatingRow[]): UserRecords {
  return {
    events: rows.filter(isEventRow).map((row) => decodeEvent(row)),
    impressions: rows.filter(isImpressionRow).map((row) => decodeImpression(row)),
    connections: rows
      .filter(({ sk }) => sk[0] === ROW_KIND.friend || sk[0] === ROW_KIND.follower)
      .map(decodeConnection),
    aliases: rows.filter(({ sk }) => sk[0] === ROW_KIND.alias).map(({ sk }) => sk.slice(1)),
  };
}

/** Whether a deletion leaves a copy of its rows in the change feed, from which a refresh subtracts them. */
export interface DeleteOptions {
  keepsCopy?: boolean;
}

/**
 * Gives each row that lacks a price or a recommendationId that of the stored or preceding row with the same key, and
 * sets its write time. Returns the last row for each key, and the stored rows in which they change either attribute.
 */
function resolveWrite(rows: RatingRow[], storedRows: RatingRow[], time: number): FeedWrite {
  const latestRows = new Map<string, RatingRow>();
  const storedByKey = new Map(storedRows.map((row) => [row.pk + row.sk, row]));
  for (const row of rows) {
    const { p, r } = latestRows.get(row.pk + row.sk) ?? storedByKey.get(row.pk + row.sk) ?? {};
    if (p !== undefined) row.p ??= p;
    if (r !== undefined) row.r ??= r;
    latestRows.set(row.pk + row.sk, row);
  }
  const replacedRows: RatingRow[] = [];
  for (const [key, row] of latestRows) {
    const stored = storedByKey.get(key);
    const isRepeat = stored !== undefined && stored.p === row.p && stored.r === row.r;
    row.m = isRepeat ? stored.m : time;
    if (stored && !isRepeat) replacedRows.push(stored);
  }
  return { rows: [...latestRows.values()], replacedRows, time };
}

/** Reads and writes the events, impressions, connections and aliases of given users and orders. */
export class RatingStore {
  private readonly table: Table<RatingRow>;
  private readonly feed: ChangeFeed;
  private readonly settings: Settings;

  constructor(table: Table<RatingRow>, feed: ChangeFeed, settings: Settings) {
    this.table = table;
    this.feed = feed;
    this.settings = settings;
  }

  /** A buyer row is written after its events and deleted before them, because an erasure finds it through them. */
  async putEvents(events: StoredEvent[]): Promise<void> {
    await this.putActivity(encodeEvents(events, this.settings));
    await this.putBuyers(events);
  }

  putBuyers(events: Event[]): Promise<void> {
    return this.table.putAll(encodeBuyers(events, this.settings));
  }

  async deleteEvents(events: Event[], options?: DeleteOptions): Promise<void> {
    await this.table.deleteAll(encodeBuyers(events, this.settings));
    await this.deleteActivity(encodeEvents(events, this.settings), options);
  }

  findEvents(events: Event[]): Promise<ExistingRecords> {
    return this.findRows(encodeEvents(events, this.settings));
  }

  putImpressions(impressions: Impression[]): Promise<void> {
    return this.putActivity(impressions.map((impression) => encodeImpression(impression, this.settings)));
  }

  deleteImpressions(impressions: Impression[], options?: DeleteOptions): Promise<void> {
    const rows = impressions.map((impression) => encodeImpression(impression, this.settings));
    return this.deleteActivity(rows, options);
  }

  putConnections(connections: Connection[], importId?: string): Promise<void> {
    return this.table.putAll(connections.flatMap((connection) => encodeConnection(connection, importId)));
  }

  /** The rows of `lastUser` are deleted last, so that an interrupted deletion can be resumed from that partition. */
  async deleteConnections(connections: Connection[], lastUser?: string): Promise<void> {
    const rows = connections.flatMap((connection) => encodeConnection(connection));
    await this.table.deleteAll(rows.filter(({ u }) => u !== lastUser));
    await this.table.deleteAll(rows.filter(({ u }) => u === lastUser));
  }

  findConnections(connections: Connection[]): Promise<ExistingRecords> {
    return this.findRows(connections.map((connection) => encodeConnection(connection)[0]));
  }

  putAlias(alias: string, account: string): Promise<void> {
    return this.table.putAll([encodeAlias(alias, account)]);
  }

  deleteAliases(aliases: string[], account: string): Promise<void> {
    return this.table.deleteAll(aliases.map((alias) => encodeAlias(alias, account)));
  }

  /** See `readStoredHistory`. */
  readHistory(user: string, withFriends: boolean, impressionsSince?: number): Promise<StoredHistory> {
    return readStoredHistory(this.table, user, withFriends, impressionsSince);
  }

  readUserRecords(user: string): Promise<UserRecords> {
    return this.readUserRecordsByHash(hashId(user));
  }

  async readUserRecordsByHash(userHash: string): Promise<UserRecords> {
    return decodeUserRecords(await this.table.all(inPartition(getHashPartition(userHash), '>=', ROW_KIND.follower)));
  }

  /** Returns those of `users` whose partitions have any row. */
  async filterStoredUsers(users: string[]): Promise<string[]> {
    const hasRow = async (user: string): Promise<boolean> =>
      (await this.table.page({ ...inPartition(getUserPartition(user), '>=', ROW_KIND.follower), Limit: 1 })).rows
        .length > 0;
    const results = await pMap(users, hasRow, { concurrency: CONCURRENCY });
    return users.filter((_, index) => results[index]);
  }

  async readOrders(orders: Iterable<string>): Promise<Map<string, OrderRecords>> {
    const readOrder = async (order: string): Promise<[string, OrderRecords]> => {
      const rows = await this.table.all(inPartition(getOrderPartition(order), '>=', ROW_KIND.buyer));
      const buyers = rows.flatMap(({ sk, u }) => (sk[0] === ROW_KIND.buyer && u !== undefined ? [u] : []));
      return [order, { buyers, guestLines: rows.filter(isEventRow).map((row) => decodeEvent(row)) }];
    };
    return new Map(await pMap(new Set(orders), readOrder, { concurrency: CONCURRENCY }));
  }

  /** Returns DynamoDB's count of the table's rows, which is several hours old. */
  reportedRows(): Promise<number> {
    return this.table.reportedRows();
  }

  /** Returns the larger of `reportedRows`, which misses a recent import, and an extrapolation from one small segment. */
  async estimateRowCount(): Promise<number> {
    let sampledRowCount = 0;
    for await (const rows of this.table.pages({ Segment: 0, TotalSegments: SIZE_SAMPLE_SEGMENTS }))
      sampledRowCount += rows.length;
    return Math.max(await this.reportedRows(), sampledRowCount * SIZE_SAMPLE_SEGMENTS);
  }

  private async putActivity(rows: RatingRow[]): Promise<void> {
    if (rows.length === 1 && (await this.insertIfAbsent(rows[0]))) return;
    const write = resolveWrite(rows, await this.readRows(rows), Date.now());
    await this.feed.logWrite(write, () => this.table.putAll(write.rows));
  }

  /** Saves the read of a row that is usually new. Returns false if it is stored, or may be under its format 1 key. */
  private async insertIfAbsent(row: RatingRow): Promise<boolean> {
    if (getFormat1Key(row).sk !== row.sk) return false;
    const time = Date.now();
    await this.feed.announceInsertion([row], time);
    return this.table.put({ ...row, m: time }, { ConditionExpression: 'attribute_not_exists(pk)' });
  }

  private async deleteActivity(keys: Required<Key>[], { keepsCopy = true }: DeleteOptions = {}): Promise<void> {
    const storedRows = keepsCopy ? await this.readRows(keys) : undefined;
    await (storedRows ? this.feed.announceDeletion(storedRows) : this.feed.announce(keys));
    await this.table.deleteAll(storedRows ?? keys.flatMap((key) => [key, getFormat1Key(key)]));
  }

  /** Returns the stored versions of `rows`. Gives a row its format 1 key if it is stored under that, so it has one copy. */
  private async readRows(rows: Required<Key>[]): Promise<RatingRow[]> {
    const storedRows = await this.table.getAll(rows.flatMap((row) => [{ pk: row.pk, sk: row.sk }, getFormat1Key(row)]));
    const storedKeys = new Set(storedRows.map(({ pk, sk }) => pk + sk));
    for (const row of rows) {
      const { pk, sk } = getFormat1Key(row);
      if (storedKeys.has(pk + sk)) row.sk = sk;
    }
    return storedRows;
  }

  private async findRows(rows: Required<Key>[]): Promise<ExistingRecords> {
    const found = await this.readRows(rows);
    const importIds = new Map(found.map(({ pk, sk, i }) => [pk + sk, i]));
    return new Map(
      rows.flatMap(({ pk, sk }, index) => (importIds.has(pk + sk) ? [[index, importIds.get(pk + sk)]] : [])),
    );
  }
}
