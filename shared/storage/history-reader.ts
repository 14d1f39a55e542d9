import { getEventClass, INSTANT_LIMITS } from '../domain/events/history-limits.ts';
import type { Impression } from '../domain/events/impression.ts';
import { isErasedAt, type Ownership, UNCHANGED_OWNERSHIP } from '../domain/events/ownership.ts';
import { LIMITS } from '../domain/limits.ts';
import { CONTENT_OFFSET, decodeEvent, isEventRow, type StoredEvent } from './event-rows.ts';
import { decodeImpression, getImpressionKeyBound, isImpressionRow } from './impression-rows.ts';
import { decodeMarker } from './markers.ts';
import { getUserPartition, type RatingRow, ROW_KIND } from './rating-rows.ts';
import { inKeyRange, type Key, type Table } from './table.ts';

/** What a request reads of one user. */
export interface StoredHistory {
  events: StoredEvent[];
  /** Newest first. Empty unless they were requested. */
  impressions: Impression[];
  friends: string[];
  mergedInto?: string;
}

/** Builds a history from the rows of one partition, in key order. */
class HistoryBuilder {
  readonly history: StoredHistory = { events: [], impressions: [], friends: [] };
  /** The row kind that has last exceeded its limit. Its remaining rows are ignored. */
  exhaustedKind?: string;
  private readonly user: string;
  private ownership: Ownership = UNCHANGED_OWNERSHIP;
  /** The row kind and the time of the last counted event. */
  private lastInstant = '';
  private instantCount = 0;

  constructor(user: string) {
    this.user = user;
  }

  add(row: RatingRow): void {
    const { history } = this;
    const { sk } = row;
    if (sk[0] === this.exhaustedKind) return;
    if (isEventRow(row)) {
      const event = decodeEvent(row, this.user);
      if (!this.countInstant(sk, event)) this.exhaustedKind = sk[0];
      else if (!isErasedAt(this.ownership, event.at)) history.events.push(event);
    } else if (isImpressionRow(row)) {
      const impression = decodeImpression(row, this.user);
      if (!isErasedAt(this.ownership, impression.at)) history.impressions.push(impression);
      if (history.impressions.length === LIMITS.recentImpressions) this.exhaustedKind = sk[0];
    } else if (sk === ROW_KIND.marker) [this.ownership, history.mergedInto] = [decodeMarker(row), row.merged];
    else if (sk[0] === ROW_KIND.friend) history.friends.push(sk.slice(1));
  }

  /** Returns false if the event is past the limit of its class. */
  private countInstant(sk: string, { type }: StoredEvent): boolean {
    const eventClass = getEventClass(type);
    // Format 1 stored engagement among the feedback. Aggregation applies its limit.
    if (sk[0] !== ROW_KIND[eventClass]) return true;
    if (sk[0] !== this.lastInstant[0]) this.instantCount = 0;
    else if (sk.startsWith(this.lastInstant)) return true;
    this.lastInstant = sk.slice(0, CONTENT_OFFSET);
    return ++this.instantCount <= INSTANT_LIMITS[eventClass];
  }
}

/**
 * Makes one call for each 1 MB of rows, and seeks past the events beyond `INSTANT_LIMITS`. Leaves out erased events.
 * With `impressionsSince`, adds the newest impressions from that time on that fit in the last call's response.
 */
export async function readStoredHistory(
  table: Table<RatingRow>,
  user: string,
  withFriends: boolean,
  impressionsSince?: number,
): Promise<StoredHistory> {
  const pk = getUserPartition(user);
  const withImpressions = impressionsSince !== undefined;
  const firstKey = withFriends ? ROW_KIND.friend : ROW_KIND.marker;
  const lastKey = withImpressions ? getImpressionKeyBound(impressionsSince) : ROW_KIND.impression;
  const query = {
    ...inKeyRange(pk, firstKey, lastKey),
    ProjectionExpression: `sk, s, #scale, merged, erased, erasedTimes${withImpressions ? ', r, l' : ''}`,
    ExpressionAttributeNames: { '#scale': 'scale' },
  };
  const builder = new HistoryBuilder(user);
  for (let after: Key | undefined; ;) {
    const { rows, next } = await table.page(query, after);
    for (const row of rows) builder.add(row);
    const kind = next?.sk?.[0];
    if (kind === undefined || kind === ROW_KIND.impression) return builder.history;
    const nextKind = String.fromCharCode(kind.charCodeAt(0) + 1);
    after = kind === builder.exhaustedKind ? { pk, sk: nextKind } : next;
    if (after?.sk === lastKey) return builder.history;
  }
}
