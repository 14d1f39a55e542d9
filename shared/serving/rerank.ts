import type { Scored } from '../algorithms/candidates.ts';
import { scoreItems } from '../algorithms/item-knn.ts';
import type { Task } from '../algorithms/task.ts';
import { DISLIKED } from '../dataset/interactions.ts';
import type { RerankQuery } from '../domain/list-queries.ts';
import { getRankingIndex } from './ranking-index.ts';
import { type CandidateSink, type ListRequest, readPopularRanking } from './retrieve.ts';

/** The sort is stable, so ties keep the caller's order. */
function sortByScore(candidates: Scored[]): Scored[] {
  return candidates.sort((a, b) => b.score - a.score);
}

/**
 * The retrieve stage of rerank, whose candidates are the caller's items: those that the history has evidence for, then
 * the others in the caller's order (by popularity with `fill`), and disliked ones last.
 */
export function* retrieveCallerItems(request: ListRequest<RerankQuery>, sink: CandidateSink): Task<void> {
  const { model, catalog } = request.context;
  const { history } = request.user;
  const likeCounts = request.query.fill ? yield* readPopularRanking(model) : undefined;
  const dislikedProducts = new Set(history.items.filter((_, index) => history.flags[index] & DISLIKED));
  const ids = [...new Set(request.query.items)];
  const products = ids.map(catalog.getProductId);
  const { scores, hasEvidence, explain } = yield* scoreItems(request, products);

  const [collaborative, popular, unscored, disliked]: Scored[][] = [[], [], [], []];
  for (const [index, id] of ids.entries()) {
    const likeCount = likeCounts?.score[getRankingIndex(likeCounts.ids).indexOf(products[index])] ?? 0;
    if (dislikedProducts.has(products[index])) disliked.push({ id, score: 0 });
    else if (hasEvidence[index]) collaborative.push({ id, score: scores[index] });
    else (likeCount > 0 ? popular : unscored).push({ id, score: likeCount });
  }
  sink.add({
    source: 'collaborative',
    candidates: sortByScore(collaborative),
    explain: (id, isVisible) => explain(catalog.getProductId(id), isVisible),
  });
  sink.add({ source: 'popular', candidates: sortByScore(popular) });
  sink.add({ source: 'catalog', candidates: unscored });
  sink.addDemoted({ source: 'catalog', candidates: disliked });
}
