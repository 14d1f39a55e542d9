import type { Event } from './event.ts';

/** A cancelled order, or one cancelled line of it if `item` is given. Without `user`, it applies to every buyer of the order. */
export interface Cancellation {
  user?: string;
  order: string;
  item?: string;
}

/** Whether `cancellation` covers `event`, which belongs to the cancellation's buyer. */
export function cancelsEvent(cancellation: Cancellation, { type, order, item }: Event): boolean {
  return type === 'purchase' && order === cancellation.order && item === (cancellation.item ?? item);
}
