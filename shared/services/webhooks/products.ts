import type { Catalog } from '../../domain/catalog/catalog.ts';
import type { ItemPatch } from '../../domain/catalog/item.ts';
import { isOutdated, type ProductChange, type ProductDeletion, type VariationChange } from '../../domain/webhooks.ts';
import { updateItems } from '../catalog.ts';
import type { Runtime } from '../runtime.ts';

/** A delivery has the priority of a feed, so it does not show what a person has hidden. */
const HIDDEN = { hidden: true, hiddenBy: 'feed' } as const;

/** Without `hidden`, the patch shows only an entry that was hidden for being absent. */
function markFeedOrigin(patch: ItemPatch): ItemPatch {
  return { ...patch, hidden: patch.hidden ?? false, hiddenBy: patch.hidden === undefined ? 'absence' : 'feed' };
}

/** A SKU that two products share stays with the one that is listed, as when a product is duplicated as a draft. */
function planVariant(catalog: Catalog, variant: ItemPatch, product: ItemPatch, formerIds: string[]): ItemPatch[] {
  const stored = catalog.get(variant.id);
  const owner = stored?.parent === undefined ? undefined : catalog.get(stored.parent);
  const isContested = owner && !owner.hidden && owner.id !== product.id && !formerIds.includes(owner.id);
  if (!isContested || stored?.hiddenBy === 'absence') return [variant];
  return product.hidden ? [] : [{ ...variant, parent: undefined }];
}

function planProduct(
  catalog: Catalog,
  change: ProductChange,
  unknownStockIds: string[],
  formerId?: string,
): ItemPatch[] {
  const { id } = change.product;
  const renamedIds = formerId === undefined || formerId === id ? [] : [formerId];
  // An entry under the provisional id is another product, whose SKU is that number.
  const provisionalIds = [change.provisionalId ?? id].filter((otherId) => otherId !== id && !catalog.get(otherId));
  const formerIds = [...renamedIds, ...provisionalIds];
  const movedIds = formerIds
    .flatMap((otherId) => catalog.getVariantIds(otherId))
    .filter((variantId) => variantId !== id);
  const entries = [
    { ...change.product, parent: null },
    ...change.variants.flatMap((variant) => planVariant(catalog, variant, change.product, formerIds)),
  ];
  const deliveredIds = new Set(entries.map((entry) => entry.id));
  const removedIds = change.hasAllVariants
    ? [...catalog.getVariantIds(id), ...movedIds].filter((variantId) => !deliveredIds.has(variantId))
    : [];
  const unknownStock = new Set(unknownStockIds);
  return [
    ...movedIds.map((variantId) => ({ id: variantId, parent: id })),
    ...entries.map((entry) => markFeedOrigin(unknownStock.has(entry.id) ? { ...entry, hidden: undefined } : entry)),
    ...removedIds.map((variantId): ItemPatch => ({ id: variantId, hidden: true, hiddenBy: 'absence' })),
    // The former id becomes a variant, so that its events count for the product. As the only variant it must be visible.
    ...renamedIds.map((otherId) => markFeedOrigin({ id: otherId, parent: id, hidden: change.hasVariants })),
  ];
}

/** Merges a product and its variants into the catalog. Returns false if the delivery changes nothing, being outdated. */
export function applyProduct(runtime: Runtime, change: ProductChange): Promise<boolean> {
  return runtime.webhookStates.updateState(change.key, async (before) => {
    const hasHadStock = before.hasHadStock || change.hasStock;
    if (isOutdated(change.version, before.version)) {
      if (!hasHadStock || !before.zeroStockIds?.length) return undefined;
      const soldOutPatches = before.zeroStockIds.map((id) => ({ id, ...HIDDEN }));
      await updateItems(runtime, soldOutPatches, 'merge');
      return { ...before, hasHadStock, zeroStockIds: undefined };
    }
    const zeroStockIds = hasHadStock ? undefined : change.zeroStockIds;
    await updateItems(
      runtime,
      planProduct(await runtime.catalog.read(), change, zeroStockIds ?? [], before.id),
      'merge',
    );
    return { version: change.version, id: change.product.id, hasHadStock, zeroStockIds };
  });
}

/** Merges a variation into the catalog, under its product. Returns false if a newer delivery has been applied. */
export function applyVariation(runtime: Runtime, change: VariationChange): Promise<boolean> {
  const { key, version, variation, platformId, parent } = change;
  const { webhookStates } = runtime;
  return webhookStates.updateState(key, async (before) => {
    if (isOutdated(version, before.version)) return undefined;
    let id = variation.id;
    // The product's lock keeps a concurrent delivery of the product from missing this variation.
    await webhookStates.updateState(parent.key, async (parentState) => {
      const catalog = await runtime.catalog.read();
      const ownerOfSku = catalog.getVariantIds(variation.id).length > 0 ? variation.id : undefined;
      const storedParent = (catalog.get(variation.id) ?? catalog.get(platformId))?.parent;
      const parentId = parentState.id ?? parent.id ?? ownerOfSku ?? storedParent ?? parent.provisionalId;
      if (id === parentId) id = platformId;
      const patches = [markFeedOrigin({ ...variation, id, parent: parentId })];
      if (before.id !== undefined && before.id !== id && before.id !== parentId)
        patches.push({ id: before.id, ...HIDDEN });
      await updateItems(runtime, patches, 'merge');
      return undefined;
    });
    return { version, id };
  });
}

/** Hides a deleted product. A tombstone would block its id, which the shop may restore or use again. */
export function hideDeletedProduct(runtime: Runtime, { key, version, defaultId }: ProductDeletion): Promise<boolean> {
  return runtime.webhookStates.updateState(key, async (before) => {
    const id = before.id ?? defaultId;
    if (id !== undefined && (await runtime.catalog.read()).has(id))
      await updateItems(runtime, [{ id, ...HIDDEN }], 'merge');
    return { version, id: before.id };
  });
}
