import { CreateTableCommand, ListTablesCommand, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import type { TableNames } from './stores.ts';
import type { DatabaseClient } from './table.ts';

/** Creates whichever tables are missing, with the keys that the construct gives them. For the local stack. */
export async function createTables(client: DatabaseClient, names: TableNames): Promise<void> {
  const { TableNames: existing = [] } = await client.send(new ListTablesCommand({}));
  for (const TableName of Object.values(names).filter((name) => !existing.includes(name))) {
    const keys = TableName === names.similarities ? ['pk'] : ['pk', 'sk'];
    await client.send(
      new CreateTableCommand({
        TableName,
        BillingMode: 'PAY_PER_REQUEST',
        AttributeDefinitions: keys.map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
        KeySchema: keys.map((AttributeName, index) => ({ AttributeName, KeyType: index === 0 ? 'HASH' : 'RANGE' })),
      }),
    );
    await waitUntilTableExists({ client, minDelay: 0.02, maxDelay: 0.1, maxWaitTime: 10 }, { TableName });
  }
}
