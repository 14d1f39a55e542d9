import type { Catalog } from '../domain/catalog/catalog.ts';
import { getLeafCategoryKeys } from '../domain/catalog/category.ts';
import type { ListQuery } from '../domain/list-queries.ts';
import { createTextLookup, getMaxValue } from './attribute-index.ts';
import { getCategories, type Variant } from './attribute-values.ts';
import {
  type Boost,
  type ConditionScope,
  joinTests,
  parseBoost,
  parseFilter,
  toClauses,
  type VariantTest,
} from './conditions.ts';
import type { ProductTest } from './ranking-index.ts';
import type { IndexedTest } from './selection.ts';

/** The catalog fields that a result carries. */
export interface ItemMetadata {
  title?: string;
  data?: unknown;
}

/** Conditions that hold independently of a query's own, so that an `=` on the same name narrows and does not widen. */
export type Restriction = Pick<ListQuery, 'filter' | 'category'>;

type ViewQuery = Restriction & Pick<ListQuery, 'boost'> & { item?: string | string[] };

/** The catalog as one request sees it: visibility, filters, boost factors and metadata. */
export class CatalogView {
  readonly boosts: Boost[];
  /** Names in the query's conditions that no catalog entry has. */
  readonly unknownAttributes: string[];
  private readonly catalog: Catalog;
  private readonly catalogOnly: boolean;
  private readonly clauses: VariantTest[] = [];

  /** An eligible item has one variant that meets the query's conditions and each of `restrictions`. */
  constructor(catalog: Catalog, query: ViewQuery, catalogOnly: boolean, restrictions: Restriction[] = []) {
    this.catalog = catalog;
    this.catalogOnly = catalogOnly;
    const itemId = typeof query.item === 'string' ? query.item : query.item?.at(-1);
    const scope: ConditionScope = {
      itemInView: itemId === undefined ? undefined : this.getVariants(itemId),
      getMaxValue: (name) => getMaxValue(catalog, name),
    };
    const names = new Set<string>();
    for (const { filter = [], category = [] } of [query, ...restrictions]) {
      const filters = filter.map((text) => parseFilter(text, scope));
      this.clauses.push(...toClauses(filters, category));
      for (const { name } of filters) names.add(name);
      if (category.length > 0) names.add('category');
    }
    this.boosts = query.boost?.map((text) => parseBoost(text, scope)) ?? [];
    for (const { name } of this.boosts) names.add(name);
    this.unknownAttributes = [...names].filter((name) => !catalog.hasAttribute(name));
  }

  isVisible(id: string): boolean {
    return this.catalog.has(id) ? this.catalog.getUnlistedReason(id) === undefined : !this.catalogOnly;
  }

  isEligible(id: string): boolean {
    if (!this.isVisible(id)) return false;
    const { clauses } = this;
    return clauses.length === 0 || this.getVariants(id).some((variant) => clauses.every(({ test }) => test(variant)));
  }

  /** Returns the test for eligible products that pass none of `exclusions`. */
  createEligibilityTest(exclusions: ProductTest[]): IndexedTest {
    return {
      key: `${this.catalogOnly} ${this.clauses.map(({ key }) => key)} ${exclusions.map(({ key }) => key)}`,
      test: (id) => this.isEligible(id) && !exclusions.some(({ test }) => test(id)),
      unions: this.clauses.flatMap(({ lookups }) => (lookups ? [lookups] : [])),
    };
  }

  /** Returns the test for the products of which a variant passes any of `tests`. */
  createUnionTest(tests: VariantTest[]): IndexedTest {
    const { key, test, lookups } = joinTests(tests);
    return { key, test: (id) => this.getVariants(id).some(test), unions: lookups ? [lookups] : [] };
  }

  /** Returns the test for the products that have `categoryKey` among their `getLeafCategoryKeys`. */
  createLeafCategoryTest(categoryKey: string): IndexedTest {
    return {
      key: `leaf ${categoryKey}`,
      test: (id) => this.getLeafCategoryKeys(id).includes(categoryKey),
      unions: [[createTextLookup('category', categoryKey.slice(1, -1))]],
    };
  }

  /** The product of the boosts' factors, each at its greatest strength among the item's variants. */
  getBoostFactor(id: string): number {
    if (this.boosts.length === 0) return 1;
    const variants = this.getVariants(id);
    return this.boosts.reduce((product, { factor, getStrength }) => {
      const strength = variants.reduce((max, variant) => Math.max(max, getStrength(variant)), 0);
      return product * (1 - strength + factor * strength);
    }, 1);
  }

  getLeafCategoryKeys(id: string): string[] {
    return getLeafCategoryKeys(this.getVariants(id).flatMap(getCategories));
  }

  /** The item's own title and data, or else its nearest ancestor's, or else its first visible variant's. */
  getMetadata(id: string): ItemMetadata {
    if (!this.catalog.has(id)) return {};
    const items = [...this.getLineage(id), ...this.getVariants(id)[0]];
    const title = items.find((item) => item.title !== undefined)?.title;
    const data = items.find((item) => item.data !== undefined)?.data;
    return { ...(title !== undefined && { title }), ...(data !== undefined && { data }) };
  }

  private getLineage(id: string): Variant {
    const entry = this.catalog.get(id) ?? { id };
    if (entry.parent === undefined) return [entry];
    return [
      entry,
      ...this.catalog.getAncestorIds(id).map((ancestor) => this.catalog.get(ancestor) ?? { id: ancestor }),
    ];
  }

  /** What can be bought under this id: its visible leaf descendants, or else the item itself. */
  private getVariants(id: string): Variant[] {
    const variantIds = this.catalog.getVariantIds(id).filter((variantId) => this.isVisible(variantId));
    return variantIds.length ? variantIds.flatMap((variantId) => this.getVariants(variantId)) : [this.getLineage(id)];
  }
}
