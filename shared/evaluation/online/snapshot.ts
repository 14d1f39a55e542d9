import { getRetentionMs } from '../../domain/events/event.ts';
import { DAY_MS, LIMITS } from '../../domain/limits.ts';
import type { ExperimentRun } from '../../domain/placements/experiment.ts';
import type { ItemStatistics } from '../../domain/reports/item-statistics.ts';
import type { Settings } from '../../domain/settings.ts';
import { createRunOutcomes, type RunOutcomes } from './outcomes.ts';
import { ALL_PLACEMENTS, type DailyCounts, getDayCounts, type Traffic } from './traffic.ts';

/** What a rebuild stores for the reports. Times are epoch milliseconds. */
export interface ReportSnapshot extends Omit<Traffic, 'items'> {
  computedAt: number;
  attributionWindowDays: number;
  /** Impressions from before this time may have expired. */
  impressionHorizon: number;
  /** Purchases from before this time may have expired, or lost their clicks to expiry. */
  attributionHorizon: number;
}

/** What `createSnapshot` needs besides the totals. */
export interface SnapshotContext {
  settings: Settings;
  now: number;
  /** The placements that exist at present. */
  placements: ReadonlyMap<string, unknown>;
  experimentRuns: ExperimentRun[];
}

const ATTRIBUTED_COUNTS = ['clicks', 'orders', 'revenue', 'unpricedPurchases'] as const;

/** Raises each figure of `snapshot` that expiry may have lowered to its previous value. */
function restoreExpiredDays(snapshot: ReportSnapshot, previousDays: DailyCounts): void {
  for (const [placement, byDay] of previousDays) {
    for (const [day, previous] of byDay) {
      const names = [
        ...(day * DAY_MS < snapshot.impressionHorizon ? (['impressions'] as const) : []),
        ...(day * DAY_MS < snapshot.attributionHorizon ? ATTRIBUTED_COUNTS : []),
      ];
      for (const name of names.filter((candidate) => previous[candidate] > 0)) {
        const counts = getDayCounts(snapshot.days, placement, day);
        counts[name] = Math.max(counts[name], previous[name]);
      }
    }
  }
}

/** Any caller can make up a placement id, so only the busiest of those that do not exist are kept. */
export function limitUnknownPlacements(days: DailyCounts, placements: SnapshotContext['placements']): void {
  const unknown = [...days]
    .filter(([id]) => id !== ALL_PLACEMENTS && !placements.has(id))
    .map(([id, byDay]) => ({
      id,
      volume: byDay.values().reduce((sum, { impressions, clicks }) => sum + impressions + clicks, 0),
    }))
    .sort((a, b) => b.volume - a.volume);
  for (const { id } of unknown.slice(LIMITS.reportedDeletedPlacements)) days.delete(id);
}

/** Combines the totals of the stored records with what `previous` knows of records that have since expired. */
export function createSnapshot(
  traffic: Traffic,
  previous: ReportSnapshot | undefined,
  { settings, now, placements, experimentRuns }: SnapshotContext,
): ReportSnapshot {
  const { attributionWindowDays, impressionRetentionDays } = settings;
  const clickTypes = traffic.clickTypes.union(previous?.clickTypes ?? new Set<string>());
  const purchaseHorizon = now - getRetentionMs('purchase', settings);
  const clickHorizons = Array.from(clickTypes, (type) => now - getRetentionMs(type, settings));
  // The horizons never recede, because a longer retention does not restore deleted records.
  const impressionHorizon = Math.max(previous?.impressionHorizon ?? 0, now - impressionRetentionDays * DAY_MS);
  const attributionHorizon = Math.max(
    previous?.attributionHorizon ?? 0,
    purchaseHorizon,
    ...clickHorizons.map((horizon) => Math.min(now, horizon + attributionWindowDays * DAY_MS)),
  );
  const selectOutcomes = ({ run, startedAt }: ExperimentRun): [string, RunOutcomes] => {
    const current = traffic.runs.get(run) ?? createRunOutcomes();
    const earlier = previous?.runs.get(run);
    const isFrozen = earlier?.isFrozen || startedAt < Math.max(impressionHorizon, purchaseHorizon);
    return [run, isFrozen ? { ...(earlier ?? current), isFrozen } : current];
  };
  const snapshot: ReportSnapshot = {
    computedAt: now,
    attributionWindowDays,
    impressionHorizon,
    attributionHorizon,
    clickTypes,
    days: traffic.days,
    runs: new Map(experimentRuns.map(selectOutcomes)),
  };
  if (previous) restoreExpiredDays(snapshot, previous.days);
  limitUnknownPlacements(snapshot.days, placements);
  return snapshot;
}

/** Keeps the counts of existing placements, and of the most displayed products up to `LIMITS.itemStatistics`. */
export function limitItemStatistics(items: ItemStatistics, placements: SnapshotContext['placements']): ItemStatistics {
  const entries = [...items]
    .filter(([placement]) => placements.has(placement))
    .flatMap(([placement, byProduct]) => Array.from(byProduct, ([product, counts]) => ({ placement, product, counts })))
    .sort((a, b) => b.counts.impressions - a.counts.impressions);
  const limited: ItemStatistics = new Map();
  for (const { placement, product, counts } of entries.slice(0, LIMITS.itemStatistics)) {
    limited.getOrInsertComputed(placement, () => new Map()).set(product, counts);
  }
  return limited;
}
