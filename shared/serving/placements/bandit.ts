import type { Catalog } from '../../domain/catalog/catalog.ts';
import type { ItemCounts } from '../../domain/reports/item-statistics.ts';
import { type Random, sampleBeta } from '../../math/random.ts';
import type { ProductTest } from '../ranking-index.ts';

/** The click rate of an item in a placement that has no data, and the weight of that assumption in impressions. */
const DEFAULT_CLICK_RATE = 0.02;
const DEFAULT_RATE_IMPRESSIONS = 100;
/** An item is retired once it has fewer clicks than an average item would, and that would have had this many. */
const RETIREMENT_CLICKS = 5;

const NO_COUNTS: ItemCounts = { impressions: 0, clicks: 0 };

/** Thompson sampling over one placement's items. The beta prior has the placement's mean click rate, and one click. */
class ClickBandit {
  private readonly key = crypto.randomUUID();
  private readonly counts: ReadonlyMap<string, ItemCounts>;
  private readonly meanRate: number;

  constructor(counts: ReadonlyMap<string, ItemCounts>) {
    this.counts = counts;
    let impressionCount = DEFAULT_RATE_IMPRESSIONS;
    let clickCount = DEFAULT_RATE_IMPRESSIONS * DEFAULT_CLICK_RATE;
    for (const { impressions, clicks } of counts.values()) {
      impressionCount += impressions;
      clickCount += Math.min(clicks, impressions);
    }
    this.meanRate = clickCount / impressionCount;
  }

  /** Returns the test for the products that have been shown enough, and are below average. */
  createRetirementTest(catalog: Catalog): ProductTest {
    const isRetired = (id: string): boolean => {
      const { impressions, clicks } = this.counts.get(id) ?? NO_COUNTS;
      return impressions * this.meanRate > Math.max(clicks, RETIREMENT_CLICKS);
    };
    return { key: this.key, test: (productId) => catalog.getFamilyIds(productId).some(isRetired) };
  }

  /** Samples the item's click rate from its posterior. */
  sampleRate(id: string, random: Random): number {
    const { impressions, clicks } = this.counts.get(id) ?? NO_COUNTS;
    const successes = Math.min(clicks, impressions);
    return sampleBeta(1 + successes, 1 / this.meanRate - 1 + impressions - successes, random);
  }
}

const NO_ITEMS = new Map<string, ItemCounts>();
/** A bandit is discarded with its counts. */
const banditByCounts = new WeakMap<ReadonlyMap<string, ItemCounts>, ClickBandit>();

/** Returns the one bandit of `counts`, which must never be modified. */
export function getBandit(counts: ReadonlyMap<string, ItemCounts> = NO_ITEMS): ClickBandit {
  return banditByCounts.getOrInsertComputed(counts, () => new ClickBandit(counts));
}
