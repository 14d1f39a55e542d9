import { isExpired } from '../../domain/events/event.ts';
import { isImpressionExpired } from '../../domain/events/impression.ts';
import { hasExploration } from '../../domain/placements/placement.ts';
import { accumulateDelta } from '../../evaluation/online/delta.ts';
import { limitItemStatistics, limitUnknownPlacements } from '../../evaluation/online/snapshot.ts';
import { TrafficBuilder } from '../../evaluation/online/traffic-builder.ts';
import { type ActivityRecord, isImpression } from '../../storage/activity-rows.ts';
import type { Control } from '../../storage/control.ts';
import type { Runtime } from '../runtime.ts';
import type { DeltaTracker } from './changes.ts';

/** Tracks the reports and exploration's counts. Returns undefined if there has never been a placement to report on. */
export async function trackReports(
  runtime: Runtime,
  { checkedAt = 0 }: Control,
  endTime: number,
): Promise<DeltaTracker | undefined> {
  const { settings, reportStore, reportDeltaStore } = runtime;
  const [{ placements, experimentRuns }, snapshot] = await Promise.all([
    runtime.placements.read(),
    reportStore.readIfIntact(),
  ]);
  if (!snapshot && placements.size === 0) return undefined;
  // A rebuild that finds no traffic stores no snapshot.
  const startTime = snapshot?.computedAt ?? checkedAt;
  const stored = await reportDeltaStore.readIfIntact();
  const previous = stored && stored.startTime >= startTime ? stored : undefined;
  // Expiry is measured at the rebuild's time, so that the records which it counted are the ones subtracted.
  const now = startTime || endTime;

  function addRecords(builder: TrafficBuilder, records: ActivityRecord[]): void {
    for (const record of records) {
      if (isImpression(record)) {
        if (!isImpressionExpired(record, settings, now)) builder.addImpression(record);
      } else if (!isExpired(record, settings, now)) builder.addEvent(record);
    }
  }

  return {
    cursorTime: previous?.endTime ?? startTime,
    start({ getProductId }) {
      const context = { settings, now, getProductId, experimentRuns };
      const [beforeBuilder, afterBuilder] = [new TrafficBuilder(context), new TrafficBuilder(context)];
      return {
        addPartition(before, after) {
          addRecords(beforeBuilder, before);
          addRecords(afterBuilder, after);
        },
        finish() {
          const { days, items, runs } = accumulateDelta(previous ?? {}, beforeBuilder.finish(), afterBuilder.finish());
          limitUnknownPlacements(days, placements);
          const exploring = new Map(placements.entries().filter(([, placement]) => hasExploration(placement)));
          const delta = { days, runs, items: limitItemStatistics(items, exploring) };
          return reportDeltaStore.write({ ...delta, startTime: previous?.startTime ?? startTime, endTime }, endTime);
        },
      };
    },
  };
}
