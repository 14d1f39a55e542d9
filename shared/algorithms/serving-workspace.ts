import { LRUCache } from 'lru-cache';
import type { ActivityTable } from '../dataset/activity.ts';
import type { Catalog } from '../domain/catalog/catalog.ts';
import type { Ranking } from '../math/neighbor-list.ts';
import { SparseAccumulator } from '../math/sparse-accumulator.ts';
import type { Ranker } from './ranker/ranker.ts';

/** The reusable buffers and derived values of one model. They are discarded with it. */
export class ServingWorkspace {
  /** By how many the model's items that `catalog` describes, at `revision`, outnumber the others, or a bound on that. */
  coverage?: { catalog: Catalog; revision: number; margin: number };
  /** All pages of the popularity ranking. */
  popularRanking?: Ranking;
  /**
   * The popularity rankings of the most recently requested windows and event types. A refresh replaces a table.
   * @internal `lru-cache` is bundled, so the published declarations must not import it.
   */
  readonly windowRankings = new LRUCache<string, { table: WeakRef<ActivityTable>; ranking: Ranking }>({ max: 16 });
  ranker?: Ranker;
  private readonly idleAccumulators: SparseAccumulator[] = [];

  /** Returns an accumulator for exclusive use until `releaseAccumulator`. Pooled, since its size is the item count. */
  acquireAccumulator(): SparseAccumulator {
    return this.idleAccumulators.pop() ?? new SparseAccumulator();
  }

  releaseAccumulator(accumulator: SparseAccumulator): void {
    this.idleAccumulators.push(accumulator);
  }
}
