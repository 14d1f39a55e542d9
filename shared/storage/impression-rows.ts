import { getImpressionExpiry, type Impression } from '../domain/events/impression.ts';
import type { Settings } from '../domain/settings.ts';
import { decodeRowTime, encodeKeyTime } from './event-rows.ts';
import { getUserPartition, hashId, type RatingRow, ROW_KIND } from './rating-rows.ts';

/** No id contains it. */
const ITEM_SEPARATOR = '\0';

export function isImpressionRow({ sk }: RatingRow): boolean {
  return sk[0] === ROW_KIND.impression;
}

/** Returns the `ttl` attribute for an impression at `at`, in epoch seconds. */
export function computeImpressionTtl(at: number, settings: Settings): number {
  return Math.ceil(getImpressionExpiry(at, settings) / 1000);
}

/** Returns a sort key that follows those of the impressions from `since` on, and precedes those of older ones. */
export function getImpressionKeyBound(since: number): string {
  return ROW_KIND.impression + encodeKeyTime(Math.floor(since) - 1);
}

/** The key holds a hash of the content, so a retry overwrites itself, and a list may be reported in parts. */
export function encodeImpression({ user, recommendationId, items, at }: Impression, settings: Settings): RatingRow {
  const itemList = items.join(ITEM_SEPARATOR);
  return {
    pk: getUserPartition(user),
    sk: ROW_KIND.impression + encodeKeyTime(at) + hashId(recommendationId + ITEM_SEPARATOR + itemList),
    u: user,
    r: recommendationId,
    l: itemList,
    ttl: computeImpressionTtl(at, settings),
  };
}

export function decodeImpression(row: RatingRow, user = row.u ?? ''): Impression {
  const { r: recommendationId = '', l: itemList } = row;
  return { user, recommendationId, items: itemList ? itemList.split(ITEM_SEPARATOR) : [], at: decodeRowTime(row) };
}
