import pMap from 'p-map';
import { type Erasure, fromErasure } from '../domain/events/erasure.ts';
import { addErasure, getCurrentAccount, isErasedAt, type Ownership, replaceOwner } from '../domain/events/ownership.ts';
import { deleteUserRows } from '../storage/model-writer.ts';
import type { UserRecords } from '../storage/ratings.ts';
import { readIdentities } from './identity.ts';
import type { Runtime } from './runtime.ts';
import { getCandidateIds } from './user-ids.ts';

const IMPORT_CONCURRENCY = 4;

/** Deletes the events and impressions in `records` that `erasure` covers. Returns the event count. */
async function deleteErasedActivity({ ratings }: Runtime, records: UserRecords, erasure: Ownership): Promise<number> {
  const isErased = ({ at }: { at?: number }): boolean => isErasedAt(erasure, at);
  const events = records.events.filter(isErased);
  await ratings.deleteImpressions(records.impressions.filter(isErased), { keepsCopy: false });
  await ratings.deleteEvents(events, { keepsCopy: false });
  return events.length;
}

/** Deletes the activity that `erasure` covers, and the user's connections and model rows. Returns the event count. */
async function deleteRecords(
  runtime: Runtime,
  user: string,
  records: UserRecords,
  erasure: Ownership,
): Promise<number> {
  const eventCount = await deleteErasedActivity(runtime, records, erasure);
  await runtime.ratings.deleteConnections(records.connections, user);
  await deleteUserRows(runtime.modelRows, user);
  return eventCount;
}

/** Erases the periods in which `account` held `alias`. Returns the number of events that were still under the alias. */
async function eraseAlias(runtime: Runtime, alias: string, account: string, erasure: Ownership): Promise<number> {
  const ownership = await runtime.markers.updateOwnership(alias, (before) => {
    const erased = replaceOwner(before, account, undefined);
    return getCurrentAccount(before) === account ? addErasure(erased, erasure) : erased;
  });
  // An id that has since been merged into another account belongs to somebody else.
  if (getCurrentAccount(ownership) !== undefined) return 0;
  return deleteRecords(runtime, alias, await runtime.ratings.readUserRecords(alias), ownership);
}

/** The marker of `user` is rewritten last, so that a retry still finds the account and completes the erasure. */
async function eraseAccount(runtime: Runtime, user: string): Promise<number> {
  const { ratings, markers } = runtime;
  const account = (await readIdentities(runtime, [user])).getAccount(user);
  const { events, impressions } = await ratings.readUserRecords(account);
  const erasedUntil = Date.now();
  const erasedTimes = [...events, ...impressions].flatMap(({ at = -1 }) => (at > erasedUntil ? [at] : []));
  const marker = await markers.updateOwnership(account, (ownership) =>
    addErasure(ownership, { changes: [], erasedUntil, erasedTimes }),
  );
  // The marker keeps a bounded number of future times. This erasure deletes the events at all of them.
  const erasure = {
    changes: [],
    erasedUntil: marker.erasedUntil,
    erasedTimes: [...erasedTimes, ...(marker.erasedTimes ?? [])],
  };

  const records = await ratings.readUserRecords(account);
  let eventCount = await deleteRecords(runtime, account, records, erasure);
  for (const alias of records.aliases)
    if (alias !== user) eventCount += await eraseAlias(runtime, alias, account, erasure);
  await ratings.deleteAliases(records.aliases, account);
  if (user !== account) eventCount += await eraseAlias(runtime, user, account, erasure);
  return eventCount;
}

/** Erases a person under all their ids, and returns the number of deleted events. */
export async function eraseUser(runtime: Runtime, user: string): Promise<number> {
  const [primaryId, ...otherIds] = getCandidateIds(user);
  let eventCount = 0;
  for (const id of [primaryId, ...(await runtime.ratings.filterStoredUsers(otherIds))])
    eventCount += await eraseAccount(runtime, id);
  return eventCount;
}

/** Applies the erasure markers of an export, and deletes the stored records that they cover. */
export async function importErasures(runtime: Runtime, erasures: Erasure[]): Promise<void> {
  const { ratings, markers } = runtime;
  const importErasure = async (erasure: Erasure): Promise<void> => {
    const ownership = await markers.updateOwnershipByHash(erasure.userHash, (before) =>
      addErasure(before, fromErasure(erasure)),
    );
    const records = await ratings.readUserRecordsByHash(erasure.userHash);
    const { aliases } = records;
    const activity = [...records.events, ...records.impressions];
    const erased = activity.filter(({ at }) => isErasedAt(ownership, at));
    const user = erased[0]?.user;
    // A user with later activity has started a new history, which keeps its connections and aliases.
    if (user !== undefined && erased.length === activity.length) {
      for (const alias of aliases) await eraseAlias(runtime, alias, user, { ...ownership, changes: [] });
      await ratings.deleteAliases(aliases, user);
      await deleteRecords(runtime, user, records, ownership);
    } else await deleteErasedActivity(runtime, records, ownership);
  };
  await pMap(erasures, importErasure, { concurrency: IMPORT_CONCURRENCY });
}
