import type { ErasureChange, OrderChange } from '../../domain/webhooks.ts';
import { hashId } from '../../storage/rating-rows.ts';
import { eraseUser, importErasures } from '../erase.ts';
import { readIdentities } from '../identity.ts';
import { applyNewMerges } from '../new-merges.ts';
import type { Runtime } from '../runtime.ts';

/** Whether the visitor had been merged by the time of an order, whose cart may then be another person's. */
async function wasMergedBy({ markers }: Runtime, visitor: string, orderTime: number): Promise<boolean> {
  const ownership = (await markers.readOwnerships([visitor])).get(visitor);
  return ownership?.changes.some(({ at }) => at <= orderTime) ?? false;
}

/**
 * Links the ids of an order's buyer, and returns the one that its events are recorded under.
 * If the customer has been erased since the order, the erasure is extended to the ids that the order reveals.
 */
export async function linkBuyer(
  runtime: Runtime,
  { user, customerAlias, visitor, at }: OrderChange,
): Promise<string | undefined> {
  const buyer = user ?? (visitor && (customerAlias ?? visitor));
  const otherIds = [customerAlias, visitor].filter((id) => id !== buyer).filter((id) => id !== undefined);
  if (buyer === undefined || at === undefined) return buyer;
  if (buyer === visitor && (await wasMergedBy(runtime, visitor, at))) return undefined;
  if (otherIds.length === 0) return buyer;
  const ids = [buyer, ...otherIds];
  const identities = await readIdentities(runtime, ids);
  // A visitor id may have been erased with another person who used the same browser.
  const until = Math.max(...ids.filter((id) => id !== visitor).map((id) => identities.getAccountErasureTime(id)));
  if (at <= until) {
    const unerasedIds = ids.filter((id) => identities.getAccount(id) === id && identities.getErasureTime(id) < until);
    await importErasures(
      runtime,
      unerasedIds.map((id) => ({ userHash: hashId(id), until })),
    );
  } else {
    await applyNewMerges(
      runtime,
      otherIds.map((from) => ({ from, into: buyer, at })),
    );
  }
  return buyer;
}

/** Erases a customer once, so that a repeated delivery does not erase a new history. Returns false for a repeat. */
export function eraseCustomer(runtime: Runtime, { key, users }: ErasureChange): Promise<boolean> {
  return runtime.webhookStates.updateState(key, async ({ at }) => {
    if (at !== undefined) return undefined;
    // A customer alias has had one account for each of the customer's e-mail addresses.
    const ownerships = await runtime.markers.readOwnerships(users);
    const accounts = ownerships.values().flatMap(({ changes }) => changes.flatMap(({ account }) => account ?? []));
    for (const user of new Set([...accounts, ...users])) await eraseUser(runtime, user);
    return { at: Date.now() };
  });
}
