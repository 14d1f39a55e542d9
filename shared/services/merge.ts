import pMap from 'p-map';
import { isPlaceholderId, type Merge } from '../domain/connections.ts';
import { addOwner, removeOwner, replaceOwner } from '../domain/events/ownership.ts';
import { readIdentities } from './identity.ts';
import { type RecordCounts, recordConnections, storeEvents, storeImpressions } from './record.ts';
import type { Runtime } from './runtime.ts';

const MERGE_CONCURRENCY = 4;

/** Transfers to `account` the periods in which `previousAccount` held `alias`. */
async function transferAlias(
  { ratings, markers }: Runtime,
  alias: string,
  previousAccount: string,
  account: string,
): Promise<void> {
  await ratings.putAlias(alias, account);
  await markers.updateOwnership(alias, (ownership) => replaceOwner(ownership, previousAccount, account));
}

/**
 * Records that `into` holds the id `from` from the merge's time on, or from now. The first merge of an id also moves
 * its stored data, copying before deleting, so that a retry completes it. Returns false if an erasure covers the merge.
 */
export async function mergeUsers(runtime: Runtime, { from, into, at }: Merge): Promise<boolean> {
  const { ratings, markers } = runtime;
  const identities = await readIdentities(runtime, [from, into]);
  const target = identities.getAccount(into);
  if (target === from) return true;
  const erasureTime = Math.max(identities.getAccountErasureTime(into), identities.getErasureTime(from));
  if (at !== undefined && at <= erasureTime) return false;

  // The alias row comes first, so that erasing the account finds every marker that names it.
  await ratings.putAlias(from, target);
  const time = at ?? Math.max(Date.now(), erasureTime + 1);
  await markers.updateOwnership(from, (ownership) => addOwner(ownership, target, time));
  const latest = await readIdentities(runtime, [target]);
  let account: string;
  try {
    account = latest.getAccount(target);
  } catch (error) {
    await markers.updateOwnership(from, (ownership) => removeOwner(ownership, target));
    throw error;
  }
  // The target was merged concurrently, before the alias row was there to be transferred.
  if (account !== target) {
    await transferAlias(runtime, from, target, account);
    await ratings.deleteAliases([from], target);
  }

  const { events, impressions, connections, aliases } = await ratings.readUserRecords(from);
  await storeEvents(runtime, events);
  await storeImpressions(runtime, impressions);
  await recordConnections(runtime, connections);
  await ratings.deleteEvents(events);
  await ratings.deleteImpressions(impressions);
  await ratings.deleteConnections(connections, from);
  for (const alias of aliases) await transferAlias(runtime, alias, from, account);
  await ratings.deleteAliases(aliases, from);
  return true;
}

/** Applies merges from a file. An undated one counts as older than every erasure. */
export async function importMerges(runtime: Runtime, merges: Merge[]): Promise<RecordCounts> {
  const valid = merges.filter(({ from, into }) => !isPlaceholderId(from) && !isPlaceholderId(into));
  const dated = valid.map((merge) => ({ ...merge, at: merge.at ?? 0 })).sort((a, b) => a.at - b.at);
  let stored = 0;
  const mergeInOrder = async (mergesOfId: Merge[]): Promise<void> => {
    for (const merge of mergesOfId) if (await mergeUsers(runtime, merge)) stored++;
  };
  const groups = Map.groupBy(dated, ({ from }) => from);
  // In a chain or a cycle the order of the merges matters.
  if (dated.some(({ into }) => groups.has(into))) await mergeInOrder(dated);
  else await pMap(groups.values(), mergeInOrder, { concurrency: MERGE_CONCURRENCY });
  return { stored, skipped: merges.length - stored };
}
