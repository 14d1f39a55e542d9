import * as z from 'zod/mini';
import { toMerge } from '../../domain/connections.ts';
import { convertEach } from '../../domain/convert-each.ts';
import { erasureSchema } from '../../domain/events/erasure.ts';
import { withIsoTimes } from '../../domain/events/event.ts';
import { importErasures } from '../../services/erase.ts';
import { toPublicEvent } from '../../services/export.ts';
import { importMerges } from '../../services/merge.ts';
import { recordConnections, recordImpressions } from '../../services/record.ts';
import { cancelOrders, removeConnections, removeEvents } from '../../services/remove.ts';
import { hashAddresses } from '../../services/user-ids.ts';
import { importEvents } from '../../services/webhooks/imported-orders.ts';
import { parseEvents, parseImpressions } from '../event-input.ts';
import { defineRoute } from '../route.ts';
import {
  connectionBatch,
  eventInput,
  impressionInput,
  limitBatch,
  mergeInput,
  orderBatch,
  removedCount,
  storedCounts,
  storedEvents,
} from '../schemas.ts';

const importFields = {
  events: z.optional(limitBatch(z.extend(eventInput, { sequence: z.nullish(z.number()) }))),
  connections: z.optional(connectionBatch),
  exactIds: z.optional(z.boolean()),
  importId: z.optional(z.string().check(z.regex(/^[\w-]{1,32}$/, 'must be 1 to 32 letters, digits, _ or -'))),
};

export const importRoutes = {
  import: defineRoute({
    method: 'POST',
    path: '/v1/import',
    grant: 'admin',
    servedBy: 'record',
    description: 'Record events from a file: one with no time stays undated',
    request: z.strictObject({
      ...importFields,
      impressions: z.optional(limitBatch(impressionInput)),
      merges: z.optional(limitBatch(mergeInput)),
      erasures: z.optional(limitBatch(erasureSchema)),
      overwrite: z.optional(z.boolean()),
    }),
    response: storedCounts,
    async handle(runtime, { erasures = [], exactIds, importId, overwrite, ...input }) {
      const records = {
        events: parseEvents(runtime.settings, input.events),
        impressions: parseImpressions(input.impressions),
        merges: convertEach(input.merges ?? [], 'merges', toMerge),
        connections: input.connections,
      };
      const { events, impressions, merges, connections } = await hashAddresses(runtime, records, exactIds);
      await importErasures(runtime, erasures);
      const counts = [
        { stored: erasures.length, skipped: 0 },
        await importMerges(runtime, merges),
        await importEvents(runtime, events, { importId, overwrite }),
        await recordImpressions(runtime, impressions),
        await recordConnections(runtime, connections, { importId, overwrite }),
      ];
      return counts.reduce((sum, { stored, skipped }) => ({
        stored: sum.stored + stored,
        skipped: sum.skipped + skipped,
      }));
    },
  }),

  undoImport: defineRoute({
    method: 'POST',
    path: '/v1/import/undo',
    grant: 'admin',
    servedBy: 'record',
    description: 'Delete exactly these events and connections, and count those that existed',
    request: z.strictObject({ ...importFields, orders: z.optional(orderBatch) }),
    response: z.extend(removedCount, { cancelled: z.optional(storedEvents) }),
    async handle(runtime, { exactIds, importId, ...input }) {
      const records = { ...input, events: parseEvents(runtime.settings, input.events) };
      const { events, connections, orders } = await hashAddresses(runtime, records, exactIds);
      const cancelled = await cancelOrders(runtime, orders);
      const removed =
        (await removeEvents(runtime, events, importId)) + (await removeConnections(runtime, connections, importId));
      const cancelledEvents = input.orders && withIsoTimes(cancelled.map((event) => toPublicEvent(runtime, event)));
      return { removed: removed + cancelled.length, cancelled: cancelledEvents };
    },
  }),
};
