import { startDatabase } from '../cli/local/database.ts';
import { createLocalDeployment } from '../cli/local/deployment.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { CatalogStore } from '../shared/storage/catalog.ts';
import { createTables } from '../shared/storage/create-tables.ts';
import { connect, splitIntoChunks, Table } from '../shared/storage/table.ts';
import type { Measurement } from './measurement.ts';
import { Shop } from './shop.ts';

const ITEM_COUNT = 100_000;
const PARTITION_UNITS_PER_SECOND = 3000;
/** The sizes of the price feed's requests, in turn. */
const BATCH_SIZES = [1, 1, 10, 100, 1000];
/** Enough for the log to approach the size of the snapshot. */
const FEED_ROUNDS = 100;

interface ReadInput {
  Key?: { pk: string };
  ExpressionAttributeValues?: { ':pk': string };
}

/** Returns the read units that a new process spends on each partition key of the catalog. */
async function measureReadUnits(endpoint: string, tableName: string): Promise<number[]> {
  const unitsByKey = new Map<string | undefined, number>();
  const connection = connect('request', { endpoint });
  connection.middlewareStack.add(
    (next) => async (call) => {
      const { Key, ExpressionAttributeValues } = call.input as ReadInput;
      const key = Key?.pk ?? ExpressionAttributeValues?.[':pk'];
      const result = await next({ ...call, input: { ...call.input, ReturnConsumedCapacity: 'TOTAL' } });
      const { ConsumedCapacity } = result.output as { ConsumedCapacity: { CapacityUnits: number } };
      unitsByKey.set(key, (unitsByKey.get(key) ?? 0) + ConsumedCapacity.CapacityUnits);
      return result;
    },
    { step: 'initialize' },
  );
  await new CatalogStore(new Table(connection, tableName)).read();
  return [...unitsByKey.values()];
}

/** The read units of loading the catalog, after an import and after a long price feed. */
export async function benchColdStart(): Promise<Measurement[]> {
  const { endpoint, server } = await startDatabase();
  const { connection, tables } = createLocalDeployment({ endpoint, settings: resolveSettings() });
  await createTables(connection, tables);
  const store = new CatalogStore(new Table(connection, tables.catalog));
  const shop = new Shop(ITEM_COUNT, 0);
  const measurements: Measurement[] = [];
  async function measure(state: string): Promise<void> {
    const units = await measureReadUnits(endpoint, tables.catalog);
    const labels = { baseline: "a partition's second", theirs: PARTITION_UNITS_PER_SECOND, unit: 'units', goal: '' };
    measurements.push(
      { workload: `Busiest key, ${state}`, ours: Math.max(...units), ...labels },
      { workload: `All ${units.length} keys, ${state}`, ours: units.reduce((a, b) => a + b), ...labels },
    );
  }

  for (const changes of splitIntoChunks(shop.items, 1000)) {
    await store.update(() => ({ changes }));
    await store.compact();
  }
  await measure('after an import');
  for (let round = 0; round < FEED_ROUNDS; round++) {
    for (const batchSize of BATCH_SIZES) {
      const items = Array.from({ length: batchSize }, () => shop.items[shop.skewed(ITEM_COUNT)]);
      const changes = items.map(({ id, attributes }) => ({ id, attributes: { ...attributes, price: round } }));
      await store.update(() => ({ changes }));
      await store.compact();
    }
  }
  await measure('after a price feed');
  server.closeAllConnections();
  server.close();
  return measurements;
}
