import type { NewItemLists } from '../algorithms/content/new-item-index.ts';
import {
  type Activity,
  type ActivityTable,
  decodeActivityTable,
  encodeActivityTable,
  type StoredActivityTable,
} from '../dataset/activity.ts';
import type { TrendCounts } from '../dataset/popularity.ts';
import { type Codec, createRecordCodec } from '../domain/record-codec.ts';
import { compareIds } from '../math/id-index.ts';
import type { Ranking } from '../math/neighbor-list.ts';
import { createMapCodec } from './report-codec.ts';

/** What the changes from `startTime`, the last rebuild's, to `endTime` add to the live model's popularity counts. */
export interface PopularityRefresh {
  startTime: number;
  endTime: number;
  trendDelta: TrendCounts;
  activityDelta: Activity;
  /** Replaces the model's. */
  trending: Ranking;
}

/** The content neighbors of the products that the model `version` does not know. */
export interface ContentRefresh extends NewItemLists {
  version: number;
}

/** Sorted by id and without zeros, so that the bytes do not depend on how the users were sharded. */
const COUNTS_CODEC: Codec<Map<string, number>> = {
  encode: (counts) => [...counts].filter(([, count]) => count !== 0).sort(([a], [b]) => compareIds(a, b)),
  decode: (stored) => new Map(stored as [string, number][]),
};
const RANKING_CODEC = createRecordCodec<Ranking>({
  ids: 'ids',
  score: ['scores', { encode: (score) => [...score], decode: (stored) => Float32Array.from(stored as number[]) }],
});
const ACTIVITY_TABLE_CODEC: Codec<ActivityTable> = {
  encode: encodeActivityTable,
  decode: (stored) => decodeActivityTable(stored as StoredActivityTable),
};

export const TREND_COUNTS_CODEC = createRecordCodec<TrendCounts>({
  recent: ['recent', COUNTS_CODEC],
  earlier: ['earlier', COUNTS_CODEC],
});

export const POPULARITY_REFRESH_CODEC = createRecordCodec<PopularityRefresh>({
  startTime: 'from',
  endTime: 'to',
  trendDelta: ['trend', TREND_COUNTS_CODEC],
  activityDelta: ['activity', createMapCodec(ACTIVITY_TABLE_CODEC)],
  trending: ['trending', RANKING_CODEC],
});

export const CONTENT_REFRESH_CODEC = createRecordCodec<ContentRefresh>({
  version: 'version',
  listLength: 'length',
  neighborsById: ['lists', createMapCodec(RANKING_CODEC)],
});
