import * as z from 'zod/mini';
import type { Tuning } from '../../algorithms/item-knn/tuning.ts';
import { type Settings, settingsSchema } from '../../domain/settings.ts';
import { readStatus, requestRebuild, rollBack } from '../../services/operate.ts';
import { defineRoute } from '../route.ts';
import { castSchema, emptyInput, modelVersion } from '../schemas.ts';

const liveModel = z.object({
  version: z.number(),
  users: z.number(),
  items: z.number(),
  events: z.number(),
  baskets: z.number(),
  measure: z.string(),
  builtAt: z.string(),
  checkedAt: z.string(),
  leftOut: z.object({ users: z.number(), items: z.number() }),
  uncatalogued: z.number(),
  tunedVersion: z.optional(z.number()),
  tunedAt: z.optional(z.string()),
  tuning: z.optional(castSchema<Tuning>(z.looseObject({ description: z.string() }))),
});

const serviceStatus = z.object({
  model: z.nullable(liveModel),
  rebuilding: z.boolean(),
  progress: z.optional(z.object({ step: z.string(), done: z.optional(z.number()), total: z.optional(z.number()) })),
  lastError: z.nullable(z.string()),
  pinned: z.boolean(),
  previous: modelVersion,
  via: z.array(z.object({ via: z.string(), type: z.string(), count: z.number() })),
  settings: castSchema<Settings>(settingsSchema),
  modelSettings: z.optional(castSchema<Partial<Settings>>(settingsSchema)),
});

export const modelRoutes = {
  rebuild: defineRoute({
    method: 'POST',
    path: '/v1/rebuild',
    grant: 'admin',
    servedBy: 'admin',
    description: 'Request a rebuild. The new model will have a version above `after`',
    request: emptyInput,
    response: z.object({ rebuilding: z.literal(true), after: z.number() }),
    status: 202,
    handle: async (runtime) => ({ rebuilding: true as const, after: await requestRebuild(runtime) }),
  }),

  rollback: defineRoute({
    method: 'POST',
    path: '/v1/rollback',
    grant: 'admin',
    servedBy: 'admin',
    description:
      'Restore the previous model, and pin it until a rebuild is requested. With `version`, only if that is the previous model',
    request: z.strictObject({ version: z.optional(z.int()) }),
    response: serviceStatus,
    async handle(runtime, { version }) {
      await rollBack(runtime, version);
      return readStatus(runtime);
    },
  }),

  status: defineRoute({
    method: 'GET',
    path: '/v1/status',
    grant: 'admin',
    servedBy: 'admin',
    description: 'Read the live model, the state of the rebuild, counts by `via`, and the settings',
    request: emptyInput,
    response: serviceStatus,
    handle: (runtime) => readStatus(runtime),
  }),
};
