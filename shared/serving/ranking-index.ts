import { LRUCache } from 'lru-cache';
import type { CandidateSet, Source } from '../algorithms/candidates.ts';
import type { Catalog } from '../domain/catalog/catalog.ts';
import { findPartitionPoint } from '../math/binary-search.ts';
import { Bitset } from '../math/bitset.ts';
import { memoize } from '../math/memoize.ts';
import type { Ranking } from '../math/neighbor-list.ts';

/** The memory of one ranking's cached selections. Each takes two bits for each id, besides its key. */
const SELECTION_CACHE_BYTES = 8 * 2 ** 20;
const SELECTION_OVERHEAD_BYTES = 1000;

/** A predicate on product ids. Its result may depend only on `key` and on the entries of the product's own family. */
export interface ProductTest {
  /** Equal keys imply equal results. */
  key: string;
  test(productId: string): boolean;
}

/** A range of distinct ids, best first, that may be as long as the catalog. */
export interface RankingRange {
  source: Source;
  /** Indexed by its identity, so it must never be modified. */
  ids: readonly string[];
  start: number;
  end: number;
  /** Never increases with `index`, and is positive either everywhere or nowhere in the range. */
  getScore(index: number): number;
  /** The products that are omitted. */
  exclusion?: ProductTest;
}

/** What is known about one test's results on one ranking, by index, at one revision of the catalog. */
export interface SelectionState {
  catalog: Catalog;
  revision: number;
  /** The members, and the untested indices. */
  possible: Bitset;
  untested: Bitset;
}

/** The index of each id of a ranking, and the results of the tests that were recently applied to it. */
export class RankingIndex {
  readonly key = crypto.randomUUID();
  private readonly ids: readonly string[];
  private readonly getIndices: () => Map<string, number>;
  private readonly states: LRUCache<string, SelectionState>;

  constructor(ids: readonly string[]) {
    this.ids = ids;
    this.getIndices = memoize(() => new Map(ids.values().map((id, index) => [id, index])));
    this.states = new LRUCache({
      maxSize: SELECTION_CACHE_BYTES,
      sizeCalculation: (_, key) => SELECTION_OVERHEAD_BYTES + 2 * key.length + Math.ceil(ids.length / 4),
    });
  }

  /** Returns -1 for an absent id. */
  indexOf(id: string): number {
    return this.getIndices().get(id) ?? -1;
  }

  /** Returns the first index of the product or of any of its variants, or -1. */
  indexOfProduct(catalog: Catalog, productId: string): number {
    const indices = this.findFamilyIndices(catalog, productId);
    return indices.length > 0 ? indices.reduce((a, b) => Math.min(a, b)) : -1;
  }

  /** Whether no earlier id belongs to the same product as that at `index`. */
  isFirstOfProduct(catalog: Catalog, productId: string, index: number): boolean {
    const isOnlyId = this.ids[index] === productId && catalog.getVariantIds(productId).length === 0;
    return isOnlyId || this.indexOfProduct(catalog, productId) === index;
  }

  /** Returns the state of the test `key`, in which every product that has changed since its last use is untested. */
  getState(catalog: Catalog, key: string): SelectionState {
    const cached = this.states.get(key);
    const changedIds = cached?.catalog === catalog ? catalog.getChangedProductIds(cached.revision) : undefined;
    if (!cached || !changedIds) {
      const possible = Bitset.createFull(this.ids.length);
      const state = { catalog, revision: catalog.revision, possible, untested: possible.clone() };
      this.states.set(key, state);
      return state;
    }
    for (const productId of changedIds) {
      for (const index of this.findFamilyIndices(catalog, productId)) {
        cached.possible.add(index);
        cached.untested.add(index);
      }
    }
    cached.revision = catalog.revision;
    return cached;
  }

  private findFamilyIndices(catalog: Catalog, productId: string): number[] {
    const indices = catalog.getFamilyIds(productId).map((id) => this.indexOf(id));
    return indices.filter((index) => index >= 0);
  }
}

/** An index is discarded with its ranking. */
const indexByIds = new WeakMap<readonly string[], RankingIndex>();

/** Returns the one index of the array `ids`. */
export function getRankingIndex(ids: readonly string[]): RankingIndex {
  return indexByIds.getOrInsertComputed(ids, () => new RankingIndex(ids));
}

/** Returns the entries of a popularity ranking that have a positive score, which is divided by `divisor`. */
export function toPopularRange({ ids, score }: Ranking, divisor = 1): RankingRange {
  const end = findPartitionPoint(ids.length, (index) => score[index] > 0);
  return { source: 'popular', ids, start: 0, end, getScore: (index) => score[index] / divisor };
}

/** Returns those of `selectedIds` that are in `range`, in its order. Ignores the range's `exclusion`. */
export function pickFromRange(range: RankingRange, selectedIds: Iterable<string>): CandidateSet {
  const { source, ids, start, end, getScore } = range;
  const indices = Int32Array.from(selectedIds, (id) => getRankingIndex(ids).indexOf(id));
  const inRange = indices.filter((index) => index >= start && index < end).sort();
  return { source, candidates: Array.from(inRange, (index) => ({ id: ids[index], score: getScore(index) })) };
}

/** Returns the test for the products that `range` lists. */
export function createMembershipTest(catalog: Catalog, { ids, start, end, exclusion }: RankingRange): ProductTest {
  const rankingIndex = getRankingIndex(ids);
  return {
    key: JSON.stringify([rankingIndex.key, start, end, exclusion?.key]),
    test(productId) {
      const index = rankingIndex.indexOfProduct(catalog, productId);
      return index >= start && index < end && !exclusion?.test(productId);
    },
  };
}
