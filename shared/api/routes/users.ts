import * as z from 'zod/mini';
import { erasureSchema } from '../../domain/events/erasure.ts';
import { withIsoTimes } from '../../domain/events/event.ts';
import { LIMITS } from '../../domain/limits.ts';
import { idParameter } from '../../domain/list-queries.ts';
import { endedRunSchema } from '../../domain/placements/experiment.ts';
import { placementSchema } from '../../domain/placements/placement.ts';
import { eraseUser } from '../../services/erase.ts';
import { exportPage, readUserPage } from '../../services/export.ts';
import { defineRoute } from '../route.ts';
import { COMMON_PARAMETERS, cursor, storedEvents, storedItems } from '../schemas.ts';

const recordPage = {
  events: storedEvents,
  impressions: z.array(
    z.object({
      user: z.string(),
      recommendationId: z.string(),
      items: z.array(z.string()),
      at: z.optional(z.string()),
    }),
  ),
  connections: z.array(z.object({ user: z.string(), friend: z.string() })),
  merges: z.array(z.object({ from: z.string(), into: z.string(), at: z.optional(z.string()) })),
  cursor,
};

export const userRoutes = {
  getUser: defineRoute({
    method: 'GET',
    path: '/v1/users',
    grant: 'admin',
    servedBy: 'admin',
    description: 'Read all that is stored on a user, in pages',
    request: z.strictObject({ user: idParameter, cursor }),
    parameters: COMMON_PARAMETERS,
    response: z.object({ user: z.string(), ...recordPage }),
    async handle(runtime, { user, cursor }) {
      const page = await readUserPage(runtime, user, cursor);
      return {
        ...page,
        events: withIsoTimes(page.events),
        impressions: withIsoTimes(page.impressions),
        merges: withIsoTimes(page.merges),
      };
    },
  }),

  eraseUser: defineRoute({
    method: 'DELETE',
    path: '/v1/users',
    grant: 'admin',
    servedBy: 'admin',
    description: 'Erase a user, merged ids included, and count the deleted events',
    request: z.strictObject({ user: idParameter }),
    parameters: COMMON_PARAMETERS,
    response: z.object({ erased: z.literal(true), eventCount: z.number() }),
    example: { user: 'u1' },
    handle: async (runtime, { user }) => ({ erased: true as const, eventCount: await eraseUser(runtime, user) }),
  }),

  export: defineRoute({
    method: 'GET',
    path: '/v1/export',
    grant: 'admin',
    servedBy: 'admin',
    description: 'Read everything, in pages. A page may be empty; the last has no cursor',
    request: z.strictObject({
      kind: z.optional(z.enum(['events', 'items', 'connections', 'merges', 'erasures', 'impressions', 'placements'])),
      segment: z.optional(z.int().check(z.minimum(0), z.maximum(LIMITS.exportSegments - 1))),
      cursor,
    }),
    parameters: {
      ...COMMON_PARAMETERS,
      kind: 'Only this kind of record',
      segment: `Only one of ${LIMITS.exportSegments} parts of the users' records, from 0, which can be read concurrently. It has no items or placements`,
    },
    response: z.object({
      items: storedItems,
      ...recordPage,
      erasures: z.array(erasureSchema),
      placements: z.array(placementSchema),
      endedRuns: z.array(endedRunSchema),
    }),
    async handle(runtime, request) {
      const page = await exportPage(runtime, request);
      return {
        ...page,
        events: withIsoTimes(page.events),
        impressions: withIsoTimes(page.impressions),
        merges: withIsoTimes(page.merges),
      };
    },
  }),
};
