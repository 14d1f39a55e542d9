import type * as z from 'zod/mini';
import type { Scored } from '../algorithms/candidates.ts';
import { computeSimilarity } from '../algorithms/pair-similarity.ts';
import { ALGORITHM_NAMES } from '../algorithms/registry.ts';
import type { ServingContext } from '../algorithms/serving-context.ts';
import { runSync, type Task } from '../algorithms/task.ts';
import { quote } from '../domain/errors.ts';
import { toId } from '../domain/ids.ts';
import {
  audienceQuery,
  type itemContextQuery,
  type listQuery,
  type popularQuery,
  predictQuery,
  type recommendQuery,
  type rerankQuery,
  similarUsersQuery,
  topCategoriesQuery,
} from '../domain/list-queries.ts';
import type { Method, Settings } from '../domain/settings.ts';
import { validate } from '../domain/validate.ts';
import { createRange } from '../math/csr-matrix.ts';
import type { List, Result } from '../serving/list.ts';
import { LIST_TYPES, type ListTypeName, type ListTypeQuery } from '../serving/list-types.ts';
import { buildList } from '../serving/pipeline.ts';
import { predict } from '../serving/predict.ts';
import { findSimilarUsers } from '../serving/similar-users.ts';
import { findTopCategories } from '../serving/top-categories.ts';
import type { InMemoryContext } from '../training/in-memory-model.ts';
import { type PackedTables, packLists } from '../training/packed-lists.ts';
import { getModelRowRanges } from '../training/row-blocks.ts';
import { findAudience } from './audience.ts';
import { encodeModel } from './saved-model.ts';

/** A user or item id. A number stands for its decimal text. */
export type Id = string | number;
type Options<Schema extends z.ZodMiniType, Given extends string = never> = Omit<z.input<Schema>, Given | 'cursor'>;

/** The results, best first. `unknownAttributes` is a non-enumerable property, set as in the HTTP response. */
export type ResultList = Result[] & Pick<List, 'unknownAttributes'>;

function warnOfUnknownAttribute(name: string): void {
  process.emitWarning(`Unknown attribute ${quote(name)} in a filter or boost: no catalog item has it`, {
    code: 'ALSOLIKED_UNKNOWN_ATTRIBUTE',
  });
}

/**
 * A model in memory, from `fit` or `loadModel`. Its methods take the options of the HTTP routes and return the same
 * results. An invalid option throws an `InputError`; an unknown user or item does not.
 */
export class Model {
  private readonly context: InMemoryContext;
  private readonly onUnknownAttribute: (name: string) => void;
  private readonly reportedAttributes = new Set<string>();

  /** `onUnknownAttribute` is called once per name. */
  constructor(context: InMemoryContext, onUnknownAttribute = warnOfUnknownAttribute) {
    this.context = context;
    this.onUnknownAttribute = onUnknownAttribute;
  }

  /** The settings that the model was trained with, including the defaults. */
  get settings(): Settings {
    return this.context.settings;
  }

  /**
   * Recommends items for a user, best first.
   *
   * @param user Pass undefined for an anonymous visitor, with `options.item` as the history.
   * @example
   * model.recommend('u3', { n: 5, filter: ['price<100'] });
   * model.recommend(undefined, { item: ['tent', 'stove'] });
   */
  recommend(user: Id | undefined, options?: Options<typeof recommendQuery, 'user'>): ResultList {
    return this.queryList('recommendations', { ...options, user });
  }

  /**
   * Lists the items most similar to `item`, best first.
   *
   * @example
   * model.similarItems('tent', { n: 4, fill: false });
   */
  similarItems(item: Id, options?: Options<typeof listQuery>): ResultList {
    return this.queryList('similar-items', { ...options, item });
  }

  /** Lists the users most similar to `user`, best first. The `methods` setting must include `user-based`. */
  similarUsers(user: Id, options?: Options<typeof similarUsersQuery, 'user'>): Scored[] {
    return this.runQuery(findSimilarUsers, similarUsersQuery, { ...options, user }).users;
  }

  /**
   * Lists the items that share orders with one product, or with a whole cart.
   *
   * @example
   * model.boughtTogether(['tent', 'stove'], { n: 3 });
   */
  boughtTogether(items: Id | Id[], options?: Options<typeof listQuery>): ResultList {
    return this.queryList('bought-together', { ...options, item: [items].flat() });
  }

  /**
   * Lists items by their distinct users: of all time, or of the last `days` and one event `type`.
   *
   * @example
   * model.popular({ days: 30, type: 'purchase' });
   */
  popular(options?: Options<typeof popularQuery>): ResultList {
    return this.queryList('popular', { ...options });
  }

  /** Lists the items that gained the most users in the week before training, relative to the four weeks before that. */
  trending(options?: Options<typeof itemContextQuery>): ResultList {
    return this.queryList('trending', { ...options });
  }

  /** Lists the items that `user` bought and did not have refunded in full, most likely to be needed first. */
  buyAgain(user: Id, options?: Options<typeof itemContextQuery, 'user'>): ResultList {
    return this.queryList('buy-again', { ...options, user });
  }

  /** Lists the items that `user` viewed, newest first. */
  recentlyViewed(user: Id, options?: Options<typeof itemContextQuery, 'user'>): ResultList {
    return this.queryList('recently-viewed', { ...options, user });
  }

  /** Lists the catalog's products by `createdAt`, newest first, without those of the future. */
  newArrivals(options?: Options<typeof itemContextQuery>): ResultList {
    return this.queryList('new-arrivals', { ...options });
  }

  /** Lists the categories of the items that `user` likes, with each one's share of the user's interest. */
  topCategories(user: Id, options?: Options<typeof topCategoriesQuery, 'user'>): Scored[] {
    return this.runQuery(findTopCategories, topCategoriesQuery, { ...options, user }).categories;
  }

  /**
   * Lists the users most likely to want `item`, best first. By default, users with an event on it are excluded.
   *
   * @example
   * model.audience('stove', { n: 500, excludeSeen: 'purchased' });
   */
  audience(item: Id, options?: Options<typeof audienceQuery, 'item'>): Scored[] {
    const query = validate(audienceQuery, { ...options, item }, 'options');
    return findAudience(this.context, query);
  }

  /**
   * Orders the caller's `items`, such as search results, for a user.
   *
   * @example
   * model.rerank('u3', ['lamp', 'stove', 'mug']);
   */
  rerank(user: Id | undefined, items: Id[], options?: Options<typeof rerankQuery, 'user' | 'items'>): ResultList {
    return this.queryList('rerank', { ...options, user, items });
  }

  /**
   * Predicts the rating that `user` would give `item`, within the rating scale.
   *
   * @example
   * model.predict('u3', 'stove', { method: 'slope-one' });
   */
  predict(user: Id, item: Id, options?: { method?: Method }): number {
    this.context.model.train(['matrixFactorization']);
    return this.runQuery(predict, predictQuery, { ...options, user, item: [item] })[0].rating;
  }

  /**
   * Computes the similarity of two items, which may be negative, and is 0 for an unknown id. Under `measure: auto` it
   * is the cosine of their likes.
   */
  compareItems(a: Id, b: Id): number {
    const { dataset, catalog } = this.context;
    return computeSimilarity(dataset, 'items', [
      catalog.getProductId(toId(a, 'item')),
      catalog.getProductId(toId(b, 'item')),
    ]);
  }

  /** Computes the similarity of two users, as {@link Model.compareItems} does for items. */
  compareUsers(a: Id, b: Id): number {
    return computeSimilarity(this.context.dataset, 'users', [toId(a, 'user'), toId(b, 'user')]);
  }

  /**
   * Completes training, builds every row, and returns the model as bytes for `loadModel` or `--model`. They contain
   * every user's id, history and connections, so protect them as you do the events.
   *
   * @throws InputError if the result would exceed 2 GiB.
   * @example
   * await writeFile('shop.model', fit(events).serialize());
   */
  serialize(): Uint8Array {
    const { dataset, model } = this.context;
    const parameters = model.provider.train(ALGORITHM_NAMES);
    const tables: PackedTables = new Map();
    for (const { listKinds, start, end } of getModelRowRanges(dataset)) {
      const rows = createRange(start, end);
      for (const listKind of listKinds) tables.set(listKind, [packLists(model.provider.getLists(listKind, rows))]);
    }
    return Buffer.concat(encodeModel(this.context, parameters, tables));
  }

  private queryList<Name extends ListTypeName>(type: Name, options: object): ResultList {
    const query = validate(LIST_TYPES[type].schema, options, 'options') as ListTypeQuery<Name>;
    const { items, unknownAttributes } = runSync(buildList(this.context, type, query));
    if (!unknownAttributes) return items;
    for (const name of unknownAttributes) {
      if (!this.reportedAttributes.has(name)) this.onUnknownAttribute(name);
      this.reportedAttributes.add(name);
    }
    return Object.defineProperty(items, 'unknownAttributes', { value: unknownAttributes });
  }

  private runQuery<Schema extends z.ZodMiniType, Response>(
    handler: (context: ServingContext, query: z.output<Schema>) => Task<Response>,
    schema: Schema,
    query: z.input<Schema>,
  ): Response {
    return runSync(handler(this.context, validate(schema, query, 'options')));
  }
}
