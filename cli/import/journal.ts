import { deflateSync, inflateSync } from 'node:zlib';
import type { Client, RequestOf } from '../../shared/client/index.ts';
import { sendBatches } from './batches.ts';

type Records = Pick<RequestOf<'import'>, 'events' | 'connections'>;

/** Keeps in memory, compressed, what one import sent and deleted, so that it can be reversed without its files. */
export class ImportJournal {
  readonly importId: string;
  private readonly requests: Buffer[] = [];
  private readonly cancelledEvents: NonNullable<Records['events']>[] = [];

  constructor(importId: string) {
    this.importId = importId;
  }

  addStored({ events, connections }: Records): void {
    if (events || connections) this.requests.push(deflateSync(JSON.stringify({ events, connections }), { level: 1 }));
  }

  addCancelled(events: NonNullable<Records['events']>): void {
    this.cancelledEvents.push(events);
  }

  /** Restores the events of cancelled orders, and deletes the records that the import created. */
  async revert(client: Client): Promise<{ removed: number; connections: number }> {
    await sendBatches(this.cancelledEvents, async (events) => (await client.import({ events, exactIds: true })).stored);
    const counts = { removed: 0, connections: 0 };
    for (const request of this.requests) {
      const records: Records = JSON.parse(inflateSync(request).toString());
      const { removed } = await client.undoImport({ ...records, importId: this.importId, exactIds: true });
      counts[records.events ? 'removed' : 'connections'] += removed;
    }
    return counts;
  }
}
