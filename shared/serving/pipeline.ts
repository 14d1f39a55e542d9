import type { CandidateSet, Scored } from '../algorithms/candidates.ts';
import type { ServingContext } from '../algorithms/serving-context.ts';
import type { Task } from '../algorithms/task.ts';
import type { Catalog } from '../domain/catalog/catalog.ts';
import type { ListQuery } from '../domain/list-queries.ts';
import type { Method } from '../domain/settings.ts';
import type { Bitset } from '../math/bitset.ts';
import { memoize } from '../math/memoize.ts';
import { backfill } from './backfill.ts';
import { CatalogView, type Restriction } from './catalog-view.ts';
import { resolveCatalogOnly } from './coverage.ts';
import { CandidateFilter } from './filter.ts';
import type { Candidate, List, Result } from './list.ts';
import {
  applyListDefaults,
  LIST_TYPES,
  type ListType,
  type ListTypeName,
  type ListTypeQuery,
  RETRIEVERS,
} from './list-types.ts';
import { Paginator } from './paginate.ts';
import { BoostRanker, type BoostRequirements, boostScore } from './rank.ts';
import { createMembershipTest, getRankingIndex, type ProductTest, type RankingRange } from './ranking-index.ts';
import type { CandidateSink, Retriever } from './retrieve.ts';
import { CategoryCap } from './rules.ts';
import { Selection } from './selection.ts';
import { needsFriends, readUser } from './user-profile.ts';

/** The parameters that the shared stages read. Each list type accepts a subset. */
export type PipelineQuery = ListQuery & { item?: string | string[]; method?: Method };

/** What a placement adds to a query. */
export interface PipelineOptions {
  restrictions?: Restriction[];
  /** Factors below 1, by product id, that apply as boosts do. */
  penalties?: ReadonlyMap<string, number>;
  /** The items that the list has already. They are excluded, and count toward `maxPerCategory`. */
  precedingIds?: string[];
  /** Products to exclude, of which there may be too many to list in `exclude`. */
  exclusion?: ProductTest;
  /** Replaces the retrieve stage. */
  candidates?: CandidateSet;
}

/** A range is added in windows of this length and more. Each is as long as all earlier ones together. */
const MIN_WINDOW_LENGTH = 64;
/** Multiplies the number of candidates that are kept for the category cap to drop. It doubles on each retry. */
const CAPPED_DEPTH_FACTOR = 8;
/** Full categories are masked out of a range each time that this many more of their candidates have been visited. */
const MIN_BLOCKED_COUNT = 128;

/** Streams each retrieved candidate through the filter, rank, rules and paginate stages, until the page is full. */
class Pipeline implements CandidateSink {
  readonly view: CatalogView;
  readonly filter: CandidateFilter;
  readonly paginator: Paginator<Candidate>;
  readonly ranker: BoostRanker;
  private readonly catalog: Catalog;
  /** A candidate may be skipped if it cannot be among this many of the best. */
  private readonly depth: number;
  private readonly categoryCap?: CategoryCap;
  /** The number of visited candidates that were in a full category. */
  private blockedCount = 0;
  private readonly penalties: PipelineOptions['penalties'];

  /** `earlierRun` is the pipeline of the same request that skipped too many candidates. */
  constructor(
    catalog: Catalog,
    query: PipelineQuery,
    options: PipelineOptions,
    catalogOnly: boolean,
    earlierRun: Pipeline | undefined,
    hasCallerCandidates = false,
  ) {
    const { restrictions, penalties, precedingIds = [] } = options;
    this.view = new CatalogView(catalog, query, catalogOnly, restrictions);
    this.filter = new CandidateFilter(catalog, this.view, hasCallerCandidates);
    this.filter.exclude(precedingIds.map(catalog.getProductId));
    if (options.exclusion) this.filter.excludeMatching(options.exclusion);
    this.penalties = penalties;
    this.ranker = new BoostRanker(this.view.boosts, Boolean(penalties?.size));
    const { maxPerCategory, category } = query;
    if (maxPerCategory !== undefined) {
      this.categoryCap = new CategoryCap(
        this.view,
        { maxPerCategory, category },
        precedingIds,
        earlierRun?.categoryCap,
      );
    }
    this.paginator = hasCallerCandidates ? new Paginator({ n: Infinity }, Infinity) : new Paginator(query);
    this.catalog = catalog;
    const initialDepth = (this.categoryCap ? CAPPED_DEPTH_FACTOR : 1) * this.paginator.requiredEntryCount;
    this.depth = earlierRun ? 2 * earlierRun.depth : initialDepth;
  }

  get isFull(): boolean {
    return this.paginator.isFull;
  }

  add(candidateSet: CandidateSet): void {
    if (this.isFull) return;
    for (const scored of candidateSet.candidates) {
      this.push(scored, candidateSet);
      if (this.isFull) return;
    }
    this.appendRanked(this.ranker.takeFinal());
  }

  addRange(range: RankingRange): void {
    if (this.isFull || range.start === range.end) return;
    const eligible = this.filter.select(range);
    const getExcludedIndices = memoize(() =>
      Array.from(this.filter.excludedIds, (id) => getRankingIndex(range.ids).indexOfProduct(this.catalog, id)),
    );
    let hasSkipped = false;
    for (let { start } = range; start < range.end && !this.isFull;) {
      const end = Math.min(range.end, start + Math.max(MIN_WINDOW_LENGTH, start - range.start));
      const window = { ...range, start, end };
      const requirements = this.ranker.findRequirements(this.depth);
      if (requirements.size === 0 && this.blockedCount < MIN_BLOCKED_COUNT) {
        start = this.addWindow(window, eligible.iterate(start, end));
        continue;
      }
      const accepted = eligible.resolveRange(start, end).clone();
      for (const index of getExcludedIndices()) if (index >= 0) accepted.delete(index);
      start = this.addWindow(window, this.selectRelevant(window, accepted, requirements), (runStart, runEnd) =>
        this.skipRun({ ...range, start: runStart, end: runEnd }, accepted, requirements),
      );
      hasSkipped = true;
    }
    if (hasSkipped) this.filter.excludeMatching(createMembershipTest(this.catalog, range));
  }

  addDemoted(candidateSet: CandidateSet): void {
    for (const scored of candidateSet.candidates) {
      const candidate = this.filter.accept(scored, candidateSet);
      if (candidate) this.ranker.pushDemoted(candidate);
    }
  }

  /** Call after the last candidate set. */
  flush(): void {
    if (!this.isFull) this.appendRanked(this.ranker.takeAll());
  }

  private push(scored: Scored, origin: Omit<CandidateSet, 'candidates'>): void {
    const candidate = this.filter.accept(scored, origin);
    if (!candidate) return;
    if (this.categoryCap?.isBlocked(candidate.id)) {
      const { source, score } = candidate;
      this.blockedCount++;
      this.ranker.skip({ source, count: 1, firstScore: score, lastScore: score });
      return;
    }
    candidate.boostFactor *= this.penalties?.get(candidate.id) ?? 1;
    this.appendRanked(this.ranker.push(candidate));
  }

  /**
   * Pushes the candidates at `indices`, and passes the runs between them to `skipRun`. Stops early once it is worth
   * masking newly full categories. Returns the index at which the next window starts.
   */
  private addWindow(
    { ids, source, start, end, getScore }: RankingRange,
    indices: Iterable<number>,
    skipRun?: (start: number, end: number) => void,
  ): number {
    const maxBlockedCount = this.blockedCount + MIN_BLOCKED_COUNT;
    let runStart = start;
    for (const index of indices) {
      skipRun?.(runStart, index);
      this.push({ id: ids[index], score: getScore(index) }, { source });
      runStart = index + 1;
      if (this.isFull || this.blockedCount === maxBlockedCount) return runStart;
    }
    skipRun?.(runStart, end);
    this.appendRanked(this.ranker.takeFinal());
    return end;
  }

  /** Returns the `accepted` indices of the window that the category cap may keep, and that meet one of any `requirements`. */
  private selectRelevant(window: RankingRange, accepted: Bitset, requirements: BoostRequirements): Iterable<number> {
    const { ids, start, end } = window;
    const unblocked = this.maskFullCategories(window, accepted);
    if (requirements.size === 0) return unblocked.iterate(start, end);
    const boosted = new Selection(this.catalog, ids, this.view.createUnionTest([...requirements.values()]));
    return boosted.iterate(start, end).filter((index) => unblocked.has(index));
  }

  /** Returns `accepted` without the window's candidates that the category cap has blocked. */
  private maskFullCategories({ ids, start, end }: RankingRange, accepted: Bitset): Bitset {
    const { catalog, categoryCap } = this;
    if (!categoryCap || this.blockedCount < MIN_BLOCKED_COUNT) return accepted;
    const unblocked = accepted.clone();
    for (const key of categoryCap.fullKeys) {
      const members = new Selection(catalog, ids, this.view.createLeafCategoryTest(key));
      unblocked.subtractRange(members.resolveRange(start, end), start, end);
    }
    for (const id of categoryCap.acceptedIds) {
      const index = getRankingIndex(ids).indexOfProduct(catalog, id);
      if (index >= 0 && accepted.has(index)) unblocked.add(index);
    }
    return unblocked;
  }

  /** Counts the `accepted` indices of a run without visiting them. */
  private skipRun(
    { source, start, end, getScore }: RankingRange,
    accepted: Bitset,
    requirements: BoostRequirements,
  ): void {
    const count = accepted.countRange(start, end);
    if (count === 0) return;
    const [firstScore, lastScore] = [accepted.findFirst(start, end), accepted.findLast(end)].map(getScore);
    this.ranker.skip({ source, count, firstScore, lastScore }, requirements);
  }

  private appendRanked(candidates: Candidate[]): void {
    const { categoryCap } = this;
    this.paginator.append(categoryCap ? candidates.filter(({ id }) => categoryCap.accept(id)) : candidates);
  }
}

function* runPipeline(
  context: ServingContext,
  type: ListTypeName,
  givenQuery: PipelineQuery,
  options: PipelineOptions,
  earlierRun?: Pipeline,
): Task<Pipeline> {
  const { catalog, settings } = context;
  // The callers' signatures tie the type of the query to `type`.
  const listType = LIST_TYPES[type] as unknown as ListType;
  const retrieve = RETRIEVERS[type] as Retriever<PipelineQuery>;
  const { validate, hasSession, hasCallerCandidates } = listType;
  const query = applyListDefaults(listType, givenQuery);
  validate?.(query, settings);
  const catalogOnly = hasCallerCandidates ? settings.catalogOnly === true : yield* resolveCatalogOnly(context);
  const pipeline = new Pipeline(catalog, query, options, catalogOnly, earlierRun, hasCallerCandidates);
  const { filter, paginator, view } = pipeline;

  const user = yield* readUser(context, query.user, needsFriends(query.method));
  const queryItems = (typeof query.item === 'string' ? [query.item] : (query.item ?? [])).map(catalog.getProductId);
  if (!hasSession || query.excludeSeen !== 'none') filter.exclude(queryItems);
  if (query.exclude) filter.exclude(query.exclude.map(catalog.getProductId));
  if (!hasCallerCandidates) filter.excludeSeen(user.history, query.excludeSeen);

  const { excludedIds } = filter;
  const at = query.at ?? Date.now();
  const request = { context, query, at, user, queryItems, excludedIds, candidateCount: paginator.requiredEntryCount };
  if (options.candidates) pipeline.add(options.candidates);
  else yield* retrieve(request, pipeline) ?? [];
  if (!hasCallerCandidates) yield* backfill(request, pipeline, view.boosts);
  pipeline.flush();
  if (pipeline.isFull || !pipeline.ranker.hasSkipped) return pipeline;
  // The category cap dropped so many candidates that a skipped one may belong on the page.
  return yield* runPipeline(context, type, givenQuery, options, pipeline);
}

/**
 * Builds one page of a list: retrieve, filter, rank, rules, backfill, paginate.
 * @example
 * const { items, cursor } = runSync(buildList(context, 'similar-items', { item: 'A', n: 5 }));
 */
export function* buildList<Name extends ListTypeName>(
  context: ServingContext,
  type: Name,
  query: ListTypeQuery<Name>,
  options: PipelineOptions = {},
): Task<List> {
  const { paginator, view } = yield* runPipeline(context, type, query, options);
  const isVisible = (id: string): boolean => view.isVisible(id);
  const items = paginator.entries.map(
    ({ id, retrievedId, score, boostFactor, source, explain }): Result => ({
      id,
      score: boostScore(score, boostFactor),
      source,
      ...explain?.(retrievedId, isVisible),
      ...view.getMetadata(id),
    }),
  );
  const cursor = paginator.getNextCursor();
  const { unknownAttributes } = view;
  return { items, ...(cursor && { cursor }), ...(unknownAttributes.length > 0 && { unknownAttributes }) };
}

/** Returns the ids that `buildList` would, without computing explanations, item metadata or a cursor. */
export function* buildListIds<Name extends ListTypeName>(
  context: ServingContext,
  type: Name,
  query: ListTypeQuery<Name>,
  options: PipelineOptions = {},
): Task<string[]> {
  const { paginator } = yield* runPipeline(context, type, query, options);
  return paginator.entries.map(({ id }) => id);
}
