import { randomUUID } from 'node:crypto';
import type { Codec } from '../domain/record-codec.ts';
import { DamagedDataError } from './errors.ts';
import { packJson, toChunks, unpackJson } from './packing.ts';
import { inKeyRange, inPartition, type Key, type Table } from './table.ts';

/** The head of a document, or a chunk of one revision. docs/storage.md describes the format. */
export interface DocumentRow extends Key {
  /** On the head: the prefix of the current chunks' sort keys. It begins with the revision's time. */
  revision?: string;
  /** On the head: the time that the revision is for. */
  t?: number;
  /** A chunk. On the head: the whole of a value that has no chunks. */
  d?: Uint8Array;
}

/** Sorts after every chunk, whose key begins with a digit. */
const HEAD_KEY = 'head';
/** A head with this much data is still one read unit. */
const SMALL_VALUE_BYTES = 3800;

function padNumber(value: number): string {
  return String(value).padStart(15, '0');
}

/** One value of any size, in its own partition. A write replaces it atomically, unless it holds a later value. */
export class DocumentStore<Value> {
  private readonly table: Table<DocumentRow>;
  private readonly pk: string;
  private readonly codec: Codec<Value>;
  private readonly maxInlineBytes: number;
  private cached?: { revision: string; value: Value };

  /**
   * A value of up to `maxInlineBytes` is stored in the head. That halves the cost of replacing it, since no chunk is
   * deleted, but every `read` then pays for its size.
   */
  constructor(table: Table<DocumentRow>, pk: string, codec: Codec<Value>, maxInlineBytes = SMALL_VALUE_BYTES) {
    this.table = table;
    this.pk = pk;
    this.codec = codec;
    this.maxInlineBytes = maxInlineBytes;
  }

  /** Makes one call if the value has not changed since the last read. The caller must not modify the result. */
  async read(): Promise<Value | undefined> {
    for (let head = await this.readHead(); head?.revision !== undefined;) {
      const { revision } = head;
      if (this.cached?.revision === revision) return this.cached.value;
      const chunks = head.d ? [head] : await this.table.all(inKeyRange(this.pk, revision, `${revision}~`));
      try {
        const value = this.codec.decode(unpackJson(Buffer.concat(chunks.flatMap(({ d }) => d ?? []))));
        this.cached = { revision, value };
        return value;
      } catch (error) {
        // A concurrent write deletes the chunks of the revision that it replaces.
        head = await this.readHead();
        if (head?.revision === revision) {
          const cause = (error as Error).message;
          throw new DamagedDataError(
            `The ${this.pk} rows are corrupt or in an unknown format (${cause}): request a rebuild to replace them`,
          );
        }
      }
    }
    return undefined;
  }

  /** As `read`, for a value that can be computed again. Returns undefined if it is corrupt. */
  readIfIntact(): Promise<Value | undefined> {
    return this.read().catch((error) => {
      if (error instanceof DamagedDataError) return undefined;
      throw error;
    });
  }

  /** Returns the `time` of the value that was last read, or 0. */
  getCachedTime(): number {
    return Number.parseInt(this.cached?.revision ?? '0', 10);
  }

  /** `time` is the epoch time in milliseconds that `value` is for. */
  async write(value: Value, time: number): Promise<void> {
    const { table, pk } = this;
    const revision = `${padNumber(time)}-${randomUUID()}-`;
    const bytes = packJson(this.codec.encode(value));
    const isInline = bytes.length <= this.maxInlineBytes;
    const chunks = isInline ? [] : toChunks(bytes);
    await table.putAll(chunks.map((d, index) => ({ pk, sk: revision + padNumber(index), d })));
    const isNotSuperseded = { ConditionExpression: 'NOT t > :t', ExpressionAttributeValues: { ':t': time } };
    await table.put({ pk, sk: HEAD_KEY, revision, t: time, d: isInline ? bytes : undefined }, isNotSuperseded);
    await table.deleteAll(
      await table.all({ ...inPartition(pk, '<', padNumber(time)), ProjectionExpression: 'pk, sk' }),
    );
  }

  private readHead(): Promise<DocumentRow | undefined> {
    return this.table.get({ pk: this.pk, sk: HEAD_KEY });
  }
}
