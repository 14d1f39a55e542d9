import { DAY_MS } from '../domain/limits.ts';
import { compareIds } from '../math/id-index.ts';
import type { Ranking } from '../math/neighbor-list.ts';
import { type AggregationContext, aggregateEvents } from './aggregate-events.ts';
import { type EventLog, EventLogBuilder, getEventAt } from './event-log.ts';
import { DISLIKED, type InteractionMatrix, LIKED } from './interactions.ts';

const RECENT_DAYS = 7;
const EARLIER_DAYS = 28;
const TRENDING_LENGTH = 1000;
const PAGE_LENGTH = 4000;

/** Adds each item's users whose pair has `flag` to `userCounts`, and returns it. */
export function countUsersPerItem(
  interactions: InteractionMatrix,
  flag: number,
  userCounts: Int32Array = new Int32Array(interactions.items.length),
): Int32Array {
  for (let pair = 0; pair < interactions.itemIndices.length; pair++)
    if (interactions.flags[pair] & flag) userCounts[interactions.itemIndices[pair]]++;
  return userCounts;
}

/** Applies `rankByLikes` to `interactions`. */
export function buildPopularPages(interactions: InteractionMatrix): Ranking[] {
  return rankByLikes(
    interactions.items,
    countUsersPerItem(interactions, LIKED),
    countUsersPerItem(interactions, DISLIKED),
  );
}

/**
 * Ranks items by like count, in pages. Items with only dislikes come last with a score of 0, which excludes them from
 * backfill.
 */
export function rankByLikes(ids: string[], likes: Int32Array, dislikes: Int32Array): Ranking[] {
  const order = [...likes.keys()].filter((item) => likes[item] + dislikes[item] > 0);
  order.sort((a, b) => likes[b] - likes[a] || a - b);
  return Array.from({ length: Math.ceil(order.length / PAGE_LENGTH) }, (_, page) => {
    const items = order.slice(page * PAGE_LENGTH, (page + 1) * PAGE_LENGTH);
    return {
      ids: items.map((item) => ids[item]),
      score: Float32Array.from(items, (item) => likes[item]),
    };
  });
}

function countLikesBetween(
  log: EventLog,
  context: AggregationContext,
  startTime: number,
  endTime: number,
): Map<string, number> {
  const window = new EventLogBuilder();
  log.at?.forEach((at, row) => {
    if (at >= startTime && at < endTime) window.add(getEventAt(log, row));
  });
  const { interactions } = aggregateEvents(window.finish(), context);
  return new Map(
    Array.from(countUsersPerItem(interactions, LIKED), (users, item) => [interactions.items[item], users]),
  );
}

/** Distinct users per item. Counts over separate users can be added. */
export interface TrendCounts {
  recent: Map<string, number>;
  earlier: Map<string, number>;
}

/** Counts each item's users in the last `RECENT_DAYS`, and in the `EARLIER_DAYS` before them. */
export function countTrendUsers(log: EventLog, context: AggregationContext): TrendCounts {
  const weekStart = context.now - RECENT_DAYS * DAY_MS;
  return {
    recent: countLikesBetween(log, context, weekStart, Number.POSITIVE_INFINITY),
    earlier: countLikesBetween(log, context, weekStart - EARLIER_DAYS * DAY_MS, weekStart),
  };
}

/** Ranks items by the z-score of their recent user count, under a Poisson model with the earlier rate. */
export function buildTrendingRanking({ recent, earlier }: TrendCounts): Ranking {
  const trending = Array.from(recent, ([id, users]) => {
    const expected = ((earlier.get(id) ?? 0) * RECENT_DAYS) / EARLIER_DAYS;
    return { id, score: (users - expected) / Math.sqrt(expected + 1) };
  })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || compareIds(a.id, b.id))
    .slice(0, TRENDING_LENGTH);
  return { ids: trending.map(({ id }) => id), score: Float32Array.from(trending, ({ score }) => score) };
}
