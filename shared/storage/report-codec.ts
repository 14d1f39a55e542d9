import { type Codec, createRecordCodec } from '../domain/record-codec.ts';
import type { ItemStatistics } from '../domain/reports/item-statistics.ts';
import type { ReportDelta } from '../evaluation/online/delta.ts';
import type { RunOutcomes, VariantOutcomes } from '../evaluation/online/outcomes.ts';
import type { ReportSnapshot } from '../evaluation/online/snapshot.ts';
import type { DailyCounts, DayCounts } from '../evaluation/online/traffic.ts';
import type { SampleSums } from '../math/confidence-sequence.ts';

/** Stores a Map as an array of pairs. */
export function createMapCodec<Key, Value>(valueCodec: Codec<Value>): Codec<Map<Key, Value>> {
  return {
    encode: (map) => Array.from(map, ([key, value]) => [key, valueCodec.encode(value)]),
    decode: (stored) => new Map((stored as [Key, unknown][]).map(([key, value]) => [key, valueCodec.decode(value)])),
  };
}

/** Stores a record of numbers as an array, in the order of `names`. */
function createTupleCodec<Name extends string>(...names: Name[]): Codec<Record<Name, number>> {
  return {
    encode: (record) => names.map((name) => record[name]),
    decode: (stored) =>
      Object.fromEntries(names.map((name, index) => [name, (stored as number[])[index]])) as Record<Name, number>,
  };
}

const DAY_CODEC: Codec<DayCounts> = createTupleCodec('impressions', 'clicks', 'orders', 'revenue', 'unpricedPurchases');
const VARIANT_CODEC = createRecordCodec<VariantOutcomes>({
  users: 'users',
  buyers: 'buyers',
  revenueHistogram: ['revenue', createMapCodec<number, SampleSums>(createTupleCodec('count', 'sum', 'sumOfSquares'))],
});
const RUN_CODEC = createRecordCodec<RunOutcomes>({
  variants: ['variants', createMapCodec(VARIANT_CODEC)],
  crossoverUsers: 'crossoverUsers',
  isFrozen: 'frozen',
});

const DAYS_CODEC: Codec<DailyCounts> = createMapCodec(createMapCodec(DAY_CODEC));

export const SNAPSHOT_CODEC = createRecordCodec<ReportSnapshot>({
  computedAt: 'computedAt',
  attributionWindowDays: 'attributionWindowDays',
  impressionHorizon: 'impressionHorizon',
  attributionHorizon: 'attributionHorizon',
  clickTypes: ['clickTypes', { encode: (types) => [...types], decode: (stored) => new Set(stored as string[]) }],
  days: ['days', DAYS_CODEC],
  runs: ['runs', createMapCodec(RUN_CODEC)],
});

export const ITEM_STATISTICS_CODEC: Codec<ItemStatistics> = createMapCodec(
  createMapCodec(createTupleCodec('impressions', 'clicks')),
);

export const REPORT_DELTA_CODEC = createRecordCodec<ReportDelta>({
  startTime: 'from',
  endTime: 'to',
  days: ['days', DAYS_CODEC],
  items: ['items', ITEM_STATISTICS_CODEC],
  runs: ['runs', createMapCodec(RUN_CODEC)],
});
