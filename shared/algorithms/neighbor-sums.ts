import type { History } from '../dataset/interactions.ts';
import type { NeighborList } from '../math/neighbor-list.ts';
import type { SparseAccumulator } from '../math/sparse-accumulator.ts';
import { type CandidateSet, compareByScore, type Reasons, type Scored, type Source } from './candidates.ts';
import { computeHistoryWeights } from './item-knn/history-weights.ts';
import type { Tuning } from './item-knn/tuning.ts';
import type { ListKind } from './model-rows.ts';
import type { ModelSource } from './serving-context.ts';
import { awaitValue, type Task } from './task.ts';

/** Items with their weights in a sum, as parallel arrays. */
export interface WeightedItems {
  ids: readonly string[];
  weights: readonly number[];
}

/** The terms of a weighted sum: `lists[i]` is the neighbor list of `ids[i]`, if it has one. */
export interface WeightedLists extends WeightedItems {
  lists: (NeighborList | undefined)[];
}

/** An occurrence of an item in the neighbor list of `id`. */
export interface Contribution {
  id: string;
  weight: number;
  list: NeighborList;
  position: number;
}

/** How many candidates are expected to be read, and which may be omitted. */
export interface CandidateDemand {
  candidateCount: number;
  excludedIds: ReadonlySet<string>;
}

const MAX_REASONS = 3;
/** A reason is omitted if it contributes less than this share of the strongest one. */
const MIN_REASON_SHARE = 0.2;
/** Added to the size of the second top-k selection, which runs when filters have rejected candidates. */
const EXTRA_CANDIDATE_COUNT = 100;

/** Sets `accumulator` to Σ `weights[i]` × `lists[i]`, without `excludedIndices`. */
function sumNeighborLists(
  accumulator: SparseAccumulator,
  itemCount: number,
  lists: readonly (NeighborList | undefined)[],
  weights: ArrayLike<number>,
  excludedIndices: Iterable<number>,
): void {
  accumulator.reset(itemCount);
  for (let index = 0; index < lists.length; index++) {
    const list = lists[index];
    if (list && weights[index] !== 0) accumulator.add(list, weights[index]);
  }
  for (const itemIndex of excludedIndices) if (itemIndex >= 0) accumulator.drop(itemIndex);
}

/** Returns the liked items of `history`, weighted by strength and, with the `tuning` of a format 1 model, by recency. */
export function getLikedItems(history: History, tuning?: Tuning): WeightedItems {
  const historyWeights = computeHistoryWeights(history, tuning?.profile);
  const ids: string[] = [];
  const weights: number[] = [];
  for (let index = 0; index < historyWeights.length; index++) {
    if (historyWeights[index] === 0) continue;
    ids.push(history.items[index]);
    weights.push(historyWeights[index]);
  }
  return { ids, weights };
}

/** Reads the list of `kind` of each item. */
export function* readWeightedLists(
  model: ModelSource,
  kind: ListKind,
  { ids, weights }: WeightedItems,
): Task<WeightedLists> {
  const rows = yield* awaitValue(model.readItemRows(ids, [kind]));
  return { ids, weights, lists: rows.map((row) => row[kind]) };
}

/** Returns the sum of each of `ids`: 0 for an item that is in no list. */
export function computeSums({ items, workspace }: ModelSource, terms: WeightedLists, ids: string[]): number[] {
  const accumulator = workspace.acquireAccumulator();
  sumNeighborLists(accumulator, items.ids.length, terms.lists, terms.weights, []);
  const sums = ids.map((id) => accumulator.total[items.indexOf(id)] ?? 0);
  workspace.releaseAccumulator(accumulator);
  return sums;
}

/** Yields the items with a positive sum, best first. The long tail is sorted only if it is read. */
export function* iterateTopSums(
  { items, workspace }: ModelSource,
  { lists, weights }: WeightedLists,
  { candidateCount, excludedIds }: CandidateDemand,
): Generator<Scored> {
  if (lists.length === 0) return;
  const accumulator = workspace.acquireAccumulator();
  try {
    const excludedIndices = [...excludedIds].map((id) => items.indexOf(id));
    sumNeighborLists(accumulator, items.ids.length, lists, weights, excludedIndices);
    const toScored = (index: number): Scored => ({ id: items.ids[index], score: accumulator.total[index] });
    for (const count of [candidateCount, candidateCount + EXTRA_CANDIDATE_COUNT]) {
      const topIndices = accumulator.top(count, items.ids);
      for (const index of topIndices) {
        yield toScored(index);
        accumulator.drop(index);
      }
      if (topIndices.length < count) return;
    }
    const remaining = accumulator.touched
      .subarray(0, accumulator.count)
      .filter((index) => accumulator.total[index] > 0);
    yield* Array.from(remaining, toScored).sort(compareByScore);
  } finally {
    workspace.releaseAccumulator(accumulator);
  }
}

/** Returns the occurrences of the item `id` in the first `maxLength` entries of each list of `terms`. */
export function findContributions(
  model: ModelSource,
  terms: WeightedLists,
  id: string,
  maxLength = Number.POSITIVE_INFINITY,
): Contribution[] {
  const itemIndex = model.items.indexOf(id);
  const contributions: Contribution[] = [];
  for (let index = 0; index < terms.lists.length; index++) {
    const list = terms.lists[index];
    if (!list) continue;
    const neighbors = list.index;
    const end = Math.min(neighbors.length, maxLength);
    let position = 0;
    while (position < end && neighbors[position] !== itemIndex) position++;
    if (position < end) contributions.push({ id: terms.ids[index], weight: terms.weights[index], list, position });
  }
  return contributions;
}

/** Names the visible items of `terms` that contribute most to the sum of the item `id`, within `maxLength` entries of each list. */
export function explainSum(
  model: ModelSource,
  terms: WeightedLists,
  id: string,
  isVisible: (id: string) => boolean,
  maxLength?: number,
): Reasons {
  const reasons: Scored[] = [];
  for (const { id: reasonId, weight, list, position } of findContributions(model, terms, id, maxLength)) {
    const score = weight * list.score[position];
    if (score <= 0 || score < reasons[MAX_REASONS - 1]?.score || !isVisible(reasonId)) continue;
    reasons.push({ id: reasonId, score });
    reasons.sort(compareByScore).splice(MAX_REASONS);
  }
  const strongReasons = reasons.filter(({ score }) => score >= MIN_REASON_SHARE * reasons[0].score);
  return strongReasons.length ? { because: strongReasons.map((reason) => reason.id) } : {};
}

/** Returns the items with a positive weighted sum as candidates, explained by their strongest terms. */
export function scoreBySum(
  model: ModelSource,
  terms: WeightedLists,
  demand: CandidateDemand,
  source: Source,
): CandidateSet {
  return {
    source,
    candidates: iterateTopSums(model, terms, demand),
    explain: (id, isVisible) => explainSum(model, terms, id, isVisible),
  };
}
