import type { Catalog } from '../domain/catalog/catalog.ts';
import { Bitset } from '../math/bitset.ts';
import { type Lookup, lookUpIds } from './attribute-index.ts';
import { getRankingIndex, type ProductTest, type RankingIndex, type SelectionState } from './ranking-index.ts';

/** The attribute indexes are consulted after this many failed tests, so a broad filter never builds one. */
const MIN_FAILURE_COUNT = 128;
/** The number of ids of an attribute index that are processed in about the time of one test. */
const IDS_PER_TEST = 4;

/** A test that the attribute indexes can narrow down. */
export interface IndexedTest extends ProductTest {
  /** For a product that passes, each of these unions finds the product or one of its variants. */
  unions: Lookup[][];
}

/**
 * The indices of a ranking whose product passes a test. A product has only its first index. Indices are tested on
 * demand, and the results are cached for later requests. An instance is valid until the catalog changes.
 */
export class Selection {
  private readonly catalog: Catalog;
  private readonly ids: readonly string[];
  private readonly productTest: IndexedTest;
  private readonly rankingIndex: RankingIndex;
  private readonly state: SelectionState;
  private failureCount = 0;
  /** The `failureCount` at which the attribute indexes are next consulted. */
  private narrowingThreshold = MIN_FAILURE_COUNT;

  constructor(catalog: Catalog, ids: readonly string[], productTest: IndexedTest) {
    this.catalog = catalog;
    this.ids = ids;
    this.productTest = productTest;
    this.rankingIndex = getRankingIndex(ids);
    this.state = this.rankingIndex.getState(catalog, productTest.key);
  }

  /** Yields the members from `start` up to, but not including, `end`. */
  *iterate(start: number, end: number): Generator<number> {
    const { possible, untested } = this.state;
    for (const index of possible.iterate(start, end)) if (!untested.has(index) || this.runTest(index)) yield index;
  }

  /** Returns a set that is exact from `start` up to `end`. The caller must not modify it. */
  resolveRange(start: number, end: number): Bitset {
    for (const index of this.state.untested.iterate(start, end)) this.runTest(index);
    return this.state.possible;
  }

  private runTest(index: number): boolean {
    const { catalog, state } = this;
    const productId = catalog.getProductId(this.ids[index]);
    state.untested.delete(index);
    if (this.productTest.test(productId) && this.rankingIndex.isFirstOfProduct(catalog, productId, index)) return true;
    state.possible.delete(index);
    if (++this.failureCount === this.narrowingThreshold) this.narrow();
    return false;
  }

  /** Keeps only what the smallest union finds, once that costs no more than the failed tests have. */
  private narrow(): void {
    const { catalog, state } = this;
    const countIds = (groups: (readonly string[])[]): number => groups.reduce((sum, ids) => sum + ids.length, 0);
    const results = this.productTest.unions.map((lookups) => lookUpIds(catalog, lookups));
    const smallest = results.sort((a, b) => countIds(a) - countIds(b)).at(0);
    if (!smallest) return;
    this.narrowingThreshold = Math.ceil(countIds(smallest) / IDS_PER_TEST);
    if (this.narrowingThreshold > this.failureCount) return;
    const found = Bitset.createEmpty(this.ids.length);
    for (const productId of new Set(smallest.flat().map(catalog.getProductId))) {
      const index = this.rankingIndex.indexOfProduct(catalog, productId);
      if (index >= 0) found.add(index);
    }
    state.possible.intersectWith(found);
    state.untested.intersectWith(found);
  }
}
