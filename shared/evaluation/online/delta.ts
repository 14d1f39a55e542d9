import { DAY_MS } from '../../domain/limits.ts';
import type { ItemStatistics } from '../../domain/reports/item-statistics.ts';
import type { RunOutcomes } from './outcomes.ts';
import type { ReportSnapshot } from './snapshot.ts';
import { createTraffic, mergeTraffic, type Traffic } from './traffic.ts';

/** The totals of `Traffic`, which in a difference may be negative. */
export type TrafficTotals = Omit<Traffic, 'clickTypes'>;

/** What the changes from `startTime`, the last rebuild's, to `endTime` add to its reports. */
export interface ReportDelta extends TrafficTotals {
  startTime: number;
  endTime: number;
}

/** A smaller figure is the rounding error of a sum of prices. */
const EPSILON = 1e-6;

function addTotals(parts: Partial<TrafficTotals>[]): TrafficTotals {
  return mergeTraffic(parts.map((part) => ({ ...createTraffic(), ...part })));
}

/** Replaces each figure in `totals` by its result. */
function mapFigures({ days, items, runs }: TrafficTotals, convert: (figure: number) => number): void {
  const variants = [...runs.values()].flatMap((run) => [...run.variants.values()]);
  for (const figuresByKey of [...days.values(), ...items.values(), ...variants.map((v) => v.revenueHistogram)]) {
    for (const [key, figures] of figuresByKey) {
      const converted = Object.entries(figures).map(([name, figure]) => [name, convert(figure)] as const);
      const entries = figuresByKey as Map<unknown, object>;
      if (converted.every(([, figure]) => Math.abs(figure) < EPSILON)) entries.delete(key);
      else entries.set(key, Object.fromEntries(converted));
    }
  }
  for (const run of runs.values()) run.crossoverUsers = convert(run.crossoverUsers);
  for (const variant of variants) [variant.users, variant.buyers] = [variant.users, variant.buyers].map(convert);
}

/** Returns `delta` + `after` − `before`, without the entries that cancel. */
export function accumulateDelta(delta: Partial<TrafficTotals>, before: Traffic, after: Traffic): TrafficTotals {
  const negated = addTotals([before]);
  mapFigures(negated, (figure) => -figure);
  const sum = addTotals([delta, after, negated]);
  mapFigures(sum, (figure) => figure);
  return sum;
}

/** A change that raced with a scan can be subtracted though it was not counted, so sums are clamped at zero. */
function addClamped(base: Partial<TrafficTotals>, delta: Partial<TrafficTotals>): TrafficTotals {
  const sum = addTotals([base, delta]);
  mapFigures(sum, (figure) => Math.max(0, figure));
  return sum;
}

/** Returns the days and runs of `snapshot` plus `delta`, which changes no frozen run and lowers no expired day. */
export function applyReportDelta(
  snapshot: ReportSnapshot | undefined,
  delta: ReportDelta,
): Pick<ReportSnapshot, 'days' | 'runs'> {
  const { impressionHorizon = 0, attributionHorizon = 0, days = new Map() } = snapshot ?? {};
  const storedRuns = snapshot?.runs ?? new Map<string, RunOutcomes>();
  const changes = addTotals([{ days: delta.days, runs: delta.runs }]);
  for (const [day, counts] of changes.days.values().flatMap((byDay) => byDay.entries())) {
    for (const name of Object.keys(counts) as (keyof typeof counts)[]) {
      const horizon = name === 'impressions' ? impressionHorizon : attributionHorizon;
      if (day * DAY_MS < horizon) counts[name] = Math.max(0, counts[name]);
    }
  }
  const sum = addClamped({ days, runs: storedRuns }, changes);
  for (const [key, run] of storedRuns) if (run.isFrozen) sum.runs.set(key, run);
  return { days: sum.days, runs: sum.runs };
}

/** Returns `statistics` plus `delta`. */
export function applyItemDelta(statistics: ItemStatistics, delta: ReportDelta): ItemStatistics {
  return addClamped({ items: statistics }, { items: delta.items }).items;
}
