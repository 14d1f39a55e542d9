import { runAsync } from '../algorithms/task.ts';
import type { Catalog, UnlistedReason } from '../domain/catalog/catalog.ts';
import { type CatalogChange, toItem } from '../domain/catalog/entry.ts';
import type { Item, ItemPatch } from '../domain/catalog/item.ts';
import { searchCatalog } from '../domain/catalog/search.ts';
import { planUpdate, type UpdateMode, type UpdatePlan } from '../domain/catalog/update.ts';
import { InputError, quote } from '../domain/errors.ts';
import { resolveCatalogOnly } from '../serving/coverage.ts';
import type { Runtime } from './runtime.ts';
import { describeError } from './telemetry.ts';

/** A larger catalog cannot be compacted within a request's timeout, and is left to the rebuild. */
const REQUEST_COMPACTION_BYTES = 4_000_000;

interface UpdateResult extends Partial<Omit<UpdatePlan, 'changes'>> {
  stored: number;
}

interface Listing {
  id: string;
  product: string;
  /** The product's title, or else that of its first variant with one. */
  title?: string;
  listed: boolean;
  reason?: UnlistedReason | 'not-in-catalog';
}

async function updateCatalog<Plan extends { changes: CatalogChange[] }>(
  runtime: Runtime,
  createPlan: (catalog: Catalog) => Plan,
): Promise<Plan> {
  const plan = await runtime.catalog.update(createPlan);
  runtime.currentCatalog.expire();
  // The update is already stored, and the next one retries the compaction.
  await runtime.catalog.compact(REQUEST_COMPACTION_BYTES).catch((error) => {
    runtime.telemetry.log('ERROR', 'Catalog compaction failed', describeError(error));
  });
  return plan;
}

export async function updateItems(runtime: Runtime, patches: ItemPatch[], mode: UpdateMode): Promise<UpdateResult> {
  const now = Date.now();
  const { skipped, stillHidden } = await updateCatalog(runtime, (catalog) => planUpdate(catalog, patches, mode, now));
  return {
    stored: patches.length - skipped.length,
    ...(skipped.length > 0 && { skipped }),
    ...(stillHidden.length > 0 && { stillHidden }),
  };
}

/**
 * Writes a tombstone for every id, since events may name it; with `purge`, removes entries and tombstones instead.
 * Returns the number of ids that the catalog held.
 */
export async function deleteItems(runtime: Runtime, ids: string[], purge = false): Promise<number> {
  // Counted on the first attempt: a retry may already see this request's own write.
  let existingCount: number | undefined;
  await updateCatalog(runtime, (catalog) => {
    const targetIds = [...new Set(ids)].filter((id) => (purge ? catalog.getEntry(id) : !catalog.getEntry(id)?.deleted));
    existingCount ??= targetIds.filter(
      (id) => purge || catalog.getFamily(id).some((entry) => !entry.placeholder),
    ).length;
    return { changes: targetIds.map((id): CatalogChange => (purge ? { id, removed: true } : { id, deleted: true })) };
  });
  return existingCount ?? 0;
}

export async function getItems(runtime: Runtime, ids: string[]): Promise<{ items: Item[]; listings: Listing[] }> {
  const { settings } = runtime;
  const catalog = await runtime.catalog.read();
  const distinctIds = [...new Set(ids)];
  const model = distinctIds.every((id) => catalog.has(id)) ? undefined : await runtime.currentModel.get();
  const catalogOnly = model
    ? await runAsync(resolveCatalogOnly({ settings, catalog, model }))
    : settings.catalogOnly === true;
  const listings = distinctIds.map((id): Listing => {
    const product = catalog.getProductId(id);
    if (!catalog.has(id)) return { id, product, listed: !catalogOnly, reason: 'not-in-catalog' };
    const reason = catalog.getUnlistedReason(id);
    const title = catalog.getFamily(product).find((entry) => entry.title !== undefined)?.title;
    return { id, product, title, listed: reason === undefined, reason };
  });
  return { items: distinctIds.flatMap((id) => catalog.get(id) ?? []).map(toItem), listings };
}

/** Returns one page of matches, best first. The cursor is the offset of the next page. */
export async function searchItems(
  runtime: Runtime,
  query: string,
  pageSize: number,
  cursor = '0',
): Promise<{ items: Item[]; total: number; cursor?: string }> {
  if (!/^\d{1,9}$/.test(cursor)) {
    throw new InputError(`Invalid cursor ${quote(cursor)}: expected the cursor of the previous response`, 'cursor');
  }
  const catalog = await runtime.catalog.read();
  const matches = searchCatalog(catalog, query);
  const endOffset = Number(cursor) + pageSize;
  return {
    items: matches
      .slice(Number(cursor), endOffset)
      .flatMap((id) => catalog.get(id) ?? [])
      .map(toItem),
    total: matches.length,
    ...(endOffset < matches.length && { cursor: String(endOffset) }),
  };
}
