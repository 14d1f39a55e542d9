import * as z from 'zod/mini';
import { SOURCES } from '../../algorithms/candidates.ts';
import type { ServingContext } from '../../algorithms/serving-context.ts';
import type { Task } from '../../algorithms/task.ts';
import {
  historyQuery,
  itemContextQuery,
  type PredictQuery,
  popularQuery,
  predictQuery,
  recommendQuery,
  rerankQuery,
  similarItemsQuery,
  similarUsersQuery,
  togetherQuery,
  topCategoriesQuery,
} from '../../domain/list-queries.ts';
import { serve, serveList } from '../../services/serve.ts';
import { predict } from '../../serving/predict.ts';
import { findSimilarUsers } from '../../serving/similar-users.ts';
import { findTopCategories } from '../../serving/top-categories.ts';
import { defineRoute } from '../route.ts';
import { COMMON_PARAMETERS, cursor, modelVersion } from '../schemas.ts';

export const LIST_PARAMETERS = {
  ...COMMON_PARAMETERS,
  method: 'The scoring method. The default is item-based',
  exclude: 'An id to exclude',
  excludeSeen:
    "Which of the user's items to exclude. The default is all, or none for buy-again and recently-viewed; disliked items are always excluded",
  fill: 'Whether to backfill a short list. The default is true for recommendations, similar items, trending and all-time popular',
  category: 'Only items in any of these categories: a path such as A > B, a prefix of one, or a name',
  filter:
    'A condition on an attribute, such as brand=Acme, price<20 or createdAt>=2027-01-01. Operators: = != < <= > >=',
  boost: 'A factor and a condition, such as 2:brand=Acme. 1000 puts the matching items first',
  maxPerCategory: 'At most this many results from one leaf category',
  days: 'Count only the last days, in UTC, up to the newest event',
  type: 'Count only one event type, such as purchase or view',
  at: 'The time that the list is for: ISO 8601, or epoch seconds or milliseconds. The default is now',
};

const SERVER_ROUTE = { grant: 'read', servedBy: 'recommend', parameters: LIST_PARAMETERS } as const;
/** A browser route takes its user from the token, so its request schema omits `USER_FIELD`. */
const BROWSER_ROUTE = { ...SERVER_ROUTE, grant: 'me' } as const;
const USER_FIELD = { user: true } as const;

export const listResult = z.object({
  id: z.string(),
  score: z.number(),
  source: z.enum(SOURCES),
  because: z.optional(z.array(z.string())),
  support: z.optional(z.number()),
  confidence: z.optional(z.number()),
  lift: z.optional(z.number()),
  title: z.optional(z.string()),
  data: z.optional(z.unknown()),
});
const itemList = z.object({
  items: z.array(listResult),
  model: modelVersion,
  cursor,
  unknownAttributes: z.optional(z.array(z.string())),
});
const userList = z.object({
  users: z.array(z.object({ id: z.string(), score: z.number() })),
  model: modelVersion,
  cursor,
});
const categoryList = z.object({ categories: userList.shape.users, model: modelVersion });
const predictionList = z.object({
  items: z.array(z.object({ id: z.string(), rating: z.number() })),
  model: modelVersion,
});

function* listPredictions(
  context: ServingContext,
  query: PredictQuery,
): Task<Pick<z.output<typeof predictionList>, 'items'>> {
  return { items: yield* predict(context, query) };
}

export const listRoutes = {
  recommendations: defineRoute({
    method: 'GET',
    path: '/v1/recommendations',
    ...SERVER_ROUTE,
    description: 'Recommend for a user, for a list of items, or for both',
    request: recommendQuery,
    response: itemList,
    example: { user: 'u1', n: 4, filter: ['price<50'] },
    handle: (runtime, query) => serveList(runtime, 'recommendations', query),
  }),

  similarItems: defineRoute({
    method: 'GET',
    path: '/v1/similar-items',
    ...SERVER_ROUTE,
    description: 'List the items most similar to an item',
    request: similarItemsQuery,
    response: itemList,
    example: { item: 'kettle', n: 4 },
    handle: (runtime, query) => serveList(runtime, 'similar-items', query),
  }),

  similarUsers: defineRoute({
    method: 'GET',
    path: '/v1/similar-users',
    ...SERVER_ROUTE,
    description: 'List the users most similar to a user. Needs the user-based method',
    request: similarUsersQuery,
    response: userList,
    handle: (runtime, query) => serve(runtime, findSimilarUsers, query),
  }),

  boughtTogether: defineRoute({
    method: 'GET',
    path: '/v1/bought-together',
    ...SERVER_ROUTE,
    description: "List what is bought with a product or a cart, with the best pair's support, confidence and lift",
    request: togetherQuery,
    response: itemList,
    example: { item: ['kettle', 'grinder'] },
    handle: (runtime, query) => serveList(runtime, 'bought-together', query),
  }),

  popular: defineRoute({
    method: 'GET',
    path: '/v1/popular',
    ...SERVER_ROUTE,
    description: 'List items by distinct users: of all time, or of the last days and one event type',
    request: popularQuery,
    response: itemList,
    example: { category: ['Coffee'] },
    handle: (runtime, query) => serveList(runtime, 'popular', query),
  }),

  trending: defineRoute({
    method: 'GET',
    path: '/v1/trending',
    ...SERVER_ROUTE,
    description: 'List the items that rose most in the last 7 days against the 28 before',
    request: itemContextQuery,
    response: itemList,
    handle: (runtime, query) => serveList(runtime, 'trending', query),
  }),

  buyAgain: defineRoute({
    method: 'GET',
    path: '/v1/buy-again',
    ...SERVER_ROUTE,
    description: 'List the items that a user bought, most likely to be needed first',
    request: historyQuery,
    response: itemList,
    handle: (runtime, query) => serveList(runtime, 'buy-again', query),
  }),

  recentlyViewed: defineRoute({
    method: 'GET',
    path: '/v1/recently-viewed',
    ...SERVER_ROUTE,
    description: 'List the items that a user viewed, newest first',
    request: historyQuery,
    response: itemList,
    handle: (runtime, query) => serveList(runtime, 'recently-viewed', query),
  }),

  newArrivals: defineRoute({
    method: 'GET',
    path: '/v1/new-arrivals',
    ...SERVER_ROUTE,
    description: 'List products by createdAt, newest first',
    request: itemContextQuery,
    response: itemList,
    handle: (runtime, query) => serveList(runtime, 'new-arrivals', query),
  }),

  topCategories: defineRoute({
    method: 'GET',
    path: '/v1/top-categories',
    ...SERVER_ROUTE,
    description: 'List the categories that a user likes most',
    request: topCategoriesQuery,
    response: categoryList,
    handle: (runtime, query) => serve(runtime, findTopCategories, query),
  }),

  predictions: defineRoute({
    method: 'GET',
    path: '/v1/predictions',
    ...SERVER_ROUTE,
    description: "Predict a user's ratings",
    request: predictQuery,
    response: predictionList,
    handle: (runtime, query) => serve(runtime, listPredictions, query),
  }),

  rerank: defineRoute({
    method: 'POST',
    path: '/v1/rerank',
    ...SERVER_ROUTE,
    description: 'Order the given items for a user, excluding hidden ones',
    request: rerankQuery,
    response: itemList,
    example: { user: 'u1', items: ['kettle', 'grinder', 'scale'] },
    handle: (runtime, query) => serveList(runtime, 'rerank', query),
  }),

  myRecommendations: defineRoute({
    method: 'GET',
    path: '/v1/me/recommendations',
    ...BROWSER_ROUTE,
    description: "Recommend for the token's subject",
    request: z.omit(recommendQuery, USER_FIELD),
    response: itemList,
    handle: (runtime, query, user) => serveList(runtime, 'recommendations', { ...query, user }),
  }),

  mySimilarItems: defineRoute({
    method: 'GET',
    path: '/v1/me/similar-items',
    ...BROWSER_ROUTE,
    description: "List the items most similar to an item, for the token's subject",
    request: z.omit(similarItemsQuery, USER_FIELD),
    response: itemList,
    handle: (runtime, query, user) => serveList(runtime, 'similar-items', { ...query, user }),
  }),

  myBoughtTogether: defineRoute({
    method: 'GET',
    path: '/v1/me/bought-together',
    ...BROWSER_ROUTE,
    description: "List what is bought with a product or a cart, for the token's subject",
    request: z.omit(togetherQuery, USER_FIELD),
    response: itemList,
    handle: (runtime, query, user) => serveList(runtime, 'bought-together', { ...query, user }),
  }),

  myPopular: defineRoute({
    method: 'GET',
    path: '/v1/me/popular',
    ...BROWSER_ROUTE,
    description: "List popular items for the token's subject",
    request: z.omit(popularQuery, USER_FIELD),
    response: itemList,
    handle: (runtime, query, user) => serveList(runtime, 'popular', { ...query, user }),
  }),

  myTrending: defineRoute({
    method: 'GET',
    path: '/v1/me/trending',
    ...BROWSER_ROUTE,
    description: "List trending items for the token's subject",
    request: z.omit(itemContextQuery, USER_FIELD),
    response: itemList,
    handle: (runtime, query, user) => serveList(runtime, 'trending', { ...query, user }),
  }),

  myBuyAgain: defineRoute({
    method: 'GET',
    path: '/v1/me/buy-again',
    ...BROWSER_ROUTE,
    description: "List the items that the token's subject bought, most likely to be needed first",
    request: z.omit(historyQuery, USER_FIELD),
    response: itemList,
    handle: (runtime, query, user) => serveList(runtime, 'buy-again', { ...query, user }),
  }),

  myRecentlyViewed: defineRoute({
    method: 'GET',
    path: '/v1/me/recently-viewed',
    ...BROWSER_ROUTE,
    description: "List the items that the token's subject viewed, newest first",
    request: z.omit(historyQuery, USER_FIELD),
    response: itemList,
    handle: (runtime, query, user) => serveList(runtime, 'recently-viewed', { ...query, user }),
  }),

  myNewArrivals: defineRoute({
    method: 'GET',
    path: '/v1/me/new-arrivals',
    ...BROWSER_ROUTE,
    description: "List the newest products that the token's subject has not seen",
    request: z.omit(itemContextQuery, USER_FIELD),
    response: itemList,
    handle: (runtime, query, user) => serveList(runtime, 'new-arrivals', { ...query, user }),
  }),

  myTopCategories: defineRoute({
    method: 'GET',
    path: '/v1/me/top-categories',
    ...BROWSER_ROUTE,
    description: "List the categories that the token's subject likes most",
    request: z.omit(topCategoriesQuery, USER_FIELD),
    response: categoryList,
    handle: (runtime, query, user) => serve(runtime, findTopCategories, { ...query, user }),
  }),

  myPredictions: defineRoute({
    method: 'GET',
    path: '/v1/me/predictions',
    ...BROWSER_ROUTE,
    description: "Predict ratings for the token's subject",
    request: z.omit(predictQuery, USER_FIELD),
    response: predictionList,
    handle: (runtime, query, user) => serve(runtime, listPredictions, { ...query, user }),
  }),

  myRerank: defineRoute({
    method: 'POST',
    path: '/v1/me/rerank',
    ...BROWSER_ROUTE,
    description: "Order the given items for the token's subject",
    request: z.omit(rerankQuery, USER_FIELD),
    response: itemList,
    handle: (runtime, query, user) => serveList(runtime, 'rerank', { ...query, user }),
  }),
};
