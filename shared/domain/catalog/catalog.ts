import { LIMITS } from '../limits.ts';
import { applyChange, type CatalogChange, type Entry } from './entry.ts';

/** Why no list may contain an item. `hidden` is an item hidden under format 1, which did not record by whom. */
export const UNLISTED_REASONS = [
  'deleted',
  'hidden-manually',
  'hidden-by-feed',
  'hidden',
  'all-variants-hidden',
  'product-hidden',
] as const;
/** One of `UNLISTED_REASONS`. */
export type UnlistedReason = (typeof UNLISTED_REASONS)[number];

/** A structure derived from the entries, which the catalog keeps current. */
export interface CatalogIndex {
  /** Called after each change. `before` and `after` are undefined where `id` has no entry. */
  update(id: string, before: Entry | undefined, after: Entry | undefined): void;
}

/** Products and their creation times in epoch milliseconds, as parallel arrays. */
interface DatedProducts {
  ids: readonly string[];
  times: readonly number[];
}

/** The most changes that `getChangedProductIds` looks back over. At least half as many are always available. */
const MAX_RECENT_CHANGES = 20_000;

/** The items, and the mapping from variants to products. */
export class Catalog {
  /** Increases with every change, for invalidating values derived from the catalog. */
  revision = 0;
  private readonly entryById = new Map<string, Entry>();
  private readonly variantIdsByParent = new Map<string, Set<string>>();
  private readonly entryCountByAttribute = new Map<string, number>();
  private sortedIds?: string[];
  private sortedProducts?: string[];
  private productsByAge?: DatedProducts;
  private readonly indexes = new Map<string, CatalogIndex>();
  /** The id and the former parent of the latest changes, one for each revision. */
  private recentChanges: Pick<Entry, 'id' | 'parent'>[] = [];

  constructor(changes: Iterable<CatalogChange> = []) {
    for (const change of changes) this.apply(change);
  }

  get size(): number {
    return this.entryById.size;
  }

  apply(change: CatalogChange): void {
    const { id } = change;
    const before = this.entryById.get(id);
    const after = applyChange(before, change);
    if (after) this.entryById.set(id, after);
    else this.entryById.delete(id);
    this.revision++;
    if (before) this.countAttributes(before, -1);
    if (after) this.countAttributes(after, 1);
    for (const index of this.indexes.values()) index.update(id, before, after);
    this.recordChange(id, before?.parent, after?.parent);
    if (before?.createdAt !== after?.createdAt) this.productsByAge = undefined;
    if (!before || !after) this.sortedIds = undefined;
    else if (before.parent === after.parent && before.deleted === after.deleted) return;
    this.sortedProducts = undefined;
    this.productsByAge = undefined;
    if (before?.parent !== undefined) this.variantIdsByParent.get(before.parent)?.delete(id);
    if (after?.parent !== undefined) this.variantIdsByParent.getOrInsertComputed(after.parent, () => new Set()).add(id);
  }

  /** Returns the index `name`, after building it with `create` on first use. One name must have one type. */
  getIndex<Index extends CatalogIndex>(name: string, create: () => Index): Index {
    return this.indexes.getOrInsertComputed(name, create) as Index;
  }

  /** Returns the products in whose family anything has changed since `revision`, or undefined if that is unknown. */
  getChangedProductIds(revision: number): Set<string> | undefined {
    const start = this.recentChanges.length - (this.revision - revision);
    if (start < 0) return undefined;
    const ids = this.recentChanges.slice(start).flatMap(({ id, parent }) => [id, parent ?? id]);
    return new Set(ids.map(this.getProductId));
  }

  /** Every entry, tombstones included. Applying these to an empty catalog copies it. */
  entries(): MapIterator<Entry> {
    return this.entryById.values();
  }

  /** The ids of `entries`, sorted. */
  getSortedIds(): readonly string[] {
    this.sortedIds ??= [...this.entryById.keys()].sort();
    return this.sortedIds;
  }

  /** Returns the entry, even if it is a tombstone. */
  getEntry(id: string): Entry | undefined {
    return this.entryById.get(id);
  }

  /** Returns the entry, unless it is a tombstone. */
  get(id: string): Entry | undefined {
    const entry = this.entryById.get(id);
    return entry?.deleted ? undefined : entry;
  }

  /** The root of the chain of parents. An item whose chain is a cycle or too long is its own product. */
  readonly getProductId = (id: string): string => {
    let product = id;
    for (let depth = 0; depth <= LIMITS.parentDepth; depth++) {
      const parent = this.entryById.get(product)?.parent;
      if (parent === undefined) return product;
      product = parent;
    }
    return id;
  };

  /** The item's parents, nearest first, up to its product. */
  getAncestorIds(id: string): string[] {
    const product = this.getProductId(id);
    const ancestorIds: string[] = [];
    for (let current = id; current !== product; ancestorIds.push(current)) {
      current = this.entryById.get(current)?.parent ?? product;
    }
    return ancestorIds;
  }

  /** Every product with an entry of its own or a variant, hidden ones too, in id order. */
  products(): string[] {
    if (!this.sortedProducts) {
      const products = new Set<string>();
      for (const entry of this.entryById.values()) if (!entry.deleted) products.add(this.getProductId(entry.id));
      this.sortedProducts = [...products].sort();
    }
    return this.sortedProducts;
  }

  /** The products that have a `createdAt`, their own or else their oldest variant's: newest first, then in id order. */
  getProductsByAge(): DatedProducts {
    if (this.productsByAge) return this.productsByAge;
    const getCreationTime = (id: string): number => {
      const createdAt = this.get(id)?.createdAt;
      if (createdAt !== undefined) return Date.parse(createdAt);
      return this.getVariantIds(id).reduce((min, variantId) => Math.min(min, getCreationTime(variantId)), Infinity);
    };
    const products = this.products()
      .map((id) => ({ id, createdAt: getCreationTime(id) }))
      .filter(({ createdAt }) => Number.isFinite(createdAt))
      .sort((a, b) => b.createdAt - a.createdAt);
    this.productsByAge = { ids: products.map(({ id }) => id), times: products.map(({ createdAt }) => createdAt) };
    return this.productsByAge;
  }

  /** The item's direct variants, tombstones included, in id order. */
  getVariantIds(id: string): string[] {
    const variantIds = this.variantIdsByParent.get(id);
    return variantIds ? [...variantIds].filter((variantId) => this.getProductId(variantId) !== variantId).sort() : [];
  }

  /** The item's own entry, if it has one, and then its descendants, depth first. */
  getFamily(id: string): Entry[] {
    const descendants = this.getVariantIds(id).flatMap((variantId) => this.getFamily(variantId));
    const entry = this.get(id);
    return entry ? [entry, ...descendants] : descendants;
  }

  /** `id` and the ids of its descendants, tombstones included. */
  getFamilyIds(id: string): string[] {
    return [id, ...this.getVariantIds(id).flatMap((variantId) => this.getFamilyIds(variantId))];
  }

  /** Whether the id has an entry, a tombstone or a variant. */
  has(id: string): boolean {
    return this.entryById.has(id) || Boolean(this.variantIdsByParent.get(id)?.size);
  }

  /** Whether any entry has a value that a filter on `name` would test. */
  hasAttribute(name: string): boolean {
    return name === 'id' || (this.entryCountByAttribute.get(name) ?? 0) > 0;
  }

  /** Returns undefined for an item that may be listed, and for an unknown id. */
  getUnlistedReason(id: string): UnlistedReason | undefined {
    const entry = this.entryById.get(id);
    if (entry?.deleted) return 'deleted';
    if (entry?.hidden) {
      if (entry.hiddenBy === undefined) return 'hidden';
      return entry.hiddenBy === 'manual' ? 'hidden-manually' : 'hidden-by-feed';
    }
    if (entry?.parent !== undefined && this.getAncestorIds(id).some((ancestorId) => this.isMarkedHidden(ancestorId))) {
      return 'product-hidden';
    }
    return this.areAllVariantsHidden(id) ? 'all-variants-hidden' : undefined;
  }

  private recordChange(id: string, oldParent: string | undefined, newParent: string | undefined): void {
    // Moving an item that has variants can change the product of any of its descendants.
    if (oldParent !== newParent && this.variantIdsByParent.get(id)?.size) this.recentChanges = [];
    else if (this.recentChanges.push({ id, parent: oldParent }) > MAX_RECENT_CHANGES) {
      this.recentChanges = this.recentChanges.slice(MAX_RECENT_CHANGES / 2);
    }
  }

  private isMarkedHidden(id: string): boolean {
    const entry = this.entryById.get(id);
    return Boolean(entry?.hidden || entry?.deleted);
  }

  private areAllVariantsHidden(id: string): boolean {
    let hasVariant = false;
    for (const variantId of this.variantIdsByParent.get(id) ?? []) {
      if (this.getProductId(variantId) === variantId) continue;
      if (!this.isMarkedHidden(variantId) && !this.areAllVariantsHidden(variantId)) return false;
      hasVariant = true;
    }
    return hasVariant;
  }

  private countAttributes({ attributes = {}, categories, createdAt }: Entry, increment: number): void {
    const names = Object.keys(attributes);
    if (categories?.length) names.push('category');
    if (createdAt !== undefined) names.push('createdAt');
    const counts = this.entryCountByAttribute;
    for (const name of names) counts.set(name, (counts.get(name) ?? 0) + increment);
  }
}
