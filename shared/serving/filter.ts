import type { CandidateSet, Scored } from '../algorithms/candidates.ts';
import { DISLIKED, type History, PURCHASED } from '../dataset/interactions.ts';
import type { Catalog } from '../domain/catalog/catalog.ts';
import type { ListQuery } from '../domain/list-queries.ts';
import type { CatalogView } from './catalog-view.ts';
import type { Candidate } from './list.ts';
import type { ProductTest, RankingRange } from './ranking-index.ts';
import { Selection } from './selection.ts';

/** The filter stage: maps variants to their products, and rejects excluded, repeated and ineligible items. */
export class CandidateFilter {
  private readonly rejectedIds = new Set<string>();
  private readonly exclusions: ProductTest[] = [];
  private readonly catalog: Catalog;
  private readonly view: CatalogView;
  private readonly keepsVariants: boolean;

  /** With `keepsVariants`, ids are neither mapped to their products nor deduplicated. */
  constructor(catalog: Catalog, view: CatalogView, keepsVariants = false) {
    this.catalog = catalog;
    this.view = view;
    this.keepsVariants = keepsVariants;
  }

  /** The products that are excluded or have already been accepted. */
  get excludedIds(): ReadonlySet<string> {
    return this.rejectedIds;
  }

  exclude(productIds: Iterable<string>): void {
    for (const id of productIds) this.rejectedIds.add(id);
  }

  /** Excludes every product that passes `exclusion`, without listing it in `excludedIds`. */
  excludeMatching(exclusion: ProductTest): void {
    this.exclusions.push(exclusion);
  }

  /** Returns the indices of `range` that `accept` would accept if `excludedIds` were empty. */
  select({ ids, exclusion }: RankingRange): Selection {
    const exclusions = this.exclusions.concat(exclusion ?? []);
    return new Selection(this.catalog, ids, this.view.createEligibilityTest(exclusions));
  }

  /** Excludes the items of `history` that `mode` names. Disliked items are excluded in every mode. */
  excludeSeen({ items, flags }: History, mode: ListQuery['excludeSeen'] = 'all'): void {
    const excludedFlags = DISLIKED | (mode === 'purchased' ? PURCHASED : 0);
    for (let index = 0; index < items.length; index++) {
      if (mode === 'all' || flags[index] & excludedFlags) this.rejectedIds.add(items[index]);
    }
  }

  /** Returns undefined if the item is rejected. */
  accept(
    { id: retrievedId, score }: Scored,
    { source, explain }: Omit<CandidateSet, 'candidates'>,
  ): Candidate | undefined {
    const productId = this.catalog.getProductId(retrievedId);
    const id = this.keepsVariants ? retrievedId : productId;
    if (this.rejectedIds.has(productId) || !this.view.isEligible(id)) return undefined;
    if (this.exclusions.some(({ test }) => test(productId))) return undefined;
    if (!this.keepsVariants) this.rejectedIds.add(productId);
    return { id, retrievedId, score, source, explain, boostFactor: this.view.getBoostFactor(id) };
  }
}
