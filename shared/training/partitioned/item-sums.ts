import type { ItemTotals } from '../../dataset/dataset.ts';
import { createDatasetCounts, type DatasetCounts } from '../../dataset/summary.ts';
import { addColumnTotals, addValues, type ColumnTotals } from '../../math/column-totals.ts';
import { createRowSizes, type PartitionSizes } from './partitions.ts';

/** The exact values by item of a set of shards. Those of disjoint sets can be added. Plain data. */
export interface ItemSums {
  datasetCounts: DatasetCounts;
  totals: ItemTotals;
  sizes: PartitionSizes;
  /** `ItemStatisticsBuilder.sums`. It is empty if the settings use no ranker. */
  statisticSums: Float64Array;
}

/** Creates the sums of no shards. `statisticSums` must be zeros. */
export function createItemSums(itemCount: number, statisticSums: Float64Array = new Float64Array()): ItemSums {
  const createTotals = (): ColumnTotals => ({
    rowCount: 0,
    counts: new Float64Array(itemCount),
    squaredNorms: new Float64Array(itemCount),
  });
  return {
    datasetCounts: createDatasetCounts(itemCount),
    totals: { users: createTotals(), baskets: createTotals() },
    sizes: { users: createRowSizes(itemCount), baskets: createRowSizes(itemCount) },
    statisticSums,
  };
}

/** Adds `source` to `target`. */
export function addItemSums(target: ItemSums, source: ItemSums): void {
  const { datasetCounts } = target;
  for (const name of ['userCount', 'trainingUserCount', 'basketCount'] as const)
    datasetCounts[name] += source.datasetCounts[name];
  for (const name of ['support', 'likes', 'dislikes'] as const)
    addValues(datasetCounts[name], source.datasetCounts[name]);
  for (const [item, hasEvents] of source.datasetCounts.hasEvents.entries()) datasetCounts.hasEvents[item] |= hasEvents;
  for (const rowType of ['users', 'baskets'] as const) {
    addColumnTotals(target.totals[rowType], source.totals[rowType]);
    target.sizes[rowType].total += source.sizes[rowType].total;
    addValues(target.sizes[rowType].byItem, source.sizes[rowType].byItem);
  }
  addValues(target.statisticSums, source.statisticSums);
}
