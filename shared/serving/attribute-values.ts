import type { Item } from '../domain/catalog/item.ts';
import { toEpochMs } from '../domain/events/time.ts';

/** A purchasable item followed by its ancestors, nearest first. It inherits each value from the first that has one. */
export type Variant = Item[];

/** One value of an attribute. */
export type Scalar = string | number | boolean;

const DECIMAL = /^\s*-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i;
const ISO_DATE_PREFIX = /^\d{4}-\d\d-\d\d/;

/** Returns NaN unless `value` is a number, or the text of one. */
export function toNumber(value: Scalar): number {
  return typeof value === 'number' ? value : DECIMAL.test(String(value)) ? Number(value) : Number.NaN;
}

/** Whether `value` is compared as a time under the attribute `name`. */
export function isTime(name: string, value: Scalar): boolean {
  return name === 'createdAt' || ISO_DATE_PREFIX.test(String(value));
}

/** Returns epoch milliseconds, or NaN if `value` is not a time. */
export function toTime(name: string, value: Scalar): number {
  return isTime(name, value) ? toEpochMs(String(value)) : Number.NaN;
}

/** Returns the variant's own categories, or else those of its nearest ancestor that has any. */
export function getCategories(variant: Variant): string[] {
  return variant.find(({ categories }) => categories?.length)?.categories ?? [];
}

/** Returns the values of the variant's nearest item that has the attribute `name`. */
export function getAttribute(variant: Variant, name: string): Scalar[] | undefined {
  for (const { attributes } of variant) {
    if (!attributes || !Object.hasOwn(attributes, name)) continue;
    const value = attributes[name];
    return Array.isArray(value) ? value : [value];
  }
  return undefined;
}

/** Returns the values that a condition on `name` tests: the attribute's, or else the built-in field's. */
export function getValues(variant: Variant, name: string): Scalar[] {
  const values = getAttribute(variant, name);
  if (values) return values;
  if (name === 'id') return variant.map(({ id }) => id);
  if (name === 'category') return getCategories(variant);
  // A product is as old as its own entry, whenever a variant was added.
  const createdAt = name === 'createdAt' ? variant.findLast((item) => item.createdAt)?.createdAt : undefined;
  return createdAt === undefined ? [] : [createdAt];
}

/** Returns the variant's largest numeric value of `name`, or 0 if none is positive. */
export function getLargestNumber(variant: Variant, name: string): number {
  return Math.max(0, ...getValues(variant, name).map(toNumber).filter(Number.isFinite));
}
