import type { Client } from '../../shared/client/index.ts';
import { Catalog } from '../../shared/domain/catalog/catalog.ts';
import { type ItemPatch, isJsonObject } from '../../shared/domain/catalog/item.ts';
import { planUpdate } from '../../shared/domain/catalog/update.ts';
import { InputError, quote } from '../../shared/domain/errors.ts';
import { formatCount } from '../output.ts';
import { toBatches } from './batches.ts';

/** Without `force`, a full feed that hides more than both of these is taken to be truncated. */
const MAX_HIDDEN_SHARE = 0.2;
const MAX_HIDDEN_COUNT = 10;
const EXAMPLE_ID_COUNT = 3;

/** The options of `importItems`. */
export interface ItemImportOptions {
  /** Treats the items as the whole catalog. */
  hideMissing?: boolean;
  /** Disables the limit on how many items `hideMissing` may hide. */
  force?: boolean;
  dryRun?: boolean;
  onProgress?: (sentCount: number, totalCount: number) => void;
}

/** The result of `importItems`. */
export interface ItemImportReport {
  /** Given items that the catalog now holds. */
  items: number;
  /** Entries hidden because the feed omits them. */
  hidden: number;
  /** Messages about the items that were skipped or stay hidden. */
  notices: string[];
}

async function fetchCatalog(client: Client | undefined): Promise<Catalog> {
  const catalog = new Catalog();
  for await (const { items } of client?.pages('export', { kind: 'items' }) ?? []) {
    for (const item of items) catalog.apply(item);
  }
  return catalog;
}

/** Adds the origin of each item's visibility. An exported item already has its own. */
function markFeedOrigin(items: ItemPatch[], isFullFeed: boolean): ItemPatch[] {
  // In a full feed with a stock column, a blank cell means in stock. A feed without one says nothing about stock.
  const blankOrigin = items.some(({ hidden, deleted }) => hidden !== undefined && !deleted) ? 'feed' : 'absence';
  return items.map((item) => {
    if (item.hidden !== undefined) return { ...item, hiddenBy: item.hiddenBy ?? 'feed' };
    return isFullFeed ? { ...item, hidden: false, hiddenBy: blankOrigin } : item;
  });
}

/** Returns patches that hide the entries which `feed` omits, and show the omitted parents of its variants. */
function planOmittedItems(catalog: Catalog, feed: ItemPatch[]): ItemPatch[] {
  const feedIds = new Set(feed.map(({ id }) => id));
  const parentIds = new Set(feed.flatMap(({ id }) => catalog.getAncestorIds(id)));
  const patches: ItemPatch[] = [];
  for (const { id, hidden, hiddenBy, deleted } of catalog.entries()) {
    if (feedIds.has(id) || deleted) continue;
    if (parentIds.has(id)) {
      if (hidden) patches.push({ id, hidden: false, hiddenBy: 'absence' });
      continue;
    }
    // If the feed lists none of a product's variants, the product's own entry decides their visibility.
    const inheritsVisibility = catalog
      .getAncestorIds(id)
      .some((ancestorId) => !parentIds.has(ancestorId) && catalog.get(ancestorId) !== undefined);
    if (!inheritsVisibility && !(hidden && hiddenBy)) patches.push({ id, hidden: true, hiddenBy: 'absence' });
  }
  return patches;
}

function assertWithinHideLimit(catalog: Catalog, previouslyListedIds: string[], noun: string): void {
  const hiddenCount = previouslyListedIds.filter((id) => catalog.getUnlistedReason(id)).length;
  if (hiddenCount <= Math.max(MAX_HIDDEN_COUNT, MAX_HIDDEN_SHARE * previouslyListedIds.length)) return;
  throw new InputError(
    `--hide-missing would hide ${formatCount(hiddenCount)} of ${formatCount(previouslyListedIds.length)} visible ${noun}, so nothing was stored. ` +
      'Check that the --items file is complete; if it is, add --force',
  );
}

function formatNotice(description: string, ids: string[], advice: string): string[] {
  if (ids.length === 0) return [];
  const examples = ids.slice(0, EXAMPLE_ID_COUNT).map(quote).join(', ');
  return [
    `${description}: ${formatCount(ids.length)} (${examples}${ids.length > EXAMPLE_ID_COUNT ? ', ...' : ''}). ${advice}`,
  ];
}

function buildReport(itemCount: number, hidden: number, deletedIds: string[], hiddenIds: string[]): ItemImportReport {
  const notices = [
    ...formatNotice('Deleted items skipped', deletedIds, 'PUT /v1/items with a title restores one.'),
    ...formatNotice(
      'Items that stay hidden',
      hiddenIds,
      'A feed does not show what was hidden manually, or by a stock column that it lacks.',
    ),
  ];
  return { items: itemCount - deletedIds.length, hidden, notices };
}

/** PATCH removes a key whose value is null, so `data` that holds one, as an export may, has to be sent by PUT. */
function hasNullDataKey({ data }: ItemPatch): boolean {
  return isJsonObject(data) && Object.values(data).includes(null);
}

/**
 * Merges `items` into the service's catalog. Without a `client`, it is a dry run against an empty catalog.
 * Everything that `hideMissing` rejects is rejected before the first write.
 */
export async function importItems(
  client: Client | undefined,
  items: ItemPatch[],
  { hideMissing = false, force, dryRun, onProgress }: ItemImportOptions = {},
): Promise<ItemImportReport> {
  if (items.length === 0) {
    if (hideMissing) throw new InputError('--hide-missing would hide everything: the --items file lists no item');
    return buildReport(0, 0, [], []);
  }
  const feed = markFeedOrigin(items, hideMissing);
  let omitted: ItemPatch[] = [];
  let hiddenCount = 0;
  if (hideMissing || dryRun || !client) {
    const catalog = await fetchCatalog(client);
    const isListed = (id: string): boolean => catalog.getUnlistedReason(id) === undefined;
    const listedIds = { items: catalog.getSortedIds().filter(isListed), products: catalog.products().filter(isListed) };
    const { changes, skipped, stillHidden } = planUpdate(catalog, feed, 'merge', Date.now());
    for (const change of changes) catalog.apply(change);
    if (hideMissing) omitted = planOmittedItems(catalog, feed);
    hiddenCount = omitted.filter(({ id, hidden }) => hidden && !catalog.get(id)?.hidden).length;
    for (const change of planUpdate(catalog, omitted, 'merge', Date.now()).changes) catalog.apply(change);
    if (hideMissing && !force)
      for (const [noun, ids] of Object.entries(listedIds)) assertWithinHideLimit(catalog, ids, noun);
    const skippedIds = skipped.map(({ id }) => id);
    if (dryRun || !client) return buildReport(items.length, hiddenCount, skippedIds, stillHidden);
  }

  const deletedIds: string[] = [];
  const stillHiddenIds: string[] = [];
  let sentCount = 0;
  // The service serializes catalog writes, so concurrent requests would gain nothing.
  for await (const batch of toBatches([feed, omitted])) {
    const { skipped = [], stillHidden = [] } = await client.patchItems({ items: batch });
    const exactData = batch.filter(hasNullDataKey).map(({ id, data }) => ({ id, data }));
    if (exactData.length > 0) await client.putItems({ items: exactData });
    deletedIds.push(...skipped.map(({ id }) => id));
    stillHiddenIds.push(...stillHidden);
    sentCount += batch.length;
    onProgress?.(sentCount, feed.length + omitted.length);
  }
  return buildReport(items.length, hiddenCount, deletedIds, stillHiddenIds);
}
