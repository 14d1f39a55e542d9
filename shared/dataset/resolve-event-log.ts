import { isPlaceholderId, type Merge } from '../domain/connections.ts';
import { type Cancellation, cancelsEvent } from '../domain/events/cancellation.ts';
import {
  addOwner,
  getCurrentAccount,
  getOwnerAt,
  type Ownership,
  UNCHANGED_OWNERSHIP,
} from '../domain/events/ownership.ts';
import { IdIndex } from '../math/id-index.ts';
import { type EventLog, EventLogBuilder, getEventAt, NONE } from './event-log.ts';

function removeCancelledLines(log: EventLog, cancellations: Cancellation[]): EventLog {
  const { order } = log;
  const byOrder = Map.groupBy(cancellations, (cancellation) => cancellation.order);
  if (!order || !log.orders.some((id) => byOrder.has(id))) return log;
  const remaining = new EventLogBuilder();
  for (let row = 0; row < log.length; row++) {
    const event = getEventAt(log, row);
    const isCancelled = byOrder
      .get(log.orders[order[row]])
      ?.some((line) => cancelsEvent(line, event) && (line.user ?? event.user) === event.user);
    if (!isCancelled) remaining.add(event);
  }
  return remaining.finish();
}

/** Assigns each refund that has no user to the buyer of its order. */
function assignRefunds(log: EventLog): EventLog {
  const { order, quantity, user } = log;
  const purchaseType = log.types.indexOf('purchase');
  if (!order || !quantity || !user.includes(NONE)) return log;
  const isOrderLine = (row: number): boolean => (log.type?.[row] ?? 0) === purchaseType && order[row] !== NONE;
  const buyers = new Int32Array(log.orders.length).fill(NONE);
  for (let row = 0; row < log.length; row++) {
    if (isOrderLine(row) && user[row] !== NONE && quantity[row] > 0) buyers[order[row]] = user[row];
  }
  const assignBuyer = (index: number, row: number): number =>
    index === NONE && quantity[row] < 0 && isOrderLine(row) ? buyers[order[row]] : index;
  return { ...log, user: user.map(assignBuyer) };
}

function applyMerges(log: EventLog, merges: Merge[]): EventLog {
  if (merges.length === 0) return log;
  const ownerships = new Map<string, Ownership>();
  const getOwnership = (user: string): Ownership => ownerships.get(user) ?? UNCHANGED_OWNERSHIP;
  for (const { from, into, at = 0 } of merges.toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0))) {
    if (isPlaceholderId(from) || isPlaceholderId(into)) continue;
    let account = into;
    for (let next: string | undefined = into; next !== undefined; next = getCurrentAccount(getOwnership(account))) {
      account = next;
    }
    // As in the service, a merge that would form a cycle has no effect.
    if (account !== from) ownerships.set(from, addOwner(getOwnership(from), account, at));
  }

  const accounts = new IdIndex();
  const resolveUser = (index: number, row: number): number => {
    if (index === NONE) return NONE;
    let user = log.users[index];
    // Each merge points at an id that was unmerged at that time, so no chain is longer than the list of merges.
    for (let depth = 0; depth < merges.length && ownerships.has(user); depth++) {
      const owner = getOwnerAt(user, getOwnership(user), log.at?.[row]);
      if (owner === undefined) break;
      user = owner;
    }
    return accounts.add(user);
  };
  return { ...log, user: log.user.map(resolveUser), users: accounts.ids };
}

/** Applies to a log in memory what the service applies as it stores events. */
export function resolveEventLog(
  log: EventLog,
  { merges = [], cancellations = [] }: { merges?: Merge[]; cancellations?: Cancellation[] } = {},
): EventLog {
  return applyMerges(assignRefunds(removeCancelledLines(log, cancellations)), merges);
}
