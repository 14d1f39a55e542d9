import * as z from 'zod/mini';
import { InputError } from '../../domain/errors.ts';
import { LIMITS } from '../../domain/limits.ts';
import { idParameter } from '../../domain/list-queries.ts';
import { validate } from '../../domain/validate.ts';
import { type ListRequest, serveBrowserPage } from '../../services/browser-page.ts';
import { parseJson } from '../input.ts';
import { defineRoute } from '../route.ts';

const contextItems = z.array(idParameter).check(z.maxLength(LIMITS.publicBatch));

/** What a browser may ask for: placements as they are stored, with no filter, boost, length, time or variant. */
export const browserPageQuery = z.strictObject({
  placement: z
    .array(z.string().check(z.maxLength(LIMITS.idBytes)))
    .check(z.minLength(1), z.maxLength(LIMITS.publicLists)),
  item: z.optional(contextItems),
  context: z.optional(z.array(z.string())),
});

/**
 * Pairs each placement with its `context`, or else with `item`.
 *
 * @internal
 */
export function toListRequests({ placement, item = [], context }: z.output<typeof browserPageQuery>): ListRequest[] {
  if (context && (context.length !== placement.length || item.length > 0)) {
    throw new InputError('context must be given once for each placement, and not together with item', 'context');
  }
  return placement.map((id, index) => ({
    placement: id,
    items: context ? validate(contextItems, parseJson(context[index], 'context'), 'context') : item,
  }));
}

const browserItem = z.object({
  id: z.string(),
  title: z.optional(z.string()),
  price: z.optional(z.number()),
  data: z.optional(z.unknown()),
});
const browserList = z.object({
  placement: z.string(),
  recommendationId: z.optional(z.string()),
  items: z.array(browserItem),
  error: z.optional(z.string()),
});

export const browserPageRoutes = {
  myPage: defineRoute({
    method: 'GET',
    path: '/v1/me/page',
    grant: 'me',
    servedBy: 'recommend',
    description: "Serve the widget's lists for the token's subject, as /v1/public/lists does for a visitor",
    request: browserPageQuery,
    response: z.object({ lists: z.array(browserList) }),
    parameters: {
      placement: "A placement's id",
      item: 'An item of the session or the cart, for every placement. The last is the item in view',
      context: 'In place of item, once for each placement: its items as a JSON array',
    },
    handle: (runtime, query, user) => serveBrowserPage(runtime, toListRequests(query), user),
  }),
};
