// Anyone can create visitors through the public routes. These quotas bound their effect on other users' lists.
// A visitor with no purchase is unverified. Every other user is known to the shop's own server.

import type { Event } from '../domain/events/event.ts';
import { DAY_MS } from '../domain/limits.ts';
import { getDegree } from '../math/csr-matrix.ts';
import { type AggregationContext, aggregateEvents } from './aggregate-events.ts';
import { type EventLog, EventLogBuilder, iterateEvents } from './event-log.ts';
import { getInteractions, type InteractionMatrix } from './interactions.ts';

/** Unverified visitors that one item may gain in a UTC day, besides `DAILY_GROWTH` times its users so far. */
const DAILY_BASE_QUOTA = 3;
const DAILY_GROWTH = 0.1;
/** A visitor with more items is not admitted, which bounds the items that one visitor can link. */
const MAX_VISITOR_ITEMS = 30;

function selectEvents(logs: EventLog[], isIncluded: (event: Event) => boolean): EventLog {
  const builder = new EventLogBuilder();
  for (const log of logs) for (const event of iterateEvents(log)) if (isIncluded(event)) builder.add(event);
  return builder.finish();
}

/** The users whom the quotas are relative to. */
export interface VerifiedUsers {
  userCount: number;
  /** Has only the items with a user. */
  countsByItem: Map<string, number>;
}

/** Creates the counts of no users. */
export function createVerifiedUsers(): VerifiedUsers {
  return { userCount: 0, countsByItem: new Map() };
}

/** Adds the users of `interactions` to `verified`. */
export function addVerifiedUsers(verified: VerifiedUsers, { users, items, itemIndices }: InteractionMatrix): void {
  const { countsByItem } = verified;
  const counts = new Int32Array(items.length);
  for (const item of itemIndices) counts[item]++;
  for (const [item, id] of items.entries())
    if (counts[item] > 0) countsByItem.set(id, (countsByItem.get(id) ?? 0) + counts[item]);
  verified.userCount += users.length;
}

/** Groups users by the UTC day of their last event, oldest first, so that ids created in advance gain nothing. */
function groupByLastActiveDay(interactions: InteractionMatrix): number[][] {
  const getLastDay = (user: number): number =>
    Math.floor((getInteractions(interactions, user).at ?? []).values().reduce((a, b) => Math.max(a, b), 0) / DAY_MS);
  const activeUsers = interactions.users.keys().filter((user) => getDegree(interactions, user) > 0);
  return [...Map.groupBy(activeUsers, getLastDay)].sort(([a], [b]) => a - b).map(([, users]) => users);
}

/**
 * Returns the events of the unverified visitors that may train the model. Day by day, a visitor is admitted only if
 * each of its items is in `catalogItems` or has a verified user, and is under both of its quotas: the daily one, and
 * in total its verified users plus one, times the shop's ratio of unverified to verified users.
 */
export function selectAdmittedEvents(
  unverifiedLogs: EventLog[],
  verified: VerifiedUsers,
  catalogItems: ReadonlySet<string>,
  context: AggregationContext,
): EventLog {
  const log = selectEvents(unverifiedLogs, () => true);
  const { interactions } = aggregateEvents(log, context);
  const { users, items, rowOffsets, itemIndices } = interactions;
  const verifiedCounts = items.map((id) => verified.countsByItem.get(id) ?? 0);
  // Infinite in a shop with no verified user, where only the daily quota applies.
  const visitorRatio = users.length / verified.userCount;
  const admittedCounts = new Int32Array(items.length);
  /** Returns the value of `admittedCounts` that `item` may reach by the end of a day that begins now. */
  function computeDailyLimit(item: number): number {
    if (verifiedCounts[item] === 0 && !catalogItems.has(items[item])) return 0;
    const dailyQuota = DAILY_BASE_QUOTA + DAILY_GROWTH * (verifiedCounts[item] + admittedCounts[item]);
    const totalQuota = Math.max(DAILY_BASE_QUOTA, (verifiedCounts[item] + 1) * visitorRatio);
    return Math.floor(Math.min(totalQuota, admittedCounts[item] + dailyQuota));
  }

  const admitted = new Set<string | undefined>();
  for (const visitorsOfDay of groupByLastActiveDay(interactions)) {
    const limits = new Map<number, number>();
    const hasQuota = (item: number): boolean =>
      admittedCounts[item] < limits.getOrInsertComputed(item, computeDailyLimit);
    for (const user of visitorsOfDay) {
      const userItems = itemIndices.subarray(rowOffsets[user], rowOffsets[user + 1]);
      if (userItems.length > MAX_VISITOR_ITEMS || !userItems.every(hasQuota)) continue;
      for (const item of userItems) admittedCounts[item]++;
      admitted.add(users[user]);
    }
  }
  // Events that aggregation discards, such as a removed cart line, must not add their items to the model's index.
  const admittedItems = new Set(items.filter((_, item) => admittedCounts[item] > 0));
  const { getProductId = (id: string): string => id } = context;
  return selectEvents([log], ({ user, item }) => admitted.has(user) && admittedItems.has(getProductId(item)));
}
