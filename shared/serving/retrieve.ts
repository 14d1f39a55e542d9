import type { Algorithm, ScoringRequest } from '../algorithms/algorithm.ts';
import { basketCooccurrence } from '../algorithms/basket-cooccurrence.ts';
import type { CandidateSet, Scored } from '../algorithms/candidates.ts';
import { readHistoryLists } from '../algorithms/item-knn.ts';
import { getLikedItems, readWeightedLists, scoreBySum } from '../algorithms/neighbor-sums.ts';
import { mergeSimilarItems } from '../algorithms/ranker/content-prior.ts';
import { rankCandidates } from '../algorithms/ranker/ranked-candidates.ts';
import { getAlgorithm } from '../algorithms/registry.ts';
import type { ModelSource } from '../algorithms/serving-context.ts';
import { awaitValue, type Task } from '../algorithms/task.ts';
import { DEFAULT_METHOD, type ListQuery, type RecommendQuery } from '../domain/list-queries.ts';
import { type NeighborList, NO_NEIGHBORS, type Ranking, toRanking } from '../math/neighbor-list.ts';
import { type RankingRange, toPopularRange } from './ranking-index.ts';
import { addLikes } from './user-profile.ts';

/** One list request, with its user and its items resolved. */
export interface ListRequest<Query = ListQuery> extends ScoringRequest {
  query: Query;
}

/** The input of the stages that follow retrieval. */
export interface CandidateSink {
  /** True once further candidates cannot change the page, so retrieval can stop reading. */
  readonly isFull: boolean;
  /** Sets are added in order of precedence. */
  add(candidates: CandidateSet): void;
  /** Has the effect of `add` on the range's candidates, but visits only those that can change the page. */
  addRange(range: RankingRange): void;
  /** Adds candidates that rank after all others, whatever their boosts. */
  addDemoted(candidates: CandidateSet): void;
}

/** The retrieve stage of a list type: adds candidate sets to `sink` until it is full or the sources are exhausted. */
export type Retriever<Query = ListQuery> = (
  request: ListRequest<Query>,
  sink: CandidateSink,
) => Task<unknown> | undefined;

/** An item with fewer collaborative neighbors is a cold-start item. */
const MIN_COLLABORATIVE_NEIGHBORS = 3;

function isColdStart(neighbors: NeighborList | undefined): boolean {
  return (neighbors?.index.length ?? 0) < MIN_COLLABORATIVE_NEIGHBORS;
}

/** Yields the entries of a ranking that have a positive score. */
function* iterateRanking({ ids, score }: Ranking): Generator<Scored> {
  for (let index = 0; index < ids.length && score[index] > 0; index++) yield { id: ids[index], score: score[index] };
}

/** Adds the content neighbors of the user's liked items; with `fill` false, only those of cold-start items. */
function* retrieveContentFallback(request: ListRequest, sink: CandidateSink): Task<void> {
  const { model } = request.context;
  const { history } = request.user;
  let likedItems = getLikedItems(history, model.metadata.tuning);
  if (request.query.fill === false) {
    const { ids, weights, lists } = yield* readHistoryLists(model, history);
    const isIncluded = (_: unknown, index: number): boolean => isColdStart(lists[index]);
    likedItems = { ids: ids.filter(isIncluded), weights: weights.filter(isIncluded) };
  }
  sink.add(scoreBySum(model, yield* readWeightedLists(model, 'content', likedItems), request, 'content'));
}

function* retrieveFromAlgorithm(algorithm: Algorithm, request: ScoringRequest, sink: CandidateSink): Task<void> {
  if (algorithm.scoreCandidates) sink.add(yield* algorithm.scoreCandidates(request));
}

/** Scores the user's history, and the query's items after it, by the algorithm that `method` selects. */
export function* retrieveRecommendations(request: ListRequest<RecommendQuery>, sink: CandidateSink): Task<void> {
  const { user, queryItems, query } = request;
  const { method = DEFAULT_METHOD } = query;
  const addSession = (): ListRequest => ({
    ...request,
    user: { ...user, history: addLikes(user.history, queryItems) },
  });
  const ranker = method === 'item-based' && (yield* awaitValue(request.context.model.readRanker()));
  if (ranker) sink.add(yield* rankCandidates(request, ranker, query.fill === false));
  else yield* retrieveFromAlgorithm(getAlgorithm(method), addSession(), sink);
  if (method === 'item-based' && !sink.isFull) yield* retrieveContentFallback(addSession(), sink);
}

/**
 * Adds the item's collaborative and content neighbors; with `fill` false, the latter only on a cold start. Under
 * `measure: auto` the two lists are merged by the strength of their evidence, and otherwise concatenated.
 */
export function* retrieveSimilarItems({ context, queryItems, query }: ListRequest, sink: CandidateSink): Task<void> {
  const { model } = context;
  const [{ similar = NO_NEIGHBORS, content }] = yield* awaitValue(
    model.readItemRows(queryItems, ['similar', 'content']),
  );
  const usesContent = content && (query.fill !== false || isColdStart(similar));
  const statistics = usesContent && similar.index.length > 0 && (yield* awaitValue(model.readItemStatistics()));
  const { ids } = model.items;
  if (!statistics) {
    sink.add({ source: 'collaborative', candidates: iterateRanking(toRanking(similar, ids)) });
    if (usesContent) sink.add({ source: 'content', candidates: iterateRanking(toRanking(content, ids)) });
    return;
  }
  const merged = mergeSimilarItems(model.items.indexOf(queryItems[0]), similar, content, statistics);
  sink.add({
    source: 'collaborative',
    candidates: merged.map(({ item, score }) => ({ id: ids[item], score })),
    explain: (id) => ({ source: merged.find(({ item }) => ids[item] === id)?.source }),
  });
}

/** Adds the items that are ordered together with the query's items. */
export function retrieveBoughtTogether(request: ListRequest, sink: CandidateSink): Task<void> {
  return retrieveFromAlgorithm(basketCooccurrence, request, sink);
}

/** Returns the all-time popularity ranking. Its pages are joined once for each model. */
export function* readPopularRanking(model: ModelSource): Task<Ranking> {
  const { workspace, metadata } = model;
  if (workspace.popularRanking) return workspace.popularRanking;
  const pages = yield* awaitValue(model.readPopularPages(0, metadata.popularPages));
  workspace.popularRanking ??= {
    ids: pages.flatMap(({ ids }) => ids),
    score: Float32Array.from(pages.flatMap(({ score }) => [...score])),
  };
  return workspace.popularRanking;
}

/**
 * Passes the popularity ranking to `addRange`, and returns it, unless `sink` is full before the ranking's second page
 * has to be read. `isNormalized` scales scores below 1.
 */
export function* retrievePopular(
  { context: { model } }: ListRequest,
  sink: CandidateSink,
  addRange = (range: RankingRange): void => sink.addRange(range),
  isNormalized = false,
): Task<RankingRange | undefined> {
  const toRange = (ranking: Ranking): RankingRange => toPopularRange(ranking, isNormalized ? ranking.score[0] + 1 : 1);
  if (!sink.isFull && !model.workspace.popularRanking && model.metadata.popularPages > 1) {
    const [firstPage] = yield* awaitValue(model.readPopularPages(0, 1));
    addRange(toRange(firstPage));
  }
  if (sink.isFull) return undefined;
  const range = toRange(yield* readPopularRanking(model));
  addRange(range);
  return range;
}

/** Adds the trending ranking. */
export function* retrieveTrending({ context }: ListRequest, sink: CandidateSink): Task<void> {
  sink.add({ source: 'trending', candidates: iterateRanking(yield* awaitValue(context.model.readTrending())) });
}
