import pMap from 'p-map';
import { type Event, getEventIdentity, isRefund } from '../../domain/events/event.ts';
import { DAY_MS } from '../../domain/limits.ts';
import { isOutdated, type OrderChange, type Refund, type RefundChange } from '../../domain/webhooks.ts';
import type { WebhookState } from '../../storage/webhook-states.ts';
import { readIdentities } from '../identity.ts';
import { assignEventOwner, getEventUsers, recordEvents } from '../record.ts';
import type { Runtime } from '../runtime.ts';
import { linkBuyer } from './customers.ts';

/** An export may give an order's time in the shop's time zone, or as a date alone. */
const MAX_TIME_ERROR_MS = 2 * DAY_MS;

/** Returns the key of the copy of an order's state that an import finds by the order id. */
export function getOrderIndexKey(order: string): string {
  return `order/${order}`;
}

/** Whether a line with the order's id belongs to it. A much older one is of an earlier shop that used the same id. */
export function isLineOfOrder(line: Event, { at }: WebhookState): boolean {
  return at === undefined || line.at === undefined || line.at >= at - MAX_TIME_ERROR_MS;
}

/** Reads an order's purchases and refunds. Format 1 has no buyer rows, so `user` is searched as well. */
async function readOrderLines(runtime: Runtime, state: WebhookState, user: string | undefined): Promise<Event[]> {
  const { id: order } = state;
  if (order === undefined) return [];
  const { buyers = [], guestLines = [] } = (await runtime.ratings.readOrders([order])).get(order) ?? {};
  const accounts = user === undefined ? [] : [(await readIdentities(runtime, [user])).getAccount(user)];
  const histories = await pMap(new Set([...buyers, ...accounts]), (buyer) => runtime.ratings.readUserRecords(buyer));
  return [...histories.flatMap(({ events }) => events), ...guestLines].filter(
    (line) => line.type === 'purchase' && line.order === order && isLineOfOrder(line, state),
  );
}

function mergeRefunds(stored: Refund[] = [], delivered: Refund[]): Refund[] {
  return [...new Map([...stored, ...delivered].map((refund) => [refund.id, refund])).values()];
}

/**
 * Returns the refund events of an order. Undated refunds add up to one event for each line, at the time of the
 * purchase, so a line that is returned in full has the very event that an export of the refunded order gives.
 */
function buildRefundEvents(purchases: Event[], { status, refunds = [] }: WebhookState): Event[] {
  const toRefundEvent = ({ user, item, order, price, via, at }: Event, quantity: number, refundedAt = at): Event => ({
    ...{ user, item, order, price, via },
    type: 'purchase',
    quantity: -quantity,
    at: refundedAt,
  });
  if (status === 'refunded') return purchases.map((line) => toRefundEvent(line, line.quantity ?? 1));
  return [...Map.groupBy(refunds, ({ at }) => at)].flatMap(([at, refundsAtTime]) => {
    const remaining = new Map<string, number>();
    for (const { item, quantity } of refundsAtTime.flatMap(({ lines }) => lines)) {
      remaining.set(item, (remaining.get(item) ?? 0) + quantity);
    }
    return purchases.flatMap((line) => {
      const quantity = Math.min(remaining.get(line.item) ?? 0, line.quantity ?? 1);
      if (quantity <= 0) return [];
      remaining.set(line.item, (remaining.get(line.item) ?? 0) - quantity);
      return [toRefundEvent(line, quantity, at)];
    });
  });
}

/** Records `lines`, and then deletes those of `replaceableLines` that they did not overwrite. */
async function replaceLines(runtime: Runtime, replaceableLines: Event[], lines: Event[]): Promise<void> {
  await recordEvents(runtime, lines);
  if (replaceableLines.length === 0) return;
  const identities = await readIdentities(runtime, lines.flatMap(getEventUsers));
  const storedLines = lines.flatMap((line) => assignEventOwner(line, identities) ?? []);
  const getLineKey = (line: Event): string => `${line.at}${getEventIdentity(line)}`;
  const currentKeys = new Set(storedLines.map(getLineKey));
  const staleLines = replaceableLines.filter((line) => !currentKeys.has(getLineKey(line)));
  if (staleLines.length === 0) return;
  await runtime.ratings.deleteEvents(staleLines);
  await runtime.ratings.putBuyers(storedLines);
}

/** Makes the stored lines of an order those of `change`. Returns false if a newer delivery has been applied. */
export function applyOrder(runtime: Runtime, change: OrderChange): Promise<boolean> {
  return runtime.webhookStates.updateState(change.key, async (before) => {
    // Even an outdated delivery shows who placed the order.
    const buyer = await linkBuyer(runtime, change);
    // A deletion that preceded every other delivery is completed by the first one that gives the order id.
    const isCompletingDeletion = before.status === 'cancelled' && before.id === undefined;
    const isCurrent = !isOutdated(change.version, before.version);
    if (!isCurrent && !isCompletingDeletion) return undefined;
    const state: WebhookState = {
      version: isCurrent ? change.version : before.version,
      status: isCurrent ? change.status : before.status,
      id: change.order ?? before.id ?? change.defaultOrder,
      at: change.at ?? before.at,
      refunds: mergeRefunds(before.refunds, change.refunds),
      hasDatedRefunds: change.hasDatedRefunds,
    };
    const isCancelled = state.status === 'cancelled';
    const purchases = isCancelled ? [] : change.purchases.map((line) => ({ ...line, user: buyer }));
    const storedLines = await readOrderLines(runtime, state, buyer);
    // A dated refund that came from a file is in no delivery, and stays.
    const keepsRefunds = change.hasDatedRefunds && !isCancelled;
    const replaceableLines = [
      ...storedLines.filter((line) => !(keepsRefunds && isRefund(line))),
      ...(before.id === state.id ? [] : await readOrderLines(runtime, before, buyer)),
    ];
    if (state.id !== undefined) {
      const { at, status, hasDatedRefunds } = state;
      await runtime.webhookStates.putState(getOrderIndexKey(state.id), { at, status, hasDatedRefunds });
    }
    await replaceLines(runtime, replaceableLines, [...purchases, ...buildRefundEvents(purchases, state)]);
    return state;
  });
}

/** Applies a refund to the stored lines of its order. Without any, it is kept until the order is delivered. */
export function applyRefund(runtime: Runtime, { key, order, refund }: RefundChange): Promise<boolean> {
  return runtime.webhookStates.updateState(key, async (before) => {
    const state = { ...before, id: before.id ?? order, refunds: mergeRefunds(before.refunds, [refund]) };
    const storedLines = await readOrderLines(runtime, state, undefined);
    const purchases = storedLines.filter((line) => !isRefund(line));
    const replaceableLines = refund.at === undefined ? storedLines.filter(isRefund) : [];
    await replaceLines(runtime, replaceableLines, buildRefundEvents(purchases, state));
    return state;
  });
}
