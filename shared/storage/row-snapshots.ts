import { crc32, zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { sortPartitionRows } from './activity-rows.ts';
import { UnavailableError } from './errors.ts';
import type { EventScanner } from './event-scanner.ts';
import { packJson, unpackJson } from './packing.ts';
import type { RatingRow } from './rating-rows.ts';
import type { RunId, WorkBucket } from './work-bucket.ts';

// A snapshot holds the rows that one run scanned. Each segment has an index, and objects that hold blocks of whole
// partitions. Both directions stream, an object at a time.

const BLOCK_LENGTH = 2 ** 20;
const OBJECT_BYTES = 4 * 2 ** 20;
/** A partition with more JSON than this is not stored, and is read from the table each time. */
const MAX_PARTITION_LENGTH = 8 * 2 ** 20;

/** Where one segment of a snapshot is. */
export interface SegmentLocation {
  bucket: WorkBucket;
  run: RunId;
  segment: number;
}

interface SegmentIndex {
  /** For each object, the checksum and the partition keys of each of its blocks. */
  objects: { checksum: number; partitions: string[] }[][];
  unstoredPartitions: string[];
}

/** By partition key: the rows that have been added to it, or null if it must be read from the table. */
export type PartitionChanges = Map<string, RatingRow[] | null>;

function getObjectName(segment: number, object: number | 'index'): string {
  return `snapshot-${segment}-${object}`;
}

/** Resolves to undefined if what `read` needs is missing or corrupt. An outage is an error. */
function ignoreDamage<Value>(read: Promise<Value>): Promise<Value | undefined> {
  return read.catch((error) => {
    if (error instanceof UnavailableError) throw error;
    return undefined;
  });
}

async function readIndex({ bucket, run, segment }: SegmentLocation): Promise<SegmentIndex> {
  return unpackJson(await bucket.get(run, getObjectName(segment, 'index')));
}

/** Returns the partition keys in a segment, or undefined if its index is missing or corrupt. */
export async function listPartitions(location: SegmentLocation): Promise<string[] | undefined> {
  const index = await ignoreDamage(readIndex(location));
  return index?.objects
    .flat()
    .flatMap(({ partitions }) => partitions)
    .concat(index.unstoredPartitions);
}

/** Writes one segment. Each partition's rows must be adjacent. */
export class SnapshotWriter {
  private readonly location: SegmentLocation;
  private readonly index: SegmentIndex = { objects: [], unstoredPartitions: [] };
  private partition = { pk: '', json: '', isTooLarge: false };
  private block = { partitions: [] as string[], json: '' };
  private pendingBlocks: { bytes: Uint8Array; partitions: string[] }[] = [];

  constructor(location: SegmentLocation) {
    this.location = location;
  }

  async addRows(rows: RatingRow[]): Promise<void> {
    for (const row of rows) {
      if (row.pk !== this.partition.pk) this.startPartition(row.pk);
      const { partition } = this;
      if (!partition.isTooLarge) partition.json += `,${JSON.stringify(row)}`;
      partition.isTooLarge = partition.json.length > MAX_PARTITION_LENGTH;
    }
    if (this.pendingBlocks.reduce((sum, { bytes }) => sum + bytes.length, 0) >= OBJECT_BYTES) await this.writeObject();
  }

  /** Writes the index last, so that it never names an object that is not there. */
  async finish(): Promise<void> {
    const { bucket, run, segment } = this.location;
    this.startPartition('');
    if (this.block.json) this.closeBlock();
    if (this.pendingBlocks.length > 0) await this.writeObject();
    await bucket.put(run, getObjectName(segment, 'index'), packJson(this.index));
  }

  private startPartition(nextPk: string): void {
    const { pk, json, isTooLarge } = this.partition;
    this.partition = { pk: nextPk, json: '', isTooLarge: false };
    if (isTooLarge) this.index.unstoredPartitions.push(pk);
    else if (json) {
      this.block.partitions.push(pk);
      this.block.json += json;
      if (this.block.json.length >= BLOCK_LENGTH) this.closeBlock();
    }
  }

  private closeBlock(): void {
    const { partitions, json } = this.block;
    this.pendingBlocks.push({ bytes: zstdCompressSync(`[${json.slice(1)}]`), partitions });
    this.block = { partitions: [], json: '' };
  }

  private async writeObject(): Promise<void> {
    const { bucket, run, segment } = this.location;
    const blocks = this.pendingBlocks.splice(0);
    const name = getObjectName(segment, this.index.objects.length);
    await bucket.put(
      run,
      name,
      blocks.map(({ bytes }) => bytes),
    );
    this.index.objects.push(blocks.map(({ bytes, partitions }) => ({ checksum: crc32(bytes), partitions })));
  }
}

/** Returns undefined if a row was written more than once, since only the table knows which write was the last. */
function addRows(storedRows: RatingRow[], addedRows: RatingRow[] | null): RatingRow[] | undefined {
  const rows = addedRows && [...storedRows, ...addedRows];
  return rows && new Set(rows.map(({ sk }) => sk)).size === rows.length ? sortPartitionRows(rows) : undefined;
}

/**
 * Yields the present rows of a segment's partitions and of the new ones in `changes`, as a scan would: in pages, with
 * each partition's rows adjacent and in key order. The partitions of a missing or corrupt block are read from the table.
 */
export async function* readUpdatedSegment(
  location: SegmentLocation,
  changes: PartitionChanges,
  scanner: EventScanner,
): AsyncGenerator<RatingRow[]> {
  const { bucket, run, segment } = location;
  const { objects, unstoredPartitions } = await readIndex(location);
  const stalePartitions = new Set(unstoredPartitions);
  const newPartitions = new Set(changes.keys()).difference(stalePartitions);
  function updatePartition(pk: string, storedRows: RatingRow[]): RatingRow[] {
    const addedRows = changes.get(pk);
    const rows = addedRows === undefined ? storedRows : addRows(storedRows, addedRows);
    if (!rows) stalePartitions.add(pk);
    return rows ?? [];
  }

  for (const [object, blocks] of objects.entries()) {
    const contents = await ignoreDamage(bucket.get<unknown[]>(run, getObjectName(segment, object)));
    for (const [block, { checksum, partitions }] of blocks.entries()) {
      for (const pk of partitions) newPartitions.delete(pk);
      const bytes = contents?.[block];
      if (bytes instanceof Uint8Array && crc32(bytes) === checksum) {
        const rows: RatingRow[] = JSON.parse(zstdDecompressSync(bytes).toString());
        yield [...Map.groupBy(rows, ({ pk }) => pk)].flatMap(([pk, storedRows]) => updatePartition(pk, storedRows));
      } else for (const pk of partitions) stalePartitions.add(pk);
    }
  }
  yield [...newPartitions].flatMap((pk) => updatePartition(pk, []));
  yield* scanner.readPartitions(stalePartitions);
}
