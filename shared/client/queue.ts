import { LIMITS } from '../domain/limits.ts';
import { ApiError } from './errors.ts';

/** Bounds memory use during an outage, or if `flush` is never called. */
const MAX_QUEUE_LENGTH = 100_000;

function getRejectedIndex(error: unknown): number | undefined {
  const index = error instanceof ApiError && /^events\[(\d+)\]/.exec(error.problem?.field ?? '')?.[1];
  return index ? Number(index) : undefined;
}

/** Holds events until they are flushed, and keeps each until the service has stored or rejected it. */
export class EventQueue<Entry> {
  private readonly entries: Entry[] = [];
  private flushing: Promise<unknown> = Promise.resolve();

  add(entry: Entry): void {
    if (this.entries.length >= MAX_QUEUE_LENGTH)
      throw new RangeError(`${MAX_QUEUE_LENGTH} events are waiting: call flush()`);
    this.entries.push(entry);
  }

  flush(send: (entries: Entry[]) => Promise<unknown>): Promise<void> {
    const flushed = this.flushing.then(() => this.drain(send));
    this.flushing = flushed.catch(() => undefined);
    return flushed;
  }

  /** An invalid event is dropped, so that it does not block the queue. Its error is thrown once the rest are stored. */
  private async drain(send: (entries: Entry[]) => Promise<unknown>): Promise<void> {
    let firstRejection: unknown;
    while (this.entries.length > 0) {
      const batch = this.entries.slice(0, LIMITS.batch);
      try {
        await send(batch);
        this.entries.splice(0, batch.length);
      } catch (error) {
        const rejectedIndex = getRejectedIndex(error);
        if (rejectedIndex === undefined) throw error;
        this.entries.splice(rejectedIndex, 1);
        firstRejection ??= error;
      }
    }
    if (firstRejection) throw firstRejection;
  }
}
