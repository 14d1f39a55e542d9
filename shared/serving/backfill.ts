import { awaitValue, type Task } from '../algorithms/task.ts';
import type { Boost } from './conditions.ts';
import { getRankingIndex, pickFromRange, type RankingRange, toPopularRange } from './ranking-index.ts';
import { type CandidateSink, type ListRequest, retrievePopular } from './retrieve.ts';

/**
 * The backfill stage: completes a short list with recently popular items, all-time popular ones, and then the catalog's.
 * With `fill` false, it adds only the products that a boost above 1 names by id.
 */
export function* backfill(request: ListRequest, sink: CandidateSink, boosts: Boost[]): Task<void> {
  if (sink.isFull) return;
  const { catalog, model } = request.context;
  const idBoosts = boosts.filter(({ name, operator, factor }) => name === 'id' && operator === '=' && factor > 1);
  const boostedIds = new Set(idBoosts.map(({ operand }) => catalog.getProductId(operand)));
  const isEnabled = request.query.fill !== false;
  if (!isEnabled && boostedIds.size === 0) return;
  const addRange = (range: RankingRange): void =>
    isEnabled ? sink.addRange(range) : sink.add(pickFromRange(range, boostedIds));
  const recent = yield* awaitValue(model.readRecentPopular());
  addRange(toPopularRange(recent));
  // The two rankings share a source, so the all-time scores are scaled below the recent ones.
  const popular = yield* retrievePopular(request, sink, addRange, recent.ids.length > 0);
  if (!popular || sink.isFull) return;

  // A score of 0 in the ranking marks an item that has only been disliked. It is listed only if a boost names it.
  const popularIndex = getRankingIndex(popular.ids);
  const isDisliked = (id: string): boolean =>
    popular.end < popular.ids.length && popularIndex.indexOf(id) >= popular.end;
  const exclusion = {
    key: JSON.stringify([popularIndex.key, ...[...boostedIds].filter(isDisliked)]),
    test: (id: string) => isDisliked(id) && !boostedIds.has(id),
  };
  const unscored = { source: 'catalog', getScore: () => 0 } as const;
  const ids = catalog.products();
  addRange({ ...unscored, ids, start: 0, end: ids.length, exclusion });
  sink.add(pickFromRange({ ...unscored, ids: popular.ids, start: popular.end, end: popular.ids.length }, boostedIds));
}
