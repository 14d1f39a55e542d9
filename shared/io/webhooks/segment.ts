import * as z from 'zod/mini';
import { isPlaceholderId } from '../../domain/connections.ts';
import { InputError } from '../../domain/errors.ts';
import { type Event, type EventRules, isRefund, parseEventTime } from '../../domain/events/event.ts';
import { type Impression, toImpression } from '../../domain/events/impression.ts';
import { toId } from '../../domain/ids.ts';
import { LIMITS } from '../../domain/limits.ts';
import { validate } from '../../domain/validate.ts';
import { isVisitorUser, parseVisitorId, VISITOR_ATTRIBUTE } from '../../domain/visitors.ts';
import type { WebhookChange } from '../../domain/webhooks.ts';
import type { JsonRecord } from '../formats/json.ts';
import { readEventRecords } from '../readers/memory-records.ts';
import type { Delivery, ParsedDelivery } from './delivery.ts';

const details = z.nullish(z.record(z.string(), z.unknown()));
const userId = z.nullish(z.union([z.string(), z.number()], 'must be text or a whole number'));
/** Leaves out `context`, and uses `traits` only for the visitor id: they hold personal data. */
const messageSchema = z.object({
  event: z.nullish(z.string()),
  messageId: z.nullish(z.string()),
  userId,
  anonymousId: userId,
  previousId: userId,
  timestamp: z.union([z.string(), z.number()], 'is required, in ISO 8601'),
  properties: details,
  traits: details,
});

/** A cancellation is final. Of repeated completions, as from a reloaded page, the first one stands. */
const CANCELLED_VERSION = [1];

function getOrderKey(order: string): string {
  return `segment/order/${order}`;
}

/** `events` are the lines of one Order Completed or Order Refunded message. */
function toOrderChange(events: Event[], order: string, at: number, messageId: string): WebhookChange {
  const key = getOrderKey(order);
  if (events.every(isRefund)) {
    const lines = events.map(({ item, quantity = -1 }) => ({ item, quantity: -quantity }));
    return { kind: 'refund', key, order, refund: { id: messageId, at, lines } };
  }
  const { user } = events[0];
  return {
    kind: 'order',
    key,
    version: [0, -at],
    order,
    at,
    user,
    purchases: events,
    refunds: [],
    hasDatedRefunds: true,
  };
}

/** Reads a Product List Viewed message as views of its products, which gives the same ids as its clicks have. */
function readImpressions(record: JsonRecord, recommendationId: string, rules: EventRules): Impression[] {
  const { events } = readEventRecords([{ ...record, event: 'Product Viewed' }], rules);
  const { user, at } = events[0] ?? {};
  const items = events.map(({ item }) => item);
  return user === undefined ? [] : [toImpression({ user, recommendationId, items, at }, Date.now())];
}

function parseMessage(payload: unknown, rules: EventRules): WebhookChange[] {
  const { traits, properties, ...message } = validate(messageSchema, payload, 'message');
  const at = parseEventTime(message.timestamp, Date.now());
  // Each key is present even if blank, so that the preset matches and no property takes the place of an id.
  const record = { event: '', userId: '', anonymousId: '', ...message, timestamp: at, properties: properties ?? {} };
  const read = readEventRecords([record], rules);
  const listId = properties?.recommendationId ?? properties?.recommendation_id;
  const recommendationId = listId ? toId(listId, 'properties.recommendationId') : undefined;
  const events = read.events.map((event) => ({ ...event, recommendationId }));
  if (events.some(({ user }) => user !== undefined && isPlaceholderId(user))) {
    throw new InputError('userId or anonymousId is a placeholder, such as "undefined": send an id or null', 'userId');
  }

  const visitor = parseVisitorId(properties?.[VISITOR_ATTRIBUTE] ?? traits?.[VISITOR_ATTRIBUTE]);
  const visitorMerges = visitor ? readEventRecords([{ ...record, previousId: visitor }], rules).merges : [];
  const merges = [...read.merges, ...visitorMerges].filter(({ into }) => !isVisitorUser(into));
  const order = events[0]?.type === 'purchase' ? events[0].order : undefined;
  const changes: WebhookChange[] = read.cancellations.map((cancellation) => ({
    ...cancellation,
    kind: 'order',
    key: getOrderKey(cancellation.order),
    version: CANCELLED_VERSION,
    status: 'cancelled',
    purchases: [],
    refunds: [],
  }));
  if (order !== undefined) changes.push(toOrderChange(events, order, at, message.messageId ?? String(at)));
  const isOwnList = message.event === 'Product List Viewed' && recommendationId !== undefined;
  const impressions = isOwnList ? readImpressions(record, recommendationId, rules) : [];
  const activity = { events: order === undefined ? events : [], merges, impressions };
  if (activity.events.length + merges.length + impressions.length > 0) changes.push({ kind: 'activity', ...activity });
  return changes;
}

/** Converts one Segment message, or a batch, to changes. A batch is rejected only if every message is invalid. */
export function parseSegmentDelivery({ payload, rules }: Delivery): ParsedDelivery {
  if (!Array.isArray(payload)) return { changes: parseMessage(payload, rules) };
  if (payload.length > LIMITS.batch) {
    throw new InputError(`A batch may hold at most ${LIMITS.batch} messages, not ${payload.length}: reduce its size`);
  }
  const rejected: NonNullable<ParsedDelivery['rejected']> = [];
  const changes = payload.flatMap((message, index) => {
    try {
      return parseMessage(message, rules);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      rejected.push({ index, detail: error.message });
      return [];
    }
  });
  if (rejected.length === 0) return { changes };
  if (rejected.length < payload.length) return { changes, rejected };
  throw new InputError(`Every message of the batch is invalid. The first: ${rejected[0].detail}`);
}
