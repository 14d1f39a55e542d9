import * as z from 'zod/mini';
import { LIMITS } from '../../domain/limits.ts';
import { endedRunSchema, runRecordSchema } from '../../domain/placements/experiment.ts';
import { placementIdSchema, placementSchema, revisionSchema } from '../../domain/placements/placement.ts';
import { adoptVariant, deletePlacements, getPlacements, savePlacements } from '../../services/placements.ts';
import { defineRoute } from '../route.ts';
import { removedCount } from '../schemas.ts';

const PLACEMENT_ROUTE = {
  path: '/v1/placements',
  grant: 'catalog',
  servedBy: 'admin',
  parameters: { placement: "A placement's id", revision: 'Respond with 409 unless the placement is at this revision' },
} as const;

const placementList = z.array(placementSchema).check(z.maxLength(LIMITS.placements));
const placementIds = z.array(placementIdSchema).check(z.minLength(1), z.maxLength(LIMITS.placements));

export const placementRoutes = {
  putPlacements: defineRoute({
    method: 'PUT',
    ...PLACEMENT_ROUTE,
    description: 'Create or replace placements, all or none. A stale revision gets 409. They are live within 5 seconds',
    request: z.strictObject({
      placements: placementList,
      endedRuns: z.optional(z.array(endedRunSchema).check(z.maxLength(LIMITS.endedRuns))),
    }),
    response: z.object({ stored: z.number(), placements: placementList, replaced: z.optional(placementList) }),
    example: { placements: [{ id: 'home', type: 'recommendations', parameters: { n: 8 } }] },
    handle: (runtime, { placements, endedRuns }) => savePlacements(runtime, placements, endedRuns),
  }),

  getPlacements: defineRoute({
    method: 'GET',
    ...PLACEMENT_ROUTE,
    description: "Read the given placements, or all, with their revisions and their experiments' runs",
    request: z.strictObject({ placement: z.optional(placementIds) }),
    response: z.object({ placements: placementList, experimentRuns: z.array(runRecordSchema) }),
    handle: (runtime, { placement }) => getPlacements(runtime, placement),
  }),

  deletePlacements: defineRoute({
    method: 'DELETE',
    ...PLACEMENT_ROUTE,
    description: 'Delete placements, and count those that existed',
    request: z.strictObject({ placement: placementIds, revision: z.optional(revisionSchema) }),
    response: removedCount,
    handle: async (runtime, { placement, revision }) => ({
      removed: await deletePlacements(runtime, placement, revision),
    }),
  }),

  adoptVariant: defineRoute({
    method: 'POST',
    ...PLACEMENT_ROUTE,
    path: '/v1/placements/adopt',
    description: 'End an experiment by making one of its variants the placement',
    request: z.strictObject({
      placement: placementIdSchema,
      variant: placementIdSchema,
      revision: z.optional(revisionSchema),
    }),
    response: z.object({ placement: placementSchema }),
    example: { placement: 'home', variant: 'personal' },
    handle: async (runtime, { placement, variant, revision }) => ({
      placement: await adoptVariant(runtime, placement, variant, revision),
    }),
  }),
};
