import type { AggregationContext } from '../../dataset/aggregate-events.ts';
import { createDataset, type Dataset } from '../../dataset/dataset.ts';
import { admitVisitorEvents, type EventCounts, mergeShards, type Shard } from '../../dataset/shards.ts';
import { countDataset, type DatasetCounts } from '../../dataset/summary.ts';
import type { Catalog } from '../../domain/catalog/catalog.ts';
import { IdIndex } from '../../math/id-index.ts';
import type { Run } from '../../storage/control.ts';
import type { Runtime } from '../runtime.ts';

/** What Prepare needs of the scanned events. Everything but `dataset` covers every user. */
export interface MergedHistory {
  /** The users to train on: all of them, or a sample. */
  dataset: Dataset;
  /** Where `dataset` is a sample, a hash of all the data. */
  digest?: string;
  eventCounts: EventCounts;
  datasetCounts: DatasetCounts;
  hasRatings: boolean;
}

interface MergeJob {
  runtime: Runtime;
  run: Run;
}

/** Returns the context in which the events of `job` are aggregated. */
export function createAggregationContext({ runtime, run }: MergeJob, { getProductId }: Catalog): AggregationContext {
  return { settings: runtime.settings, now: run.startedAt, getProductId };
}

/** Counts the distinct ids among the catalog's products and `idLists`. */
export function countItems(catalog: Catalog, idLists: string[][]): number {
  return new IdIndex(catalog.products().concat(...idLists)).ids.length;
}

/** Merges `shards` into one dataset, and empties `shards` to free their memory. */
export function mergeInMemory(job: MergeJob, catalog: Catalog, shards: Shard[]): MergedHistory {
  const context = createAggregationContext(job, catalog);
  const { interactions, baskets, events, via, activity, recent, earlier } = mergeShards(
    admitVisitorEvents(shards.splice(0), catalog.products(), context),
    catalog.products(),
  );
  const dataset = createDataset({ interactions, baskets }, context.settings);
  return {
    dataset,
    eventCounts: { events, via, activity, recent, earlier },
    datasetCounts: countDataset(dataset),
    hasRatings: interactions.rating !== undefined,
  };
}
