import { MINUTE_MS } from '../../domain/limits.ts';
import { type NeighborList, NO_NEIGHBORS } from '../../math/neighbor-list.ts';
import type { ItemRow } from '../model-rows.ts';
import { getSourceLimit, type HistoryItem } from './history.ts';
import { getUserCount, type ItemStatistics } from './item-statistics.ts';

/** The ways in which the items of a history are weighted. A feature is a sum of edge weights under one of them. */
export const WEIGHTING = {
  /** By strength. */
  uniform: 0,
  /** By strength and √users, so that items with more evidence count more. */
  evidence: 1,
  /** 1 for disliked items, which have weight 0 in every other weighting. */
  disliked: 2,
  /** By strength, with a power-law decay in real time. */
  recent: 3,
  /** Geometric decay by sequence distance. */
  slow: 4,
  fast: 5,
  /** 1 for the items of the newest step. */
  last: 6,
  /** 1 for the items of the step before it. */
  previous: 7,
  /** Only without an order, where they replace the weightings by time: by strength, and by strength / √users. */
  unordered: 8,
  rare: 9,
  /** By strength, and less for an item that other items of the history lead to. `setIsolatedWeights` sets it. */
  isolated: 10,
} as const;

export const WEIGHTING_COUNT = 11;
/** Copies of it hold floats from the start, so V8 never has to convert one. */
const ZERO_WEIGHTS = Array.from({ length: WEIGHTING_COUNT }, () => 0.5).fill(0);
/** A long history reads only the leading edges of its older items, about this many in total. */
const MAX_ORDERED_EDGES = 16_000;
const MAX_UNORDERED_EDGES = 50_000;
const RECENCY_SCALE_MS = 10 * MINUTE_MS;
/** The relevance from other sources that halves an `isolated` weight. */
const ISOLATION_SCALE = 0.1;
/** Geometric weights below 0.01 are 0, so that old items skip those features. */
const createDecayWeights = (decay: number): number[] =>
  Array.from({ length: Math.ceil(Math.log(0.01) / Math.log(decay)) }, (_, distance) => decay ** distance);
const SLOW_WEIGHTS = createDecayWeights(0.9);
const FAST_WEIGHTS = createDecayWeights(0.6);
/** The weightings that have equal shares in `retrievalWeight`. */
const RETRIEVAL_WEIGHTINGS = [WEIGHTING.uniform, WEIGHTING.recent, WEIGHTING.slow, WEIGHTING.fast];

/** Returns the `edges` and `content` lists of an item. A request calls it only for the items of `getSourceItems`. */
export type RowReader = (item: number) => ItemRow;

/** A history item with its rows. */
export interface Source {
  item: number;
  userCount: number;
  edges: NeighborList;
  /** The number of leading `edges` that the request reads. */
  edgeCount: number;
  content: NeighborList | undefined;
  /** By `WEIGHTING`. */
  weights: number[];
  /** Its weight in retrieval and in explanations. These sum to 1 over the liked sources. */
  retrievalWeight: number;
}

/** Whether a source can have a nonzero weight under `weighting`. */
export function isWeightingUsed(weighting: number, isOrdered: boolean): boolean {
  return weighting <= WEIGHTING.disliked || isOrdered === weighting < WEIGHTING.unordered;
}

function computeWeights(entry: HistoryItem, userCount: number, isOrdered: boolean): number[] {
  const weights = ZERO_WEIGHTS.slice();
  if (entry.isDisliked) {
    weights[WEIGHTING.disliked] = 1;
    return weights;
  }
  weights[WEIGHTING.uniform] = entry.strength;
  weights[WEIGHTING.evidence] = entry.strength * Math.sqrt(userCount);
  if (!isOrdered) {
    weights[WEIGHTING.unordered] = entry.strength;
    weights[WEIGHTING.rare] = entry.strength / Math.sqrt(1 + userCount);
    return weights;
  }
  weights[WEIGHTING.recent] = entry.strength / Math.sqrt(1 + entry.age / RECENCY_SCALE_MS);
  if (entry.distance < SLOW_WEIGHTS.length) weights[WEIGHTING.slow] = SLOW_WEIGHTS[entry.distance];
  if (entry.distance < FAST_WEIGHTS.length) weights[WEIGHTING.fast] = FAST_WEIGHTS[entry.distance];
  weights[WEIGHTING.last] = Number(entry.stepIndex === 0);
  weights[WEIGHTING.previous] = Number(entry.stepIndex === 1);
  return weights;
}

/** Returns the newest `getSourceLimit` of `items` with their rows and weights. */
export function createSources(
  items: HistoryItem[],
  readRow: RowReader,
  statistics: ItemStatistics,
  isOrdered: boolean,
): Source[] {
  const sourceCount = Math.min(items.length, getSourceLimit(isOrdered));
  const edgeLimit = Math.ceil((isOrdered ? MAX_ORDERED_EDGES : MAX_UNORDERED_EDGES) / sourceCount);
  const sources = items.slice(0, sourceCount).map((entry, index): Source => {
    const { item } = entry;
    const userCount = getUserCount(statistics, item);
    const { edges = NO_NEIGHBORS, content } = readRow(item);
    const weights = computeWeights(entry, userCount, isOrdered);
    const isRecent = weights[WEIGHTING.slow] > 0 && index < SLOW_WEIGHTS.length;
    const edgeCount = isRecent ? edges.index.length : Math.min(edgeLimit, edges.index.length);
    return { item, userCount, edges, edgeCount, content, weights, retrievalWeight: 0 };
  });
  const totals = RETRIEVAL_WEIGHTINGS.map((weighting) =>
    sources.reduce((sum, { weights }) => sum + weights[weighting], 0),
  );
  const usedCount = totals.filter((total) => total > 0).length;
  for (const [index, weighting] of RETRIEVAL_WEIGHTINGS.entries()) {
    if (totals[index] === 0) continue;
    for (const source of sources) source.retrievalWeight += source.weights[weighting] / (totals[index] * usedCount);
  }
  return sources;
}

/**
 * Sets each source's `isolated` weight, so that a cluster of similar items counts less than its size. `relevances` has,
 * by item, the sum of `retrievalWeight` × relevance over the edges that lead to it.
 */
export function setIsolatedWeights(sources: Source[], relevances: Float32Array): void {
  for (const { item, weights } of sources) {
    weights[WEIGHTING.isolated] =
      weights[WEIGHTING.unordered] / (1 + (sources.length * relevances[item]) / ISOLATION_SCALE);
  }
}
