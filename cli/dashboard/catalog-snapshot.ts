import { isDeepStrictEqual } from 'node:util';
import { splitIntoQueryBatches } from '../../dashboard/query-batches.ts';
import type { Client } from '../../shared/client/index.ts';
import { CONTENT_FIELDS, type Item, type ItemPatch } from '../../shared/domain/catalog/item.ts';
import { toBatches } from '../import/batches.ts';

/** Catalog entries, tombstones included, by id. */
export type CatalogSnapshot = Map<string, Item>;

const NULLABLE_FIELDS = [...CONTENT_FIELDS, 'parent', 'createdAt'] as const;
/** The fields of a group are reverted together or not at all. */
const FIELD_GROUPS: (keyof Item)[][] = [...NULLABLE_FIELDS.map((field) => [field]), ['hidden', 'hiddenBy', 'deleted']];

export async function takeCatalogSnapshot(client: Client, ids: ReadonlySet<string>): Promise<CatalogSnapshot> {
  const snapshot: CatalogSnapshot = new Map();
  if (ids.size === 0) return snapshot;
  for await (const { items } of client.pages('export', { kind: 'items' })) {
    for (const item of items) if (ids.has(item.id)) snapshot.set(item.id, item);
  }
  return snapshot;
}

/** A three-way merge: a field that still has its value from `after` gets its value from `before`. */
function revertEntry(before: Item, after: Item, current: Item): Item {
  const revertedFields = FIELD_GROUPS.filter((fields) =>
    fields.every((field) => isDeepStrictEqual(current[field], after[field])),
  ).flat();
  return { ...current, ...Object.fromEntries(revertedFields.map((field) => [field, before[field]])) };
}

function toReplacementPatches(entry: Item): ItemPatch[] {
  const { id, hidden, hiddenBy, deleted = false } = entry;
  const fields = Object.fromEntries(NULLABLE_FIELDS.map((field) => [field, entry[field] ?? null]));
  // A manual show overrides a hide of any origin, so the second patch can set any origin.
  const replacement = { id, ...fields, deleted, hidden: hidden === false ? false : null };
  return hidden && !deleted ? [replacement, { id, hidden, hiddenBy }] : [replacement];
}

/** Reverts the changes from `before` to `after`, and keeps later edits to entries that existed in `before`. */
export async function revertCatalog(client: Client, before: CatalogSnapshot, after: CatalogSnapshot): Promise<void> {
  const current = await takeCatalogSnapshot(client, new Set(after.keys()));
  const createdIds: string[] = [];
  const patches: ItemPatch[] = [];
  for (const [id, currentEntry] of current) {
    const [beforeEntry, afterEntry] = [before.get(id), after.get(id)];
    if (!beforeEntry) createdIds.push(id);
    else if (afterEntry && !isDeepStrictEqual(beforeEntry, afterEntry)) {
      patches.push(...toReplacementPatches(revertEntry(beforeEntry, afterEntry, currentEntry)));
    }
  }
  for await (const items of toBatches([patches])) await client.putItems({ items });
  // A tombstone would keep an item that has events out of every list, which it was not before the import.
  for (const item of splitIntoQueryBatches(createdIds)) await client.deleteItems({ item, purge: true });
}
