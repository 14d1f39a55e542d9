import pMap, { pMapIterable } from 'p-map';
import type { Connection } from '../domain/connections.ts';
import { DAY_MS } from '../domain/limits.ts';
import type { Settings } from '../domain/settings.ts';
import {
  type ActivityRecord,
  createErasureCheck,
  decodeActivityRow,
  isActivityRow,
  isImpression,
} from './activity-rows.ts';
import { computeTtl, decodeEvent, isEventRow, type StoredEvent } from './event-rows.ts';
import { computeImpressionTtl } from './impression-rows.ts';
import { decodeConnection, type RatingRow, ROW_KIND } from './rating-rows.ts';
import { CONCURRENCY, inPartition, type RowPage, type Table } from './table.ts';

export interface ScanOptions {
  segment: number;
  segmentCount: number;
  isConsistent: boolean;
}

/** The time that one scan may spend on rewriting `ttl` attributes. The next scan continues the work. */
const TTL_UPDATE_BUDGET_MS = 120_000;
/** DynamoDB ignores a `ttl` that is over five years old, so an older one is rewritten. */
const MAX_TTL_AGE_SECONDS = (4 * 365 * DAY_MS) / 1000;

function inActivityRange(pk: string): ReturnType<typeof inPartition> {
  return inPartition(pk, '>=', ROW_KIND.marker);
}

/** Whether a stored `ttl` must be rewritten to have the effect of `expectedTtl`. */
function isTtlOutdated(ttl: number | undefined, expectedTtl: number | undefined, nowSeconds: number): boolean {
  if (expectedTtl === undefined || expectedTtl > nowSeconds) return ttl !== expectedTtl;
  return ttl === undefined || ttl > nowSeconds || ttl < nowSeconds - MAX_TTL_AGE_SECONDS;
}

/** Scans the Ratings table. */
export class EventScanner {
  private readonly table: Table<RatingRow>;
  private readonly settings: Settings;

  constructor(table: Table<RatingRow>, settings: Settings) {
    this.table = table;
    this.settings = settings;
  }

  /** Yields the rows of one segment of the table, in pages. Each partition's are adjacent, and in key order. */
  scanSegment({ segment, segmentCount, isConsistent }: ScanOptions): AsyncGenerator<RatingRow[]> {
    return this.table.pages({ Segment: segment, TotalSegments: segmentCount, ConsistentRead: isConsistent });
  }

  /** Yields the marker, the events and the impressions of each of the partitions `keys`, as `scanSegment` does. */
  async *readPartitions(keys: Iterable<string>): AsyncGenerator<RatingRow[]> {
    const readFirstPage = (pk: string): Promise<RowPage<RatingRow>> => this.table.page(inActivityRange(pk));
    for await (let page of pMapIterable(keys, readFirstPage, { concurrency: CONCURRENCY })) {
      yield page.rows;
      while (page.next) {
        page = await this.table.page(inActivityRange(page.next.pk), page.next);
        yield page.rows;
      }
    }
  }

  /** Returns the same rows of one partition, or undefined if there are over `maxRowCount`. */
  async readPartition(pk: string, maxRowCount: number, isConsistent: boolean): Promise<RatingRow[] | undefined> {
    const rows: RatingRow[] = [];
    for await (const page of this.table.pages({ ...inActivityRange(pk), ConsistentRead: isConsistent }))
      if (rows.push(...page) > maxRowCount) return undefined;
    return rows;
  }

  /**
   * Yields the events and impressions in `pages`, less erased ones, and those written since `startTime`, which the next
   * refresh counts. Brings their `ttl` into line with the retention settings. `onRetainedRows` receives the rows that
   * a later scan would need.
   */
  async *decodeActivity(
    pages: AsyncIterable<RatingRow[]>,
    startTime: number,
    onRetainedRows?: (rows: RatingRow[]) => Promise<void>,
  ): AsyncGenerator<ActivityRecord[]> {
    const isErased = createErasureCheck();
    let ttlUpdateMs = 0;
    for await (const rows of pages) {
      const records: ActivityRecord[] = [];
      const retainedRows: RatingRow[] = [];
      const ttlUpdates: [RatingRow, number | undefined][] = [];
      const now = Date.now();
      const nowSeconds = Math.floor(now / 1000);
      const updatesTtls = ttlUpdateMs < TTL_UPDATE_BUDGET_MS;
      for (const row of rows) {
        const isRowErased = isErased(row);
        if (row.sk === ROW_KIND.marker) retainedRows.push(row);
        const record = isActivityRow(row) ? decodeActivityRow(row) : undefined;
        if (!record && row.sk[0] !== ROW_KIND.buyer) continue;
        const ttl = this.computeExpectedTtl(row, record);
        const isOutdated = isTtlOutdated(row.ttl, ttl, nowSeconds);
        if (isOutdated && updatesTtls)
          ttlUpdates.push([row, ttl !== undefined && ttl < nowSeconds - MAX_TTL_AGE_SECONDS ? nowSeconds : ttl]);
        if (isRowErased) continue;
        if ((record && (ttl === undefined || ttl > nowSeconds)) || (isOutdated && !updatesTtls)) retainedRows.push(row);
        // A time after `now` shows that a clock was set back, and not that the row is new.
        const { m: writtenAt = 0 } = row;
        if (record && (writtenAt < startTime || writtenAt > now)) records.push(record);
      }
      if (ttlUpdates.length > 0) {
        const updateStartTime = performance.now();
        await pMap(ttlUpdates, ([row, ttl]) => this.updateTtl(row, ttl), { concurrency: CONCURRENCY });
        ttlUpdateMs += performance.now() - updateStartTime;
      }
      await onRetainedRows?.(retainedRows);
      yield records;
    }
  }

  /** Yields the events and connections whose `importId` starts with `prefix` and is not `currentImportId`. */
  async *scanEarlierImports(
    prefix: string,
    currentImportId: string,
  ): AsyncGenerator<{ events: StoredEvent[]; connections: Connection[] }> {
    const scan = {
      FilterExpression: 'begins_with(i, :prefix) AND i <> :current',
      ExpressionAttributeValues: { ':prefix': prefix, ':current': currentImportId },
    };
    for await (const rows of this.table.pages(scan)) {
      yield {
        events: rows.filter(isEventRow).map((row) => decodeEvent(row)),
        connections: rows.filter(({ sk }) => sk[0] === ROW_KIND.friend).map(decodeConnection),
      };
    }
  }

  /** `record` is absent for a buyer row. */
  private computeExpectedTtl(row: RatingRow, record: ActivityRecord | undefined): number | undefined {
    if (record && isImpression(record)) return computeImpressionTtl(record.at, this.settings);
    return computeTtl(record ?? { type: 'purchase', at: row.t }, this.settings);
  }

  /** Updates `row` too. The condition keeps the update from creating a row that was deleted after it was scanned. */
  private updateTtl(row: RatingRow, ttl: number | undefined): Promise<boolean> {
    const { pk, sk } = row;
    row.ttl = ttl;
    const change =
      ttl === undefined
        ? { UpdateExpression: 'REMOVE #ttl' }
        : { UpdateExpression: 'SET #ttl = :ttl', ExpressionAttributeValues: { ':ttl': ttl } };
    return this.table.update(
      { pk, sk },
      { ...change, ConditionExpression: 'attribute_exists(pk)', ExpressionAttributeNames: { '#ttl': 'ttl' } },
    );
  }
}
