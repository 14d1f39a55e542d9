import * as z from 'zod/mini';
import { InputError, quote } from '../errors.ts';
import { toEpochMs } from '../events/time.ts';
import { fitsBytes, toId } from '../ids.ts';
import { LIMITS } from '../limits.ts';
import { validate } from '../validate.ts';

/** The value of an item attribute, which filters and boosts can test. */
export type AttributeValue = string | number | boolean | (string | number)[];

/**
 * Who sets `hidden`, in ascending priority: a full feed by omitting or listing the item, a feed's own stock or
 * visibility column, and a person.
 */
export const HIDE_ORIGINS = ['absence', 'feed', 'manual'] as const;
/** One of `HIDE_ORIGINS`. */
export type HideOrigin = (typeof HIDE_ORIGINS)[number];

/** A catalog entry. */
export interface Item {
  id: string;
  title?: string;
  /** The product that this is a size or color of. */
  parent?: string;
  /** Each is a name, or a path such as `Clothing > Men > Shirts`. */
  categories?: string[];
  attributes?: Record<string, AttributeValue>;
  /** Returned with the item, never compared. */
  data?: unknown;
  /** ISO 8601, in UTC. */
  createdAt?: string;
  hidden?: boolean;
  /** Absent on a visible item, and on one that format 1 stored as hidden. */
  hiddenBy?: HideOrigin;
  /** Marks a tombstone, which keeps old events from bringing the item back into lists. */
  deleted?: true;
}

type PlainField = Exclude<keyof Item, 'id' | 'attributes' | 'deleted'>;

/** A change to an entry. `null` clears a field or an attribute, and an absent field is left unchanged. */
export type ItemPatch = { [Field in PlainField]?: Item[Field] | null } & {
  id: string;
  attributes?: Record<string, AttributeValue | null> | null;
  deleted?: boolean | null;
};

/** The fields that describe the product, and that `LIMITS.itemFieldBytes` applies to. */
export const CONTENT_FIELDS = ['title', 'categories', 'attributes', 'data'] as const;

/** An id as users send it. `toId` validates and normalizes it. */
export const idSchema = z.union([z.string(), z.number()], 'must be given, as a string or a whole number');
const attributeValue = z.union(
  [z.string(), z.number(), z.boolean(), z.array(z.union([z.string(), z.number()])), z.null()],
  'must be text, a number, true or false, or a list of text and numbers',
);
const TIME_FORMATS = 'must be ISO 8601, or epoch seconds or milliseconds';

/** The structure of `ItemInput`. `toItemPatch` checks the limits. */
export const itemSchema = z.strictObject({
  id: idSchema,
  title: z.nullish(z.string()),
  parent: z.nullish(idSchema),
  categories: z.nullish(z.array(idSchema)),
  attributes: z.nullish(z.record(z.string(), attributeValue)),
  data: z.optional(z.unknown()),
  createdAt: z.nullish(z.union([z.string(), z.number()], TIME_FORMATS)),
  hidden: z.nullish(z.boolean()),
  hiddenBy: z.nullish(z.enum(HIDE_ORIGINS)),
  deleted: z.nullish(z.boolean()),
});

/** An item as users send it. */
export type ItemInput = z.input<typeof itemSchema>;

/** Whether `value` is an object other than null or an array. */
export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function exceedsDepth(value: unknown, maxDepth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return maxDepth === 0 || Object.values(value).some((child) => exceedsDepth(child, maxDepth - 1));
}

function parseCreatedAt(value: string | number): string {
  const date = new Date(toEpochMs(value));
  const year = date.getUTCFullYear();
  if (year >= 1900 && year <= 9999) return date.toISOString();
  throw new InputError(`createdAt ${TIME_FORMATS}, in the years 1900 to 9999, not ${quote(value)}`, 'createdAt');
}

/** Returns the first field whose JSON is longer than `LIMITS.itemFieldBytes`. */
export function findOversizedField(item: ItemPatch): string | undefined {
  return CONTENT_FIELDS.find((field) => !fitsBytes(JSON.stringify(item[field]) ?? '', LIMITS.itemFieldBytes));
}

/** Validates one item, or throws an InputError naming the field. */
export function toItemPatch(input: ItemInput): ItemPatch {
  const { id, parent, categories, createdAt, ...rest } = validate(itemSchema, input, 'item');
  const patch: ItemPatch = { id: toId(id, 'id'), ...rest };
  if (parent !== undefined) patch.parent = parent === null ? null : toId(parent, 'parent');
  if (categories !== undefined) {
    patch.categories = categories && [...new Set(categories.map((category) => toId(category, 'categories')))];
  }
  if (createdAt !== undefined) patch.createdAt = createdAt === null ? null : parseCreatedAt(createdAt);
  if (patch.hiddenBy && patch.hidden === undefined) {
    throw new InputError('hiddenBy requires hidden, as true or false', 'hiddenBy');
  }
  if (exceedsDepth(patch.data, LIMITS.dataDepth)) {
    throw new InputError(`data may nest at most ${LIMITS.dataDepth} levels deep`, 'data');
  }
  const field = findOversizedField(patch);
  if (field) {
    throw new InputError(
      `${field} is over ${LIMITS.itemFieldBytes} bytes as JSON: keep only what a product card needs`,
      field,
    );
  }
  return patch;
}
