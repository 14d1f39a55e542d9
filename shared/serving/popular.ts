import { awaitValue, type Task } from '../algorithms/task.ts';
import { ANY_TYPE, toDay } from '../dataset/activity.ts';
import { rankByActivity } from '../dataset/popularity-window.ts';
import { InputError, quote } from '../domain/errors.ts';
import { normalizeEventType } from '../domain/events/types.ts';
import type { PopularQuery } from '../domain/list-queries.ts';
import type { Settings } from '../domain/settings.ts';
import { toPopularRange } from './ranking-index.ts';
import { type CandidateSink, type ListRequest, retrievePopular } from './retrieve.ts';

/** Whether the query selects a window or an event type, instead of the all-time ranking. */
export function selectsActivity({ days, type }: PopularQuery): boolean {
  return days !== undefined || type !== undefined;
}

/** Throws `InputError` unless the query's `type` is absent, or is one that expresses interest. */
export function validateEventType({ type }: PopularQuery, { eventWeights }: Settings): void {
  const types = [...Object.keys(eventWeights), 'rating'];
  if (type === undefined || types.includes(normalizeEventType(type))) return;
  throw new InputError(`type must be one of ${types.join(', ')}, not ${quote(type)}`, 'type');
}

/** Adds items by distinct users. A window ends at `at`, or at the model's newest event if that is earlier. */
export function* retrievePopularItems(request: ListRequest<PopularQuery>, sink: CandidateSink): Task<unknown> {
  const { context, query } = request;
  if (!selectsActivity(query)) return yield* retrievePopular(request, sink);
  const { days = Number.POSITIVE_INFINITY, at = Date.now() } = query;
  const type = query.type === undefined ? ANY_TYPE : normalizeEventType(query.type);
  const table = yield* awaitValue(context.model.readActivity(type));
  const lastDay = query.days === undefined ? table.newestDay : Math.min(toDay(at), table.newestDay);
  const { windowRankings } = context.model.workspace;
  const key = `${days} ${lastDay} ${type}`;
  const cached = windowRankings.get(key);
  const ranking = cached?.table.deref() === table ? cached.ranking : rankByActivity(table, days, lastDay);
  windowRankings.set(key, { table: new WeakRef(table), ranking });
  return sink.addRange(toPopularRange(ranking));
}
