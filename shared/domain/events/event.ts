import { InputError, quote } from '../errors.ts';
import { toId } from '../ids.ts';
import { DAY_MS, LIMITS } from '../limits.ts';
import type { Settings } from '../settings.ts';
import { createIsoFormatter, toEpochMs } from './time.ts';
import { normalizeEventType, UNWEIGHTED_TYPES } from './types.ts';

/** An event as users send it. */
export interface EventInput {
  user?: string | number | null;
  item: string | number;
  type?: string | null;
  rating?: number | null;
  seconds?: number | null;
  quantity?: number | null;
  /** The unit price, in the shop's reporting currency. */
  price?: number | null;
  order?: string | number | null;
  at?: string | number | null;
  via?: string | null;
  /** The list that led to the event. */
  recommendationId?: string | null;
  /** Orders events that have equal times. The default is the order of arrival. */
  sequence?: number | null;
}

/**
 * A validated event. It has a user, an order or both. Only a `rating` or a `purchase` has a rating.
 * A refund is a purchase with a negative quantity.
 */
export interface Event {
  user?: string;
  item: string;
  type: string;
  rating?: number;
  seconds?: number;
  quantity?: number;
  price?: number;
  order?: string;
  /** Epoch milliseconds. Absent when undated: older than every dated event, and never trending. */
  at?: number;
  via?: string;
  recommendationId?: string;
  sequence?: number;
}

/** The settings that event validation depends on. */
export type EventRules = Pick<Settings, 'ratingScale' | 'eventWeights'> & Partial<Pick<Settings, 'likeThreshold'>>;

const MAX_AMOUNT = 1e9;
const MAX_PRICE = 1e12;

function rejectField(field: string, reason: string): never {
  throw new InputError(`${field} ${reason}`, field);
}

function requireInRange(value: unknown, field: string, min: number, max: number, rangeSource = ''): number {
  if (typeof value !== 'number' || Number.isNaN(value)) rejectField(field, `must be a number, not ${quote(value)}`);
  if (value < min || value > max) rejectField(field, `must be from ${min} to ${max}${rangeSource}, not ${value}`);
  return value + 0; // Normalizes -0 to 0.
}

/** Whether `type` is a built-in type or a key of `eventWeights`. */
export function isKnownType(type: string, { eventWeights }: Pick<Settings, 'eventWeights'>): boolean {
  return Object.hasOwn(eventWeights, type) || UNWEIGHTED_TYPES.includes(type);
}

function parseType(input: EventInput, rules: EventRules): string {
  if (input.type == null) return input.order != null ? 'purchase' : input.rating != null ? 'rating' : 'like';
  const type = typeof input.type === 'string' ? normalizeEventType(input.type) : '';
  if (type === 'refund' || isKnownType(type, rules)) return type;
  const knownTypes = [...Object.keys(rules.eventWeights), 'refund', ...UNWEIGHTED_TYPES].join(', ');
  rejectField(
    'type',
    `${quote(input.type)} is unknown: use one of ${knownTypes}, or add it to the eventWeights setting`,
  );
}

/** Rejects a rating that says the opposite of the event's type. */
function requireConsistentRating(
  type: string,
  rating: number,
  { ratingScale: [min, max], likeThreshold }: EventRules,
): void {
  if (type === 'undo' || type === 'remove_from_cart') {
    rejectField(
      'rating',
      `contradicts type ${type}, which cancels earlier events: send the rating as a separate event`,
    );
  }
  // A reader that has yet to infer the scale passes the widest one. Its ratings are compared with the default scale.
  const threshold = max - min > MAX_AMOUNT ? 2.5 : (likeThreshold ?? (min + max) / 2);
  if (type === 'dislike' && rating >= threshold) {
    rejectField('rating', `${rating} contradicts type dislike: ratings from ${threshold} up count as likes`);
  }
}

/** Parses a time into epoch milliseconds, or throws an InputError for the field `at`. */
export function parseEventTime(value: unknown, now: number): number {
  const time = typeof value === 'string' || typeof value === 'number' ? toEpochMs(value) : Number.NaN;
  if (!(time >= 0)) {
    rejectField('at', `must be ISO 8601, or epoch seconds or milliseconds, from 1970 on, not ${quote(value)}`);
  }
  if (time > now + LIMITS.futureMs) {
    rejectField('at', `is more than a day ahead (${quote(value)}): check the clock and the unit`);
  }
  return time;
}

/** Validates one event, or throws an InputError that names the field. An event with no time stays undated. */
export function toEvent(input: EventInput, rules: EventRules, now: number): Event {
  if (input.user == null && input.order == null) rejectField('user', 'is required, unless the event has an order');
  const item = toId(input.item, 'item');
  const type = parseType(input, rules);
  const event: Event = { item, type };
  if (input.user != null) event.user = toId(input.user, 'user');
  if (input.rating != null) {
    event.rating = requireInRange(input.rating, 'rating', ...rules.ratingScale, ' (the ratingScale setting)');
    if (type !== 'rating') requireConsistentRating(type, event.rating, rules);
    if (type !== 'purchase') event.type = 'rating';
  } else if (type === 'rating') rejectField('rating', 'is required for an event of type rating');
  if (input.seconds != null) event.seconds = requireInRange(input.seconds, 'seconds', 0, MAX_AMOUNT);
  if (input.quantity != null) event.quantity = requireInRange(input.quantity, 'quantity', -MAX_AMOUNT, MAX_AMOUNT);
  if (type === 'refund') {
    event.type = 'purchase';
    event.quantity = 0 - Math.abs(event.quantity ?? 1);
  }
  if (input.price != null) event.price = requireInRange(input.price, 'price', 0, MAX_PRICE);
  if (input.order != null) event.order = toId(input.order, 'order');
  if (input.at != null) event.at = parseEventTime(input.at, now);
  if (input.via != null && input.via !== '') event.via = toId(input.via, 'via', LIMITS.viaBytes);
  if (input.recommendationId != null && input.recommendationId !== '') {
    event.recommendationId = toId(input.recommendationId, 'recommendationId');
  }
  if (input.sequence != null) {
    event.sequence = requireInRange(input.sequence, 'sequence', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  }
  return event;
}

/** Whether the event is a purchase with a negative quantity. */
export function isRefund({ type, quantity = 1 }: Event): boolean {
  return type === 'purchase' && quantity < 0;
}

/** Splits a purchase that has a rating into the purchase and the rating. Returns any other event alone. */
export function splitRatedPurchase(event: Event): Event[] {
  if (event.type !== 'purchase' || event.rating === undefined) return [event];
  const quantity = isRefund(event) ? undefined : event.quantity;
  return [
    { ...event, rating: undefined },
    { ...event, type: 'rating', quantity, price: undefined },
  ];
}

/** Replaces each epoch time with ISO 8601, whose unit is unambiguous. */
export function withIsoTimes<Value extends { at?: number }>(values: Value[]): (Omit<Value, 'at'> & { at?: string })[] {
  const formatTime = createIsoFormatter();
  return values.map((value) => ({ ...value, at: value.at === undefined ? undefined : formatTime(value.at) }));
}

/** Returns how long events of `type` are retained, in milliseconds. */
export function getRetentionMs(type: string, { retentionDays }: Pick<Settings, 'retentionDays'>): number {
  return Object.hasOwn(retentionDays, type) ? retentionDays[type] * DAY_MS : Number.POSITIVE_INFINITY;
}

/** Undated events never expire. */
export function isExpired(event: Event, settings: Pick<Settings, 'retentionDays'>, now: number): boolean {
  return event.at !== undefined && event.at < now - getRetentionMs(event.type, settings);
}

/** Returns a string that is equal exactly when two events are the same event, apart from their times. */
export function getEventIdentity({ user, type, rating, seconds, quantity, item, order, via }: Event): string {
  return JSON.stringify([user, item, type, rating, seconds, quantity, order, via]);
}
