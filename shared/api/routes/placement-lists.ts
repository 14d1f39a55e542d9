import * as z from 'zod/mini';
import { pageContext, pageQuery } from '../../domain/placements/page-query.ts';
import { placementSchema } from '../../domain/placements/placement.ts';
import { previewPlacement, servePlacements } from '../../services/serve-placements.ts';
import { defineRoute } from '../route.ts';
import { modelVersion } from '../schemas.ts';
import { LIST_PARAMETERS, listResult } from './lists.ts';

const PAGE_ROUTE = {
  servedBy: 'recommend',
  parameters: {
    ...LIST_PARAMETERS,
    placement: "A placement's id. Earlier placements have precedence for an item",
    item: 'An item of the session or the cart, oldest first. The last is the item in view',
    variant: "Preview this variant instead of the user's own. The list does not count in the experiment",
    n: "The length of every list, instead of the placement's own",
    filter: "A condition that every item must meet, pins included, besides the placement's own filters",
    candidate: 'An item for a placement of type rerank to order',
  },
} as const;

const placementList = {
  variant: z.optional(z.string()),
  items: z.array(listResult),
  error: z.optional(z.string()),
  unknownAttributes: z.optional(z.array(z.string())),
};
const page = z.object({
  lists: z.array(z.object({ placement: z.string(), recommendationId: z.string(), ...placementList })),
  model: modelVersion,
});

export const placementListRoutes = {
  lists: defineRoute({
    method: 'GET',
    path: '/v1/lists',
    grant: 'read',
    ...PAGE_ROUTE,
    description: 'Fill the placements of a page, with no item twice',
    request: pageQuery,
    response: page,
    example: { placement: ['home'], user: 'u1' },
    handle: (runtime, query) => servePlacements(runtime, query),
  }),

  previewList: defineRoute({
    method: 'POST',
    path: '/v1/lists/preview',
    grant: 'read',
    ...PAGE_ROUTE,
    description: 'Build the list of an unsaved placement, for any user, item, time and variant',
    request: z.strictObject({ placement: placementSchema, ...pageContext.shape }),
    response: z.object({ ...placementList, model: modelVersion }),
    example: { placement: { id: 'home', type: 'popular', pins: [{ item: 'kettle', position: 1 }] }, user: 'u1' },
    handle: (runtime, { placement, ...context }) => previewPlacement(runtime, placement, context),
  }),

  myLists: defineRoute({
    method: 'GET',
    path: '/v1/me/lists',
    grant: 'me',
    ...PAGE_ROUTE,
    description: "Fill the placements of a page for the token's subject",
    // `at` and `variant` would reveal scheduled pins and other variants.
    request: z.omit(pageQuery, { user: true, at: true, variant: true }),
    response: page,
    handle: (runtime, query, user) => servePlacements(runtime, { ...query, user }),
  }),
};
