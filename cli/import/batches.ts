import pMap from 'p-map';
import { LIMITS } from '../../shared/domain/limits.ts';

/** Lambda receives a body as a JSON string, whose escapes can nearly double it. */
const MAX_BATCH_BYTES = LIMITS.bodyBytes / 2;
/** Each request fans out in the service, so two saturate the table. More only cost time on the local stack. */
const DEFAULT_CONCURRENCY = 2;

/** Regroups lists of any length into batches that fit one request. */
export async function* toBatches<Entry>(
  lists: AsyncIterable<Entry[]> | Entry[][],
  maxSize: number = LIMITS.batch,
): AsyncGenerator<Entry[]> {
  let batch: Entry[] = [];
  let batchBytes = 0;
  for await (const list of lists) {
    for (const entry of list) {
      const entryBytes = Buffer.byteLength(JSON.stringify(entry));
      if (batch.length === maxSize || batchBytes + entryBytes > MAX_BATCH_BYTES) {
        yield batch;
        [batch, batchBytes] = [[], 0];
      }
      batch.push(entry);
      batchBytes += entryBytes;
    }
  }
  if (batch.length > 0) yield batch;
}

/** Passes `lists` to `sendBatch` in batches, and returns the sum of the counts that it returns. */
export async function sendBatches<Entry>(
  lists: AsyncIterable<Entry[]> | Entry[][],
  sendBatch: (batch: Entry[]) => Promise<number>,
  { size, concurrency = DEFAULT_CONCURRENCY }: { size?: number; concurrency?: number } = {},
): Promise<number> {
  const counts = await pMap(toBatches(lists, size), sendBatch, { concurrency });
  return counts.reduce((sum, count) => sum + count, 0);
}
