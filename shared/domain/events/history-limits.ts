import { LIMITS } from '../limits.ts';

/**
 * The number of a user's newest distinct event times that count, for each class of event. The classes are limited
 * separately, so that no number of views or cart events displaces a purchase, a rating, a like, a dislike or an undo.
 * Once the feedback reaches its limit, no older event of any class counts, because its undo may be lost.
 */
export const INSTANT_LIMITS = {
  feedback: LIMITS.feedbackInstants,
  engagement: LIMITS.engagementInstants,
  view: LIMITS.viewInstants,
};

/** A group of event types that share one of `INSTANT_LIMITS`. */
export type EventClass = keyof typeof INSTANT_LIMITS;

const FEEDBACK_TYPES = new Set(['purchase', 'rating', 'like', 'dislike', 'undo']);

/** `remove_from_cart` is in the class of `cart`, so it is never dropped before the events that it cancels. */
export function getEventClass(type: string): EventClass {
  return type === 'view' ? 'view' : FEEDBACK_TYPES.has(type) ? 'feedback' : 'engagement';
}
