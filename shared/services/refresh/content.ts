import { isDeepStrictEqual } from 'node:util';
import { buildNewItemLists } from '../../algorithms/content/new-items.ts';
import type { Runtime } from '../runtime.ts';
import type { RefreshedModel } from './popularity.ts';

/** Stores the content neighbors of the products that `model` does not know, unless they are stored already. */
export async function refreshContent(runtime: Runtime, model: RefreshedModel, time: number): Promise<void> {
  const { version, settings, reader } = model;
  const knownIds = await reader.readDescribedProducts();
  if (!knownIds) return;
  const content = { version, ...buildNewItemLists(await runtime.catalog.read(), new Set(knownIds), settings) };
  const stored = await runtime.contentRefreshStore.readIfIntact();
  const isStored = stored?.version === version ? isDeepStrictEqual(stored, content) : content.neighborsById.size === 0;
  if (!isStored) await runtime.contentRefreshStore.write(content, time);
}
