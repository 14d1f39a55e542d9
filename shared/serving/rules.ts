import { toCategoryKey } from '../domain/catalog/category.ts';
import type { CatalogView } from './catalog-view.ts';

/**
 * The rules stage: drops a ranked candidate if one of its leaf categories already has `maxCount` results. It also
 * receives the candidates of earlier pages, so its counts span all pages.
 */
export class CategoryCap {
  /** The leaf categories that are known to reach `maxCount`. */
  readonly fullKeys: Set<string>;
  /** The candidates that are known to pass. */
  readonly acceptedIds: Set<string>;
  private readonly view: CatalogView;
  private readonly maxCount: number;
  private readonly requestedKey?: string;
  private readonly countByKey = new Map<string, number>();

  /**
   * `precedingIds` are in the list already. `earlierRun` is the cap of a run that ranked a prefix of the same list, and
   * so tells what this one will accept.
   */
  constructor(
    view: CatalogView,
    { maxPerCategory, category = [] }: { maxPerCategory: number; category?: string[] },
    precedingIds: string[] = [],
    earlierRun?: CategoryCap,
  ) {
    this.view = view;
    this.maxCount = maxPerCategory;
    // If one category is requested, every result is in it, so the cap applies only to the others.
    this.requestedKey = category.length === 1 ? toCategoryKey(category[0]) : undefined;
    this.fullKeys = new Set(earlierRun?.fullKeys);
    this.acceptedIds = new Set(earlierRun?.acceptedIds);
    for (const id of precedingIds) this.incrementCounts(this.getKeys(id));
  }

  /** Takes the next candidate in rank order. Returns false if it is dropped. */
  accept(id: string): boolean {
    const keys = this.getKeys(id);
    if (keys.some((key) => (this.countByKey.get(key) ?? 0) >= this.maxCount)) return false;
    this.incrementCounts(keys);
    this.acceptedIds.add(id);
    return true;
  }

  /** Whether a candidate that is not ranked yet will be dropped, whatever its rank. */
  isBlocked(id: string): boolean {
    const { fullKeys } = this;
    return fullKeys.size > 0 && !this.acceptedIds.has(id) && this.getKeys(id).some((key) => fullKeys.has(key));
  }

  private getKeys(id: string): string[] {
    const { requestedKey } = this;
    return this.view.getLeafCategoryKeys(id).filter((key) => !(requestedKey && key.endsWith(requestedKey)));
  }

  private incrementCounts(keys: string[]): void {
    for (const key of keys) {
      const count = (this.countByKey.get(key) ?? 0) + 1;
      this.countByKey.set(key, count);
      if (count >= this.maxCount) this.fullKeys.add(key);
    }
  }
}
