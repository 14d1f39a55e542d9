import { getEventSequence, VIEWED } from '../dataset/sequences.ts';
import { findPartitionPoint } from '../math/binary-search.ts';
import type { CandidateSink, ListRequest } from './retrieve.ts';

/** Adds the items that the user viewed up to `at`, by their newest view. */
export function retrieveRecentlyViewed({ user: { history }, query }: ListRequest, sink: CandidateSink): undefined {
  const { item, time, flags } = getEventSequence(history);
  // No default of now: the clock of the sender of an event may be ahead.
  const { at = Number.POSITIVE_INFINITY } = query;
  const ids = new Set<string>();
  for (let event = item.length - 1; event >= 0; event--) {
    if (flags[event] & VIEWED && time[event] <= at) ids.add(history.items[item[event]]);
  }
  sink.add({ source: 'history', candidates: ids.values().map((id, index) => ({ id, score: 1 / (index + 1) })) });
}

/** Adds the products created up to `at`, newest first. */
export function retrieveNewArrivals({ context, query }: ListRequest, sink: CandidateSink): undefined {
  const { at = Date.now() } = query;
  const { ids, times } = context.catalog.getProductsByAge();
  const start = findPartitionPoint(ids.length, (index) => times[index] > at);
  sink.addRange({ source: 'catalog', ids, start, end: ids.length, getScore: (index) => 1 / (index - start + 1) });
}
