import { type Event, isRefund } from '../domain/events/event.ts';
import { isVisitorUser } from '../domain/visitors.ts';
import { buildCsrFromPairs, createPairAxis } from '../math/csr-from-pairs.ts';
import { type CsrMatrix, getDegree } from '../math/csr-matrix.ts';
import { compareIds, IdIndex } from '../math/id-index.ts';
import { rankIds } from '../math/id-ranking.ts';
import { type Activity, countActivity, mergeActivity } from './activity.ts';
import { type AggregatedEvents, type AggregationContext, aggregateEvents } from './aggregate-events.ts';
import { type EventLog, EventLogBuilder, iterateEvents, UNDATED } from './event-log.ts';
import type { InteractionMatrix } from './interactions.ts';
import { countTrendUsers, type TrendCounts } from './popularity.ts';
import { concatenateSequences } from './sequences.ts';
import { addVerifiedUsers, createVerifiedUsers, selectAdmittedEvents, type VerifiedUsers } from './visitor-quota.ts';

/** The aggregated events of a subset of the users. No user is in two shards, though an order may be. */
export interface Shard extends Omit<AggregatedEvents, 'refundedRows'>, TrendCounts {
  events: number;
  activity: Activity;
  /** Events by `${type} ${via}`. */
  via: Map<string, number>;
  /** The events of visitors with no purchase. They are counted only in `events` and `via` until `admitVisitorEvents`. */
  visitorEvents?: EventLog;
}

/** The parts of a `Shard` that hold no user. Those of several shards can be added. */
export type EventCounts = Pick<Shard, 'events' | 'via' | 'activity' | 'recent' | 'earlier'>;

function aggregateLog(log: EventLog, context: AggregationContext): AggregatedEvents & Omit<Shard, 'events' | 'via'> {
  const { interactions, ...aggregated } = aggregateEvents(log, context);
  return {
    ...aggregated,
    // A shard is stored, and merging does not read its transpose.
    interactions: { ...interactions, transposed: undefined },
    ...countTrendUsers(log, context),
    activity: countActivity(log, context),
  };
}

/** Collects events and aggregates them into a `Shard`. */
export class ShardBuilder {
  private readonly log = new EventLogBuilder();
  /** Visitors' events other than purchases. `finish` moves those of `buyingVisitors` to `log`. */
  private readonly visitorLog = new EventLogBuilder();
  private readonly buyingVisitors = new Set<string | undefined>();
  private readonly via = new Map<string, number>();
  private readonly viaKeys = new IdIndex();
  /** Pairs of a purchase's row and the index of its key in `viaKeys`, to discount the purchase if it is refunded. */
  private readonly labeledPurchases: number[] = [];
  private readonly context: AggregationContext;

  constructor(context: AggregationContext) {
    this.context = context;
  }

  get eventCount(): number {
    return this.log.length + this.visitorLog.length;
  }

  add(event: Event): void {
    if (event.via !== undefined) {
      const type = isRefund(event) ? 'refund' : event.type;
      const key = `${type} ${event.via}`;
      this.via.set(key, (this.via.get(key) ?? 0) + 1);
      if (type === 'purchase') this.labeledPurchases.push(this.log.length, this.viaKeys.add(key));
    }
    const isVisitor = event.user !== undefined && isVisitorUser(event.user);
    if (isVisitor && event.type === 'purchase') this.buyingVisitors.add(event.user);
    (isVisitor && event.type !== 'purchase' ? this.visitorLog : this.log).add(event);
  }

  finish(): Shard {
    const { eventCount } = this;
    const unverified = new EventLogBuilder();
    for (const event of iterateEvents(this.visitorLog.finish())) {
      (this.buyingVisitors.has(event.user) ? this.log : unverified).add(event);
    }
    const { refundedRows, ...aggregated } = aggregateLog(this.log.finish(), this.context);
    this.discountPurchases(new Set(refundedRows));
    return {
      ...aggregated,
      events: eventCount,
      via: this.via,
      visitorEvents: unverified.length > 0 ? unverified.finish() : undefined,
    };
  }

  private discountPurchases(rows: Set<number>): void {
    for (let index = 0; index < this.labeledPurchases.length; index += 2) {
      if (!rows.has(this.labeledPurchases[index])) continue;
      const key = this.viaKeys.ids[this.labeledPurchases[index + 1]];
      const count = (this.via.get(key) ?? 0) - 1;
      if (count > 0) this.via.set(key, count);
      else this.via.delete(key);
    }
  }
}

/** Adds `source` to `target`, and returns `target`. */
export function addCounts(target: Map<string, number>, source: Map<string, number>): Map<string, number> {
  for (const [key, count] of source) target.set(key, (target.get(key) ?? 0) + count);
  return target;
}

function sumCounts(counts: Map<string, number>[]): Map<string, number> {
  return counts.reduce(addCounts, new Map());
}

function buildSortedUnion(lists: string[][]): IdIndex {
  return new IdIndex(rankIds(lists.flat()).sorted);
}

/**
 * Merges the rows of `parts` that `isIncluded` accepts, in the order of the users' ids. `itemMappings` has, for each
 * part, the index in `items` of each of its item indices.
 */
export function mergeInteractions(
  parts: InteractionMatrix[],
  items: string[],
  itemMappings: Int32Array[],
  isIncluded: (row: number) => boolean = () => true,
): InteractionMatrix {
  const users: { id: string; part: number; row: number }[] = [];
  for (const [part, { users: ids }] of parts.entries()) {
    for (let row = 0; row < ids.length; row++) if (isIncluded(row)) users.push({ id: ids[row], part, row });
  }
  users.sort((a, b) => compareIds(a.id, b.id));
  const pairCount = users.reduce((sum, { part, row }) => sum + getDegree(parts[part], row), 0);
  const merged: InteractionMatrix = {
    users: users.map(({ id }) => id),
    items,
    rowOffsets: new Int32Array(users.length + 1),
    itemIndices: new Int32Array(pairCount),
    flags: new Uint8Array(pairCount),
    strength: new Float32Array(pairCount),
    rating: parts.some(({ rating }) => rating) ? new Float64Array(pairCount) : undefined,
    at: parts.some(({ at }) => at) ? new Float64Array(pairCount) : undefined,
    sequences: concatenateSequences(parts, users),
  };
  let targetPair = 0;
  for (const [user, { part, row }] of users.entries()) {
    const { rowOffsets, itemIndices, flags, strength, rating, at } = parts[part];
    for (let sourcePair = rowOffsets[row]; sourcePair < rowOffsets[row + 1]; sourcePair++, targetPair++) {
      merged.itemIndices[targetPair] = itemMappings[part][itemIndices[sourcePair]];
      merged.flags[targetPair] = flags[sourcePair];
      merged.strength[targetPair] = strength[sourcePair];
      if (merged.rating) merged.rating[targetPair] = rating ? rating[sourcePair] : Number.NaN;
      if (merged.at) merged.at[targetPair] = at ? at[sourcePair] : UNDATED;
    }
    merged.rowOffsets[user + 1] = targetPair;
  }
  return merged;
}

function mergeBaskets(shards: Shard[], orders: IdIndex, items: number, itemMappings: Int32Array[]): CsrMatrix {
  const lineCount = shards.reduce((sum, { baskets }) => sum + baskets.columnIndices.length, 0);
  const order = new Int32Array(lineCount);
  const item = new Int32Array(lineCount);
  let line = 0;
  for (const [part, { baskets, orders: ids }] of shards.entries()) {
    for (const [entry, index] of baskets.columnIndices.entries()) item[line + entry] = itemMappings[part][index];
    for (const [row, id] of ids.entries()) {
      order.fill(orders.indexOf(id), line, line + getDegree(baskets, row));
      line += getDegree(baskets, row);
    }
  }
  return buildCsrFromPairs(createPairAxis(order, orders.ids.length), createPairAxis(item, items)).matrix;
}

/** Returns the shard of those events of `visitorLogs` that are within the quotas. */
export function aggregateVisitorEvents(
  visitorLogs: EventLog[],
  verified: VerifiedUsers,
  catalogItems: string[],
  context: AggregationContext,
): Shard {
  const admitted = selectAdmittedEvents(visitorLogs, verified, new Set(catalogItems), context);
  return { ...aggregateLog(admitted, context), events: 0, via: new Map() };
}

/** Returns `shards` and one more, of those of their `visitorEvents` that are within the quotas. */
export function admitVisitorEvents(shards: Shard[], catalogItems: string[], context: AggregationContext): Shard[] {
  const logs = shards.flatMap(({ visitorEvents }) => visitorEvents ?? []);
  if (logs.length === 0) return shards;
  const verified = createVerifiedUsers();
  for (const { interactions } of shards) addVerifiedUsers(verified, interactions);
  return [...shards, aggregateVisitorEvents(logs, verified, catalogItems, context)];
}

/** Merges `shards`. The result equals one aggregation of all their events, however the users were partitioned. */
export function mergeShards(shards: Shard[], extraItems: string[]): Shard {
  const parts = shards.map(({ interactions }) => interactions);
  const items = buildSortedUnion([extraItems, ...parts.map((part) => part.items)]);
  const orders = buildSortedUnion(shards.map((shard) => shard.orders));
  const itemMappings = parts.map((part) => Int32Array.from(part.items, (id) => items.indexOf(id)));
  return {
    interactions: mergeInteractions(parts, items.ids, itemMappings),
    baskets: mergeBaskets(shards, orders, items.ids.length, itemMappings),
    orders: orders.ids,
    events: shards.reduce((sum, { events }) => sum + events, 0),
    activity: mergeActivity(shards.map(({ activity }) => activity)),
    recent: sumCounts(shards.map(({ recent }) => recent)),
    earlier: sumCounts(shards.map(({ earlier }) => earlier)),
    via: sumCounts(shards.map(({ via }) => via)),
  };
}
