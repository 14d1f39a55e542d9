import { type Event, getRetentionMs, isRefund } from '../domain/events/event.ts';
import { getEventClass } from '../domain/events/history-limits.ts';
import type { Settings } from '../domain/settings.ts';
import { DamagedDataError } from './errors.ts';
import { getOrderPartition, getUserPartition, hashId, type RatingRow, ROW_KIND } from './rating-rows.ts';

/** An event with what storage records about it. */
export interface StoredEvent extends Event {
  /** The scale that `rating` was given on. Format 1 did not record it. */
  ratingScale?: [number, number];
  importId?: string;
}

const TIME_WIDTH = 9;
/** A key holds the distance to this time, so that newer events sort first and undated ones last. */
const MAX_TIME = 36 ** TIME_WIDTH - 2;
/** The offset in a sort key at which the kind and the time end. */
export const CONTENT_OFFSET = 1 + TIME_WIDTH;
/** DynamoDB stores no number of a smaller magnitude than 1e-130. */
const MIN_MAGNITUDE = 1e-100;

/** The order of format 1, which has no sequence: at equal times, the most negative event is the last. */
const FORMAT_1_SEQUENCES = new Map([
  ['like', -2e12],
  ['dislike', 2e12],
  ['remove_from_cart', 3e12],
  ['undo', 4e12],
]);
const FORMAT_1_DEFAULT_SEQUENCE = -3e12;

export function isEventRow({ sk }: RatingRow): boolean {
  return sk[0] === ROW_KIND.feedback || sk[0] === ROW_KIND.view || sk[0] === ROW_KIND.engagement;
}

/** Returns the key that format 1 gave an event's row. It differs only for engagement, which was among the feedback. */
export function getFormat1Key({ pk, sk }: RatingRow): RatingRow {
  return { pk, sk: sk[0] === ROW_KIND.engagement ? ROW_KIND.feedback + sk.slice(1) : sk };
}

/** Returns the `ttl` attribute for an event, in epoch seconds, or undefined if the event is kept for ever. */
export function computeTtl({ type, at }: Pick<Event, 'type' | 'at'>, settings: Settings): number | undefined {
  const expiry = at === undefined ? Number.POSITIVE_INFINITY : at + getRetentionMs(type, settings);
  return Number.isFinite(expiry) ? Math.ceil(expiry / 1000) : undefined;
}

function toStorableNumber(value: number | undefined): number | undefined {
  return value !== undefined && Math.abs(value) < MIN_MAGNITUDE ? 0 : value;
}

/** Returns the time part of a sort key. */
export function encodeKeyTime(at = -1): string {
  return (MAX_TIME - at).toString(36).padStart(TIME_WIDTH, '0');
}

/** Returns the time in the sort key of an event or an impression, or -1 if it is undated. */
export function decodeRowTime({ sk }: RatingRow): number {
  return MAX_TIME - Number.parseInt(sk.slice(1, CONTENT_OFFSET), 36);
}

function encodeSortKey({ type, rating, seconds, quantity, item, order = '', via = '', at }: Event): string {
  const kind = ROW_KIND[getEventClass(type)];
  const amounts = `${rating ?? ''},${seconds ?? ''},${quantity ?? ''}`;
  return `${kind}${encodeKeyTime(at)}${type},${amounts},${item.length},${order.length},${item}${order}${via}`;
}

/** Returns one row for each event, in the same order. */
export function encodeEvents(events: StoredEvent[], settings: Settings): RatingRow[] {
  const partitions = new Map<string, string>();
  return events.map((event) => {
    const { user, order = '' } = event;
    const row: RatingRow = {
      pk: user === undefined ? getOrderPartition(order) : partitions.getOrInsertComputed(user, getUserPartition),
      sk: encodeSortKey(event),
    };
    const ttl = computeTtl(event, settings);
    if (user !== undefined) row.u = user;
    if (ttl !== undefined) row.ttl = ttl;
    if (event.sequence !== undefined) row.s = toStorableNumber(event.sequence);
    if (event.price !== undefined) row.p = toStorableNumber(event.price);
    if (event.recommendationId !== undefined) row.r = event.recommendationId;
    if (event.ratingScale !== undefined) row.scale = event.ratingScale;
    if (event.importId !== undefined) row.i = event.importId;
    return row;
  });
}

/** Returns the rows that lead from an order to its buyer, so that a refund or a cancellation needs only the order. */
export function encodeBuyers(events: Event[], settings: Settings): RatingRow[] {
  const rows = new Map<string, RatingRow>();
  for (const event of events) {
    const { user, order, type, at } = event;
    if (user === undefined || order === undefined || type !== 'purchase' || isRefund(event)) continue;
    rows.getOrInsertComputed(`${user.length},${user}${order}`, () => ({
      pk: getOrderPartition(order),
      sk: ROW_KIND.buyer + hashId(user),
      u: user,
      t: at,
      ttl: computeTtl(event, settings),
    }));
  }
  return [...rows.values()];
}

function findFieldEnd(sk: string, start: number): number {
  const comma = sk.indexOf(',', start);
  if (comma < 0) throw new DamagedDataError('A row of the Ratings table is not in a format that this release knows');
  return comma;
}

/** Parses the number between the commas at two offsets. Returns undefined for an empty field. */
function parseField(sk: string, previousEnd: number, end: number): number | undefined {
  return end > previousEnd + 1 ? Number(sk.slice(previousEnd + 1, end)) : undefined;
}

export function decodeEvent(row: RatingRow, user = row.u): StoredEvent {
  const { sk } = row;
  const typeEnd = findFieldEnd(sk, CONTENT_OFFSET);
  const ratingEnd = findFieldEnd(sk, typeEnd + 1);
  const secondsEnd = findFieldEnd(sk, ratingEnd + 1);
  const quantityEnd = findFieldEnd(sk, secondsEnd + 1);
  const itemLengthEnd = findFieldEnd(sk, quantityEnd + 1);
  const fieldsEnd = findFieldEnd(sk, itemLengthEnd + 1);
  const itemEnd = fieldsEnd + 1 + (parseField(sk, quantityEnd, itemLengthEnd) ?? 0);
  const orderEnd = itemEnd + (parseField(sk, itemLengthEnd, fieldsEnd) ?? 0);
  const time = decodeRowTime(row);
  const type = sk.slice(CONTENT_OFFSET, typeEnd);
  const rating = parseField(sk, typeEnd, ratingEnd);
  return {
    user,
    item: sk.slice(fieldsEnd + 1, itemEnd),
    type,
    rating,
    seconds: parseField(sk, ratingEnd, secondsEnd),
    quantity: parseField(sk, secondsEnd, quantityEnd),
    price: row.p,
    order: orderEnd > itemEnd ? sk.slice(itemEnd, orderEnd) : undefined,
    at: time < 0 ? undefined : time,
    via: orderEnd < sk.length ? sk.slice(orderEnd) : undefined,
    recommendationId: row.r,
    sequence:
      row.s ?? (rating === undefined ? (FORMAT_1_SEQUENCES.get(type) ?? FORMAT_1_DEFAULT_SEQUENCE) : 0 - rating),
    ratingScale: row.scale,
    importId: row.i,
  };
}
