import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import type { Client, RequestOf } from '../../shared/client/index.ts';
import { InputError } from '../../shared/domain/errors.ts';
import { type Event, isExpired, withIsoTimes } from '../../shared/domain/events/event.ts';
import type { Impression } from '../../shared/domain/events/impression.ts';
import { toEpochMs } from '../../shared/domain/events/time.ts';
import { omitRevision } from '../../shared/domain/placements/placement.ts';
import type { Settings } from '../../shared/domain/settings.ts';
import { type ReadOptions, streamEvents, streamRecords } from '../../shared/io/index.ts';
import { formatCount, printProgress } from '../output.ts';
import { sendBatches } from './batches.ts';
import { type ItemImportOptions, importItems } from './items.ts';
import { ImportJournal } from './journal.ts';
import { type ImportFiles, type ImportPlan, planImport } from './plan.ts';

const PREVIEW_RECORD_COUNT = 5;
/** A merge, an erasure or a cancellation costs the service several calls, so a request holds fewer of them. */
const SMALL_BATCH_SIZE = 100;

/** `rows` and `leftOut` count rows; `stored`, `repeated` and `skipped` count events. A refunded row gives two events. */
export interface ImportReport {
  rows: number;
  stored: number;
  /** The same event as another row. */
  repeated: number;
  /** Of erased users, or past `retentionDays`. */
  skipped: number;
  /** Bad, cancelled or ignored. */
  leftOut: number;
  /** Stored events that were deleted because the file gives their orders as cancelled. */
  cancelled: number;
  items: number;
  /** By `--hide-missing`. */
  hidden: number;
  connections: number;
  merges: number;
  erasures: number;
  impressions: number;
  placements: number;
}

/** The result of a dry run, with the first records of each kind. */
export interface ImportPreview extends ImportReport {
  first: {
    events: (Omit<Event, 'at'> & { at?: string })[];
    items: ImportPlan['items'];
    connections: ImportPlan['connections'];
  };
}

/** The rows read by an undo, and the events and connections that it deleted. */
export interface UndoReport {
  rows: number;
  removed: number;
  connections: number;
}

type FeedOptions = Pick<ItemImportOptions, 'hideMissing' | 'force'>;

/** The options of `Import.store`. */
export interface StoreOptions extends FeedOptions {
  /** Labels the stored events and connections. */
  importId?: string;
  /** Leaves existing events as they are, and keeps in memory what `undo` needs to reverse exactly this import. */
  undoable?: boolean;
  /** Receives the number of records sent so far, and the total. */
  onProgress?: (sentCount: number, totalCount: number) => void;
}

/** Milliseconds are cheaper than ISO 8601 at both ends, but some small values would be read in another unit. */
function toRequestEvent(event: Event): NonNullable<RequestOf<'import'>['events']>[number] {
  return event.at === undefined || toEpochMs(event.at) === event.at ? event : withIsoTimes([event])[0];
}

function getFileVersion(path: string | undefined): string {
  const stats = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino},${stats?.size},${stats?.mtimeMs}`;
}

/** Files that have been validated in full, and the operations on them. Each operation is idempotent. */
export class Import {
  readonly plan: ImportPlan;
  private readonly path: string | undefined;
  private readonly fileVersion: string;
  private readonly settings: Settings;
  private readonly options: ReadOptions;
  private journal?: ImportJournal;

  private constructor(
    path: string | undefined,
    fileVersion: string,
    settings: Settings,
    options: ReadOptions,
    plan: ImportPlan,
  ) {
    this.path = path;
    this.fileVersion = fileVersion;
    this.settings = settings;
    this.options = options;
    this.plan = plan;
  }

  static async check(files: ImportFiles, settings: Settings, options: ReadOptions): Promise<Import> {
    const fileVersion = getFileVersion(files.events);
    return new Import(files.events, fileVersion, settings, options, await planImport(files, settings, options));
  }

  /** Reports what `store` would do. Without a `client`, the catalog is taken to be empty. */
  async preview(client?: Client, feedOptions: FeedOptions = {}): Promise<ImportPreview> {
    const { items, connections, merges, erasures } = this.plan;
    const itemCounts = await this.importItems(client, { ...feedOptions, dryRun: true });
    const now = Date.now();
    const firstEvents: Event[] = [];
    let stored = 0;
    let skipped = 0;
    for await (const events of this.readDistinctEvents()) {
      const retained = events.filter((event) => !isExpired(event, this.settings, now));
      firstEvents.push(...retained.slice(0, PREVIEW_RECORD_COUNT - firstEvents.length));
      stored += retained.length;
      skipped += events.length - retained.length;
      printProgress(() => `Counted ${formatCount(stored)} of ${formatCount(this.plan.events)} events`);
    }
    return {
      ...this.countRows(stored, skipped),
      ...itemCounts,
      cancelled: 0,
      connections: connections.length,
      merges: merges.length,
      erasures: erasures.length,
      impressions: this.plan.impressions,
      placements: this.plan.placements.length,
      first: {
        events: withIsoTimes(firstEvents),
        items: items.slice(0, PREVIEW_RECORD_COUNT),
        connections: connections.slice(0, PREVIEW_RECORD_COUNT),
      },
    };
  }

  async store(
    client: Client,
    { undoable, onProgress, importId, ...feedOptions }: StoreOptions = {},
  ): Promise<ImportReport> {
    const { plan } = this;
    const journal = undoable ? new ImportJournal(importId ?? randomBytes(8).toString('base64url')) : undefined;
    this.journal = journal;
    const totalCount =
      plan.events +
      plan.impressions +
      [plan.items, plan.connections, plan.merges, plan.erasures, plan.cancellations].reduce(
        (sum, { length }) => sum + length,
        0,
      );
    let sentCount = 0;
    const reportProgress = (batchSize: number): void => {
      sentCount = Math.min(totalCount, sentCount + batchSize);
      printProgress(() => `Sent ${formatCount(sentCount)} of ${formatCount(totalCount)} records`);
      onProgress?.(sentCount, totalCount);
    };
    // The readers have hashed e-mail addresses already, unless they were told not to.
    const requestOptions = { exactIds: true, importId: journal?.importId ?? importId, overwrite: !undoable };
    const send = async (records: RequestOf<'import'>, batchSize: number): Promise<number> => {
      journal?.addStored(records);
      const { stored } = await client.import({ ...records, ...requestOptions });
      reportProgress(batchSize);
      return stored;
    };

    await this.importPlacements(client);
    const itemCounts = await this.importItems(client, {
      ...feedOptions,
      onProgress: (sent) => reportProgress(sent - sentCount),
    });
    // Erasures and merges come first, because they decide who owns each event. Merges may depend on their order.
    const erasures = await sendBatches([plan.erasures], (batch) => send({ erasures: batch }, batch.length), {
      size: SMALL_BATCH_SIZE,
    });
    const merges = await sendBatches([plan.merges], (batch) => send({ merges: withIsoTimes(batch) }, batch.length), {
      size: SMALL_BATCH_SIZE,
      concurrency: 1,
    });
    let distinctCount = 0;
    const stored = await sendBatches(this.readDistinctEvents(Date.now() * 1000), (batch) => {
      distinctCount += batch.length;
      return send({ events: batch.map(toRequestEvent) }, batch.length);
    });
    reportProgress(plan.events - distinctCount);
    const cancelled = await sendBatches(
      [plan.cancellations],
      async (orders) => {
        const response = await client.undoImport({ orders, exactIds: true });
        journal?.addCancelled(response.cancelled ?? []);
        reportProgress(orders.length);
        return response.removed;
      },
      { size: SMALL_BATCH_SIZE },
    );
    const impressions = await sendBatches(this.readImpressions(), (batch) =>
      send({ impressions: withIsoTimes(batch) }, batch.length),
    );
    const connections = await sendBatches([plan.connections], (batch) => send({ connections: batch }, batch.length));
    return {
      ...this.countRows(stored, distinctCount - stored),
      ...itemCounts,
      cancelled,
      connections,
      merges,
      erasures,
      impressions,
      placements: plan.placements.length,
    };
  }

  /** After an `undoable` store, reverses it, even if it failed. Otherwise deletes the files' events and connections. */
  async undo(client: Client): Promise<UndoReport> {
    const { rows, events: eventCount, connections: fileConnections } = this.plan;
    if (this.journal) return { rows, ...(await this.journal.revert(client)) };
    let checkedCount = 0;
    const removed = await sendBatches(this.readDistinctEvents(), async (batch) => {
      const response = await client.undoImport({ events: batch.map(toRequestEvent), exactIds: true });
      checkedCount += batch.length;
      printProgress(() => `Checked ${formatCount(checkedCount)} of ${formatCount(eventCount)} events`);
      return response.removed;
    });
    if (removed < checkedCount) {
      this.options.notice?.(
        `The service did not have ${formatCount(checkedCount - removed)} of the file's ${formatCount(checkedCount)} events. If the import was run with flags, give --undo the same ones.`,
      );
    }
    const connections = await sendBatches(
      [fileConnections],
      async (batch) => (await client.undoImport({ connections: batch, exactIds: true })).removed,
    );
    return { rows, removed, connections };
  }

  private async importPlacements(client: Client): Promise<void> {
    const { placements, endedRuns } = this.plan;
    if (placements.length + endedRuns.length === 0) return;
    const { replaced = [] } = await client.putPlacements({ placements, endedRuns });
    for (const placement of replaced) {
      this.options.notice?.(`Replaced placement ${placement.id}, which was ${JSON.stringify(omitRevision(placement))}`);
    }
  }

  private async importItems(
    client: Client | undefined,
    options: ItemImportOptions,
  ): Promise<Pick<ImportReport, 'items' | 'hidden'>> {
    const { notices, ...counts } = await importItems(client, this.plan.items, options);
    for (const message of notices) this.options.notice?.(message);
    return counts;
  }

  /** Reads the events again, less repeats. With `firstSequence`, numbers them, since requests may overtake each other. */
  private async *readDistinctEvents(firstSequence?: number): AsyncGenerator<Event[]> {
    if (this.path === undefined || this.plan.events === 0) return;
    let index = 0;
    for await (const events of streamEvents(this.path, this.settings, {
      ...this.options,
      notice: undefined,
      progress: undefined,
    })) {
      this.assertFileUnchanged();
      yield events.filter((event) => {
        if (firstSequence !== undefined) event.sequence ??= firstSequence + index;
        return !this.plan.isRepeat(index++);
      });
    }
  }

  private async *readImpressions(): AsyncGenerator<Impression[]> {
    if (this.path === undefined || this.plan.impressions === 0) return;
    const options = { ...this.options, notice: undefined, progress: undefined };
    for await (const { impressions } of streamRecords(this.path, this.settings, options)) {
      this.assertFileUnchanged();
      yield impressions;
    }
  }

  private assertFileUnchanged(): void {
    if (getFileVersion(this.path) !== this.fileVersion) {
      throw new InputError(`${this.path} has changed since it was checked: run this again when it is complete`);
    }
  }

  private countRows(
    stored: number,
    skipped: number,
  ): Pick<ImportReport, 'rows' | 'stored' | 'repeated' | 'skipped' | 'leftOut'> {
    const { rows, leftOut, events } = this.plan;
    return { rows, stored, repeated: events - stored - skipped, skipped, leftOut };
  }
}
