import { type Event, isRefund } from '../../domain/events/event.ts';
import { type RecordCounts, recordEvents, type WriteOptions } from '../record.ts';
import type { Runtime } from '../runtime.ts';
import { getOrderIndexKey, isLineOfOrder } from './orders.ts';

function getOrderId({ type, order, rating }: Event): string | undefined {
  return type === 'purchase' && rating === undefined ? order : undefined;
}

/**
 * Records a file's events. An order that a webhook has delivered keeps the webhook's lines, because the file's copy
 * may differ in its time zone, its precision or its buyer, and would then be stored beside them.
 */
export async function importEvents(runtime: Runtime, events: Event[], options: WriteOptions): Promise<RecordCounts> {
  const orders = [...new Set(events.flatMap((event) => getOrderId(event) ?? []))];
  const states = await runtime.webhookStates.readStates(orders.map(getOrderIndexKey));
  const storedOrders = await runtime.ratings.readOrders(orders.filter((order) => states.has(getOrderIndexKey(order))));
  const counts: RecordCounts = { stored: 0, skipped: 0 };
  const newEvents = events.flatMap((event) => {
    const order = getOrderId(event);
    const state = order === undefined ? undefined : states.get(getOrderIndexKey(order));
    if (order === undefined || !state || !isLineOfOrder(event, state)) return [event];
    const { buyers = [], guestLines = [] } = storedOrders.get(order) ?? {};
    if (state.status === 'cancelled') counts.skipped++;
    else if (buyers.length + guestLines.length === 0) return [event];
    // The delivery of a refund may have been lost. If not, this overwrites it.
    else if (isRefund(event)) return [state.hasDatedRefunds ? event : { ...event, at: state.at }];
    else counts.stored++;
    return [];
  });
  const { stored, skipped } = await recordEvents(runtime, newEvents, options);
  return { stored: counts.stored + stored, skipped: counts.skipped + skipped };
}
