import pMap from 'p-map';
import type { Merge } from '../domain/connections.ts';
import { CONCURRENCY } from '../storage/table.ts';
import { readIdentities } from './identity.ts';
import { importMerges } from './merge.ts';
import type { Runtime } from './runtime.ts';

/** Applies the merges that are not complete yet. A platform repeats a merge with every message of a signed-in user. */
export async function applyNewMerges(runtime: Runtime, merges: Merge[]): Promise<void> {
  if (merges.length === 0) return;
  const identities = await readIdentities(
    runtime,
    merges.flatMap(({ from, into }) => [from, into]),
  );
  const filterIncomplete = async ([from, mergesOfId]: [string, Merge[]]): Promise<Merge[]> => {
    const sorted = mergesOfId.toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0));
    const distinct = sorted.filter(
      ({ into }, index) => into !== sorted[index - 1]?.into || identities.getAccountErasureTime(into) >= 0,
    );
    const isRecorded = distinct.every(
      ({ into, at }) => identities.getOwnerAt(from, at) === identities.getAccount(into),
    );
    // Events that remain under the id show that a merge was interrupted.
    return isRecorded && (await runtime.ratings.readUserRecords(from)).events.length === 0 ? [] : distinct;
  };
  const groups = Map.groupBy(merges, ({ from }) => from);
  await importMerges(runtime, (await pMap(groups, filterIncomplete, { concurrency: CONCURRENCY })).flat());
}
