import { compareIds, findSortedIndex } from '../math/id-index.ts';
import { NO_RANKING, type Ranking } from '../math/neighbor-list.ts';
import { type Activity, type ActivityTable, ANY_TYPE, countUsersBetween, getTriples, NO_ACTIVITY } from './activity.ts';

/** Longest first, so that a shorter window is chosen only if it is better. */
const WINDOW_DAYS = [Number.POSITIVE_INFINITY, 180, 90, 30, 14, 7];
/** Each window is validated on this many consecutive periods at the end of the data. */
const PERIOD_COUNT = 4;
const PERIOD_DAYS = 7;
const VALIDATION_LENGTH = 20;
/** With fewer hits, the choice of a window would be noise. */
const MIN_HIT_COUNT = 100;
const RECENT_LENGTH = 4000;

/**
 * Ranks items by their distinct users on `lastDay` and the `days` before it, which may be infinite. Ties are broken by
 * the users up to `lastDay`, and then by id.
 */
export function rankByActivity(table: ActivityTable, days: number, lastDay: number): Ranking {
  const entries: { id: string; count: number; total: number }[] = [];
  const firstDay = Number.isFinite(days) ? Math.max(0, lastDay - days) : -days;
  for (const [index, id] of table.ids.entries()) {
    const triples = getTriples(table, index);
    const count = countUsersBetween(triples, firstDay, lastDay);
    if (count > 0) entries.push({ id, count, total: countUsersBetween(triples, Number.NEGATIVE_INFINITY, lastDay) });
  }
  entries.sort((a, b) => b.count - a.count || b.total - a.total || compareIds(a.id, b.id));
  return { ids: entries.map(({ id }) => id), score: Float32Array.from(entries, ({ count }) => count) };
}

/** Counts the users, in the period after `originDay`, of the list that a window of `days` gave on that day. */
function countHits(table: ActivityTable, days: number, originDay: number, allTimeIds: readonly string[]): number {
  const recentIds = Number.isFinite(days) ? rankByActivity(table, days, originDay).ids : [];
  const ids = new Set([...recentIds.slice(0, VALIDATION_LENGTH), ...allTimeIds]).values().take(VALIDATION_LENGTH);
  const countUsers = (id: string): number =>
    countUsersBetween(getTriples(table, findSortedIndex(table.ids, id)), originDay + 1, originDay + PERIOD_DAYS);
  return ids.reduce((sum, id) => sum + countUsers(id), 0);
}

/**
 * Returns the window whose ranking best predicts the following week (rolling-origin validation), or infinity for all
 * time. A shorter window must lead by one standard deviation of the hit count.
 */
function choosePopularityWindow(table: ActivityTable): number {
  const hitCounts = WINDOW_DAYS.map(() => 0);
  for (let period = 1; period <= PERIOD_COUNT; period++) {
    const originDay = table.newestDay - period * PERIOD_DAYS;
    const allTimeIds = rankByActivity(table, Number.POSITIVE_INFINITY, originDay).ids.slice(0, VALIDATION_LENGTH);
    for (const [index, days] of WINDOW_DAYS.entries())
      hitCounts[index] += countHits(table, days, originDay, allTimeIds);
  }
  const bestCount = Math.max(...hitCounts);
  if (bestCount < MIN_HIT_COUNT) return Number.POSITIVE_INFINITY;
  return WINDOW_DAYS[hitCounts.findIndex((count) => count >= bestCount - Math.sqrt(bestCount))];
}

/** Returns the ranking of the validated window. It is empty if no window predicts better than all time. */
export function buildRecentRanking(activity: Activity): Ranking {
  const table = activity.get(ANY_TYPE) ?? NO_ACTIVITY;
  const days = choosePopularityWindow(table);
  if (!Number.isFinite(days)) return NO_RANKING;
  const { ids, score } = rankByActivity(table, days, table.newestDay);
  return { ids: ids.slice(0, RECENT_LENGTH), score: score.slice(0, RECENT_LENGTH) };
}
