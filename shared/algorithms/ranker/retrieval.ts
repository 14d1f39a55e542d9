import type { FeatureKernel } from './feature-kernel.ts';
import type { HistoryItem } from './history.ts';

// The most candidates from each retriever.
const COLLABORATIVE_LIMIT = 200;
const CONTENT_LIMIT = 30;
const POPULAR_LIMIT = 30;
const HISTORY_LIMIT = 100;

/** Filters are not among these options, so that a filter never changes the order of the items that pass it. */
export interface CandidateOptions {
  /** The exclusive upper bound of the item indices in the history, the rows and `items`. */
  itemCount: number;
  /** Whether an item of the history may be a candidate. By default none may be. */
  canRepeat?: (item: number) => boolean;
  /** Candidates to add to the retrieved ones. */
  items?: readonly number[];
}

export interface Candidates {
  /** Items outside the history first, in order of retrieval; then items of the history; then those of `options.items`. */
  items: Int32Array;
  /** The number of leading `items` that are outside the history. Features are normalized over these. */
  referenceCount: number;
}

function selectHistoryItems(history: HistoryItem[], canRepeat: (item: number) => boolean): number[] {
  return history
    .filter(({ item, isDisliked }) => !isDisliked && canRepeat(item))
    .sort((a, b) => b.stepDecayedCount + b.timeDecayedCount - (a.stepDecayedCount + a.timeDecayedCount))
    .slice(0, HISTORY_LIMIT)
    .map(({ item }) => item);
}

/** Returns an upper bound of the number of candidates. */
export function getCandidateLimit({ items = [] }: CandidateOptions): number {
  return COLLABORATIVE_LIMIT + CONTENT_LIMIT + POPULAR_LIMIT + HISTORY_LIMIT + items.length;
}

/**
 * Selects the candidates of the request whose `sourceCount` sources are in `kernel`, and sets its `candidates` and
 * `candidateSlots`. The latter must be 0 for every item.
 */
export function retrieveCandidates(
  { exports, arrays }: FeatureKernel,
  history: HistoryItem[],
  sourceCount: number,
  popularItems: Int32Array,
  options: CandidateOptions,
): Candidates {
  const { totals, neighborRows, candidates, candidateSlots } = arrays;
  let count = 0;
  const addCandidate = (item: number): void => {
    if (candidateSlots[item] !== 0) return;
    candidates[count++] = item;
    candidateSlots[item] = count;
  };
  const selectOutsideHistory = (limit: number): Int32Array => {
    // A negative total excludes an item from the selection, and keeps the value for the features.
    for (const { item } of history) totals[item] *= -1;
    const length = exports.selectTopItems(limit);
    for (const { item } of history) totals[item] *= -1;
    return neighborRows.subarray(0, length);
  };
  exports.accumulateContent(sourceCount);
  const contentItems = [...selectOutsideHistory(CONTENT_LIMIT)];
  exports.accumulateRelevance(sourceCount);
  selectOutsideHistory(COLLABORATIVE_LIMIT).forEach(addCandidate);
  contentItems.forEach(addCandidate);
  for (const { item } of history) candidateSlots[item] = -1;
  for (let rank = 0, popularCount = 0; rank < popularItems.length && popularCount < POPULAR_LIMIT; rank++) {
    if (candidateSlots[popularItems[rank]] < 0) continue;
    addCandidate(popularItems[rank]);
    popularCount++;
  }
  for (const { item } of history) candidateSlots[item] = 0;
  const referenceCount = count;
  if (options.canRepeat) selectHistoryItems(history, options.canRepeat).forEach(addCandidate);
  options.items?.forEach(addCandidate);
  return { items: candidates.subarray(0, count), referenceCount };
}
