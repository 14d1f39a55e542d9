import type { UserProfile } from '../../algorithms/serving-context.ts';
import type { Catalog } from '../../domain/catalog/catalog.ts';
import { DAY_MS, LIMITS } from '../../domain/limits.ts';
import { findSortedIndex } from '../../math/id-index.ts';

/** The number of ignored impressions that have no effect. */
const TOLERATED_IMPRESSIONS = 2;
/** Each further ignored impression multiplies the item's relevance by this. */
const IMPRESSION_DISCOUNT = 0.5;

/** Impression discounting: returns a factor below 1 for each product shown repeatedly since the user's last event on it. */
export function computePenalties(
  { impressions = [], history }: UserProfile,
  { getProductId }: Catalog,
  time: number,
): Map<string, number> {
  const ignoredCounts = new Map<string, number>();
  for (const { at, items } of impressions) {
    if (at < time - LIMITS.recentImpressionDays * DAY_MS) continue;
    for (const id of new Set(items.map(getProductId))) {
      const lastEventTime = history.at?.[findSortedIndex(history.items, id)] ?? -Infinity;
      if (at > lastEventTime) ignoredCounts.set(id, (ignoredCounts.get(id) ?? 0) + 1);
    }
  }
  const penalties = new Map<string, number>();
  for (const [id, count] of ignoredCounts) {
    if (count <= TOLERATED_IMPRESSIONS) continue;
    penalties.set(id, Math.max(IMPRESSION_DISCOUNT ** (count - TOLERATED_IMPRESSIONS), 1 / LIMITS.boostFactor));
  }
  return penalties;
}
