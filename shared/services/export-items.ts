import { type Entry, toItem } from '../domain/catalog/entry.ts';
import type { Item } from '../domain/catalog/item.ts';
import { findSortedIndex } from '../math/id-index.ts';
import type { Runtime } from './runtime.ts';

export interface ItemPage {
  items: Item[];
  cursor?: string;
}

/** Distinguishes a catalog cursor from the Ratings table's cursors, which are base64url. */
const CURSOR_PREFIX = '.';
const PAGE_CHARACTERS = 1_000_000;

export function isItemCursor(cursor: string | undefined): boolean {
  return cursor?.startsWith(CURSOR_PREFIX) ?? false;
}

export async function exportItemPage(runtime: Runtime, cursor = CURSOR_PREFIX): Promise<ItemPage> {
  const lastId = Buffer.from(cursor.slice(CURSOR_PREFIX.length), 'base64url').toString();
  const catalog = await runtime.catalog.read();
  const ids = catalog.getSortedIds();
  // The linear search runs only for the first page, or if the last exported entry has since been removed.
  const startIndex = findSortedIndex(ids, lastId) + 1 || ids.findIndex((id) => id > lastId);
  const items: Item[] = [];
  let characterCount = 0;
  for (let index = startIndex; index >= 0 && index < ids.length; index++) {
    const item = toItem(catalog.getEntry(ids[index]) as Entry);
    items.push(item);
    characterCount += JSON.stringify(item).length;
    if (characterCount < PAGE_CHARACTERS) continue;
    return { items, cursor: CURSOR_PREFIX + Buffer.from(item.id).toString('base64url') };
  }
  return { items };
}
