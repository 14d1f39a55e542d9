import * as z from 'zod/mini';
import { convertEach } from '../../domain/convert-each.ts';
import { InputError } from '../../domain/errors.ts';
import { createMonotonicClock } from '../../domain/events/clock.ts';
import { type Event, type EventInput, getEventIdentity } from '../../domain/events/event.ts';
import { normalizeEventType } from '../../domain/events/types.ts';
import { type RecordCounts, recordEvents } from '../../services/record.ts';
import { cancelOrders } from '../../services/remove.ts';
import type { Runtime } from '../../services/runtime.ts';
import { hashAddresses } from '../../services/user-ids.ts';
import { mergeVisitor } from '../../services/visitors.ts';
import { parseEvents } from '../event-input.ts';
import { defineRoute } from '../route.ts';
import { eventInput, limitBatch, orderBatch, removedCount, storedCounts, visitorInput } from '../schemas.ts';

const readClock = createMonotonicClock();

/** Gives undated events the current time. It advances at each duplicate, which would otherwise overwrite the first. */
function stampEvents(events: Event[]): Event[] {
  let timestamp = readClock();
  const identitiesAtTimestamp = new Set<string>();
  return events.map((event) => {
    if (event.at !== undefined) return event;
    const identity = getEventIdentity(event);
    if (identitiesAtTimestamp.has(identity)) {
      timestamp = readClock();
      identitiesAtTimestamp.clear();
    }
    identitiesAtTimestamp.add(identity);
    return { ...event, at: timestamp };
  });
}

/**
 * Validates and stores events, under the hashes of e-mail addresses. Undated ones get the current time.
 *
 * @internal
 */
export async function recordLiveEvents(runtime: Runtime, inputs: EventInput[]): Promise<RecordCounts> {
  const { events } = await hashAddresses(runtime, { events: parseEvents(runtime.settings, inputs) });
  return recordEvents(runtime, stampEvents(events));
}

function assignSubject(input: Omit<EventInput, 'user'>, subject: string): EventInput {
  const type = normalizeEventType(input.type ?? '');
  if (type === 'purchase' || type === 'refund') {
    throw new InputError(`type ${type} is not accepted from browsers: record it from your server`, 'type');
  }
  return { ...input, user: subject };
}

export const eventRoutes = {
  record: defineRoute({
    method: 'POST',
    path: '/v1/events',
    grant: 'record',
    servedBy: 'record',
    description: 'Record up to 1,000 events. A 200 means that all are stored; one invalid event rejects the request',
    request: z.strictObject({ events: limitBatch(eventInput) }),
    response: storedCounts,
    example: { events: [{ user: 'u1', item: 'kettle', type: 'cart' }] },
    handle: (runtime, { events }) => recordLiveEvents(runtime, events),
  }),

  myRecord: defineRoute({
    method: 'POST',
    path: '/v1/me/events',
    grant: 'me',
    servedBy: 'record',
    description:
      "Record events for the token's subject. Purchases are rejected. A visitor is first merged into the subject",
    request: z.strictObject({
      events: limitBatch(z.omit(eventInput, { user: true, order: true, quantity: true })),
      visitor: z.optional(visitorInput),
    }),
    response: storedCounts,
    example: { events: [{ item: 'kettle', type: 'view' }] },
    async handle(runtime, { events, visitor }, subject) {
      const inputs = convertEach(events, 'events', (input) => assignSubject(input, subject));
      if (visitor !== undefined) await mergeVisitor(runtime, visitor, subject);
      return recordLiveEvents(runtime, inputs);
    },
  }),

  cancelOrders: defineRoute({
    method: 'POST',
    path: '/v1/orders/cancel',
    grant: 'record',
    servedBy: 'record',
    description: 'Delete the purchases and refunds of cancelled orders, or of single lines',
    request: z.strictObject({ orders: orderBatch }),
    response: removedCount,
    example: { orders: [{ user: 'u1', order: '1001' }] },
    async handle(runtime, input) {
      const { orders } = await hashAddresses(runtime, input);
      return { removed: (await cancelOrders(runtime, orders)).length };
    },
  }),
};
