import * as z from 'zod/mini';
import type { ItemPatch } from '../../domain/catalog/item.ts';
import { type EventRules, isRefund } from '../../domain/events/event.ts';
import { toEpochMs } from '../../domain/events/time.ts';
import { parseVisitorId, VISITOR_ATTRIBUTE } from '../../domain/visitors.ts';
import type { OrderChange, Refund, WebhookChange } from '../../domain/webhooks.ts';
import type { JsonRecord } from '../formats/json.ts';
import { readEventRecords } from '../readers/memory-records.ts';

/** An authenticated request of a platform. */
export interface Delivery {
  /** The parsed JSON body. */
  payload: unknown;
  getHeader(name: string): string | null;
  rules: EventRules;
}

/** What a delivery changes. A topic that is not used gives no change. */
export interface ParsedDelivery {
  changes: WebhookChange[];
  /** The invalid messages of a batch whose other messages are in `changes`. */
  rejected?: { index: number; detail: string }[];
}

/** A platform's numeric id, as text. One beyond the safe integer range is parsed as a string. */
export const platformId = z.pipe(
  z.union([z.int(), z.string().check(z.regex(/^\d{1,30}$/))], 'must be given, as a whole number'),
  z.transform(String),
);
/** Trimmed, as the cell of an export is. Empty if absent or null. */
export const optionalText = z.pipe(
  z.nullish(z.union([z.string(), z.number()], 'must be text')),
  z.transform((value) => String(value ?? '').trim()),
);
/** Parsed to epoch milliseconds. A time without an offset is in UTC. */
export const timestamp = z.pipe(
  z.pipe(
    z.string(),
    z.transform((text: string) => toEpochMs(text)),
  ),
  z.number('must be an ISO 8601 time'),
);
/** The payload of a deletion. */
export const deletionSchema = z.object({ id: platformId });

/** A list that is empty if absent or null. */
export function createListSchema<Element extends z.ZodMiniType>(element: Element): z.ZodMiniType<z.output<Element>[]> {
  return z.pipe(
    z.nullish(z.array(element)),
    z.transform((list) => list ?? []),
  );
}

/** Returns the user id of the visitor that an order's attributes name. A shopper can set them to anything. */
export function findVisitor(attributes: { name?: unknown; value?: unknown }[]): string | undefined {
  return parseVisitorId(attributes.find(({ name }) => name === VISITOR_ATTRIBUTE)?.value);
}

/** Reads the rows that an export would have for one order. */
export function readOrderRows(
  rows: JsonRecord[],
  rules: EventRules,
): Pick<OrderChange, 'user' | 'purchases' | 'status'> {
  const { events, cancellations } = readEventRecords(rows, rules);
  return {
    user: (events[0] ?? cancellations[0])?.user,
    purchases: events.filter((event) => !isRefund(event)),
    status: cancellations.length > 0 ? 'cancelled' : events.some(isRefund) ? 'refunded' : undefined,
  };
}

/** Reads order rows whose quantities are the returned ones. */
export function readRefundLines(rows: JsonRecord[], rules: EventRules): Refund['lines'] {
  const { events } = readEventRecords(rows, rules);
  return events.flatMap(({ item, quantity = 1 }) => (quantity === 0 ? [] : [{ item, quantity: Math.abs(quantity) }]));
}

/** Returns the elements of a version that order an order's deliveries within one second: its state only advances. */
export function rankOrderState({
  status,
  refunds,
  purchases,
  visitor,
}: Pick<OrderChange, 'status' | 'refunds' | 'purchases' | 'visitor'>): number[] {
  const refundedQuantity = refunds.flatMap(({ lines }) => lines).reduce((sum, { quantity }) => sum + quantity, 0);
  return [status === 'cancelled', status === 'refunded', refundedQuantity, purchases.length, visitor !== undefined].map(
    Number,
  );
}

/** A delivery holds the whole product, so a blank clears the stored value, which a file's blank cell does not. */
export function clearBlankFields(entry: ItemPatch, attributeNames: string[]): ItemPatch {
  const clearedAttributes = Object.fromEntries(attributeNames.map((name) => [name, null]));
  return { categories: null, ...entry, attributes: { ...clearedAttributes, ...entry.attributes } };
}
