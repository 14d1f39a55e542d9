import type * as z from 'zod/mini';
import { InputError } from '../domain/errors.ts';
import {
  DEFAULT_METHOD,
  historyQuery,
  itemContextQuery,
  type ListQuery,
  popularQuery,
  recommendQuery,
  rerankQuery,
  similarItemsQuery,
  togetherQuery,
} from '../domain/list-queries.ts';
import type { Settings } from '../domain/settings.ts';
import { retrieveBuyAgain } from './buy-again.ts';
import { retrieveNewArrivals, retrieveRecentlyViewed } from './newest-first.ts';
import { retrievePopularItems, selectsActivity, validateEventType } from './popular.ts';
import { retrieveCallerItems } from './rerank.ts';
import {
  type Retriever,
  retrieveBoughtTogether,
  retrieveRecommendations,
  retrieveSimilarItems,
  retrieveTrending,
} from './retrieve.ts';
import { requireMethod } from './user-profile.ts';

/** What distinguishes one type of item list. The stages after retrieval are the same for all types. */
export interface ListType<Schema extends z.ZodMiniType = z.ZodMiniType> {
  schema: Schema;
  /** Throws `InputError` for a query that matches `schema` but cannot be served. */
  validate?(query: z.output<Schema>, settings: Settings): void;
  /** Returns the defaults that differ from `fill: true` and `excludeSeen: 'all'`. */
  getDefaults?(query: z.output<Schema>): Pick<ListQuery, 'fill' | 'excludeSeen'>;
  /** Whether `item` is the current session, whose items `excludeSeen: 'none'` may return. */
  hasSession?: boolean;
  /**
   * Whether the caller supplies the candidates. All eligible ones are then returned under the ids given: seen items
   * and items that `catalogOnly: 'auto'` would drop are kept, and there is no backfill or pagination.
   */
  hasCallerCandidates?: boolean;
}

function defineListType<Schema extends z.ZodMiniType>(listType: ListType<Schema>): ListType<Schema> {
  return listType;
}

const HISTORY_DEFAULTS = { fill: false, excludeSeen: 'none' } as const;

/** The types of item list, by the last segment of their route. */
export const LIST_TYPES = {
  recommendations: defineListType({
    schema: recommendQuery,
    hasSession: true,
    validate({ user, item = [], method = DEFAULT_METHOD }, settings) {
      if (user === undefined && item.length === 0) {
        throw new InputError('user is required, unless at least one item is given as the history', 'user');
      }
      requireMethod(settings, method);
    },
  }),
  'similar-items': defineListType({ schema: similarItemsQuery }),
  'bought-together': defineListType({
    schema: togetherQuery,
    getDefaults: () => ({ fill: false }),
  }),
  popular: defineListType({
    schema: popularQuery,
    validate: validateEventType,
    getDefaults: (query) => (selectsActivity(query) ? { fill: false } : {}),
  }),
  trending: defineListType({ schema: itemContextQuery }),
  'buy-again': defineListType({
    schema: historyQuery,
    getDefaults: () => HISTORY_DEFAULTS,
  }),
  'recently-viewed': defineListType({
    schema: historyQuery,
    getDefaults: () => HISTORY_DEFAULTS,
  }),
  'new-arrivals': defineListType({
    schema: itemContextQuery,
    getDefaults: () => ({ fill: false }),
  }),
  rerank: defineListType({
    schema: rerankQuery,
    validate: (_query, settings) => requireMethod(settings, 'item-based'),
    hasCallerCandidates: true,
  }),
};

export type ListTypeName = keyof typeof LIST_TYPES;

/** The validated query of the list type `Name`. */
export type ListTypeQuery<Name extends ListTypeName> = z.output<(typeof LIST_TYPES)[Name]['schema']>;

/** The retrieve stage of each list type. It is apart from `LIST_TYPES`, so that validation needs no algorithm's code. */
export const RETRIEVERS: { [Name in ListTypeName]: Retriever<ListTypeQuery<Name>> } = {
  recommendations: retrieveRecommendations,
  'similar-items': retrieveSimilarItems,
  'bought-together': retrieveBoughtTogether,
  popular: retrievePopularItems,
  trending: retrieveTrending,
  'buy-again': retrieveBuyAgain,
  'recently-viewed': retrieveRecentlyViewed,
  'new-arrivals': retrieveNewArrivals,
  rerank: retrieveCallerItems,
};

/** Returns `query` with the defaults of `listType` for `fill` and `excludeSeen`. */
export function applyListDefaults<Query extends ListQuery>({ getDefaults }: ListType, query: Query): Query {
  if (!getDefaults) return query;
  const { fill, excludeSeen } = getDefaults(query);
  return { ...query, fill: query.fill ?? fill, excludeSeen: query.excludeSeen ?? excludeSeen };
}
