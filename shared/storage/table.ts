import { DescribeTableCommand, DynamoDBClient, type DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import {
  BatchGetCommand,
  BatchWriteCommand,
  type BatchWriteCommandInput,
  DeleteCommand,
  DynamoDBDocumentClient,
  GetCommand,
  PutCommand,
  QueryCommand,
  type QueryCommandInput,
  ScanCommand,
  type ScanCommandInput,
  UpdateCommand,
  type UpdateCommandInput,
} from '@aws-sdk/lib-dynamodb';
import pMap from 'p-map';
import {
  backOff,
  getClientConfig,
  RETRY_POLICIES,
  type RetryPolicy,
  type SendOptions,
  sendWithRetries,
  type Workload,
} from './retry.ts';

export { backOff };

export interface Key {
  pk: string;
  sk?: string;
}

export interface RowPage<Row> {
  rows: Row[];
  /** Absent on the last page. An empty page need not be the last. */
  next?: Key;
}

type Condition = Pick<UpdateCommandInput, 'ConditionExpression' | 'ExpressionAttributeValues'>;
type Write = NonNullable<BatchWriteCommandInput['RequestItems']>[string][number];
type Read = Omit<QueryCommandInput & ScanCommandInput, 'TableName'>;

export const GET_BATCH = 100;
const WRITE_BATCH = 25;
export const CONCURRENCY = 16;

export type DatabaseClient = DynamoDBDocumentClient & { readonly retryPolicy: RetryPolicy };

export function connect(workload: Workload, config: DynamoDBClientConfig = {}): DatabaseClient {
  const retryPolicy = RETRY_POLICIES[workload];
  const client = DynamoDBDocumentClient.from(new DynamoDBClient({ ...getClientConfig(retryPolicy), ...config }));
  return Object.assign(client, { retryPolicy });
}

export function splitIntoChunks<Entry>(entries: readonly Entry[], size: number): Entry[][] {
  return Array.from({ length: Math.ceil(entries.length / size) }, (_, index) =>
    entries.slice(index * size, (index + 1) * size),
  );
}

/** Resolves to false if the write's condition failed. */
async function checkCondition(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if ((error as Error).name === 'ConditionalCheckFailedException') return false;
    throw error;
  }
}

function deduplicate<Entry extends Key>(entries: Entry[]): Entry[] {
  return [...new Map(entries.map((entry) => [`${entry.pk}\n${entry.sk}`, entry])).values()];
}

/** One table, with paging, batching and retries done. Reads are consistent unless they say otherwise. */
export class Table<Row extends Key> {
  private readonly client: DatabaseClient;
  private readonly name: string;

  constructor(client: DatabaseClient, name: string) {
    this.client = client;
    this.name = name;
  }

  async get(key: Key, isConsistent = true): Promise<Row | undefined> {
    const input = { TableName: this.name, Key: key, ConsistentRead: isConsistent };
    return (await this.send((options) => this.client.send(new GetCommand(input), options))).Item as Row | undefined;
  }

  /** The rows that exist, in no order. */
  async getAll(keys: Key[], isConsistent = true): Promise<Row[]> {
    const found: Row[] = [];
    const getBatch = async (Keys: Key[], options: SendOptions): Promise<Key[]> => {
      const command = new BatchGetCommand({ RequestItems: { [this.name]: { Keys, ConsistentRead: isConsistent } } });
      const { Responses, UnprocessedKeys } = await this.client.send(command, options);
      found.push(...((Responses?.[this.name] ?? []) as Row[]));
      return (UnprocessedKeys?.[this.name]?.Keys ?? []) as Key[];
    };
    await this.sendBatches(splitIntoChunks(deduplicate(keys), GET_BATCH), getBatch);
    return found;
  }

  /** False when the condition does not hold. */
  put(row: Row, condition?: Condition): Promise<boolean> {
    const input = { TableName: this.name, Item: row, ...condition };
    return checkCondition(this.send((options) => this.client.send(new PutCommand(input), options)));
  }

  update(key: Key, change: Omit<UpdateCommandInput, 'TableName' | 'Key'>): Promise<boolean> {
    const input = { TableName: this.name, Key: key, ...change };
    return checkCondition(this.send((options) => this.client.send(new UpdateCommand(input), options)));
  }

  delete(key: Key, condition: Condition): Promise<boolean> {
    const input = { TableName: this.name, Key: key, ...condition };
    return checkCondition(this.send((options) => this.client.send(new DeleteCommand(input), options)));
  }

  putAll(rows: Row[]): Promise<void> {
    return this.writeAll(deduplicate(rows).map((Item) => ({ PutRequest: { Item } })));
  }

  deleteAll(keys: Key[]): Promise<void> {
    return this.writeAll(deduplicate(keys).map(({ pk, sk }) => ({ DeleteRequest: { Key: sk ? { pk, sk } : { pk } } })));
  }

  /** One page of a Query, or of a Scan when there is no key condition. */
  async page(read: Read, after?: Key): Promise<RowPage<Row>> {
    const input = { TableName: this.name, ConsistentRead: true, ExclusiveStartKey: after, ...read };
    const { Items = [], LastEvaluatedKey } = await this.send((options) =>
      read.KeyConditionExpression
        ? this.client.send(new QueryCommand(input), options)
        : this.client.send(new ScanCommand(input), options),
    );
    return { rows: Items as Row[], next: LastEvaluatedKey as Key | undefined };
  }

  async *pages(read: Read): AsyncGenerator<Row[]> {
    let after: Key | undefined;
    do {
      const { rows, next } = await this.page(read, after);
      yield rows;
      after = next;
    } while (after);
  }

  async all(read: Read): Promise<Row[]> {
    const pages: Row[][] = [];
    for await (const rows of this.pages(read)) pages.push(rows);
    return pages.flat();
  }

  /** As DynamoDB last counted them, some hours ago. */
  async reportedRows(): Promise<number> {
    const input = { TableName: this.name };
    const described = await this.send((options) => this.client.send(new DescribeTableCommand(input), options));
    return described.Table?.ItemCount ?? 0;
  }

  private writeAll(writes: Write[]): Promise<void> {
    return this.sendBatches(splitIntoChunks(writes, WRITE_BATCH), async (batch, options) => {
      const response = await this.client.send(new BatchWriteCommand({ RequestItems: { [this.name]: batch } }), options);
      return response.UnprocessedItems?.[this.name] ?? [];
    });
  }

  private send<Output>(attempt: (options: SendOptions) => Promise<Output>): Promise<Output> {
    return sendWithRetries('DynamoDB', this.client.retryPolicy, attempt);
  }

  /** A partly throttled batch succeeds and returns its unprocessed entries, which are sent again. */
  private async sendBatches<Entry>(
    batches: Entry[][],
    attempt: (entries: Entry[], options: SendOptions) => Promise<Entry[]>,
  ): Promise<void> {
    const attemptProgress = async (entries: Entry[], options: SendOptions): Promise<Entry[]> => {
      const unprocessed = await attempt(entries, options);
      if (unprocessed.length < entries.length) return unprocessed;
      throw Object.assign(new Error('No entry of the batch was processed'), { name: 'BatchThrottled' });
    };
    const sendBatch = async (batch: Entry[]): Promise<void> => {
      for (let remaining = batch; ; await backOff(0)) {
        remaining = await this.send((options) => attemptProgress(remaining, options));
        if (remaining.length === 0) return;
      }
    };
    await pMap(batches, sendBatch, { concurrency: CONCURRENCY });
  }
}

/** The condition for the rows of one partition whose sort key stands in `relation` to `sk`. */
export function inPartition(pk: string, relation: '<' | '<=' | '>' | '>=', sk: string): Read {
  return {
    KeyConditionExpression: `pk = :pk AND sk ${relation} :sk`,
    ExpressionAttributeValues: { ':pk': pk, ':sk': sk },
  };
}

/** The condition for the rows of one partition whose sort key is from `first` to `last`, inclusive. */
export function inKeyRange(pk: string, first: string, last: string): Read {
  return {
    KeyConditionExpression: 'pk = :pk AND sk BETWEEN :first AND :last',
    ExpressionAttributeValues: { ':pk': pk, ':first': first, ':last': last },
  };
}
