// Schemas and parameter descriptions that the routes of several resources share.

import * as z from 'zod/mini';
import { type Item, idSchema, itemSchema } from '../domain/catalog/item.ts';
import { LIMITS } from '../domain/limits.ts';
import { idParameter } from '../domain/list-queries.ts';
import { toVisitorUser, VISITOR_ID_PATTERN } from '../domain/visitors.ts';

export function limitBatch<Entry extends z.ZodMiniType>(entry: Entry): z.ZodMiniArray<Entry> {
  return z.array(entry).check(z.maxLength(LIMITS.batch));
}

/** Gives a response schema the type that a lower layer defines for the same value. */
export function castSchema<Type>(schema: z.ZodMiniType): z.ZodMiniType<Type> {
  return schema as z.ZodMiniType<Type>;
}

export const COMMON_PARAMETERS = {
  user: "A user's id. On a list, it leaves out what that user has seen",
  item: "An item's id",
  n: 'The number of results. The default is 10',
  cursor: 'The cursor of the previous page',
};

export const emptyInput = z.strictObject({});
export const cursor = z.optional(z.string());
const timeInput = z.union([z.string(), z.number()], 'must be ISO 8601, or epoch seconds or milliseconds');

/** Validates the shape only. `toEvent` applies the rules that depend on the settings. */
export const eventInput = z.strictObject({
  user: z.nullish(idSchema),
  item: idSchema,
  type: z.nullish(z.string()),
  rating: z.nullish(z.number()),
  seconds: z.nullish(z.number()),
  quantity: z.nullish(z.number()),
  price: z.nullish(z.number()),
  order: z.nullish(idSchema),
  at: z.nullish(timeInput),
  via: z.nullish(z.string()),
  recommendationId: z.nullish(z.string()),
});
export const impressionInput = z.strictObject({
  user: idSchema,
  recommendationId: z.string(),
  items: z.array(idSchema).check(z.maxLength(LIMITS.listLength)),
  at: z.nullish(timeInput),
});
/** A visitor id, parsed to the user id under which its data is stored. */
export const visitorInput = z.pipe(
  z.string().check(z.regex(VISITOR_ID_PATTERN, 'must be 32 random lowercase hex digits')),
  z.transform(toVisitorUser),
);
export const mergeInput = z.strictObject({ from: idParameter, into: idParameter, at: z.nullish(timeInput) });
export const connectionBatch = limitBatch(z.strictObject({ user: idParameter, friend: idParameter }));
export const orderBatch = limitBatch(
  z.strictObject({ user: z.optional(idParameter), order: idParameter, item: z.optional(idParameter) }),
);

export const storedCounts = z.object({ stored: z.number(), skipped: z.number() });
export const removedCount = z.object({ removed: z.number() });
export const modelVersion = z.nullable(z.number());
export const storedItems = z.array(castSchema<Item>(itemSchema));
export const storedEvents = z.array(
  z.object({
    user: z.optional(z.string()),
    item: z.string(),
    type: z.string(),
    rating: z.optional(z.number()),
    seconds: z.optional(z.number()),
    quantity: z.optional(z.number()),
    price: z.optional(z.number()),
    order: z.optional(z.string()),
    at: z.optional(z.string()),
    via: z.optional(z.string()),
    recommendationId: z.optional(z.string()),
    sequence: z.optional(z.number()),
  }),
);
