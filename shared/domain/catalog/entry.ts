import type { Item, ItemPatch } from './item.ts';

/** An item as it is stored. */
export interface Entry extends Item {
  /** The entry exists only to hide an id that the catalog does not hold. Showing the id removes it. */
  placeholder?: true;
}

/** A record of the catalog's log. Each given field replaces that field, and `removed` drops the entry. */
export type CatalogChange = ItemPatch & { placeholder?: true | null; removed?: true };

/** Returns the entry that results from `change`, without modifying `before`. */
export function applyChange(before: Entry | undefined, change: CatalogChange): Entry | undefined {
  if (change.removed) return undefined;
  // A deleted variant keeps its parent, so that its old orders still count for the product.
  const base = change.deleted || before?.deleted ? { parent: before?.parent } : before;
  const merged: Record<string, unknown> = { id: change.id, ...base };
  for (const [field, value] of Object.entries(change)) if (value !== undefined) merged[field] = value;
  if (change.attributes && Object.values(change.attributes).includes(null)) {
    merged.attributes = Object.fromEntries(Object.entries(change.attributes).filter(([, value]) => value !== null));
  }
  if (merged.parent === change.id) merged.parent = undefined;
  merged.deleted ||= undefined;
  const entry: Entry = { id: change.id };
  for (const field of change.deleted ? ['parent', 'deleted'] : Object.keys(merged)) {
    if (merged[field] !== undefined && merged[field] !== null) Reflect.set(entry, field, merged[field]);
  }
  return entry;
}

/** Converts an entry to its public form. A tombstone is also `hidden`, for readers that ignore `deleted`. */
export function toItem({ placeholder: _, ...item }: Entry): Item {
  return item.deleted ? { ...item, hidden: true } : item;
}
