import * as z from 'zod/mini';
import { UNLISTED_REASONS } from '../../domain/catalog/catalog.ts';
import { itemSchema, toItemPatch } from '../../domain/catalog/item.ts';
import { SKIP_REASONS } from '../../domain/catalog/update.ts';
import { convertEach } from '../../domain/convert-each.ts';
import { DEFAULT_LENGTH, idListParameter, listQuery } from '../../domain/list-queries.ts';
import { deleteItems, getItems, searchItems, updateItems } from '../../services/catalog.ts';
import { defineRoute } from '../route.ts';
import { COMMON_PARAMETERS, cursor, limitBatch, removedCount, storedItems } from '../schemas.ts';

const itemBatch = z.strictObject({ items: limitBatch(itemSchema) });
const updateResult = z.object({
  stored: z.number(),
  skipped: z.optional(z.array(z.object({ id: z.string(), reason: z.enum(SKIP_REASONS) }))),
  stillHidden: z.optional(z.array(z.string())),
});
const listing = z.object({
  id: z.string(),
  product: z.string(),
  title: z.optional(z.string()),
  listed: z.boolean(),
  reason: z.optional(z.enum([...UNLISTED_REASONS, 'not-in-catalog'])),
});

export const itemRoutes = {
  putItems: defineRoute({
    method: 'PUT',
    path: '/v1/items',
    grant: 'catalog',
    servedBy: 'admin',
    description:
      'Add or change up to 1,000 items. A field given replaces that field, null clears it, and the others stay',
    request: itemBatch,
    response: updateResult,
    example: { items: [{ id: 'kettle', title: 'Gooseneck kettle', attributes: { price: 49 } }] },
    handle: (runtime, { items }) => updateItems(runtime, convertEach(items, 'items', toItemPatch), 'replace'),
  }),

  patchItems: defineRoute({
    method: 'PATCH',
    path: '/v1/items',
    grant: 'catalog',
    servedBy: 'admin',
    description: 'As PUT, but merges attributes and data key by key. A null value removes the key',
    request: itemBatch,
    response: updateResult,
    example: { items: [{ id: 'kettle', attributes: { price: 39 } }] },
    handle: (runtime, { items }) => updateItems(runtime, convertEach(items, 'items', toItemPatch), 'merge'),
  }),

  getItems: defineRoute({
    method: 'GET',
    path: '/v1/items',
    grant: 'catalog',
    servedBy: 'admin',
    description: 'Read items by id, with whether each is listed; or search ids and titles, best match first',
    request: z.strictObject({
      item: z.optional(idListParameter),
      search: z.optional(z.string()),
      n: listQuery.shape.n,
      cursor,
    }),
    parameters: { ...COMMON_PARAMETERS, search: "Words that an item's id or title must have" },
    response: z.object({
      items: storedItems,
      listings: z.optional(z.array(listing)),
      total: z.optional(z.number()),
      cursor,
    }),
    handle: (runtime, { item, search = '', n = DEFAULT_LENGTH, cursor }) =>
      item ? getItems(runtime, item) : searchItems(runtime, search, n, cursor),
  }),

  deleteItems: defineRoute({
    method: 'DELETE',
    path: '/v1/items',
    grant: 'catalog',
    servedBy: 'admin',
    description: 'Delete items, and count those that existed. They leave every list within 5 seconds',
    request: z.strictObject({ item: idListParameter.check(z.minLength(1)), purge: z.optional(z.boolean()) }),
    parameters: {
      ...COMMON_PARAMETERS,
      purge: 'Remove the entry without a tombstone, as if the catalog had never held it',
    },
    response: removedCount,
    handle: async (runtime, { item, purge }) => ({ removed: await deleteItems(runtime, item, purge) }),
  }),
};
