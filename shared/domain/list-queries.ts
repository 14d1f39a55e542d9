import * as z from 'zod/mini';
import { InputError } from './errors.ts';
import { toEpochMs } from './events/time.ts';
import { toId } from './ids.ts';
import { LIMITS } from './limits.ts';
import { METHODS, type Method } from './settings.ts';

/** A user, item or category id. A whole number becomes its digits. */
export const idParameter = z.pipe(
  z.union([z.string(), z.number()], 'must be given, as a string or a whole number'),
  z.transform((value, { issues }) => {
    try {
      return toId(value, '');
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      issues.push({ code: 'custom', message: error.message.trim(), input: value });
      return z.NEVER;
    }
  }),
);

/** A repeated id parameter. */
export const idListParameter = z.array(idParameter).check(z.maxLength(LIMITS.repeatedParameter));
const nonEmptyIdList = idListParameter.check(z.minLength(1));
const conditionList = z.array(z.string()).check(z.maxLength(50));
const method = z.optional(z.enum(METHODS));

const MAX_WINDOW_DAYS = 36_500;
const TIME_ERROR = 'must be ISO 8601, or epoch seconds or milliseconds, in the years 1970 to 9999';
const MAX_TIME = Date.UTC(10_000, 0);

/** The time that a list is for, parsed to epoch milliseconds. It may be in the future. */
const timeParameter = z.pipe(
  z.union([z.string(), z.number()], TIME_ERROR),
  z.transform((value, { issues }) => {
    const time = toEpochMs(value);
    if (time >= 0 && time < MAX_TIME) return time;
    issues.push({ code: 'custom', message: TIME_ERROR, input: value });
    return z.NEVER;
  }),
);
const at = z.optional(timeParameter);

const excludeSeen = z.optional(z.enum(['all', 'purchased', 'none']));

const paging = {
  n: z.optional(z.int().check(z.minimum(1), z.maximum(LIMITS.listLength))),
  cursor: z.optional(z.string()),
  exclude: z.optional(idListParameter),
  fill: z.optional(z.boolean()),
};

const catalogConditions = {
  category: z.optional(idListParameter),
  filter: z.optional(conditionList),
  boost: z.optional(conditionList),
};

/** The parameters that all paginated item lists accept. */
export const listQuery = z.strictObject({
  user: z.optional(idParameter),
  ...paging,
  ...catalogConditions,
  excludeSeen,
  maxPerCategory: z.optional(z.int().check(z.minimum(1))),
  at,
});
/** The parameters of recommendations. `item` is the current session, oldest first, and may repeat an id. */
export const recommendQuery = z.extend(listQuery, { item: z.optional(idListParameter), method });
/** The parameters of similar items. */
export const similarItemsQuery = z.extend(listQuery, { item: idParameter });
/** The parameters of bought-together. `item` is the cart. */
export const togetherQuery = z.extend(listQuery, { item: nonEmptyIdList });
/** The parameters of trending and new-arrivals. `item` is the item in view, which is excluded. */
export const itemContextQuery = z.extend(listQuery, { item: z.optional(idListParameter) });
/** The parameters of popular items. `days` and `type` select the events that count. */
export const popularQuery = z.extend(itemContextQuery, {
  days: z.optional(z.int().check(z.minimum(1), z.maximum(MAX_WINDOW_DAYS))),
  type: z.optional(z.string()),
});
/** The parameters of buy-again and recently-viewed. */
export const historyQuery = z.extend(itemContextQuery, { user: idParameter });
/** The parameters of a user's top categories. `exclude` names categories. */
export const topCategoriesQuery = z.strictObject({ user: idParameter, n: paging.n, exclude: paging.exclude, at });
/** The parameters of an item's audience. `exclude` names users. */
export const audienceQuery = z.strictObject({
  item: idParameter,
  n: z.optional(z.int().check(z.minimum(1))),
  exclude: paging.exclude,
  excludeSeen,
  at,
});
/** The parameters of similar users. */
export const similarUsersQuery = z.strictObject({ user: idParameter, ...paging });
/** The parameters of rating prediction. */
export const predictQuery = z.strictObject({ user: idParameter, item: nonEmptyIdList, method });
/** The parameters of rerank. `items` are the caller's candidates. */
export const rerankQuery = z.strictObject({
  user: z.optional(idParameter),
  items: z.array(idParameter).check(z.maxLength(LIMITS.batch)),
  ...catalogConditions,
  exclude: paging.exclude,
  fill: paging.fill,
  at,
});

export type ListQuery = z.output<typeof listQuery>;
export type RecommendQuery = z.output<typeof recommendQuery>;
export type PopularQuery = z.output<typeof popularQuery>;
export type TopCategoriesQuery = z.output<typeof topCategoriesQuery>;
export type AudienceQuery = z.output<typeof audienceQuery>;
export type SimilarUsersQuery = z.output<typeof similarUsersQuery>;
export type PredictQuery = z.output<typeof predictQuery>;
export type RerankQuery = z.output<typeof rerankQuery>;

/** The default of `n`. */
export const DEFAULT_LENGTH = 10;
/** The default of `method`. */
export const DEFAULT_METHOD: Method = 'item-based';
