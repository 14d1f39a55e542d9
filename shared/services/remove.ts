import pMap from 'p-map';
import type { Connection } from '../domain/connections.ts';
import { type Cancellation, cancelsEvent } from '../domain/events/cancellation.ts';
import { type Event, getEventIdentity, splitRatedPurchase } from '../domain/events/event.ts';
import type { StoredEvent } from '../storage/event-rows.ts';
import type { ExistingRecords } from '../storage/ratings.ts';
import { CONCURRENCY } from '../storage/table.ts';
import { readIdentities } from './identity.ts';
import { assignEventOwner, assignRefundBuyers, getConnectionUsers, getEventUsers } from './record.ts';
import type { Runtime } from './runtime.ts';

/** Returns the entries that exist and, if `importId` is given, were written by that import. */
function filterExisting<Entry>(entries: Entry[], existing: ExistingRecords, importId: string | undefined): Entry[] {
  return entries.filter(
    (_, index) => existing.has(index) && (importId === undefined || existing.get(index) === importId),
  );
}

/** Deletes exactly `events`, under whichever id owns each. Returns how many distinct ones existed. */
export async function removeEvents(runtime: Runtime, events: Event[], importId?: string): Promise<number> {
  const { ratings } = runtime;
  const withBuyers = await assignRefundBuyers(runtime, events);
  const identities = await readIdentities(runtime, withBuyers.flatMap(getEventUsers));
  const parts = withBuyers
    .flatMap((event) => assignEventOwner(event, identities) ?? [])
    .flatMap((event) =>
      splitRatedPurchase(event).map((part) => ({ part, key: `${event.at}${getEventIdentity(event)}` })),
    );
  const existing = filterExisting(parts, await ratings.findEvents(parts.map(({ part }) => part)), importId);
  await ratings.deleteEvents(existing.map(({ part }) => part));
  return new Set(existing.map(({ key }) => key)).size;
}

/** Deletes `connections`, and returns how many distinct ones existed. */
export async function removeConnections(
  runtime: Runtime,
  connections: Connection[],
  importId?: string,
): Promise<number> {
  const { ratings } = runtime;
  const identities = await readIdentities(runtime, connections.flatMap(getConnectionUsers));
  const resolved = connections.map(({ user, friend }) => ({
    user: identities.getAccount(user),
    friend: identities.getAccount(friend),
  }));
  const existing = filterExisting(resolved, await ratings.findConnections(resolved), importId);
  // Without an importId every one is deleted, which also completes an interrupted deletion.
  await ratings.deleteConnections(importId === undefined ? resolved : existing);
  return new Set(existing.map((connection) => JSON.stringify(connection))).size;
}

/** Deletes the purchases and refunds of cancelled orders or lines, and returns them. */
export async function cancelOrders(runtime: Runtime, cancellations: Cancellation[]): Promise<StoredEvent[]> {
  const { ratings } = runtime;
  const byOrder = Map.groupBy(cancellations, ({ order }) => order);
  const orders = await ratings.readOrders(byOrder.keys());
  // Format 1 has no buyer rows, so the named users are searched as well.
  const namedUsers = cancellations.flatMap(({ user }) => user ?? []);
  const identities = await readIdentities(runtime, namedUsers);
  const buyers = new Set([
    ...namedUsers.map((user) => identities.getAccount(user)),
    ...orders.values().flatMap(({ buyers }) => buyers),
  ]);
  const histories = await pMap(buyers, (buyer) => ratings.readUserRecords(buyer), { concurrency: CONCURRENCY });
  const lines = [
    ...histories.flatMap(({ events }) => events),
    ...orders.values().flatMap(({ guestLines }) => guestLines),
  ].filter(({ order }) => order !== undefined && byOrder.has(order));
  const isCancelled = (line: StoredEvent): boolean =>
    byOrder.get(line.order ?? '')?.some((cancellation) => {
      const { user } = cancellation;
      const isSameBuyer =
        user === undefined ||
        line.user === undefined ||
        [identities.getOwnerAt(user, line.at), identities.getAccount(user)].includes(line.user);
      return isSameBuyer && cancelsEvent(cancellation, line);
    }) ?? false;
  const cancelled = lines.filter(isCancelled);
  await ratings.deleteEvents(cancelled);
  if (cancelled.length > 0) await ratings.putBuyers(lines.filter((line) => !isCancelled(line)));
  return cancelled;
}
