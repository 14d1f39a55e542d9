import { toEventLog } from '../dataset/event-log.ts';
import { resolveEventLog } from '../dataset/resolve-event-log.ts';
import { Catalog } from '../domain/catalog/catalog.ts';
import { type ItemInput, toItemPatch } from '../domain/catalog/item.ts';
import { type ConnectionInput, toConnection } from '../domain/connections.ts';
import { convertEach } from '../domain/convert-each.ts';
import { type EventInput, toEvent } from '../domain/events/event.ts';
import { findEnclosingScale, resolveSettings, type SettingsInput } from '../domain/settings.ts';
import { createEventLogContext } from '../training/in-memory-model.ts';
import { Model } from './model.ts';

/** What {@link fit} takes besides events. */
export interface FitData {
  /** The catalog: titles, categories, attributes and variants. */
  items?: Iterable<ItemInput>;
  /** Who follows whom, for the `social` method. */
  connections?: Iterable<ConnectionInput>;
}

function inferRatingScale(events: EventInput[]): [number, number] | undefined {
  let [minRating, maxRating] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const event of events) {
    const rating = event?.rating;
    if (typeof rating !== 'number' || !Number.isFinite(rating)) continue;
    minRating = Math.min(minRating, rating);
    maxRating = Math.max(maxRating, rating);
  }
  return minRating <= maxRating ? findEnclosingScale(minRating, maxRating) : undefined;
}

/**
 * Creates a model from events. Each method trains the parameters and builds the rows that it needs on its first call,
 * so that call takes longest; {@link Model.serialize} completes all of them.
 *
 * @param events Views, purchases, ratings and other events, as `POST /v1/events` takes them.
 * @param settings Without `ratingScale`, the smallest usual scale that contains the ratings is used.
 * @param data The catalog and the social connections.
 * @throws InputError for an invalid event, item, connection or setting. Its `field` names the value.
 * @example
 * const model = fit(
 *   [{ user: 'u1', item: 'tent' }, { user: 'u1', item: 'stove' }, { user: 'u2', item: 'tent' }],
 *   { minSupport: 1 },
 *   { items: [{ id: 'tent' }, { id: 'stove', title: 'Camping stove' }] },
 * );
 * model.recommend('u2')[0].title; // 'Camping stove'
 */
export function fit(events: Iterable<EventInput>, settings: SettingsInput = {}, data: FitData = {}): Model {
  const inputs = [...events];
  const resolved = resolveSettings({ ...settings, ratingScale: settings.ratingScale ?? inferRatingScale(inputs) });
  const now = Date.now();
  const log = resolveEventLog(toEventLog(convertEach(inputs, 'events', (input) => toEvent(input, resolved, now))));
  const catalog = new Catalog(convertEach(data.items ?? [], 'items', toItemPatch));
  const connections = convertEach(data.connections ?? [], 'connections', toConnection);
  return new Model(createEventLogContext(log, resolved, { catalog, connections }));
}
