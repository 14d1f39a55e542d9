import { DAY_MS } from '../domain/limits.ts';
import { computePrefixSums, gather, sortByTwoKeys } from '../math/csr-matrix.ts';
import { findSortedIndex } from '../math/id-index.ts';
import { rankIds } from '../math/id-ranking.ts';
import { type AggregationContext, hasEventDetails } from './aggregate-events.ts';
import { type EventLog, NONE, UNDATED } from './event-log.ts';
import { DISLIKED, type InteractionMatrix, LIKED } from './interactions.ts';
import { PairAggregator } from './pair-aggregator.ts';
import { countUsersPerItem } from './popularity.ts';

/**
 * The daily activity of one event type, from which the distinct users of any range of days follow exactly: a user is
 * counted on their last active day in the range. It holds no user ids, and tables of disjoint users can be added.
 */
export interface ActivityTable {
  /** The day of the newest event of any type, or `UNDATED_DAY`. */
  newestDay: number;
  /** In id order. Item i has the values of `triples` from `offsets[i]` up to `offsets[i + 1]`. */
  ids: string[];
  offsets: Int32Array;
  /** For each item, ascending: a day, the days until the same user's next active day (0 for none), a user count. */
  triples: Int32Array;
}

/** The tables by event type, and under `ANY_TYPE` that of all events on liked items. */
export type Activity = Map<string, ActivityTable>;

/** The key of the table of all types. No event type has an empty name. */
export const ANY_TYPE = '';
/** The day of an undated event. */
export const UNDATED_DAY = -1;
/** The table of a type that has no events. */
export const NO_ACTIVITY: ActivityTable = {
  newestDay: UNDATED_DAY,
  ids: [],
  offsets: Int32Array.of(0),
  triples: new Int32Array(),
};

/** Exceeds any number of days between two events, so that a day and a gap fit in one integer key. */
const GAP_RANGE = 2 ** 15;
const NO_PAIR = -1;

/** Returns the UTC day of `time`, counted from 1970. */
export function toDay(time: number): number {
  return time === UNDATED ? UNDATED_DAY : Math.floor(time / DAY_MS);
}

function addUsers(countsByKey: Map<number, number>, day: number, gap: number, userCount: number): void {
  const key = day * GAP_RANGE + gap;
  const sum = (countsByKey.get(key) ?? 0) + userCount;
  if (sum === 0) countsByKey.delete(key);
  else countsByKey.set(key, sum);
}

/** Returns a view of the triples of the item at `index`, which is empty for -1. */
export function getTriples({ offsets, triples }: ActivityTable, index: number): Int32Array {
  return index < 0 ? NO_ACTIVITY.triples : triples.subarray(offsets[index], offsets[index + 1]);
}

/** Builds the columns of one table. A typed array for each item would take several times their memory. */
class TableBuilder {
  newestDay = UNDATED_DAY;
  private readonly ids: string[] = [];
  private readonly offsets = [0];
  private triples = new Int32Array();

  /** Call it in id order. An item without counts is left out. */
  addItem(id: string, countsByKey: Map<number, number>): void {
    if (countsByKey.size === 0) return;
    let offset = this.appendItem(id, 3 * countsByKey.size);
    for (const key of Float64Array.from(countsByKey.keys()).sort()) {
      const day = Math.floor(key / GAP_RANGE);
      this.triples[offset++] = day;
      this.triples[offset++] = key - day * GAP_RANGE;
      this.triples[offset++] = countsByKey.get(key) ?? 0;
      this.newestDay = Math.max(this.newestDay, day);
    }
  }

  /** As `addItem`, for an item of another table. It does not change `newestDay`. */
  addTriples(id: string, triples: Int32Array): void {
    const offset = this.appendItem(id, triples.length);
    this.triples.set(triples, offset);
  }

  /** Reserves `length` values for the item, and returns their offset. */
  private appendItem(id: string, length: number): number {
    const offset = this.offsets[this.ids.length];
    const end = offset + length;
    if (end > this.triples.length) {
      const grown = new Int32Array(2 * end);
      grown.set(this.triples);
      this.triples = grown;
    }
    this.ids.push(id);
    this.offsets.push(end);
    return offset;
  }

  finish(newestDay: number): ActivityTable {
    const { ids, offsets } = this;
    return { newestDay, ids, offsets: Int32Array.from(offsets), triples: this.triples.slice(0, offsets[ids.length]) };
  }
}

/** Counts the users of one item and event type, by active day and the gap to their next one. */
class ItemCounter {
  readonly type: string;
  private countsByKey = new Map<number, number>();
  /** Those of the last event. */
  private pair = NO_PAIR;
  private day = 0;
  /** The users whose last active day so far is `day`, and who are not yet in `countsByKey`. */
  private pendingUserCount = 0;

  constructor(type: string) {
    this.type = type;
  }

  /** `pair` identifies the user, whose events must be consecutive and in order. Returns true for an item's first event. */
  addEvent(pair: number, day: number): boolean {
    const isFirst = this.pair === NO_PAIR;
    if (day === this.day) this.pendingUserCount += Number(pair !== this.pair);
    else {
      const hasGap = pair === this.pair;
      if (hasGap) addUsers(this.countsByKey, this.day, day - this.day, 1);
      this.flushUsers(this.pendingUserCount - Number(hasGap));
      this.pendingUserCount = 1;
    }
    this.pair = pair;
    this.day = day;
    return isFirst;
  }

  /** Returns the counts, and starts the next item. */
  takeCounts(): Map<number, number> {
    const { countsByKey } = this;
    this.flushUsers(this.pendingUserCount);
    this.countsByKey = new Map();
    this.pair = NO_PAIR;
    this.pendingUserCount = 0;
    return countsByKey;
  }

  private flushUsers(userCount: number): void {
    if (userCount > 0) addUsers(this.countsByKey, this.day, 0, userCount);
  }
}

function createActivity(builders: Map<string, TableBuilder>): Activity {
  const newestDay = builders.values().reduce((newest, builder) => Math.max(newest, builder.newestDay), UNDATED_DAY);
  return new Map(builders.entries().map(([type, builder]) => [type, builder.finish(newestDay)]));
}

/** Returns the log's rows, the actor of each, and each product's offset. A guest's actor is their order, after the users. */
function sortByProductAndActor(log: EventLog, product: Int32Array, productCount: number) {
  const userCount = log.users.length;
  const actor = log.user.slice();
  for (let row = 0; row < actor.length; row++)
    if (actor[row] === NONE) actor[row] = userCount + (log.order?.[row] ?? 0);
  const [rows, offsets] = sortByTwoKeys(product, productCount, actor, userCount + log.orders.length + 1);
  return { rows, actors: gather(actor, rows), offsets };
}

/** Counts the events that aggregation counts, except on disliked items. An order with no user counts as one buyer. */
export function countActivity(log: EventLog, { settings, now, getProductId }: AggregationContext): Activity {
  const { sorted: products, ranks } = rankIds(getProductId ? log.items.map(getProductId) : log.items);
  const product = gather(ranks, log.item);
  const { rows, actors, offsets } = sortByProductAndActor(log, product, products.length);
  const aggregator = new PairAggregator(log, settings, now);
  const builders = new Map<string, TableBuilder>();
  /** By type index, with `ANY_TYPE` last: the counter of the current item. */
  const counters = [...log.types, ANY_TYPE].map((type) => new ItemCounter(type));
  const anyTypeCounter = counters[log.types.length];
  const usedCounters = new Set<ItemCounter>();
  const getDay = (row: number): number => toDay(log.at?.[row] ?? UNDATED);

  for (const [index, id] of products.entries()) {
    for (let start = offsets[index], end = start; start < offsets[index + 1]; start = end) {
      while (end < offsets[index + 1] && actors[end] === actors[start]) end++;
      if (!aggregator.aggregate(rows, start, end) || aggregator.flags & DISLIKED) continue;
      const { countedRows, flags } = aggregator;
      if (countedRows.length > 1) countedRows.sort((a, b) => getDay(a) - getDay(b));
      const isLikedByUser = flags & LIKED && actors[start] < log.users.length;
      for (const row of countedRows) {
        const counter = counters[log.type ? log.type[row] : 0];
        if (isLikedByUser && anyTypeCounter.addEvent(start, getDay(row))) usedCounters.add(anyTypeCounter);
        if (counter.addEvent(start, getDay(row))) usedCounters.add(counter);
      }
    }
    for (const counter of usedCounters) {
      builders.getOrInsertComputed(counter.type, () => new TableBuilder()).addItem(id, counter.takeCounts());
    }
    usedCounters.clear();
  }
  return createActivity(builders);
}

/** Equals `countActivity`. If every event is an undated like, it reads only `interactions`, the aggregation of `log`. */
export function countAggregatedActivity(
  log: EventLog,
  interactions: InteractionMatrix,
  context: AggregationContext,
): Activity {
  if (log.rating || hasEventDetails(log) || !(interactions.flags[0] & LIKED)) return countActivity(log, context);
  const builder = new TableBuilder();
  for (const [item, userCount] of countUsersPerItem(interactions, LIKED).entries()) {
    if (userCount > 0) builder.addTriples(interactions.items[item], Int32Array.of(UNDATED_DAY, 0, userCount));
  }
  const table = builder.finish(UNDATED_DAY);
  return new Map([ANY_TYPE, log.types[0]].map((type) => [type, table]));
}

function sumItemCounts(tables: ActivityTable[], id: string, roundDay = (day: number) => day): Map<number, number> {
  const countsByKey = new Map<number, number>();
  for (const table of tables) {
    const triples = getTriples(table, findSortedIndex(table.ids, id));
    for (let offset = 0; offset < triples.length; offset += 3) {
      const day = roundDay(triples[offset]);
      const gap = roundDay(triples[offset] + triples[offset + 1]) - day;
      // Two active days that round to one are counted once, by the later one's triple.
      if (gap > 0 || triples[offset + 1] === 0) addUsers(countsByKey, day, gap, triples[offset + 2]);
    }
  }
  return countsByKey;
}

/** Adds the activity of disjoint sets of users. `roundDay`, which must not decrease, replaces each day. */
export function mergeActivity(parts: Activity[], roundDay?: (day: number) => number): Activity {
  const builders = new Map<string, TableBuilder>();
  for (const type of new Set(parts.flatMap((part) => [...part.keys()]))) {
    const tables = parts.flatMap((part) => part.get(type) ?? []);
    const builder = new TableBuilder();
    for (const id of rankIds(tables.flatMap(({ ids }) => ids)).sorted)
      builder.addItem(id, sumItemCounts(tables, id, roundDay));
    builders.set(type, builder);
  }
  return createActivity(builders);
}

/** Returns `minuend` less `subtrahend`, without the counts that cancel. A count may be negative. */
export function subtractActivity(minuend: Activity, subtrahend: Activity): Activity {
  const negateCounts = ([type, table]: [string, ActivityTable]): [string, ActivityTable] => [
    type,
    { ...table, triples: table.triples.map((value, offset) => (offset % 3 === 2 ? -value : value)) },
  ];
  return mergeActivity([minuend, new Map(subtrahend.entries().map(negateCounts))]);
}

/** Returns `table` plus `delta`. The triples of the items that `delta` lacks are copied without being decoded. */
export function addActivityDelta(table: ActivityTable, delta: ActivityTable): ActivityTable {
  const builder = new TableBuilder();
  const changedIds = new Set(delta.ids);
  const indices = new Map(table.ids.map((id, index) => [id, index]));
  for (const id of rankIds([...table.ids, ...delta.ids]).sorted) {
    if (changedIds.has(id)) builder.addItem(id, sumItemCounts([table, delta], id));
    else builder.addTriples(id, getTriples(table, indices.get(id) ?? -1));
  }
  return builder.finish(Math.max(table.newestDay, delta.newestDay));
}

/** Returns the distinct users of one item from `firstDay` to `lastDay`, inclusive. */
export function countUsersBetween(triples: Int32Array, firstDay: number, lastDay: number): number {
  let userCount = 0;
  for (let offset = triples.length - 3; offset >= 0 && triples[offset] >= firstDay; offset -= 3) {
    const day = triples[offset];
    const gap = triples[offset + 1];
    if (day <= lastDay && (gap === 0 || day + gap > lastDay)) userCount += triples[offset + 2];
  }
  return userCount;
}

/** The stored form of a table, as JSON. Each day is stored as its difference from the day before. */
export type StoredActivityTable = [newestDay: number, items: [id: string, triples: number[]][]];

/** Converts `table` to its stored form. */
export function encodeActivityTable(table: ActivityTable): StoredActivityTable {
  const toDeltas = (triples: Int32Array): number[] =>
    Array.from(triples, (value, offset) => (offset > 0 && offset % 3 === 0 ? value - triples[offset - 3] : value));
  return [table.newestDay, table.ids.map((id, index) => [id, toDeltas(getTriples(table, index))])];
}

/** Reverses `encodeActivityTable`. */
export function decodeActivityTable([newestDay, items]: StoredActivityTable): ActivityTable {
  const offsets = computePrefixSums(Int32Array.from([0, ...items.map(([, deltas]) => deltas.length)]));
  const triples = new Int32Array(offsets[items.length]);
  for (const [index, [, deltas]] of items.entries()) {
    triples.set(deltas, offsets[index]);
    for (let offset = offsets[index] + 3; offset < offsets[index + 1]; offset += 3)
      triples[offset] += triples[offset - 3];
  }
  return { newestDay, ids: items.map(([id]) => id), offsets, triples };
}
