import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import { Catalog } from '../domain/catalog/catalog.ts';
import type { CatalogChange } from '../domain/catalog/entry.ts';
import { createRange } from '../math/csr-matrix.ts';
import { DamagedDataError, UnavailableError } from './errors.ts';
import { CHUNK_BYTES, packJson, toChunks, unpackJson } from './packing.ts';
import { backOff, inPartition, type Key, type Table } from './table.ts';

/** A row of the Catalog table. docs/storage.md describes the format. */
export interface CatalogRow extends Key {
  sk: string;
  d?: Uint8Array;
  head?: Head;
  /** On a segment: the `d` of consecutive log entries. */
  entries?: Uint8Array[];
}

/** Says which snapshot is current. It sorts after every log entry, so one Query brings both. */
interface Head {
  /** The snapshot holds the log up to this entry. */
  through: number;
  /** Entries up to this one may have been deleted. */
  dropped: number;
  snapshot: string;
  chunks: number;
  bytes: number;
  /** The number of segments that follow the snapshot. Format 1 has none. */
  segments?: number;
  /** The segments hold the log up to this entry. */
  segmentsThrough?: number;
}

/** The catalog as of one log entry, and the packed entries since the snapshot, by number. */
interface Checkpoint {
  catalog: Catalog;
  entries: Map<number, Uint8Array>;
}

const LOG = 'log';
const HEAD = 'head';
const NO_SNAPSHOT: Head = { through: 0, dropped: 0, snapshot: '', chunks: 0, bytes: 0 };
const MAX_WRITE_ATTEMPTS = 12;
/** A log smaller than this is not worth a snapshot. Each entry is counted as a kilobyte more than it holds. */
const MIN_LOG_BYTES = 200_000;
/** A new process reads about this much of the log's own partition, and at most this much of a snapshot's. */
const SEGMENT_BYTES = 64_000;
const SNAPSHOT_CHUNK_BYTES = 128_000;
/** The size of a log row besides its `d`. */
const ROW_OVERHEAD_BYTES = 25;
const MAX_READ_ATTEMPTS = 4;

function formatSequenceKey(sequence: number): string {
  return String(sequence).padStart(12, '0');
}

function getChunkPartition(chunk: number): string {
  return `snapshot${chunk}`;
}

/** A segment is determined by its snapshot and its index, so concurrent writers write the same row. */
function getSegmentKey({ through }: Head, index: number): Required<Key> {
  return { pk: `segment${index}`, sk: formatSequenceKey(through) };
}

/** Returns the last entry that a new process need not read from the log. */
function getCheckpointSequence({ through, segmentsThrough = through }: Head): number {
  return segmentsThrough;
}

/** Splits `entries` into segments that fit in one row each, and leaves out a remainder under `SEGMENT_BYTES`. */
function groupSegments(entries: Uint8Array[]): Uint8Array[][] {
  const segments: Uint8Array[][] = [[]];
  let segmentBytes = 0;
  for (const entry of entries) {
    if (segmentBytes >= SEGMENT_BYTES || (segmentBytes > 0 && segmentBytes + entry.length > CHUNK_BYTES)) {
      segments.push([]);
      segmentBytes = 0;
    }
    segments[segments.length - 1].push(entry);
    segmentBytes += ROW_OVERHEAD_BYTES + entry.length;
  }
  return segmentBytes < SEGMENT_BYTES ? segments.slice(0, -1) : segments;
}

function decodeChanges(bytes: Uint8Array | undefined): CatalogChange[] {
  try {
    return unpackJson(bytes ?? new Uint8Array());
  } catch (error) {
    const cause = (error as Error).message;
    throw new DamagedDataError(
      `A catalog row is corrupt or in an unknown format (${cause}): restore the Catalog table`,
    );
  }
}

/** Splits `changes` into groups whose JSON fits in one row. */
function groupChanges(changes: CatalogChange[]): CatalogChange[][] {
  const groups: CatalogChange[][] = [];
  let freeBytes = 0;
  for (const change of changes) {
    const bytes = Buffer.byteLength(JSON.stringify(change)) + 1;
    if (bytes > freeBytes) {
      groups.push([]);
      freeBytes = CHUNK_BYTES;
    }
    groups[groups.length - 1].push(change);
    freeBytes -= bytes;
  }
  return groups;
}

/**
 * The catalog is a packed snapshot plus a log of later changes, numbered without gaps. A change is stored by one
 * write, and a reader catches up with one Query however busy the stock feed is. The log is copied into segments, each
 * in its own partition, so that new processes do not all read it from one.
 */
export class CatalogStore {
  private catalog = new Catalog();
  private sequence = 0;
  /** Absent until the catalog is loaded. */
  private head?: Head;
  /** The packed entries that the snapshot does not hold, by number, in ascending order. */
  private entries = new Map<number, Uint8Array>();
  private queue: Promise<unknown> = Promise.resolve();
  private readonly table: Table<CatalogRow>;

  constructor(table: Table<CatalogRow>) {
    this.table = table;
  }

  /**
   * The catalog with every change that was stored before this call. Later calls may update the same object. If
   * `isConsistent` is false, the read costs half, and may lack the changes within DynamoDB's replication lag.
   */
  read(isConsistent = true): Promise<Catalog> {
    return this.runExclusive(async () => {
      if (isConsistent || !(await this.tryCatchUp(false))) await this.catchUp();
      return this.catalog;
    });
  }

  /** Returns the number of the last change, which is 0 if there is none, without loading the catalog. */
  async readLastSequence(): Promise<number> {
    const newestEntry = { ...inPartition(LOG, '<', HEAD), ScanIndexForward: false, Limit: 1 };
    return Number((await this.table.page({ ...newestEntry, ProjectionExpression: 'sk' })).rows[0]?.sk ?? 0);
  }

  /**
   * Appends the changes that `createPlan` derives from the current catalog. Each write is conditional on the log's
   * length, so after a concurrent write `createPlan` runs again on the newer catalog.
   */
  update<Plan extends { changes: CatalogChange[] }>(createPlan: (catalog: Catalog) => Plan): Promise<Plan> {
    return this.runExclusive(async () => {
      const writtenIds = new Set<string>();
      for (let attempt = 0; attempt < MAX_WRITE_ATTEMPTS; attempt++) {
        await this.catchUp();
        const plan = createPlan(this.catalog);
        const groups = groupChanges(plan.changes.filter(({ id }) => !writtenIds.has(id)));
        let sequence = this.sequence + 1;
        while (groups.length > 0 && (await this.tryAppend(sequence++, groups[0]))) {
          for (const { id } of groups.shift() ?? []) writtenIds.add(id);
          attempt = 0;
        }
        if (groups.length === 0) return plan;
        await backOff(Math.min(attempt, 4));
      }
      throw new UnavailableError('Too many concurrent catalog updates: send them in fewer, larger requests');
    });
  }

  /**
   * Compacts the log into a new snapshot once it is larger than the old one, unless the two are over `maxBytes`.
   * Otherwise copies its new entries into segments.
   */
  async compact(maxBytes = Number.POSITIVE_INFINITY): Promise<void> {
    const { head } = this;
    if (!head) return;
    const logBytes = this.entries.values().reduce((sum, { length }) => sum + 1000 + length, 0);
    if (logBytes < Math.max(MIN_LOG_BYTES, head.bytes) || logBytes + head.bytes > maxBytes)
      await this.writeSegments(head);
    else await this.writeSnapshot(head);
  }

  private async writeSegments(old: Head): Promise<void> {
    const start = getCheckpointSequence(old);
    const segments = groupSegments([...this.entries].flatMap(([sequence, d]) => (sequence > start ? [d] : [])));
    if (segments.length === 0) return;
    const { segments: oldCount = 0 } = old;
    const rows = segments.map((entries, index) => ({ ...getSegmentKey(old, oldCount + index), entries }));
    await pMap(rows, (row) => this.table.put(row), { concurrency: 4 });
    const head = { ...old, segments: oldCount + rows.length, segmentsThrough: start + segments.flat().length };
    await this.table.put(
      { pk: LOG, sk: HEAD, head },
      {
        ConditionExpression: 'attribute_not_exists(pk) OR (head.through = :old AND NOT head.segmentsThrough > :new)',
        ExpressionAttributeValues: { ':old': old.through, ':new': head.segmentsThrough },
      },
    );
    await this.read();
    if (this.head?.through !== old.through) await this.table.deleteAll(rows);
  }

  private async writeSnapshot(old: Head): Promise<void> {
    const { sequence } = this;
    const bytes = packJson([...this.catalog.entries()]);
    const snapshot = `${formatSequenceKey(sequence)}.${randomUUID()}`;
    const rows = toChunks(bytes, SNAPSHOT_CHUNK_BYTES).map((d, chunk) => ({
      pk: getChunkPartition(chunk),
      sk: snapshot,
      d,
    }));
    await pMap(rows, (row) => this.table.put(row), { concurrency: 4 });
    // The old snapshot and the entries after it stay, for readers that are part of the way through.
    const head = { through: sequence, dropped: old.through, snapshot, chunks: rows.length, bytes: bytes.length };
    const switched = await this.table.put(
      { pk: LOG, sk: HEAD, head },
      {
        ConditionExpression: 'attribute_not_exists(pk) OR head.through = :old',
        ExpressionAttributeValues: { ':old': old.through },
      },
    );
    if (!switched) return;
    await this.read();
    await this.table.deleteAll(
      Array.from(createRange(0, (old.segments ?? 0) + 1), (index) => getSegmentKey(old, index)),
    );
    const ranges = Array.from(createRange(0, Math.max(old.chunks, head.chunks) + 1), (chunk) =>
      inPartition(getChunkPartition(chunk), '<', formatSequenceKey(old.through)),
    );
    for (const stale of [...ranges, inPartition(LOG, '<=', formatSequenceKey(head.dropped))]) {
      await this.table.deleteAll(await this.table.all({ ...stale, ProjectionExpression: 'pk, sk' }));
    }
  }

  private runExclusive<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => undefined);
    return result;
  }

  /** Returns false if another writer has already used `sequence`. */
  private async tryAppend(sequence: number, changes: CatalogChange[]): Promise<boolean> {
    const row = { pk: LOG, sk: formatSequenceKey(sequence), d: packJson(changes) };
    if (!(await this.table.put(row, { ConditionExpression: 'attribute_not_exists(pk)' }))) return false;
    await this.catchUp();
    // A stalled writer may have reused the number of an entry that a compaction has since deleted.
    return sequence > (this.head?.dropped ?? 0);
  }

  private async catchUp(): Promise<void> {
    for (let attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) if (await this.tryCatchUp()) return;
    throw new DamagedDataError('Rows of the catalog are missing: restore the Catalog table');
  }

  /** False when a compaction removed rows while they were being read, or a replica has an older head than is known. */
  private async tryCatchUp(isConsistent = true): Promise<boolean> {
    const initialHead = this.head ? undefined : ((await this.table.get({ pk: LOG, sk: HEAD }))?.head ?? NO_SNAPSHOT);
    const base = initialHead ? getCheckpointSequence(initialHead) : this.sequence;
    const [checkpoint, { head, rows }] = await Promise.all([
      initialHead ? this.readCheckpoint(initialHead) : { catalog: this.catalog, entries: this.entries },
      this.readLog(base, isConsistent || initialHead !== undefined),
    ]);
    if (base < head.dropped) this.head = undefined;
    if (!checkpoint || base < head.dropped) return false;
    if (!isConsistent && head.through < (this.head?.through ?? 0)) return false;
    if (rows.some(({ sk }, index) => Number(sk) !== base + 1 + index)) return false;

    const { catalog, entries } = checkpoint;
    for (const change of rows.flatMap(({ d }) => decodeChanges(d))) catalog.apply(change);
    for (const { sk, d } of rows) entries.set(Number(sk), new Uint8Array(d ?? []));
    for (const sequence of entries.keys().filter((key) => key <= head.through)) entries.delete(sequence);
    [this.catalog, this.entries, this.head, this.sequence] = [catalog, entries, head, base + rows.length];
    return true;
  }

  /** Returns the entries after `base`, oldest first. Stops early if the head says that some may be deleted. */
  private async readLog(base: number, isConsistent: boolean): Promise<{ head: Head; rows: CatalogRow[] }> {
    const newestFirst = {
      ...inPartition(LOG, '>', formatSequenceKey(base)),
      ScanIndexForward: false,
      ConsistentRead: isConsistent,
    };
    const rows: CatalogRow[] = [];
    let head = NO_SNAPSHOT;
    for await (const page of this.table.pages(newestFirst)) {
      for (const row of page) {
        if (row.head) head = row.head;
        else rows.push(row);
      }
      if (base < head.dropped) break;
    }
    return { head, rows: rows.reverse() };
  }

  /** Reads the snapshot and the segments of `head`. Returns undefined if a row is missing. */
  private async readCheckpoint(head: Head): Promise<Checkpoint | undefined> {
    const { snapshot, chunks, segments = 0, through } = head;
    const keys = [
      ...Array.from(createRange(0, chunks), (chunk) => ({ pk: getChunkPartition(chunk), sk: snapshot })),
      ...Array.from(createRange(0, segments), (index) => getSegmentKey(head, index)),
    ];
    // These rows never change, so an eventually consistent read, at half the cost, can only miss a new one.
    const rows = await pMap(keys, async (key) => (await this.table.get(key, false)) ?? this.table.get(key));
    if (rows.includes(undefined)) return undefined;
    const entries = rows.flatMap((row) => row?.entries ?? []);
    const parts = chunks > 0 ? [Buffer.concat(rows.flatMap((row) => row?.d ?? [])), ...entries] : entries;
    return {
      catalog: new Catalog(parts.flatMap(decodeChanges)),
      entries: new Map(entries.map((d, index) => [through + 1 + index, d])),
    };
  }
}
