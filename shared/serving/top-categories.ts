import { compareByScore, type Scored } from '../algorithms/candidates.ts';
import type { ServingContext } from '../algorithms/serving-context.ts';
import type { Task } from '../algorithms/task.ts';
import { UNDATED } from '../dataset/event-log.ts';
import { getLeafCategoryKeys, toCategoryKey } from '../domain/catalog/category.ts';
import { DAY_MS } from '../domain/limits.ts';
import { DEFAULT_LENGTH, type TopCategoriesQuery } from '../domain/list-queries.ts';
import { readUser } from './user-profile.ts';

const HALF_LIFE_MS = 90 * DAY_MS;
/** The weight of the oldest and of undated events, relative to the user's newest. */
const MIN_DECAY = 0.05;

/** Ranks leaf categories by their share of the user's liked items, each weighted by strength and recency. */
export function* findTopCategories(
  context: ServingContext,
  { user, n = DEFAULT_LENGTH, exclude = [], at = Number.POSITIVE_INFINITY }: TopCategoriesQuery,
): Task<{ categories: Scored[] }> {
  const { history } = yield* readUser(context, user);
  const newestTime = history.at?.reduce((max, time) => (time <= at ? Math.max(max, time) : max), UNDATED) ?? UNDATED;
  const categoriesByKey = new Map<string, Scored>();
  let totalWeight = 0;
  for (const [index, item] of history.items.entries()) {
    const time = history.at?.[index] ?? UNDATED;
    if (history.strength[index] === 0 || time > at) continue;
    const weight = history.strength[index] * Math.max(MIN_DECAY, 0.5 ** ((newestTime - time) / HALF_LIFE_MS));
    const names = context.catalog.getFamily(item).flatMap(({ categories = [] }) => categories);
    const namesByKey = new Map(names.map((name) => [toCategoryKey(name), name]));
    for (const key of getLeafCategoryKeys(names)) {
      categoriesByKey.getOrInsert(key, { id: namesByKey.get(key) ?? key, score: 0 }).score += weight;
      totalWeight += weight;
    }
  }
  for (const name of exclude) categoriesByKey.delete(toCategoryKey(name));
  const categories = Array.from(categoriesByKey.values(), ({ id, score }) => ({ id, score: score / totalWeight }));
  return { categories: categories.sort(compareByScore).slice(0, n) };
}
