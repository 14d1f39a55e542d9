import type { Event } from '../shared/domain/events/event.ts';
import { isImpressionExpired } from '../shared/domain/events/impression.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { encodeEvents } from '../shared/storage/event-rows.ts';
import { encodeImpression } from '../shared/storage/impression-rows.ts';
import type { RatingRow } from '../shared/storage/rating-rows.ts';
import type { AwsCall, AwsResponse } from '../test/support/aws/aws-endpoint.ts';
import type { Shop } from './shop.ts';

/** About 1 MB of rows. */
const PAGE_ROWS = 5000;
const SETTINGS = resolveSettings();

/** Every attribute is a number, or a string. */
function formatRow(row: RatingRow): string {
  const attributes = Object.entries(row).map(([name, value]) =>
    typeof value === 'number' ? `"${name}":{"N":"${value}"}` : `"${name}":{"S":${JSON.stringify(value)}}`,
  );
  return `{${attributes.join()}}`;
}

/** Returns the rows of `events`, and of the unexpired impressions that go with them. */
export function encodeShopRows(shop: Shop, events: Event[], impressionsPerEvent: number): RatingRow[] {
  const now = Date.now();
  const impressions = shop
    .displayLists(events, impressionsPerEvent)
    .filter((impression) => !isImpressionExpired(impression, SETTINGS, now));
  return [...encodeEvents(events, SETTINGS), ...impressions.map((entry) => encodeImpression(entry, SETTINGS))];
}

/** Stands in for a Ratings table that holds the year of `shop`, by generating each page. A segment has every n-th user. */
export function createShopScanHandler(shop: Shop, impressionsPerEvent = 0): (call: AwsCall) => AwsResponse {
  return ({ input }) => {
    const [segment, segmentCount] = [Number(input.Segment), Number(input.TotalSegments)];
    const resumed = input.ExclusiveStartKey as { pk: { S: string } } | undefined;
    const rows: string[] = [];
    let user = Number(resumed?.pk.S ?? segment);
    for (; user < shop.users && rows.length < PAGE_ROWS; user += segmentCount) {
      const userRows = encodeShopRows(shop, shop.generateUserEvents(user), impressionsPerEvent);
      for (const row of userRows.sort((a, b) => (a.sk < b.sk ? -1 : 1))) rows.push(formatRow(row));
    }
    const lastKey = user < shop.users ? `,"LastEvaluatedKey":{"pk":{"S":"${user}"}}` : '';
    return { status: 200, body: `{"Items":[${rows.join()}]${lastKey}}` };
  };
}
