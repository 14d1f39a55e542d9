import { type Activity, countActivity, mergeActivity, subtractActivity } from '../../dataset/activity.ts';
import type { AggregationContext } from '../../dataset/aggregate-events.ts';
import { EventLogBuilder } from '../../dataset/event-log.ts';
import { buildTrendingRanking, countTrendUsers, type TrendCounts } from '../../dataset/popularity.ts';
import { isExpired, isKnownType } from '../../domain/events/event.ts';
import type { Settings } from '../../domain/settings.ts';
import { isVisitorUser } from '../../domain/visitors.ts';
import { type ActivityRecord, isImpression } from '../../storage/activity-rows.ts';
import type { StoredEvent } from '../../storage/event-rows.ts';
import type { ModelReader } from '../../storage/model-reader.ts';
import type { PopularityRefresh } from '../../storage/refresh-codec.ts';
import { rescaleRating } from '../rating-scale.ts';
import type { Runtime } from '../runtime.ts';
import type { DeltaTracker } from './changes.ts';

/** Events are aggregated in batches of about this size, which bounds the memory. */
const BATCH_EVENT_COUNT = 200_000;

/** The model that a refresh adds to. */
export interface RefreshedModel {
  version: number;
  /** When the scan began that its counts are from. */
  checkedAt: number;
  /** The settings that it is served with. */
  settings: Settings;
  reader: ModelReader;
}

/** Adds `sign` times `source` to `target`, and drops the counts that cancel. */
function addTrendCounts(target: TrendCounts, source: TrendCounts | undefined, sign = 1): TrendCounts {
  for (const period of ['recent', 'earlier'] as const) {
    for (const [id, count] of source?.[period] ?? []) {
      const sum = (target[period].get(id) ?? 0) + sign * count;
      if (sum === 0) target[period].delete(id);
      else target[period].set(id, sum);
    }
  }
  return target;
}

/** A visitor with no purchase counts only within quotas over all users, which a rebuild applies. */
function selectCountedEvents(records: ActivityRecord[], { settings, now }: AggregationContext): StoredEvent[] {
  const events = records
    .filter((record): record is StoredEvent => !isImpression(record))
    .filter((event) => isKnownType(event.type, settings) && !isExpired(event, settings, now));
  const isVisitor = isVisitorUser(events[0]?.user ?? '');
  if (isVisitor && !events.some(({ type }) => type === 'purchase')) return [];
  return events.map((event) => rescaleRating(event, settings.ratingScale));
}

/** Sums the differences that changed users make to the trend counts and to the daily activity. */
class PopularityDelta {
  readonly trend: TrendCounts;
  activity: Activity;
  private logs = [new EventLogBuilder(), new EventLogBuilder()];
  private readonly context: AggregationContext;

  constructor(context: AggregationContext, previous: PopularityRefresh | undefined) {
    this.context = context;
    this.trend = addTrendCounts({ recent: new Map(), earlier: new Map() }, previous?.trendDelta);
    this.activity = previous?.activityDelta ?? new Map();
  }

  addPartition(...versions: [before: ActivityRecord[], after: ActivityRecord[]]): void {
    for (const [index, records] of versions.entries())
      for (const event of selectCountedEvents(records, this.context)) this.logs[index].add(event);
    if (this.logs.some(({ length }) => length >= BATCH_EVENT_COUNT)) this.flush();
  }

  flush(): void {
    const { context } = this;
    const [before, after] = this.logs.map((builder) => builder.finish());
    this.logs = [new EventLogBuilder(), new EventLogBuilder()];
    addTrendCounts(this.trend, countTrendUsers(after, context));
    addTrendCounts(this.trend, countTrendUsers(before, context), -1);
    const difference = subtractActivity(countActivity(after, context), countActivity(before, context));
    this.activity = mergeActivity([this.activity, difference]);
  }
}

/** Tracks trending and the daily activity of `model`. Its windows stay where the rebuild put them, with an open end. */
export async function trackPopularity(
  { popularityRefreshStore }: Runtime,
  { checkedAt, settings, reader }: RefreshedModel,
  endTime: number,
): Promise<DeltaTracker> {
  const stored = await popularityRefreshStore.readIfIntact();
  const previous = stored?.startTime === checkedAt ? stored : undefined;
  return {
    cursorTime: previous?.endTime ?? checkedAt,
    start({ getProductId }) {
      const delta = new PopularityDelta({ settings, now: checkedAt, getProductId }, previous);
      return {
        addPartition: (before, after) => delta.addPartition(before, after),
        async finish() {
          const counts = await reader.readTrendCounts();
          if (!counts) return;
          delta.flush();
          const trending = buildTrendingRanking(addTrendCounts(counts, delta.trend));
          const refresh = { trendDelta: delta.trend, activityDelta: delta.activity, trending };
          await popularityRefreshStore.write({ ...refresh, startTime: checkedAt, endTime }, endTime);
        },
      };
    },
  };
}
