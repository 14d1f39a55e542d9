import type { ItemCounts, ItemStatistics } from '../../domain/reports/item-statistics.ts';
import { addRunOutcomes, createRunOutcomes, type RunOutcomes } from './outcomes.ts';

/** The additive figures of one placement on one UTC day. */
export interface DayCounts {
  impressions: number;
  clicks: number;
  orders: number;
  revenue: number;
  unpricedPurchases: number;
}

/** By placement id, and then by the number of days since 1970. */
export type DailyCounts = Map<string, Map<number, DayCounts>>;

/** The totals of a set of users. It holds no user's id. */
export interface Traffic {
  days: DailyCounts;
  items: ItemStatistics;
  /** By run key. */
  runs: Map<string, RunOutcomes>;
  /** The event types that clicks had, whose retention limits attribution. */
  clickTypes: Set<string>;
}

/** The key in `DailyCounts` of the totals over all placements. No placement has this id. */
export const ALL_PLACEMENTS = '*';

/** Creates the totals of no users. */
export function createTraffic(): Traffic {
  return { days: new Map(), items: new Map(), runs: new Map(), clickTypes: new Set() };
}

/** Creates the figures of a day without traffic. */
export function createDayCounts(): DayCounts {
  return { impressions: 0, clicks: 0, orders: 0, revenue: 0, unpricedPurchases: 0 };
}

/** Returns the mutable figures of `placement` on `day`, inserting them if absent. */
export function getDayCounts(days: DailyCounts, placement: string, day: number): DayCounts {
  return days.getOrInsertComputed(placement, () => new Map()).getOrInsertComputed(day, createDayCounts);
}

/** Returns the mutable counts of `product` in `placement`, inserting them if absent. */
export function getItemCounts(items: ItemStatistics, placement: string, product: string): ItemCounts {
  return items
    .getOrInsertComputed(placement, () => new Map())
    .getOrInsertComputed(product, () => ({ impressions: 0, clicks: 0 }));
}

/** Adds each field of `source` to that of `target`, and returns `target`. */
export function addCounts<Counts extends Record<keyof Counts, number>>(target: Counts, source: Counts): Counts {
  for (const name in source) (target[name] as number) += source[name];
  return target;
}

/** Sums the totals of disjoint sets of users. */
export function mergeTraffic(parts: Traffic[]): Traffic {
  const merged = createTraffic();
  for (const { days, items, runs, clickTypes } of parts) {
    for (const [placement, byDay] of days)
      for (const [day, counts] of byDay) addCounts(getDayCounts(merged.days, placement, day), counts);
    for (const [placement, byProduct] of items)
      for (const [product, counts] of byProduct) addCounts(getItemCounts(merged.items, placement, product), counts);
    for (const [run, outcomes] of runs)
      addRunOutcomes(merged.runs.getOrInsertComputed(run, createRunOutcomes), outcomes);
    for (const type of clickTypes) merged.clickTypes.add(type);
  }
  return merged;
}
