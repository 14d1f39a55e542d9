import * as z from 'zod/mini';
import { idSchema } from '../../domain/catalog/item.ts';
import { isPlaceholderId } from '../../domain/connections.ts';
import { convertEach } from '../../domain/convert-each.ts';
import { InputError } from '../../domain/errors.ts';
import { type Event, type EventRules, toEvent } from '../../domain/events/event.ts';
import { type Impression, toImpression } from '../../domain/events/impression.ts';
import { normalizeEventType } from '../../domain/events/types.ts';
import { idParameter } from '../../domain/list-queries.ts';
import { validate } from '../../domain/validate.ts';
import { applyNewMerges } from '../../services/new-merges.ts';
import { recordEvents, recordImpressions } from '../../services/record.ts';
import { hashAddresses } from '../../services/user-ids.ts';
import { limitBatch } from '../schemas.ts';
import { defineOperation, defineUnsupportedOperation, getSessionUser, parseProperties } from './operation.ts';

const eventSchema = z.strictObject({
  eventId: z.optional(z.string()),
  eventType: z.string(),
  eventValue: z.optional(z.number()),
  itemId: z.optional(z.string()),
  properties: z.optional(z.string()),
  /** Epoch seconds, with a fraction. */
  sentAt: z.number(),
  recommendationId: z.optional(z.string()),
  impression: z.optional(z.array(z.string())),
  metricAttribution: z.optional(z.strictObject({ eventAttributionSource: z.string() })),
});
const amount = z.optional(z.number());
/** `itemId` and `eventValue` may be here instead of on the event. The others are fields of `POST /v1/events`. */
const propertiesSchema = z.object({
  properties: z.strictObject({
    itemId: z.optional(idSchema),
    eventValue: amount,
    rating: amount,
    seconds: amount,
    quantity: amount,
    price: amount,
    order: z.optional(idSchema),
  }),
});
/** Personalize's names of the fields that `toEvent` and `toImpression` report. */
const FIELD_NAMES: Record<string, string> = {
  item: 'itemId',
  type: 'eventType',
  at: 'sentAt',
  via: 'metricAttribution.eventAttributionSource',
  items: 'impression',
};

function convertEvent(
  input: z.output<typeof eventSchema>,
  user: string,
  rules: EventRules,
): { event: Event; impression?: Impression } {
  const { properties } = validate(propertiesSchema, { properties: parseProperties(input.properties) }, 'properties');
  const { itemId, eventValue = input.eventValue, ...fields } = properties;
  const { eventType: type, sentAt: at, recommendationId, impression: items = [] } = input;
  if (eventValue !== undefined && normalizeEventType(type) !== 'rating') {
    const advice = 'send rating, seconds, quantity or price in properties';
    throw new InputError(`eventValue is supported only with eventType rating: ${advice}`, 'eventValue');
  }
  if (items.length > 0 && recommendationId === undefined) {
    throw new InputError('impression requires the recommendationId of the list that was displayed', 'impression');
  }
  const now = Date.now();
  const via = input.metricAttribution?.eventAttributionSource;
  const item = (input.itemId ?? itemId) as string;
  try {
    return {
      event: toEvent({ rating: eventValue, ...fields, user, item, type, at, via, recommendationId }, rules, now),
      impression:
        recommendationId && items.length > 0 ? toImpression({ user, recommendationId, items }, now) : undefined,
    };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const renameField = (text: string): string => text.replace(/^\w+/, (name) => FIELD_NAMES[name] ?? name);
    throw new InputError(renameField(error.message), renameField(error.field ?? ''));
  }
}

/** The operations that the record function serves. */
export const personalizeEventRoutes = {
  PutEvents: defineOperation(
    'PutEvents',
    z.strictObject({
      trackingId: z.string(),
      sessionId: idParameter,
      userId: z.optional(idParameter),
      eventList: limitBatch(eventSchema),
    }),
    async (runtime, { sessionId, userId, eventList }) => {
      const session = getSessionUser(sessionId);
      const user = userId ?? session;
      if (isPlaceholderId(user)) {
        throw new InputError(`${userId ? 'userId' : 'sessionId'} is a placeholder, which unrelated people would share`);
      }
      const converted = convertEach(eventList, 'eventList', (input) => convertEvent(input, user, runtime.settings));
      const events = converted.map(({ event }) => event);
      // A session is merged only if it has had anonymous events, so that a marker is not written for every session.
      const isMerging = user !== session && (await runtime.ratings.filterStoredUsers([session])).length > 0;
      const records = await hashAddresses(runtime, {
        events,
        impressions: converted.flatMap(({ impression }) => impression ?? []),
        merges: isMerging && events.length > 0 ? [{ from: session, into: user, at: events[0].at }] : [],
      });
      await applyNewMerges(runtime, records.merges);
      await recordEvents(runtime, records.events);
      await recordImpressions(runtime, records.impressions);
      return undefined;
    },
  ),

  PutActionInteractions: defineUnsupportedOperation('PutActionInteractions', 'only items are recommended'),
};
