import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ScanCommand } from '@aws-sdk/lib-dynamodb';
import { afterAll, afterEach, vi } from 'vitest';
import { startDatabase } from '../../cli/local/database.ts';
import { createApp } from '../../shared/api/app.ts';
import { createLambdaHandler } from '../../shared/api/lambda.ts';
import { ROUTES } from '../../shared/api/routes/index.ts';
import { createClient } from '../../shared/client/index.ts';
import { resolveSettings } from '../../shared/domain/settings.ts';
import { createRebuildHandler } from '../../shared/services/rebuild/handler.ts';
import { createRefreshHandler } from '../../shared/services/refresh/handler.ts';
import { createRuntime } from '../../shared/services/runtime.ts';
import { createTables } from '../../shared/storage/create-tables.ts';
import { connect, splitIntoChunks } from '../../shared/storage/table.ts';
import { startDynamoDbProxy } from './dynamodb-proxy.ts';
import { createGatewayEvent, createGatewayFetch } from './gateway-event.ts';

const dynamoDb = await startDatabase();
/** By the access key id that their processes sign with. */
const services = new Map();
const proxy = await startDynamoDbProxy(dynamoDb, (accessKeyId) => services.get(accessKeyId).intercept);
afterAll(() => {
  for (const { server } of [proxy, dynamoDb]) {
    server.closeAllConnections();
    server.close();
  }
});

const realNow = Date.now;
let clockOffsetMs = 0;
vi.spyOn(Date, 'now').mockImplementation(() => realNow() + clockOffsetMs);
afterEach(() => {
  clockOffsetMs = 0;
});

export function advanceClock(ms: number) {
  clockOffsetMs += ms;
}

/** Every process must have seen a change within this time. */
export const expireCaches = () => advanceClock(5000);

export function readExampleEvents(name: string) {
  const [, ...rows] = readFileSync(`examples/${name}.csv`, 'utf8').trim().split('\n');
  return rows
    .map((row) => row.split(','))
    .map(([user, item, rating]) => ({ user, item, ...(rating && { rating: +rating }) }));
}

export const getIds = (response) => (response.items ?? response.users ?? response).map(({ id }) => id);
export const formatScores = (response, digits = 3) =>
  (response.items ?? response.users ?? response).map(
    ({ id, score, rating }) => `${id} ${(score ?? rating).toFixed(digits)}`,
  );

/**
 * The real handlers on the real SDK and dynalite, each with its own caches as in separate Lambda processes.
 * `intercept` sees every DynamoDB call on the wire, to count it or to inject a fault.
 */
export async function startService(settings = {}, existingService?) {
  const prefix = randomUUID();
  const tables = existingService?.tables ?? {
    ratings: `${prefix}-r`,
    similarities: `${prefix}-s`,
    catalog: `${prefix}-c`,
  };
  const database = connect('request', { endpoint: dynamoDb.endpoint });
  if (!existingService) await createTables(database, tables);
  const logs: string[] = [];
  /** The latest value of each metric. */
  const metrics: Record<string, number> = {};
  const launched: Promise<unknown>[] = [];

  function createProcessRuntime(workload: 'request' | 'rebuild' = 'request') {
    const credentials = { accessKeyId: prefix, secretAccessKey: 'test' };
    const connection = connect(workload, { endpoint: proxy.endpoint, credentials });
    const telemetry = {
      log: (...line) => logs.push(JSON.stringify(line)),
      putMetric: (metric, value) => Object.assign(metrics, { [metric]: value }),
    };
    const launchRebuild = async () => {
      if (service.launches) launched.push(service.runRebuild().catch((error) => error));
    };
    const deployment = { connection, tables, settings: resolveSettings(settings), telemetry, launchRebuild };
    return createRuntime({ ...deployment, snapshotBucket: workload === 'rebuild' ? service.bucket : undefined });
  }

  const createHandler = () => createLambdaHandler(createApp(createProcessRuntime(), ROUTES));
  const handlers = { record: createHandler(), recommend: createHandler(), admin: createHandler() };
  const invoke = (event) => {
    const route = Object.values(ROUTES).find(({ path }) => path === event.rawPath);
    return handlers[route?.servedBy ?? 'admin'](event, { getRemainingTimeInMillis: () => service.timeLimitMs });
  };
  const clientWith = (options) =>
    createClient({ url: 'https://example.com', fetch: createGatewayFetch(invoke), ...options });

  const service = {
    tables,
    database,
    logs,
    metrics,
    invoke,
    clientWith,
    createProcessRuntime,
    // Too short a limit to wait out a Retry-After, so that every failure shows.
    client: clientWith({ timeLimitMs: 900 }),
    intercept: undefined as undefined | ((call, proceed) => Promise<unknown>),
    launches: true,
    /** A WorkBucket, for incremental rebuilds. */
    bucket: undefined,
    codeHash: 'test',
    timeLimitMs: 29_000,

    async request(method, target, body?, subject?) {
      const text = typeof body === 'string' || body === undefined ? body : JSON.stringify(body);
      const response = await invoke(createGatewayEvent(method, target, text, subject));
      return { status: response.statusCode, headers: response.headers, body: JSON.parse(response.body) };
    },

    /** One invocation of the rebuild function, as the schedule makes it. */
    runRebuild: (awsRequestId = randomUUID()) =>
      createRebuildHandler(createProcessRuntime('rebuild'), service.codeHash)(
        {},
        { awsRequestId, memoryLimitInMB: '1024', getRemainingTimeInMillis: () => 900_000 },
      ),

    /** One invocation of the refresh function, after which every process has seen its result. */
    async refresh() {
      await createRefreshHandler(createProcessRuntime('rebuild'))({}, { getRemainingTimeInMillis: () => 240_000 });
      expireCaches();
    },

    async idle() {
      while (launched.length) await launched.shift();
      expireCaches();
    },

    /** A requested rebuild, waited for. */
    async rebuild() {
      await service.client.rebuild();
      await service.idle();
      return service.client.status();
    },

    /** The DynamoDB calls that the work makes. */
    async recordCalls(work) {
      const calls = [];
      service.intercept = (call, proceed) => {
        calls.push(call);
        return proceed();
      };
      await work();
      service.intercept = undefined;
      return calls;
    },

    async exported(kind = 'events') {
      const records = [];
      for await (const page of service.client.pages('export')) records.push(...page[kind]);
      return records;
    },

    async rows(table) {
      const rows = [];
      let ExclusiveStartKey: object | undefined;
      do {
        const page = await database.send(new ScanCommand({ TableName: tables[table], ExclusiveStartKey }));
        rows.push(...page.Items);
        ExclusiveStartKey = page.LastEvaluatedKey;
      } while (ExclusiveStartKey);
      return rows;
    },
  };
  services.set(prefix, service);
  return service;
}

/** A service with these events imported and a model built. */
export async function startServiceWith(events, settings = {}, items = []) {
  const service = await startService(settings);
  for (const batch of splitIntoChunks(events, 1000)) await service.client.import({ events: batch });
  for (const batch of splitIntoChunks(items, 1000)) await service.client.putItems({ items: batch });
  await service.rebuild();
  return service;
}

/** u1 and u2 like A B C D; u3 likes A B C; u4 likes A B; u5 likes A E; u6 and u7 like Z. */
export const startLettersService = (settings = {}, items = []) =>
  startServiceWith(readExampleEvents('letters'), { measure: 'cosine', ...settings }, items);
