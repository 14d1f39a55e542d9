import { randomInt, randomUUID } from 'node:crypto';
import pMap from 'p-map';
import { FEED_PARTITION_PREFIX } from '../deployment/contract.ts';
import { DAY_MS, MINUTE_MS } from '../domain/limits.ts';
import { DamagedDataError } from './errors.ts';
import { CHUNK_BYTES, packJson, unpackJson } from './packing.ts';
import { type RatingRow, ROW_KIND } from './rating-rows.ts';
import { CONCURRENCY, inPartition, type Key, splitIntoChunks, type Table } from './table.ts';

/** An entry of the change feed, in the Ratings table. docs/storage.md describes the format. */
export interface FeedRow extends Required<Key> {
  /** The partition keys, separated by spaces. */
  k?: string;
  ttl?: number;
  /** Packed `[removedRows, writtenRows]`. */
  d?: Uint8Array;
  /** Set once the write has finished, if `d` has its rows. */
  done?: true;
  /** On the checkpoint: the time of the snapshot that the feed continues. */
  t?: number;
}

/** Writes or a deletion that began no later than `time`. Unless it has `writtenRows`, any part may have failed. */
export interface Change {
  /** In epoch milliseconds. It is the exact start if there are rows, and otherwise may be in the future. */
  time: number;
  partitions: string[];
  /** The rows that it deletes or modifies, as they were before. */
  removedRows: RatingRow[];
  /** Every row that it wrote. Present only for a batch that has finished. */
  writtenRows?: RatingRow[];
}

/** Rows with distinct keys that are about to be written at `time`, and the stored rows that they modify. */
export interface FeedWrite {
  rows: RatingRow[];
  replacedRows: RatingRow[];
  time: number;
}

/** A change has finished or failed by this long after its `time`: twice the deadline of a request. */
export const SETTLE_MS = 60_000;
/** An entry is kept for at least this long, unless a rebuild has consumed it. */
export const FEED_RETENTION_MS = 2 * DAY_MS;

/** Each partition takes 1,000 writes a second, and API Gateway 10,000 requests. */
const FEED_PARTITIONS = Array.from({ length: 16 }, (_, shard) => FEED_PARTITION_PREFIX + shard);
/** Sorts before every entry. */
const CHECKPOINT_KEY = { pk: FEED_PARTITIONS[0], sk: ROW_KIND.change };
const ROWS_PER_ENTRY = 1000;
/** From this size, a second write that adds the rows to the entry costs less than reading their partitions later. */
const MIN_BATCH_ROWS = 10;
/** The entry of a small write is dated this far ahead, so that it also covers the user's next writes in one visit. */
export const POSTDATE_MS = 5 * MINUTE_MS;

function getTimeKey(time: number): string {
  return ROW_KIND.change + String(Math.max(0, time)).padStart(15, '0');
}

function createEntry(rows: Key[], time: number): FeedRow {
  return {
    pk: FEED_PARTITIONS[randomInt(FEED_PARTITIONS.length)],
    sk: `${getTimeKey(time)} ${randomUUID().slice(-12)}`,
    k: [...new Set(rows.map(({ pk }) => pk))].join(' '),
    ttl: Math.ceil((time + FEED_RETENTION_MS) / 1000),
  };
}

/** Returns undefined if the rows do not fit an entry, which then only names their partitions. */
function packRows(removedRows: RatingRow[], writtenRows: RatingRow[] = []): Uint8Array | undefined {
  if (removedRows.length + writtenRows.length === 0) return undefined;
  const bytes = packJson([removedRows, writtenRows]);
  return bytes.length <= CHUNK_BYTES ? bytes : undefined;
}

function decodeEntry({ pk, sk, k = '', d, done }: FeedRow): Change {
  const time = Number.parseInt(sk.slice(1), 10);
  try {
    const [removedRows, writtenRows] = d ? unpackJson<RatingRow[][]>(d) : [[]];
    return { time, partitions: k.split(' '), removedRows, writtenRows: done && writtenRows };
  } catch (error) {
    throw new DamagedDataError(`The change feed's entry ${pk} ${sk} is corrupt (${(error as Error).message})`);
  }
}

/**
 * A write-ahead log of the changes to events, impressions and markers. An entry is stored before its change, so the
 * feed also covers a request that died halfway, and needs no transaction or stream.
 */
export class ChangeFeed {
  private readonly table: Table<FeedRow>;
  /** By partition key, the time of a postdated entry that this process has stored. In insertion order. */
  private readonly postdatedTimes = new Map<string, number>();

  constructor(table: Table<FeedRow>) {
    this.table = table;
  }

  /** Must be awaited before `rows` are changed. Only their partition keys are stored. */
  async announce(rows: Key[]): Promise<void> {
    const appendEntry = (chunk: Key[]): Promise<unknown> => this.table.put(createEntry(chunk, Date.now()));
    await pMap(splitIntoChunks(rows, ROWS_PER_ENTRY), appendEntry, { concurrency: CONCURRENCY });
  }

  /** As `announce`, for stored `rows` that are about to be deleted. The entries keep a copy of them. */
  async announceDeletion(rows: RatingRow[]): Promise<void> {
    const appendEntry = (chunk: RatingRow[]): Promise<unknown> =>
      this.table.put({ ...createEntry(chunk, Date.now()), d: packRows(chunk) });
    await pMap(splitIntoChunks(rows, ROWS_PER_ENTRY), appendEntry, { concurrency: CONCURRENCY });
  }

  /** As `announce`, for a write at `time` that modifies no stored row. Makes no call if postdated entries cover it. */
  async announceInsertion(rows: Key[], time: number): Promise<void> {
    const { postdatedTimes } = this;
    if (rows.every(({ pk }) => (postdatedTimes.get(pk) ?? -1) >= time)) return;
    await this.table.put(createEntry(rows, time + POSTDATE_MS));
    for (const [pk, entryTime] of postdatedTimes) {
      if (entryTime >= time) break;
      postdatedTimes.delete(pk);
    }
    for (const { pk } of rows) {
      postdatedTimes.delete(pk);
      postdatedTimes.set(pk, time + POSTDATE_MS);
    }
  }

  /** Announces a write and runs it. Then adds a batch's rows to its entry. */
  async logWrite({ rows, replacedRows, time }: FeedWrite, write: () => Promise<void>): Promise<void> {
    if (rows.length < MIN_BATCH_ROWS && replacedRows.length === 0) {
      await this.announceInsertion(rows, time);
      return write();
    }
    const replacedByKey = new Map(replacedRows.map((row) => [row.pk + row.sk, row]));
    const batches = splitIntoChunks(rows, ROWS_PER_ENTRY).map((chunk) => {
      const removedRows = chunk.flatMap(({ pk, sk }) => replacedByKey.get(pk + sk) ?? []);
      return { chunk, removedRows, entry: { ...createEntry(chunk, time), d: packRows(removedRows) } };
    });
    await pMap(batches, ({ entry }) => this.table.put(entry), { concurrency: CONCURRENCY });
    await write();
    for (const { chunk, removedRows, entry } of batches) {
      const d = chunk.length >= MIN_BATCH_ROWS && packRows(removedRows, chunk);
      if (d) await this.table.put({ ...entry, d, done: true });
    }
  }

  /** Yields the changes from `startTime` on, in no order. Throws DamagedDataError for an entry that is unreadable. */
  async *readChanges(startTime: number): AsyncGenerator<Change> {
    for await (const entry of this.readEntries(startTime)) yield decodeEntry(entry);
  }

  /** Returns the keys of the entries from `startTime` to before `endTime` that hold rows, and whose change is over. */
  async listFinishedCopies(startTime: number, endTime: number): Promise<Key[]> {
    const keys: Key[] = [];
    for await (const { pk, sk, d, done } of this.readEntries(startTime))
      if (d && sk < getTimeKey(done ? endTime : endTime - SETTLE_MS)) keys.push({ pk, sk });
    return keys;
  }

  deleteEntries(keys: Key[]): Promise<void> {
    return this.table.deleteAll(keys);
  }

  /** For a table that has no snapshots, and no TTL to delete entries. */
  async deleteEntriesBefore(endTime: number): Promise<void> {
    await pMap(FEED_PARTITIONS, async (pk) => {
      const query = { ...inPartition(pk, '<', getTimeKey(endTime)), ProjectionExpression: 'pk, sk' };
      for await (const keys of this.table.pages(query)) await this.table.deleteAll(keys);
    });
  }

  /** Returns the last time given to `writeCheckpoint`. A restored or replaced table has another, or none. */
  async readCheckpoint(): Promise<number | undefined> {
    return (await this.table.get(CHECKPOINT_KEY))?.t;
  }

  writeCheckpoint(snapshotTime: number): Promise<void> {
    return this.table.putAll([{ ...CHECKPOINT_KEY, t: snapshotTime }]);
  }

  private async *readEntries(startTime: number): AsyncGenerator<FeedRow> {
    for (const pk of FEED_PARTITIONS)
      for await (const entries of this.table.pages(inPartition(pk, '>=', getTimeKey(startTime)))) yield* entries;
  }
}
