import pMap from 'p-map';
import { createEmptyModel, type ServingContext, type UserProfile } from '../algorithms/serving-context.ts';
import { runAsync, type Task } from '../algorithms/task.ts';
import { aggregateHistory } from '../dataset/aggregate-events.ts';
import type { Catalog } from '../domain/catalog/catalog.ts';
import { DAY_MS, LIMITS } from '../domain/limits.ts';
import type { Method, Settings } from '../domain/settings.ts';
import { getServingSettings } from '../domain/training-settings.ts';
import type { List } from '../serving/list.ts';
import type { ListTypeName, ListTypeQuery } from '../serving/list-types.ts';
import { buildList } from '../serving/pipeline.ts';
import { needsFriends } from '../serving/user-profile.ts';
import { ModelReplacedError, UnavailableError } from '../storage/errors.ts';
import type { StoredHistory } from '../storage/history-reader.ts';
import type { StoredModel } from '../storage/stored-model.ts';
import { createMergeCycleError, MAX_MERGE_CHAIN, MergedVisitorError, readIdentities } from './identity.ts';
import { rescaleRating } from './rating-scale.ts';
import type { Runtime } from './runtime.ts';
import { getCandidateIds } from './user-ids.ts';

const MAX_ATTEMPTS = 4;
/** Allows for the clocks of two functions to differ. */
const MAX_CLOCK_SKEW_MS = 1000;

type LiveHistory = StoredHistory & { id: string };

async function readMergedHistory(
  { ratings, settings, isVisitorRequest }: Runtime,
  user: string,
  withFriends: boolean,
  withImpressions: boolean,
): Promise<LiveHistory> {
  const impressionDays = Math.min(LIMITS.recentImpressionDays, settings.impressionRetentionDays);
  const impressionsSince = withImpressions ? Date.now() - impressionDays * DAY_MS : undefined;
  for (let id = user, depth = 0; depth <= MAX_MERGE_CHAIN; depth++) {
    const stored = await ratings.readHistory(id, withFriends, impressionsSince);
    if (stored.mergedInto === undefined) return { ...stored, id };
    if (isVisitorRequest) throw new MergedVisitorError('The visitor id is merged into an account');
    id = stored.mergedInto;
  }
  throw createMergeCycleError();
}

/** For an e-mail address, joins the history under its hash with any that is stored under the address itself. */
async function readHistory(
  runtime: Runtime,
  user: string,
  withFriends: boolean,
  withImpressions = false,
): Promise<LiveHistory> {
  const histories = await Promise.all(
    getCandidateIds(user).map((id) => readMergedHistory(runtime, id, withFriends, withImpressions)),
  );
  if (histories.length === 1 || histories[0].id === histories[1].id) return histories[0];
  return {
    id: (histories.find(({ events }) => events.length > 0) ?? histories[0]).id,
    events: histories.flatMap(({ events }) => events),
    impressions: histories.flatMap(({ impressions }) => impressions).sort((a, b) => b.at - a.at),
    friends: [...new Set(histories.flatMap(({ friends }) => friends))],
  };
}

/** Returns those of the model's `users` that were merged away, or erased after the model read them. */
async function findDeletedUsers(
  runtime: Runtime,
  model: StoredModel | undefined,
  users: readonly string[],
): Promise<Set<string>> {
  const identities = await readIdentities(runtime, users);
  const scanTime = Math.max(0, (model?.published.startedAt ?? 0) - MAX_CLOCK_SKEW_MS);
  return new Set(
    users.filter((user) => identities.getAccount(user) !== user || identities.getErasureTime(user) > scanTime),
  );
}

function toUserProfile(
  { id, events, impressions, friends }: LiveHistory,
  settings: Settings,
  { getProductId }: Catalog,
): UserProfile {
  const rescaled = events.map((event) => rescaleRating(event, settings.ratingScale));
  return {
    id,
    history: aggregateHistory(rescaled, { settings, now: Date.now(), getProductId }),
    impressions,
    friends: friends.sort(),
  };
}

/** Runs `handler` on one published model and the live history. Retries if the model is replaced during the reads. */
export async function serve<Query extends { user?: string; method?: Method }, Body>(
  runtime: Runtime,
  handler: (context: ServingContext, query: Query) => Task<Body>,
  query: Query,
  { withImpressions = false } = {},
): Promise<Body & { model: number | null }> {
  // Started first, so that it runs concurrently with the reads of the model pointer and the catalog.
  const pendingHistory =
    query.user === undefined
      ? undefined
      : readHistory(runtime, query.user, needsFriends(query.method), withImpressions);
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    try {
      const [model, catalog] = await Promise.all([
        runtime.currentModel.get(),
        runtime.currentCatalog.get(),
        pendingHistory,
      ]);
      const settings = getServingSettings(runtime.settings, model);
      const readProfile = async (id: string, withFriends: boolean): Promise<UserProfile> =>
        toUserProfile(
          await ((id === query.user && pendingHistory) || readHistory(runtime, id, withFriends)),
          settings,
          catalog,
        );
      const context: ServingContext = {
        settings,
        catalog,
        model: model ?? createEmptyModel(),
        readUsers: (ids, withFriends) => pMap(ids, (id) => readProfile(id, withFriends), { concurrency: 25 }),
        findDeletedUsers: (ids) => findDeletedUsers(runtime, model, ids),
      };
      return { ...(await runAsync(handler(context, query))), model: model?.published.version ?? null };
    } catch (error) {
      if (!(error instanceof ModelReplacedError)) throw error;
      runtime.currentModel.expire();
    }
  }
  throw new UnavailableError('The model is being replaced faster than it can be read');
}

/** Serves one page of the list type `type`. */
export function serveList<Name extends ListTypeName>(
  runtime: Runtime,
  type: Name,
  query: ListTypeQuery<Name>,
): Promise<List & { model: number | null }> {
  return serve(runtime, (context) => buildList(context, type, query), query);
}
