import pMap from 'p-map';
import type { Event } from '../shared/domain/events/event.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { encodeBuyers } from '../shared/storage/event-rows.ts';
import { openStores, type Stores } from '../shared/storage/stores.ts';
import { splitIntoChunks, Table } from '../shared/storage/table.ts';
import type { LocalAws } from '../test/support/aws/deployment.ts';
import type { Shop } from './shop.ts';
import { encodeShopRows } from './shop-table.ts';

/** Opens the stores of a local deployment, with the default settings. */
export function openBenchStores(aws: LocalAws): Stores {
  return openStores(aws.database, aws.tables, resolveSettings());
}

export async function putShopItems(aws: LocalAws, shop: Shop): Promise<void> {
  for (const items of splitIntoChunks(shop.items, 1000)) await aws.client.putItems({ items });
}

/** The rows go straight into the table, which is quicker, and leaves it as it is once the change feed has expired. */
export async function loadShop(aws: LocalAws, shop: Shop, impressionsPerEvent = 0): Promise<void> {
  await putShopItems(aws, shop);
  const settings = resolveSettings();
  const table = new Table(aws.database, aws.tables.ratings);
  const now = Date.now();
  function putRows(events: Event[]): Promise<void> {
    const rows = encodeShopRows(shop, events, impressionsPerEvent);
    return table.putAll([...rows.map((row) => ({ ...row, m: now })), ...encodeBuyers(events, settings)]);
  }
  await pMap(shop.history(), putRows, { concurrency: 2 });
}

/** Starts a rebuild and waits for it. Throws if it fails. */
export async function rebuildModel(aws: LocalAws): Promise<void> {
  await aws.client.rebuild();
  const [error] = await aws.idle();
  if (error) throw error;
}
