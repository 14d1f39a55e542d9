import type { Dataset } from '../../dataset/dataset.ts';
import type { RowBuilder } from '../../math/neighbor-list.ts';
import { DirectEdgeBuilder } from './direct-edges.ts';
import { createEdgeBuilder } from './edge-builder.ts';
import { buildInteractionIndex } from './interaction-index.ts';
import { computeItemStatistics, type ItemStatistics } from './item-statistics.ts';
import {
  addNeighborhoodStatistics,
  NeighborhoodStatisticsBuilder,
  type WeightedEdges,
} from './neighborhood-statistics.ts';
import { getTrainingSequences } from './steps.ts';

/** Indexes `dataset`, and computes the statistics that need no edges. */
function indexDataset(dataset: Dataset) {
  const sequences = getTrainingSequences(dataset);
  const index = buildInteractionIndex(sequences);
  return { sequences, index, statistics: computeItemStatistics(sequences, index) };
}

/**
 * Returns the statistics of the items of `dataset`, or undefined if its settings use no ranker. Without `getEdges`,
 * which reads lists that are already built, it computes every item's direct row.
 */
export function buildItemStatistics(
  dataset: Dataset,
  getEdges?: (item: number) => WeightedEdges,
): ItemStatistics | undefined {
  if (!hasRanker(dataset)) return undefined;
  const { sequences, index, statistics } = indexDataset(dataset);
  if (getEdges) return addNeighborhoodStatistics(statistics, getEdges);
  const builder = new DirectEdgeBuilder(sequences, index, dataset.settings);
  return addNeighborhoodStatistics(statistics, (item) => builder.buildTransientRow(item));
}

/** Returns a builder that gives the result of `buildItemStatistics` once it has every `edges` list, in item order. */
export function createStatisticsBuilder(dataset: Dataset): NeighborhoodStatisticsBuilder | undefined {
  return hasRanker(dataset) ? new NeighborhoodStatisticsBuilder(indexDataset(dataset).statistics) : undefined;
}

/** Returns the builder of the `edges` lists, which caches about `cacheBytes` of intermediate rows. */
export function createEdgeRowBuilder(dataset: Dataset, cacheBytes: number): RowBuilder {
  const sequences = getTrainingSequences(dataset);
  const builder = createEdgeBuilder(sequences, buildInteractionIndex(sequences), dataset.settings, cacheBytes);
  return (rows) => Array.from(rows, (item) => builder.buildRow(item));
}

/** Whether the settings of `dataset` call for the learned ranker. */
export function hasRanker({ settings }: Dataset): boolean {
  return settings.measure === 'auto' && settings.methods.includes('item-based');
}
