import { execFile } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BatchWriteCommand, paginateScan, QueryCommand } from '@aws-sdk/lib-dynamodb';
import pMap from 'p-map';
import { startDatabase } from '../cli/local/database.ts';
import { createLocalDeployment } from '../cli/local/deployment.ts';
import { createLocalGateway, readBody } from '../cli/local/gateway.ts';
import { listenOnLoopback, type Responder } from '../cli/local/server.ts';
import { createApp } from '../shared/api/app.ts';
import { createJsonResponse } from '../shared/api/http.ts';
import { ROUTES } from '../shared/api/routes/index.ts';
import type { Event } from '../shared/domain/events/event.ts';
import { DAY_MS } from '../shared/domain/limits.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { hashInteger } from '../shared/math/hash.ts';
import { createRebuildHandler } from '../shared/services/rebuild/handler.ts';
import { createRuntime, type Runtime } from '../shared/services/runtime.ts';
import { createTables } from '../shared/storage/create-tables.ts';
import { encodeEvents } from '../shared/storage/event-rows.ts';
import type { RatingRow } from '../shared/storage/rating-rows.ts';
import { CONCURRENCY, inPartition, splitIntoChunks } from '../shared/storage/table.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { CLI } from './programs.ts';

const PRINT_USAGE = new URL('print-usage.mjs', import.meta.url).href;
const SETTINGS = resolveSettings({ measure: 'cosine' });
const RUNS = 3;
const ROWS = 100_000;
const ROWS_PER_USER = 50;
const WRITE_BATCH = 25;

interface Cost {
  seconds: number;
  /** Of the database, the service and the command together. */
  cpuSeconds: number;
}

interface Stack {
  runtime: Runtime;
  url: string;
}

function generateRating(row: number): Event {
  const item = String(Math.floor((hashInteger(~row) / 2 ** 32) ** 3 * 2000));
  const user = String(hashInteger(row) % (ROWS / ROWS_PER_USER));
  return { user, item, type: 'rating', rating: 1 + (row % 9) / 2, at: 1.6e12 + row * 1000 };
}

function writeRatings(directory: string, rows: number): string {
  const path = join(directory, `import-${rows}.csv`);
  writeFileSync(path, 'user,item,rating,at\n');
  for (let first = 0; first < rows; first += ROWS) {
    const events = Array.from({ length: ROWS }, (_, offset) => generateRating(first + offset));
    appendFileSync(path, events.map(({ user, item, rating, at }) => `${user},${item},${rating},${at}\n`).join(''));
  }
  return path;
}

async function runCommand(url: string, ...args: string[]): Promise<NodeJS.ResourceUsage> {
  const { stderr } = await promisify(execFile)(process.execPath, ['--import', PRINT_USAGE, CLI, ...args, '--url', url]);
  return JSON.parse(stderr.trimEnd().split('\n').at(-1) ?? '');
}

async function measureCost(workload: () => Promise<NodeJS.ResourceUsage | undefined>): Promise<Cost> {
  const [start, cpuStart] = [performance.now(), process.cpuUsage()];
  const child = await workload();
  const { user, system } = process.cpuUsage(cpuStart);
  const microseconds = user + system + (child ? child.userCPUTime + child.systemCPUTime : 0);
  return { seconds: (performance.now() - start) / 1000, cpuSeconds: microseconds / 1e6 };
}

function closeServer(server: Server): Promise<unknown> {
  server.closeAllConnections();
  return new Promise((closed) => server.close(closed));
}

/** Empty tables and the real handlers in this process, as in `alsoliked dev`. `wrap` may intercept requests. */
async function withStack<Result>(
  use: (stack: Stack) => Promise<Result>,
  wrap = (real: Responder): Responder => real,
): Promise<Result> {
  const database = await startDatabase();
  const runtime = createRuntime(createLocalDeployment({ endpoint: database.endpoint, settings: SETTINGS }));
  await createTables(runtime.connection, runtime.tables);
  const respond = wrap(createLocalGateway(createApp(runtime, ROUTES)));
  const server = createServer(async (request, response) => {
    const { status, headers, body } = await respond(request);
    response.writeHead(status, headers).end(body);
  });
  try {
    return await use({ runtime, url: await listenOnLoopback(server, 0) });
  } finally {
    await Promise.all([server, database.server].map(closeServer));
  }
}

async function writeDirectly({ connection, tables }: Runtime, rows: RatingRow[]): Promise<undefined> {
  const write = (chunk: RatingRow[]): Promise<unknown> => {
    const RequestItems = { [tables.ratings]: chunk.map((Item) => ({ PutRequest: { Item } })) };
    return connection.send(new BatchWriteCommand({ RequestItems }));
  };
  await pMap(splitIntoChunks(rows, WRITE_BATCH), write, { concurrency: CONCURRENCY });
}

async function scanDirectly({ connection, tables }: Runtime): Promise<undefined> {
  for await (const _ of paginateScan({ client: connection }, { TableName: tables.ratings, ConsistentRead: true }));
}

async function queryHistoriesDirectly(runtime: Runtime, rows: RatingRow[]): Promise<undefined> {
  const read = (pk: string): Promise<unknown> =>
    runtime.connection.send(new QueryCommand({ TableName: runtime.tables.ratings, ...inPartition(pk, '>=', '0') }));
  await scanDirectly(runtime);
  await pMap(new Set(rows.map(({ pk }) => pk)), read, { concurrency: CONCURRENCY });
}

/** Returns the minimum cost of each side over `RUNS` interleaved runs. */
async function compareCosts(
  labels: Pick<Measurement, 'workload' | 'baseline' | 'goal'>,
  ours: () => Promise<Cost>,
  theirs: () => Promise<Cost>,
): Promise<Measurement[]> {
  const runs: [Cost, Cost][] = [];
  for (let run = 0; run < RUNS; run++) runs.push([await ours(), await theirs()]);
  const getMinimum = (measure: keyof Cost): Pick<Measurement, 'ours' | 'theirs'> => ({
    ours: Math.min(...runs.map(([cost]) => cost[measure])),
    theirs: Math.min(...runs.map(([, cost]) => cost[measure])),
  });
  return [
    { ...labels, ...getMinimum('seconds'), unit: 's' },
    { ...labels, ...getMinimum('cpuSeconds'), workload: `${labels.workload}, CPU time`, unit: 's' },
  ];
}

function measureExport({ runtime, url }: Stack, rowCount: number, out: string): Promise<Measurement[]> {
  return compareCosts(
    { workload: `export of ${rowCount.toLocaleString('en')} ratings`, baseline: 'bare Scan', goal: 'at most 1.5x' },
    () => measureCost(() => runCommand(url, 'export', '--out', out)),
    () => measureCost(() => scanDirectly(runtime)),
  );
}

/** Stores ten times `ROWS`, of ten times the users. */
async function measureLargeExport(stack: Stack, out: string): Promise<Measurement[]> {
  for (let part = 0; part < 10; part++) {
    const events = Array.from({ length: ROWS }, (_, row) => generateRating(part * ROWS + row));
    const partEvents = events.map((event) => ({ ...event, user: `${part}-${event.user}` }));
    await writeDirectly(stack.runtime, encodeEvents(partEvents, SETTINGS));
  }
  return measureExport(stack, 10 * ROWS, out);
}

async function measureExportAndBatch({ runtime, url }: Stack, rows: RatingRow[], out: string): Promise<Measurement[]> {
  await writeDirectly(runtime, rows);
  const context = { awsRequestId: 'bench', memoryLimitInMB: '4096', getRemainingTimeInMillis: () => DAY_MS };
  await createRebuildHandler(runtime, 'bench')({}, context);
  return [
    ...(await measureExport({ runtime, url }, ROWS, out)),
    ...(await compareCosts(
      { workload: 'batch for all of 2,000 users', baseline: 'bare Scan and a Query each', goal: 'at most 2x' },
      () => measureCost(() => runCommand(url, 'batch', '--out', out)),
      () => measureCost(() => queryHistoriesDirectly(runtime, rows)),
    )),
  ];
}

/** The command's memory does not depend on the database, which would take minutes over this many rows. */
function discardEvents(real: Responder): Responder {
  return async (request) => {
    if (request.url !== '/v1/import') return real(request);
    const { events } = JSON.parse((await readBody(request)).toString());
    return createJsonResponse(200, { stored: events.length, skipped: 0 });
  };
}

async function measureImportMemory(scratch: string, millions: number): Promise<Measurement> {
  const measurePeakMemory = (rows: number): Promise<number> =>
    withStack(async ({ url }) => (await runCommand(url, 'import', writeRatings(scratch, rows))).maxRSS, discardEvents);
  return {
    workload: `Peak memory of import, ${millions}M rows`,
    ours: (await measurePeakMemory(millions * 1e6)) / 1024,
    baseline: 'a tenth of the rows',
    theirs: (await measurePeakMemory(millions * 1e5)) / 1024,
    unit: 'MB',
    goal: 'level',
  };
}

/** The built `import`, `export` and `batch`, start-up included, beside the bare SDK calls that they need. */
export async function benchImporting({ scratch, quick }: BenchOptions): Promise<Measurement[]> {
  const path = writeRatings(scratch, ROWS);
  const rows = encodeEvents(
    Array.from({ length: ROWS }, (_, row) => generateRating(row)),
    SETTINGS,
  );
  return [
    ...(await compareCosts(
      { workload: 'import of 100,000 ratings', baseline: 'bare BatchWrite', goal: 'at most 1.25x' },
      () => withStack(({ url }) => measureCost(() => runCommand(url, 'import', path))),
      () => withStack(({ runtime }) => measureCost(() => writeDirectly(runtime, rows))),
    )),
    ...(await withStack((stack) => measureExportAndBatch(stack, rows, join(scratch, 'written.csv')))),
    ...(quick ? [] : await withStack((stack) => measureLargeExport(stack, join(scratch, 'written.csv')))),
    await measureImportMemory(scratch, quick ? 1 : 10),
  ];
}
