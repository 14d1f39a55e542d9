import { DISLIKED, sliceEvents } from '../../dataset/interactions.ts';
import { getEventSequence } from '../../dataset/sequences.ts';
import type { ScoringRequest } from '../algorithm.ts';
import type { CandidateSet, Scored } from '../candidates.ts';
import { explainSum, iterateTopSums, type WeightedLists } from '../neighbor-sums.ts';
import { awaitValue, type Task } from '../task.ts';
import { getSourceItems, MAX_HISTORY_EVENTS } from './history.ts';
import { getUserCount } from './item-statistics.ts';
import { type RankedItem, Ranker } from './ranker.ts';
import { isPersonalized, type RankerParameters } from './scoring.ts';

/** Scales a squared content cosine to the relevance of an edge that is equally strong evidence. */
const CONTENT_RELEVANCE = 0.05;
/** An explanation first searches about this many edges: the leading ones of each row, which are the strongest. */
const EXPLANATION_EDGE_COUNT = 15_000;

/** The scores of given items, in their order. */
export interface ItemScores extends Required<Pick<CandidateSet, 'explain'>> {
  scores: number[];
  /** Whether the list of a liked item of the history has the item. */
  hasEvidence: boolean[];
}

interface RankedHistory {
  /** Best first. */
  items: RankedItem[];
  getId(item: number): string;
  historyIds: ReadonlySet<string>;
  /** The lists that the candidates were retrieved from. */
  edges: WeightedLists;
  content: WeightedLists;
}

/** Ranks the retrieved candidates and `givenIds`. Returns undefined if the history and the session have no liked item. */
function* rankHistory(
  { context: { model, catalog }, user, queryItems, at, excludedIds }: ScoringRequest,
  parameters: RankerParameters,
  givenIds?: readonly string[],
): Task<RankedHistory | undefined> {
  const allEvents = getEventSequence(user.history);
  const events = sliceEvents(allEvents, Math.max(0, allEvents.item.length - MAX_HISTORY_EVENTS), allEvents.item.length);
  if (queryItems.length === 0 && events.flags.every((flags) => flags & DISLIKED)) return undefined;
  const storedIds = user.history.items;
  const eventIds = [...events.item].map((index) => storedIds[index]).concat(queryItems);
  const sourceIds = getSourceItems(eventIds, parameters.isOrdered);
  const statistics = yield* awaitValue(model.readItemStatistics());
  if (!statistics) return undefined;
  const rows = yield* awaitValue(model.readItemRows(sourceIds, ['edges', 'content']));

  // No read follows, so `model.items` cannot grow into the indices that unknown ids get here.
  const modelIds = model.items.ids;
  const modelItemCount = modelIds.length;
  const unknownIds: string[] = [];
  const indicesById = new Map<string, number>();
  const assignIndex = (id: string): number => {
    const index = model.items.indexOf(id);
    return index >= 0 ? index : modelItemCount + unknownIds.push(id) - 1;
  };
  const getIndex = (id: string): number => indicesById.getOrInsertComputed(id, assignIndex);
  const getId = (item: number): string => (item < modelItemCount ? modelIds[item] : unknownIds[item - modelItemCount]);
  const history = { ...events, item: events.item.map((index) => getIndex(storedIds[index])) };
  const session = queryItems.map(getIndex);
  const historyIds = new Set([...storedIds, ...queryItems]);
  // An id that only the query has is not echoed as a result.
  const canRepeat = (item: number): boolean => {
    const id = getId(item);
    return !excludedIds.has(id) && (getUserCount(statistics, item) > 0 || catalog.has(id) || storedIds.includes(id));
  };
  const candidateOptions = givenIds ? { items: givenIds.map(getIndex) } : { canRepeat };
  const rowsByItem = new Map(sourceIds.map((id, index) => [getIndex(id), rows[index]]));

  model.workspace.ranker ??= new Ranker(parameters, statistics);
  const { items, sources } = model.workspace.ranker.rankItems(
    { history, session, at, itemCount: modelItemCount + unknownIds.length, ...candidateOptions },
    (item) => rowsByItem.get(item) ?? {},
  );
  const terms = {
    ids: sources.map(({ item }) => getId(item)),
    weights: sources.map((source) => source.retrievalWeight),
  };
  return {
    items,
    getId,
    historyIds,
    edges: { ...terms, lists: sources.map(({ edges }) => edges) },
    content: { ...terms, lists: sources.map(({ content }) => content) },
  };
}

/** Explains an item by its strongest kind of evidence. `usesEdges` is false if edges had no effect on the list. */
function createExplainer(
  { context: { model } }: ScoringRequest,
  { items, historyIds, edges, content }: RankedHistory,
  usesEdges: boolean,
): ItemScores['explain'] {
  return (id, isVisible) => {
    if (historyIds.has(id)) return { source: 'history' };
    const index = model.items.indexOf(id);
    // An item that was not a candidate is from the tail of the edges.
    const { relevance = 1, contentMatch = 0 } = items.find(({ item }) => item === index) ?? {};
    const edgeWeight = usesEdges ? relevance : 0;
    if (CONTENT_RELEVANCE * contentMatch > edgeWeight) {
      return { source: 'content', ...explainSum(model, content, id, isVisible) };
    }
    if (edgeWeight <= 0) return { source: 'popular' };
    const reasons = explainSum(model, edges, id, isVisible, Math.ceil(EXPLANATION_EDGE_COUNT / edges.lists.length));
    return reasons.because ? reasons : explainSum(model, edges, id, isVisible);
  };
}

/**
 * Returns the ranker's candidates, followed by the other targets of the history's edges, by relevance. With
 * `needsEvidence`, an item is listed only if it is in the history or an edge leads to it.
 */
export function* rankCandidates(
  request: ScoringRequest,
  parameters: RankerParameters,
  needsEvidence: boolean,
): Task<CandidateSet> {
  const ranked = yield* rankHistory(request, parameters);
  if (!ranked) return { source: 'collaborative', candidates: [] };
  const usesEdges = needsEvidence || isPersonalized(parameters);

  function* iterateCandidates({ items, getId, historyIds, edges }: RankedHistory): Generator<Scored> {
    for (const { item, score, relevance } of items) {
      const id = getId(item);
      if (!needsEvidence || relevance > 0 || historyIds.has(id)) yield { id, score };
    }
    if (!usesEdges) return;
    const lowestScore = items.at(-1)?.score ?? 1;
    for (const { id, score } of iterateTopSums(request.context.model, edges, request)) {
      yield { id, score: (lowestScore * score) / (1 + score) };
    }
  }
  const explain = createExplainer(request, ranked, usesEdges);
  return { source: 'collaborative', candidates: iterateCandidates(ranked), explain };
}

/** Scores the products `ids`. Returns undefined if the history has no liked item. */
export function* rankGivenItems(
  request: ScoringRequest,
  parameters: RankerParameters,
  ids: readonly string[],
): Task<ItemScores | undefined> {
  const ranked = yield* rankHistory(request, parameters, ids);
  if (!ranked) return undefined;
  const itemsById = new Map(ranked.items.map((entry) => [ranked.getId(entry.item), entry]));
  const items = ids.map((id) => itemsById.get(id) as RankedItem);
  return {
    scores: items.map(({ score }) => score),
    hasEvidence: items.map(({ relevance, contentMatch }) => relevance + contentMatch > 0),
    explain: createExplainer(request, ranked, true),
  };
}
