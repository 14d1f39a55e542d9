import type { ItemStatistics } from '../../domain/reports/item-statistics.ts';
import { applyItemDelta, applyReportDelta, type ReportDelta } from '../../evaluation/online/delta.ts';
import type { ReportSnapshot } from '../../evaluation/online/snapshot.ts';
import type { Stores } from '../../storage/stores.ts';

type CurrentReports = Pick<ReportSnapshot, 'days' | 'runs' | 'computedAt'> & Partial<ReportSnapshot>;

/** Returns the last rebuild's reports, with what refreshes have added since. */
export async function readCurrentReports(stores: Stores): Promise<CurrentReports | undefined> {
  const [snapshot, delta] = await Promise.all([stores.reportStore.read(), stores.reportDeltaStore.readIfIntact()]);
  if (!delta || delta.startTime < (snapshot?.computedAt ?? 0)) return snapshot;
  return { ...snapshot, ...applyReportDelta(snapshot, delta), computedAt: delta.endTime };
}

/** Creates a reader of the last rebuild's item statistics, with what refreshes have added since. */
export function createItemStatisticsLoader(stores: Stores): () => Promise<ItemStatistics> {
  const { itemStatisticsStore, reportDeltaStore } = stores;
  let last: { stored?: ItemStatistics; delta: ReportDelta; sum: ItemStatistics } | undefined;
  return async () => {
    const [stored, delta] = await Promise.all([itemStatisticsStore.read(), reportDeltaStore.readIfIntact()]);
    if (!delta || delta.startTime < itemStatisticsStore.getCachedTime()) return stored ?? new Map();
    if (last?.delta !== delta || last.stored !== stored)
      last = { stored, delta, sum: applyItemDelta(stored ?? new Map(), delta) };
    return last.sum;
  };
}
