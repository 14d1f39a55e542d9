import type { Connection, Merge } from '../domain/connections.ts';
import { InputError, quote } from '../domain/errors.ts';
import { type Erasure, toErasure } from '../domain/events/erasure.ts';
import type { Impression } from '../domain/events/impression.ts';
import { LIMITS } from '../domain/limits.ts';
import { decodeEvent, isEventRow, type StoredEvent } from './event-rows.ts';
import { decodeImpression, isImpressionRow } from './impression-rows.ts';
import { decodeMarker } from './markers.ts';
import { decodeConnection, getUserPartition, type RatingRow, ROW_KIND } from './rating-rows.ts';
import { decodeUserRecords } from './ratings.ts';
import { inPartition, type Key, type Table } from './table.ts';

export interface RecordPage {
  /** Each user's events are adjacent and newest first, with views last. Ties in time are in the order of arrival. */
  events: StoredEvent[];
  impressions: Impression[];
  connections: Connection[];
  merges: Merge[];
  erasures: Erasure[];
  cursor?: string;
}

/** A page of the whole table. */
export interface TablePage extends RecordPage {
  /** Users of the page's events and impressions who are known to have no marker. */
  unmarkedUsers: Set<string | undefined>;
}

/** With the longest ids, this many rows fit Lambda's 6 MB response. */
const PAGE_ROWS = 3000;

/** `prefix` ties the cursor to the read that it continues. */
function encodeCursor(key: Key | undefined, prefix = ''): string | undefined {
  return key && prefix + Buffer.from(`${key.pk} ${key.sk}`).toString('base64url');
}

function decodeCursor(cursor: string | undefined, prefix: string, partitions?: string[]): Key | undefined {
  if (cursor === undefined) return undefined;
  const text = cursor.startsWith(prefix) ? Buffer.from(cursor.slice(prefix.length), 'base64url').toString() : '';
  const [, pk, sk] = /^([\w-]{6,23}) (.{1,1024})$/s.exec(text) ?? [];
  if (pk && (partitions?.includes(pk) ?? true) && Buffer.byteLength(sk) <= 1024) return { pk, sk };
  throw new InputError(`Invalid cursor ${quote(cursor)}: expected the cursor of the previous response`, 'cursor');
}

/**
 * Sorts one partition's events, and leaves out `sequence` wherever their order implies it.
 * If `isPartial`, other pages hold more of the partition, so every event keeps it.
 */
function orderEvents(events: StoredEvent[], isPartial: boolean): StoredEvent[] {
  const getRange = ({ type }: StoredEvent): number => Number(type === 'view');
  const compareArrival = (a: StoredEvent, b: StoredEvent): number => (a.sequence ?? 0) - (b.sequence ?? 0);
  events.sort((a, b) => getRange(a) - getRange(b) || (b.at ?? -1) - (a.at ?? -1) || compareArrival(a, b));
  if (isPartial) return events;
  for (const ties of Map.groupBy(events, ({ at }) => at).values()) {
    const byArrival = ties.length > 1 ? ties.toSorted(compareArrival) : ties;
    const isImplied = byArrival.every((event, index) => event === ties[index]);
    for (const [rank, event] of byArrival.entries()) event.sequence = isImplied ? undefined : rank;
  }
  return events;
}

function decodeMerges(marker: RatingRow): Merge[] {
  const { u: from } = marker;
  return decodeMarker(marker).changes.flatMap(({ at, account }) =>
    from !== undefined && account !== undefined ? [{ from, into: account, at: at || undefined }] : [],
  );
}

/** Reads the Ratings table in pages. Erasures are not applied to the records. */
export class RecordPager {
  private readonly table: Table<RatingRow>;

  constructor(table: Table<RatingRow>) {
    this.table = table;
  }

  /** Reads one page of the whole table, or of one `segment`. It ends with a whole partition, unless one partition exceeds a page. */
  async readTablePage(cursor: string | undefined, segment?: number): Promise<TablePage> {
    const cursorPrefix = segment === undefined ? '' : `${segment}~`;
    const start = decodeCursor(cursor, cursorPrefix);
    const range = segment === undefined ? {} : { Segment: segment, TotalSegments: LIMITS.exportSegments };
    const page = await this.table.page({ ...range, Limit: PAGE_ROWS }, start);
    const lastPartitionStart = page.next ? page.rows.findIndex(({ pk }) => pk === page.next?.pk) : -1;
    const rows = lastPartitionStart > 0 ? page.rows.slice(0, lastPartitionStart) : page.rows;
    const partialPartitions = [start?.pk, lastPartitionStart === 0 ? page.next?.pk : undefined];
    const markers = rows.filter(({ sk }) => sk === ROW_KIND.marker);
    // A marker precedes its partition's events, so it is on this page unless the partition began on an earlier one.
    const markedPartitions = new Set([start?.pk, ...markers.map(({ pk }) => pk)]);
    const partitions = [...Map.groupBy(rows, ({ pk }) => pk)];
    const findOwner = (partitionRows: RatingRow[]): string | undefined =>
      partitionRows.find((row) => isEventRow(row) || isImpressionRow(row))?.u;
    return {
      unmarkedUsers: new Set(partitions.filter(([pk]) => !markedPartitions.has(pk)).map(([, all]) => findOwner(all))),
      events: partitions.flatMap(([pk, partitionRows]) =>
        orderEvents(
          partitionRows.filter(isEventRow).map((row) => decodeEvent(row)),
          partialPartitions.includes(pk),
        ),
      ),
      impressions: rows.filter(isImpressionRow).map((row) => decodeImpression(row)),
      // A connection has a row on each side, and is reported once.
      connections: rows.filter(({ sk }) => sk[0] === ROW_KIND.friend).map(decodeConnection),
      merges: markers.flatMap(decodeMerges),
      erasures: markers.flatMap((marker) => toErasure(marker.pk.slice(1), decodeMarker(marker)) ?? []),
      cursor: encodeCursor(lastPartitionStart > 0 ? rows.at(-1) : page.next, cursorPrefix),
    };
  }

  /** Reads one page of the partitions of `users`, in turn. */
  async readUserPage(users: string[], cursor: string | undefined): Promise<Omit<RecordPage, 'erasures'>> {
    const partitions = users.map(getUserPartition);
    let start = decodeCursor(cursor, '', partitions);
    const page: Omit<RecordPage, 'erasures'> = { events: [], impressions: [], connections: [], merges: [] };
    for (let index = start ? partitions.indexOf(start.pk) : 0; index < users.length && !page.cursor; index++) {
      const query = { ...inPartition(partitions[index], '>=', ROW_KIND.follower), Limit: PAGE_ROWS };
      const { rows, next } = await this.table.page(query, start);
      const { events, impressions, connections, aliases } = decodeUserRecords(rows);
      page.events.push(...orderEvents(events, start !== undefined || next !== undefined));
      page.impressions.push(...impressions);
      page.connections.push(...connections);
      page.merges.push(...aliases.map((from) => ({ from, into: users[index] })));
      page.cursor = encodeCursor(next);
      start = undefined;
    }
    return page;
  }
}
