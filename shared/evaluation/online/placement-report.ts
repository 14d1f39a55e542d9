import { DAY_MS } from '../../domain/limits.ts';
import type { PlacementReport } from '../../domain/reports/responses.ts';
import { compareIds } from '../../math/id-index.ts';
import { ALL_PLACEMENTS, addCounts, createDayCounts, type DailyCounts, type DayCounts } from './traffic.ts';

/** UTC days since 1970, both inclusive. An absent bound is open. */
export interface DayRange {
  firstDay?: number;
  lastDay?: number;
}

type Totals = PlacementReport['totals'];

const NOTE =
  'Revenue here is attributed: it follows a click on a list, and some of it would have come anyway. ' +
  'Only an experiment measures lift.';

/** Removes the floating-point error of a sum of prices. No currency has over four decimals. */
export function roundMoney(amount: number): number {
  return Number(amount.toFixed(4));
}

function formatDay(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

function toMetrics({ impressions, clicks, orders, revenue }: DayCounts): Omit<Totals, 'days'> {
  return {
    impressions,
    clicks,
    clickThroughRate: impressions > 0 ? clicks / impressions : 0,
    orders,
    conversionRate: clicks > 0 ? orders / clicks : 0,
    revenue: roundMoney(revenue),
  };
}

function sumDays(days: [number, DayCounts][]): DayCounts {
  return days.reduce((sum, [, counts]) => addCounts(sum, counts), createDayCounts());
}

/** Reports the days in the range, for each placement that has traffic in it or is one of `placementIds`. */
export function buildPlacementReport(
  dailyCounts: DailyCounts,
  placementIds: Iterable<string>,
  { firstDay, lastDay }: DayRange,
): Omit<PlacementReport, 'attributionWindowDays' | 'updatedAt'> {
  const selectDays = (id: string): [number, DayCounts][] =>
    [...(dailyCounts.get(id) ?? [])]
      .filter(([day]) => day >= (firstDay ?? day) && day <= (lastDay ?? day))
      .sort(([a], [b]) => a - b);
  const summarize = (id: string): Totals => {
    const days = selectDays(id);
    return {
      ...toMetrics(sumDays(days)),
      days: days.map(([day, counts]) => ({ day: formatDay(day), ...toMetrics(counts) })),
    };
  };
  const existingIds = new Set(placementIds);
  return {
    placements: [...existingIds.union(dailyCounts)]
      .filter((id) => id !== ALL_PLACEMENTS)
      .map((id) => ({ id, ...summarize(id) }))
      .filter(({ id, days }) => days.length > 0 || existingIds.has(id))
      .sort((a, b) => b.revenue - a.revenue || b.impressions - a.impressions || compareIds(a.id, b.id)),
    totals: summarize(ALL_PLACEMENTS),
    unpricedPurchases: sumDays(selectDays(ALL_PLACEMENTS)).unpricedPurchases,
    from: firstDay === undefined ? null : formatDay(firstDay),
    to: lastDay === undefined ? null : formatDay(lastDay),
    note: NOTE,
  };
}
