import { hash, randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Event, getEventIdentity } from '../../shared/domain/events/event.ts';

const BUCKET_COUNT = 256;
/** With the byte that chooses the bucket, 88 bits of an event's SHA-256 stand for it. */
const DIGEST_BYTES = 10;
const INDEX_BYTES = 6;
const ENTRY_BYTES = DIGEST_BYTES + INDEX_BYTES;

interface Bucket {
  block: Buffer;
  entryCount: number;
  /** Where its earlier blocks are in the temporary file. */
  offsets: number[];
}

/** The file has no name once it is open, so nothing is left of it however the process ends. */
function openTemporaryFile(): number {
  const path = join(tmpdir(), `alsoliked-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}

/**
 * Finds the events that a later one repeats, in constant memory: digests go to disk, and are compared one bucket at a
 * time. The last occurrence is kept, since its position decides ties in time.
 */
export class RepeatFinder {
  private readonly buckets: Bucket[];
  private readonly blockEntries: number;
  private file?: number;
  private blocksWritten = 0;
  private eventCount = 0;

  constructor(blockEntries = 512) {
    this.blockEntries = blockEntries;
    const block = (): Buffer => Buffer.alloc(blockEntries * ENTRY_BYTES);
    this.buckets = Array.from({ length: BUCKET_COUNT }, () => ({ block: block(), entryCount: 0, offsets: [] }));
  }

  add(event: Event): void {
    // A later copy without the price or the recommendationId must not displace this one. The service combines them.
    const attributes = `${event.price === undefined}${event.recommendationId ?? ''}`;
    const digest = hash('sha256', `${event.at}${getEventIdentity(event)}${attributes}`, 'binary');
    const bucket = this.buckets[digest.charCodeAt(DIGEST_BYTES)];
    const offset = bucket.entryCount++ * ENTRY_BYTES;
    bucket.block.write(digest, offset, DIGEST_BYTES, 'binary');
    bucket.block.writeUIntLE(this.eventCount++, offset + DIGEST_BYTES, INDEX_BYTES);
    if (bucket.entryCount < this.blockEntries) return;
    this.file ??= openTemporaryFile();
    appendFileSync(this.file, bucket.block);
    bucket.offsets.push(this.blocksWritten++ * bucket.block.length);
    bucket.entryCount = 0;
  }

  /** Returns a predicate on an event's zero-based index. It holds one bit an event. */
  finish(): (eventIndex: number) => boolean {
    const bits = new Uint8Array(Math.ceil(this.eventCount / 8));
    for (const bucket of this.buckets) {
      const entries = this.readEntries(bucket);
      const seen = new Set<string>();
      for (let offset = entries.length - ENTRY_BYTES; offset >= 0; offset -= ENTRY_BYTES) {
        const before = seen.size;
        if (seen.add(entries.toString('binary', offset, offset + DIGEST_BYTES)).size > before) continue;
        const eventIndex = entries.readUIntLE(offset + DIGEST_BYTES, INDEX_BYTES);
        bits[Math.floor(eventIndex / 8)] |= 1 << (eventIndex % 8);
      }
    }
    if (this.file !== undefined) closeSync(this.file);
    return (eventIndex) => (bits[Math.floor(eventIndex / 8)] & (1 << (eventIndex % 8))) !== 0;
  }

  private readEntries({ block, entryCount, offsets }: Bucket): Buffer {
    const entries = Buffer.alloc(offsets.length * block.length + entryCount * ENTRY_BYTES);
    for (const [index, offset] of offsets.entries()) {
      readSync(this.file as number, entries, index * block.length, block.length, offset);
    }
    block.copy(entries, offsets.length * block.length, 0, entryCount * ENTRY_BYTES);
    return entries;
  }
}
