import { convertEach } from '../domain/convert-each.ts';
import { type Event, type EventInput, toEvent } from '../domain/events/event.ts';
import { type Impression, type ImpressionInput, toImpression } from '../domain/events/impression.ts';
import type { Settings } from '../domain/settings.ts';

/** Validates the `events` of a request against `settings`. An error names the index of the invalid event. */
export function parseEvents(settings: Settings, inputs: EventInput[] = []): Event[] {
  const now = Date.now();
  return convertEach(inputs, 'events', (input) => toEvent(input, settings, now));
}

/** Validates the `impressions` of a request. An error names the index of the invalid impression. */
export function parseImpressions(inputs: ImpressionInput[] = []): Impression[] {
  const now = Date.now();
  return convertEach(inputs, 'impressions', (input) => toImpression(input, now));
}
