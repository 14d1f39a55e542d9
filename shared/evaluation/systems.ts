import type { ServingContext } from '../algorithms/serving-context.ts';
import { runSync } from '../algorithms/task.ts';
import { getSeenItems, type TestCase } from '../dataset/evaluation-cases.ts';
import type { InteractionMatrix } from '../dataset/interactions.ts';
import type { RecommendQuery } from '../domain/list-queries.ts';
import { findSortedIndex } from '../math/id-index.ts';
import { buildListIds } from '../serving/pipeline.ts';

/** Returns a test user's list, as indices of the training items; -1 for any other item. */
export type System = (testCase: TestCase) => number[];

/** Returns a system that runs the list pipeline, as a request does. */
export function createPipelineSystem(
  context: ServingContext,
  type: 'recommendations' | 'popular',
  options: Pick<RecommendQuery, 'n' | 'method' | 'fill' | 'excludeSeen'>,
): System {
  const { items } = context.model;
  return ({ id, at, getSession }) => {
    const item = type === 'recommendations' ? getSession?.() : undefined;
    const query = { ...options, at, item, user: getSession ? undefined : id };
    return runSync(buildListIds(context, type, query)).map((id) => items.indexOf(id));
  };
}

/** Returns a system for externally computed lists. Duplicates, and seen items unless `countsRepeats`, are removed before the cutoff. */
export function createExternalSystem(
  train: InteractionMatrix,
  listsByUser: Map<string, string[]>,
  countsRepeats: boolean,
  getProductId?: (id: string) => string,
): System {
  return ({ id, user }) => {
    const seenItems = new Set(countsRepeats ? [] : getSeenItems(train, user));
    const products = new Set(listsByUser.get(id)?.map((item) => getProductId?.(item) ?? item));
    return Array.from(products, (item) => findSortedIndex(train.items, item)).filter((item) => !seenItems.has(item));
  };
}
