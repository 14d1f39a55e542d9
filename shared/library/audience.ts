import { compareByScore, type Scored } from '../algorithms/candidates.ts';
import { runSync } from '../algorithms/task.ts';
import { isTrainingUser } from '../dataset/dataset.ts';
import { DISLIKED, PURCHASED } from '../dataset/interactions.ts';
import { type AudienceQuery, DEFAULT_LENGTH } from '../domain/list-queries.ts';
import { buildList } from '../serving/pipeline.ts';
import type { InMemoryContext } from '../training/in-memory-model.ts';

/** The number of preselected users that are scored, unless `n` is larger. */
const MIN_SCORED_USERS = 3000;

/** Scores the eligible users by the similarity of their liked items to `product`, and omits those with none. */
function preselectUsers({ dataset, model }: InMemoryContext, product: string, query: AudienceQuery): Scored[] {
  const { users, items, rowOffsets, itemIndices, flags, strength } = dataset.interactions;
  const { excludeSeen = 'all' } = query;
  const productIndex = model.items.indexOf(product);
  const similarities = new Float32Array(items.length);
  const [{ similar, content }] = model.readItemRows([product], ['similar', 'content']);
  for (const list of [similar, content]) {
    list?.index.forEach((item, rank) => {
      similarities[item] += list.score[rank];
    });
  }
  similarities[productIndex] = 1;
  const excludedIds = new Set(query.exclude);
  const excludedFlags = DISLIKED | (excludeSeen === 'purchased' ? PURCHASED : 0);
  const candidates: Scored[] = [];
  for (const [user, id] of users.entries()) {
    let score = 0;
    // A crawler is excluded, whereas a user under `minUserSupport` is not.
    let isExcluded = excludedIds.has(id) || !isTrainingUser({ ...dataset, minUserItems: 1 }, user);
    for (let pair = rowOffsets[user]; pair < rowOffsets[user + 1]; pair++) {
      if (itemIndices[pair] === productIndex) isExcluded ||= excludeSeen === 'all' || (flags[pair] & excludedFlags) > 0;
      score += strength[pair] * similarities[itemIndices[pair]];
    }
    if (score > 0 && !isExcluded) candidates.push({ id, score });
  }
  return candidates.sort(compareByScore);
}

/**
 * Ranks users by the score that rerank gives `query.item` for each. Users for whom it has no personal score follow, in
 * the order of preselection.
 */
export function findAudience(context: InMemoryContext, query: AudienceQuery): Scored[] {
  const { n = DEFAULT_LENGTH, at } = query;
  const product = context.catalog.getProductId(query.item);
  const scored: Scored[] = [];
  const unscored: Scored[] = [];
  for (const candidate of preselectUsers(context, product, query).slice(0, Math.max(n, MIN_SCORED_USERS))) {
    const [result] = runSync(buildList(context, 'rerank', { user: candidate.id, items: [product], at })).items;
    if (result?.score > 0 && result.source !== 'popular') scored.push({ id: candidate.id, score: result.score });
    else unscored.push(candidate);
  }
  const lowestScore = scored.sort(compareByScore).at(-1)?.score;
  const scale = lowestScore === undefined ? 1 : lowestScore / (2 * (unscored[0]?.score ?? 1));
  return [...scored, ...unscored.map(({ id, score }) => ({ id, score: score * scale }))].slice(0, n);
}
