import { type Shard, ShardBuilder } from '../../dataset/shards.ts';
import type { Catalog } from '../../domain/catalog/catalog.ts';
import { type Event, isExpired, isKnownType } from '../../domain/events/event.ts';
import { isImpressionExpired } from '../../domain/events/impression.ts';
import type { Settings } from '../../domain/settings.ts';
import type { Traffic } from '../../evaluation/online/traffic.ts';
import { TrafficBuilder } from '../../evaluation/online/traffic-builder.ts';
import { type ActivityRecord, isImpression } from '../../storage/activity-rows.ts';
import type { Run } from '../../storage/control.ts';
import type { StoredEvent } from '../../storage/event-rows.ts';
import { rescaleRating } from '../rating-scale.ts';
import type { Runtime } from '../runtime.ts';
import { readSegment, type ScanTask } from './scan-plan.ts';

/** Fails the rebuild if `settings` would change what a stored event means. */
function assertInterpretable({ type, rating }: Event, settings: Settings): void {
  const [min, max] = settings.ratingScale;
  if (rating !== undefined && (rating < min || rating > max)) {
    throw new Error(
      `A stored rating of ${rating} is outside the ratingScale setting, ${min} to ${max}: restore the scale that it was given on`,
    );
  }
  if (!isKnownType(type, settings)) {
    throw new Error(
      `Events of type ${type} are stored, but the eventWeights setting lacks it: add it, with weight 0 if it should not count`,
    );
  }
}

/** Whether two events have one user, or are lines of one guest's order. */
function hasSameOwner(a: Event, b: Event): boolean {
  return a.user === b.user && (a.user !== undefined || a.order === b.order);
}

/** The result of scanning one segment. */
export interface ScannedShard extends Shard {
  traffic: Traffic;
}

interface ScanListeners {
  /** Receives each event that has not expired. */
  onEvent?(event: StoredEvent): void;
  onPage?(eventCount: number): Promise<void>;
}

/** Returns the totals of one segment's `pages` for the reports. `now` is the time that expiry is measured at. */
export async function scanTraffic(
  { settings, placements }: Runtime,
  { getProductId }: Catalog,
  { now, pages }: { now: number; pages: AsyncIterable<ActivityRecord[]> },
  { onEvent, onPage }: ScanListeners = {},
): Promise<Traffic> {
  const { experimentRuns } = await placements.read();
  const builder = new TrafficBuilder({ settings, now, getProductId, experimentRuns });
  for await (const records of pages) {
    let eventCount = 0;
    for (const record of records) {
      if (isImpression(record)) {
        if (!isImpressionExpired(record, settings, now)) builder.addImpression(record);
        continue;
      }
      eventCount++;
      if (isExpired(record, settings, now)) continue;
      builder.addEvent(record);
      onEvent?.(record);
    }
    await onPage?.(eventCount);
  }
  return builder.finish();
}

/** Bounds the memory of a scan. */
interface ShardLimit {
  eventCount: number;
  /** Receives a shard once it has `eventCount` events, and its last user is complete. */
  onFullShard(shard: Shard): Promise<void>;
}

/** Scans one segment once, for both the model and the reports. With `limit`, it returns only the segment's last shard. */
export async function scanShard(
  { runtime, run }: { runtime: Runtime; run: Run },
  catalog: Catalog,
  task: ScanTask,
  onPage?: ScanListeners['onPage'],
  limit?: ShardLimit,
): Promise<ScannedShard> {
  const { settings } = runtime;
  const context = { settings, now: run.startedAt, getProductId: catalog.getProductId };
  let builder = new ShardBuilder(context);
  let previous: Event | undefined;
  const fullShards: Shard[] = [];
  const onEvent = (stored: StoredEvent): void => {
    const event = rescaleRating(stored, settings.ratingScale);
    assertInterpretable(event, settings);
    if (limit && previous && builder.eventCount >= limit.eventCount && !hasSameOwner(event, previous)) {
      fullShards.push(builder.finish());
      builder = new ShardBuilder(context);
    }
    builder.add(event);
    previous = event;
  };
  const finishPage = async (eventCount: number): Promise<void> => {
    for (const shard of fullShards.splice(0)) await limit?.onFullShard(shard);
    await onPage?.(eventCount);
  };
  const pages = readSegment({ runtime, run }, task);
  const traffic = await scanTraffic(runtime, catalog, { now: run.startedAt, pages }, { onEvent, onPage: finishPage });
  return { ...builder.finish(), traffic };
}
