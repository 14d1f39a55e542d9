import type { Event } from '../domain/events/event.ts';
import type { Settings } from '../domain/settings.ts';
import { buildCsrFromPairs, type PairAxis } from '../math/csr-from-pairs.ts';
import { type CsrMatrix, createEmptyMatrix, createRange, gather, sortByTwoKeys } from '../math/csr-matrix.ts';
import { rankIds } from '../math/id-ranking.ts';
import { type EventLog, NONE, toEventLog } from './event-log.ts';
import { getHistory, type History, type InteractionMatrix, NO_HISTORY, RATED } from './interactions.ts';
import { PairAggregator } from './pair-aggregator.ts';
import { SequenceBuilder } from './sequence-builder.ts';

/** The inputs of aggregation other than the events. */
export interface AggregationContext {
  settings: Settings;
  /** The current time, used only for retention. */
  now: number;
  /** Maps a variant to its product. */
  getProductId?: (item: string) => string;
  /** Items to index even if they have no events. */
  extraItems?: Iterable<string>;
}

/** The result of `aggregateEvents`. */
export interface AggregatedEvents {
  interactions: InteractionMatrix;
  /**
   * Order × item matrix of the purchases that were neither undone nor refunded. Rows are sorted by order id, and may be
   * empty.
   */
  baskets: CsrMatrix;
  /** The ids of the rows of `baskets`. */
  orders: string[];
  /** The log's rows of purchases that were refunded in full. */
  refundedRows?: number[];
}

/** An id column of the log, indexed in id order, with equal ids merged. */
interface RankedAxis extends PairAxis {
  ids: string[];
}

function createRankedAxis(keys: Int32Array, ids: string[]): RankedAxis {
  const { sorted, ranks } = rankIds(ids);
  return { keys, indexByKey: ranks, size: sorted.length, ids: sorted };
}

/** Aggregates lines that have no user. Such lines are related only where their order has a refund. */
function aggregateGuestLines(log: EventLog, order: Int32Array, items: RankedAxis, aggregator: PairAggregator): void {
  aggregator.startGuests();
  const guestRows = createRange(0, log.length).filter((row) => log.user[row] === NONE);
  const refundedOrders = new Set(guestRows.filter((row) => (log.quantity?.[row] ?? 1) < 0).map((row) => order[row]));
  const groups = new Map<string, number[]>();
  for (let index = 0; index < guestRows.length; index++) {
    const row = guestRows[index];
    if (refundedOrders.has(order[row]))
      groups.getOrInsert(`${order[row]},${items.indexByKey[log.item[row]]}`, []).push(row);
    else aggregator.aggregate(guestRows, index, index + 1);
  }
  for (const rows of groups.values()) aggregator.aggregate(Int32Array.from(rows), 0, rows.length);
}

function buildBaskets(
  log: EventLog,
  items: RankedAxis,
  aggregator: PairAggregator,
): Omit<AggregatedEvents, 'interactions'> {
  const { inBasket } = aggregator;
  if (!log.order || !inBasket) return { baskets: createEmptyMatrix(items.size), orders: [] };
  aggregateGuestLines(log, log.order, items, aggregator);
  const isBasketLine = (_: number, row: number): boolean => inBasket[row] === 1;
  const orders = createRankedAxis(log.order.filter(isBasketLine), log.orders);
  return {
    baskets: buildCsrFromPairs(orders, { ...items, keys: log.item.filter(isBasketLine) }).matrix,
    orders: orders.ids,
  };
}

/**
 * Fast path for undated events of one type. The last of a pair's `ratings` decides. Without `ratings`, every pair takes
 * the last result of `aggregator`.
 */
function aggregatePlainPairs(
  users: RankedAxis,
  items: RankedAxis,
  aggregator: PairAggregator,
  ratings?: Float64Array,
): InteractionMatrix {
  const { matrix, transposed } = buildCsrFromPairs(users, items, ratings);
  const { rowOffsets, columnIndices: itemIndices, values: rating } = matrix;
  const feedback = rating
    ? { ...aggregator.classifyRatings(rating), rating }
    : {
        flags: new Uint8Array(itemIndices.length).fill(aggregator.flags),
        strength: new Float32Array(itemIndices.length).fill(aggregator.strength),
      };
  return { users: users.ids, items: items.ids, rowOffsets, itemIndices, ...feedback, transposed };
}

function aggregateEachPair(
  log: EventLog,
  { ids: users, indexByKey: userRanks }: RankedAxis,
  { ids: items, indexByKey: itemRanks }: RankedAxis,
  aggregator: PairAggregator,
): InteractionMatrix {
  const item = gather(itemRanks, log.item);
  const [rows, eventOffsets] = sortByTwoKeys(gather(userRanks, log.user), users.length, item, items.length);
  const rowOffsets = new Int32Array(users.length + 1);
  const itemIndices = new Int32Array(rows.length);
  const flags = new Uint8Array(rows.length);
  const strength = new Float32Array(rows.length);
  const rating = log.rating && new Float64Array(rows.length);
  const at = log.at && new Float64Array(rows.length);
  const sequenceBuilder = log.at || log.order ? new SequenceBuilder(log) : undefined;
  let pairCount = 0;
  let anyFlags = 0;
  for (let index = 0; index < users.length; index++) {
    const end = eventOffsets[index + 1];
    aggregator.startUser(rows, eventOffsets[index], end);
    for (let pairStart = eventOffsets[index], pairEnd = pairStart; pairStart < end; pairStart = pairEnd) {
      while (pairEnd < end && item[rows[pairEnd]] === item[rows[pairStart]]) pairEnd++;
      if (!aggregator.aggregate(rows, pairStart, pairEnd)) continue;
      itemIndices[pairCount] = item[rows[pairStart]];
      flags[pairCount] = aggregator.flags;
      anyFlags |= aggregator.flags;
      strength[pairCount] = aggregator.strength;
      if (rating) rating[pairCount] = aggregator.rating;
      if (at) at[pairCount] = aggregator.at;
      sequenceBuilder?.addPair(pairCount - rowOffsets[index], aggregator);
      pairCount++;
    }
    sequenceBuilder?.finishUser();
    rowOffsets[index + 1] = pairCount;
  }

  return {
    users,
    items,
    rowOffsets,
    itemIndices: itemIndices.subarray(0, pairCount),
    flags: flags.subarray(0, pairCount),
    strength: strength.subarray(0, pairCount),
    rating: anyFlags & RATED ? rating?.subarray(0, pairCount) : undefined,
    at: at?.subarray(0, pairCount),
    sequences: sequenceBuilder?.finish(),
  };
}

/** Whether the events of `log` differ in more than their user, item, rating and sequence, or one has no user. */
export function hasEventDetails(log: EventLog): boolean {
  return Boolean(log.type || log.at || log.seconds || log.quantity || log.order) || log.user.includes(NONE);
}

/** Uses a fast path where `log` allows one. */
function aggregatePairs(
  log: EventLog,
  users: RankedAxis,
  items: RankedAxis,
  aggregator: PairAggregator,
): InteractionMatrix {
  if (!hasEventDetails(log) && log.length > 0) {
    if (!log.rating && aggregator.aggregate(Int32Array.of(0), 0, 1))
      return aggregatePlainPairs(users, items, aggregator);
    if (log.rating && log.types[0] === 'rating' && !log.sequence)
      return aggregatePlainPairs(users, items, aggregator, log.rating);
  }
  return aggregateEachPair(log, users, items, aggregator);
}

/** Aggregates `log` into interactions and baskets. Row order matters only between events with equal times. */
export function aggregateEvents(
  log: EventLog,
  { settings, now, getProductId, extraItems = [] }: AggregationContext,
): AggregatedEvents {
  const users = createRankedAxis(log.user, log.users);
  const items = createRankedAxis(
    log.item,
    (getProductId ? log.items.map(getProductId) : log.items).concat([...extraItems]),
  );
  const aggregator = new PairAggregator(log, settings, now);
  const interactions = aggregatePairs(log, users, items, aggregator);
  return { interactions, ...buildBaskets(log, items, aggregator), refundedRows: aggregator.refundedRows };
}

/** Aggregates `events`, which all belong to one user. */
export function aggregateHistory(events: Event[], { settings, now, getProductId }: AggregationContext): History {
  if (events.length === 0) return NO_HISTORY;
  const log = toEventLog(events);
  const users = createRankedAxis(log.user.fill(0), ['']);
  const items = createRankedAxis(log.item, getProductId ? log.items.map(getProductId) : log.items);
  return getHistory(aggregateEachPair(log, users, items, new PairAggregator(log, settings, now)), 0);
}
