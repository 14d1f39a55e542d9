import { InputError, quote } from '../errors.ts';
import { toId } from '../ids.ts';
import { DAY_MS, LIMITS } from '../limits.ts';
import { decodeRecommendationId } from '../recommendation-id.ts';
import type { Settings } from '../settings.ts';
import { parseEventTime } from './event.ts';

/** An impression as users send it. */
export interface ImpressionInput {
  user: string | number;
  recommendationId: string;
  items: (string | number)[];
  at?: string | number | null;
}

/** One display of a list to a user. */
export interface Impression {
  user: string;
  recommendationId: string;
  /** Distinct. Empty if the list was, which still exposes the user to an experiment. */
  items: string[];
  /** Epoch milliseconds. */
  at: number;
}

/**
 * Validates one impression, or throws an InputError that names the field. `at` defaults to the time in the
 * `recommendationId`, so that a retry is identical to the first attempt.
 */
export function toImpression(input: ImpressionInput, now: number): Impression {
  const user = toId(input.user, 'user');
  const recommendationId = toId(input.recommendationId, 'recommendationId');
  const origin = decodeRecommendationId(recommendationId);
  if (!origin || origin.servedAt > now + LIMITS.futureMs) {
    throw new InputError(
      `recommendationId must be that of a list from GET /v1/lists, not ${quote(recommendationId)}`,
      'recommendationId',
    );
  }
  if (!Array.isArray(input.items) || input.items.length > LIMITS.listLength) {
    throw new InputError(`items must be an array of at most ${LIMITS.listLength} ids`, 'items');
  }
  const items = [...new Set(input.items.map((item, index) => toId(item, `items[${index}]`)))];
  return { user, recommendationId, items, at: input.at == null ? origin.servedAt : parseEventTime(input.at, now) };
}

/** Returns the time after which an impression at `at` is expired. */
export function getImpressionExpiry(at: number, settings: Pick<Settings, 'impressionRetentionDays'>): number {
  return at + settings.impressionRetentionDays * DAY_MS;
}

/** Whether `impression` is older than `impressionRetentionDays` at `now`. */
export function isImpressionExpired(
  { at }: Impression,
  settings: Pick<Settings, 'impressionRetentionDays'>,
  now: number,
): boolean {
  return getImpressionExpiry(at, settings) < now;
}
