import type { Impression } from '../domain/events/impression.ts';
import { isErasedAt, type Ownership, UNCHANGED_OWNERSHIP } from '../domain/events/ownership.ts';
import { decodeEvent, decodeRowTime, isEventRow, type StoredEvent } from './event-rows.ts';
import { decodeImpression, isImpressionRow } from './impression-rows.ts';
import { decodeMarker } from './markers.ts';
import { type RatingRow, ROW_KIND } from './rating-rows.ts';

/** An event or an impression. Only an impression has `items`. */
export type ActivityRecord = StoredEvent | Impression;

export function isImpression(record: ActivityRecord): record is Impression {
  return 'items' in record;
}

/** Whether `row` is an event or an impression. */
export function isActivityRow(row: RatingRow): boolean {
  return isEventRow(row) || isImpressionRow(row);
}

/** Decodes a row for which `isActivityRow` holds. */
export function decodeActivityRow(row: RatingRow): ActivityRecord {
  return isImpressionRow(row) ? decodeImpression(row) : decodeEvent(row);
}

/**
 * Creates a predicate of whether a row is an event or an impression that its partition's marker erases. It must be
 * given each partition's rows in key order, in which the marker precedes them.
 */
export function createErasureCheck(): (row: RatingRow) => boolean {
  let markerPartition = '';
  let ownership: Ownership = UNCHANGED_OWNERSHIP;
  return (row) => {
    if (row.sk === ROW_KIND.marker) [markerPartition, ownership] = [row.pk, decodeMarker(row)];
    return row.pk === markerPartition && isActivityRow(row) && isErasedAt(ownership, decodeRowTime(row));
  };
}

/** Orders the rows of one partition as DynamoDB does, by the UTF-8 bytes of the sort key. */
export function sortPartitionRows(rows: RatingRow[]): RatingRow[] {
  return rows
    .map((row) => ({ row, key: Buffer.from(row.sk) }))
    .sort((a, b) => Buffer.compare(a.key, b.key))
    .map(({ row }) => row);
}

/** A row as it was until it was deleted or modified at `removedAt`. */
export interface RemovedRow {
  row: RatingRow;
  removedAt: number;
}

/** Returns the events and impressions that one partition had just before `time`, less those that are erased now. */
export function getRecordsBefore(time: number, currentRows: RatingRow[], removedRows: RemovedRow[]): ActivityRecord[] {
  const isWrittenBefore = ({ m = 0 }: RatingRow): boolean => m < time;
  let rows = currentRows.filter(isWrittenBefore);
  const restoredRows = removedRows.filter(({ row, removedAt }) => removedAt >= time && isWrittenBefore(row));
  if (restoredRows.length > 0) {
    const distinctRows = new Map([...restoredRows.map(({ row }) => row), ...rows].map((row) => [row.sk, row]));
    rows = sortPartitionRows([...distinctRows.values()]);
  }
  const isErased = createErasureCheck();
  return rows.filter((row) => !isErased(row) && isActivityRow(row)).map(decodeActivityRow);
}
