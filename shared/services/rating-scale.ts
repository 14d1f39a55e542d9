import type { Settings } from '../domain/settings.ts';
import type { StoredEvent } from '../storage/event-rows.ts';

/** Converts a stored rating to the scale `[min, max]`, so that it keeps its meaning when `ratingScale` changes. */
export function rescaleRating(event: StoredEvent, [min, max]: Settings['ratingScale']): StoredEvent {
  const { rating, ratingScale: storedScale } = event;
  if (rating === undefined || !storedScale || (storedScale[0] === min && storedScale[1] === max)) return event;
  const rescaled = min + ((rating - storedScale[0]) / (storedScale[1] - storedScale[0])) * (max - min);
  return { ...event, rating: Math.min(max, Math.max(min, Number(rescaled.toPrecision(12)))), ratingScale: [min, max] };
}
