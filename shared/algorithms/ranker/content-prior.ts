import type { NeighborList } from '../../math/neighbor-list.ts';
import { getUserCount, type ItemStatistics } from './item-statistics.ts';
import type { Source } from './sources.ts';

// Held-out events say little about items that few users have touched, since such items are almost never targets.
// Content therefore enters as a prior, whose weight falls as the evidence from events grows.

/** With this many users, the content neighbors of an item have half of their full weight. */
const SOURCE_PRIOR_USERS = 14;
/** A new item with match m in (0, 1] is listed after `NEW_ITEM_RANK` / m other items, or earlier. */
const NEW_ITEM_RANK = 1.5;
/** Pseudo-count that shrinks a cosine by its number of common users (Koren, 2008). */
const SUPPORT_SHRINKAGE = 10;

function getSourceWeight(userCount: number): number {
  return 1 / (1 + (userCount / SOURCE_PRIOR_USERS) ** 2);
}

/**
 * Returns the weight of each content neighbor as a new item: 1 without users, and falling with the square of their
 * number. The k-th new neighbor counts 1 / k, so that items that never sold cannot fill a list.
 */
function getNewItemWeights({ index }: NeighborList, statistics: ItemStatistics): number[] {
  const weights: number[] = [];
  let precedingCount = 0;
  for (const item of index) {
    const novelty = 1 / (1 + getUserCount(statistics, item)) ** 2;
    weights.push(novelty / (1 + precedingCount));
    precedingCount += novelty;
  }
  return weights;
}

/** Raises each of `scores` to just above the score at the rank that its match earns, whatever the scale of the scores. */
function promoteNewItems(scores: Float64Array, matches: Float32Array): void {
  const ascending = scores.toSorted();
  for (let index = 0; index < scores.length; index++) {
    const rank = Math.floor(NEW_ITEM_RANK / matches[index]);
    if (rank >= scores.length) continue;
    scores[index] = Math.max(scores[index], ascending[scores.length - 1 - rank] * (1 + 1e-6 * matches[index]));
  }
}

/** By candidate: its squared content cosines with the sources, under two weightings. */
export interface ContentPrior {
  /** Weighted by how few users each source has. Validation chooses its gain. */
  rareSource: Float32Array;
  /** Weighted by how few users the candidate has. */
  newItem: Float32Array;
}

/** Sources below this share of the retrieval weight are skipped, which bounds the work for a long history. */
const MIN_SOURCE_WEIGHT = 0.01;

/** Returns undefined if no source has content neighbors. */
export function computeContentPrior(
  items: ArrayLike<number>,
  sources: readonly Source[],
  statistics: ItemStatistics,
): ContentPrior | undefined {
  if (!sources.some(({ content }) => content?.index.length)) return undefined;
  const candidates = new Map<number, number>();
  for (let candidate = 0; candidate < items.length; candidate++) candidates.set(items[candidate], candidate);
  const prior = { rareSource: new Float32Array(items.length), newItem: new Float32Array(items.length) };
  for (const { content, userCount, retrievalWeight } of sources) {
    if (!content || retrievalWeight < MIN_SOURCE_WEIGHT) continue;
    const sourceWeight = getSourceWeight(userCount);
    const newItemWeights = getNewItemWeights(content, statistics);
    for (let entry = 0; entry < content.index.length; entry++) {
      const candidate = candidates.get(content.index[entry]);
      if (candidate === undefined) continue;
      const match = retrievalWeight * content.score[entry] ** 2;
      prior.rareSource[candidate] += sourceWeight * match;
      prior.newItem[candidate] += newItemWeights[entry] * match;
    }
  }
  return prior;
}

/** Returns the score of each candidate: exp(logit − the largest logit), plus `prior` with `contentGain`. */
export function combineScores(
  logits: Float64Array,
  prior: ContentPrior | undefined,
  contentGain: number,
): Float64Array {
  let largest = Number.NEGATIVE_INFINITY;
  for (let index = 0; index < logits.length; index++) if (logits[index] > largest) largest = logits[index];
  const scores = new Float64Array(logits.length);
  for (let index = 0; index < scores.length; index++) {
    scores[index] = Math.exp(logits[index] - largest);
    if (prior) scores[index] += contentGain * prior.rareSource[index];
  }
  if (prior) promoteNewItems(scores, prior.newItem);
  return scores;
}

interface SimilarItem {
  item: number;
  /** In (0, 1]. */
  score: number;
  source: 'collaborative' | 'content';
}

/**
 * Merges the `similar` list of `item`, whose scores are cosines, with its `content` list, by a noisy-or. Each cosine is
 * shrunk by the number of common users that it implies, and content counts by how few users either item has.
 */
export function mergeSimilarItems(
  item: number,
  similar: NeighborList,
  content: NeighborList,
  statistics: ItemStatistics,
): SimilarItem[] {
  const userCount = getUserCount(statistics, item);
  const merged = new Map<number, SimilarItem>();
  for (const [entry, target] of similar.index.entries()) {
    const support = similar.score[entry] * Math.sqrt(userCount * getUserCount(statistics, target));
    const score = (similar.score[entry] * support) / (support + SUPPORT_SHRINKAGE);
    merged.set(target, { item: target, score, source: 'collaborative' });
  }
  const newItemWeights = getNewItemWeights(content, statistics);
  const matches = new Map<number, number>();
  for (const [entry, target] of content.index.entries()) {
    const prior = getSourceWeight(userCount) * content.score[entry];
    const evidence = merged.get(target)?.score ?? 0;
    const score = evidence + prior - evidence * prior;
    merged.set(target, { item: target, score, source: prior > evidence ? 'content' : 'collaborative' });
    matches.set(target, newItemWeights[entry] * content.score[entry] ** 2);
  }
  const entries = [...merged.values()];
  const scores = Float64Array.from(entries, ({ score }) => score);
  promoteNewItems(
    scores,
    Float32Array.from(entries, (entry) => matches.get(entry.item) ?? 0),
  );
  return entries
    .map((entry, index) => ({ ...entry, score: Math.min(1, scores[index]) }))
    .sort((a, b) => b.score - a.score);
}
