import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Client } from '../../shared/client/index.ts';
import { CONTENT_FIELDS, type ItemPatch, isJsonObject } from '../../shared/domain/catalog/item.ts';
import type { ReadOptions } from '../../shared/io/index.ts';
import type { Runtime } from '../../shared/services/runtime.ts';
import { toBatches } from '../import/batches.ts';
import type { ImportFiles } from '../import/plan.ts';
import { Import } from '../import/run.ts';
import { getPathKey, readJsonFile, writeJsonFile } from './data-directory.ts';

/** Returns `null` for each key of `previous` that `current` lacks. */
function clearRemovedKeys(previous: object, current: object): Record<string, null> {
  return Object.fromEntries(Object.keys(previous).flatMap((key) => (Object.hasOwn(current, key) ? [] : [[key, null]])));
}

/** Returns the patch that retracts what `previous` set and `current` no longer does. */
function retractItem(previous: ItemPatch | undefined, current: ItemPatch): ItemPatch {
  const patch: ItemPatch = { id: current.id };
  if (!previous) return { ...patch, hidden: false, hiddenBy: 'absence' };
  for (const field of [...CONTENT_FIELDS, 'parent'] as const) {
    const [before, after = {}] = [previous[field], current[field]];
    if (isJsonObject(before) && isJsonObject(after)) Object.assign(patch, { [field]: clearRemovedKeys(before, after) });
    else if (before !== undefined && current[field] === undefined) patch[field] = null;
  }
  return previous.hidden && current.hidden === undefined ? { ...patch, hidden: false, hiddenBy: 'feed' } : patch;
}

async function retractItems(client: Client, previousItems: ItemPatch[], currentItems: ItemPatch[]): Promise<void> {
  const previousById = new Map(previousItems.map((item) => [item.id, item]));
  const currentIds = new Set(currentItems.map(({ id }) => id));
  const removed = previousItems.filter(({ id }) => !currentIds.has(id));
  const patches: ItemPatch[][] = [
    currentItems.map((item) => retractItem(previousById.get(item.id), item)),
    removed.map(({ id }) => ({ id, hidden: true, hiddenBy: 'absence' })),
  ];
  for await (const items of toBatches(patches)) await client.patchItems({ items });
}

/**
 * Imports the files of `alsoliked dev`, and removes what an earlier version of the same files stored.
 * Records from other sources stay.
 */
export async function loadFiles(
  runtime: Runtime,
  client: Client,
  directory: string,
  files: ImportFiles,
  options: ReadOptions,
): Promise<void> {
  const checked = await Import.check(files, runtime.settings, options);
  const { items, connections } = checked.plan;
  const itemsPath = files.items && join(directory, `items-${getPathKey(files.items)}.json`);
  const previousItems = itemsPath && readJsonFile<ItemPatch[]>(itemsPath);
  if (previousItems) await retractItems(client, previousItems, items);

  const sourcePath = files.events ?? files.connections;
  const prefix = sourcePath && getPathKey(sourcePath);
  const importId = prefix && prefix + randomBytes(3).toString('base64url');
  await checked.store(client, { importId });
  if (itemsPath) writeJsonFile(itemsPath, items);
  if (!prefix || !importId) return;
  for await (const stale of runtime.eventScanner.scanEarlierImports(prefix, importId)) {
    await runtime.ratings.deleteEvents(stale.events);
    // Without the flag, the connections of an earlier start stay.
    if (files.connections !== undefined || connections.length > 0)
      await runtime.ratings.deleteConnections(stale.connections);
    // An order may have lost only some of its lines, which deleted its buyer row.
    const buyers = new Set(stale.events.flatMap(({ user, order }) => (order === undefined ? [] : (user ?? []))));
    for (const buyer of buyers) await runtime.ratings.putBuyers((await runtime.ratings.readUserRecords(buyer)).events);
  }
}
