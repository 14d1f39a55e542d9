import { hash } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { afterAll, expect, test, vi } from 'vitest';
import { listenOnLoopback } from '../../cli/local/server.ts';
import { DAY_MS } from '../../shared/domain/limits.ts';
import { encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { POSTDATE_MS } from '../../shared/storage/change-feed.ts';
import { unpack } from '../../shared/storage/packing.ts';
import { splitIntoChunks, Table } from '../../shared/storage/table.ts';
import { WorkBucket } from '../../shared/storage/work-bucket.ts';
import { hashLiveModelRows } from '../support/aws/model-rows.ts';
import { holdCalls, runUntilKilled } from '../support/faults.ts';
import { createOperationSender, generateOperation } from '../support/operations.ts';
import { advanceClock, readExampleEvents, startService } from '../support/service.ts';

const SETTINGS = { measure: 'cosine', minSupport: 1, methods: ['item-based', 'user-based'] };

/** By path. */
const objects = new Map<string, Buffer>();
const s3 = createServer(async (request, response) => {
  const [path] = request.url.split('?');
  if (request.method === 'PUT') objects.set(path, await buffer(request));
  if (objects.has(path)) response.end(request.method === 'GET' ? objects.get(path) : undefined);
  else response.writeHead(404).end('<Error><Code>NoSuchKey</Code></Error>');
});
vi.stubEnv('AWS_ENDPOINT_URL', await listenOnLoopback(s3, 0));
afterAll(() => {
  s3.closeAllConnections();
  s3.close();
});

async function startSnapshotService(settings = {}, existingService?) {
  const service = await startService({ ...SETTINGS, ...settings }, existingService);
  service.bucket = new WorkBucket(service.tables.ratings);
  return service;
}

async function startLettersSnapshot() {
  const service = await startSnapshotService();
  await service.client.import({ events: readExampleEvents('letters') });
  await service.rebuild();
  return service;
}

const listObjects = ({ tables }, pattern) =>
  [...objects.keys()].filter((path) => path.includes(tables.ratings) && pattern.test(path));
const isRatingsScan = ({ name, input }) => name === 'Scan' && input.TableName.endsWith('-r');
const scansTable = async (service) => (await service.recordCalls(service.rebuild)).some(isRatingsScan);
const openRatings = ({ database, tables }) => new Table(database, tables.ratings);

/** Compares the live model with that of a full scan of a copy of the table. */
async function expectSameAsFullScan(service, settings = {}) {
  const reference = await startService({ ...SETTINGS, ...settings });
  await openRatings(reference).putAll(await service.rows('ratings'));
  await reference.rebuild();
  expect(await hashLiveModelRows(service)).toEqual(await hashLiveModelRows(reference));
  const [actual, expected] = await Promise.all([service, reference].map(({ client }) => client.placementReport()));
  // The other figures keep what expired clicks had added, which the copy has never seen.
  expect(actual.totals.impressions).toBe(expected.totals.impressions);
}

test('after any mix of requests and faults, an incremental rebuild gives the model of a full scan', async () => {
  const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, { arbitrary, weight: 1 });
  const round = fc.record({
    requests: fc.array(fc.tuple(generateOperation(), rarely(fc.nat(9))), { minLength: 3, maxLength: 7 }),
    idleMs: fc.constantFrom(0, 0, 61_000),
    fatalRebuildCall: rarely(fc.nat(70)),
    damagedObject: rarely(fc.nat()),
    viewRetentionDays: rarely(fc.constantFrom(10, 30)),
  });
  let incrementalCount = 0;
  const property = fc.asyncProperty(fc.array(round, { minLength: 4, maxLength: 4 }), async (rounds) => {
    let [service, settings] = [await startSnapshotService(), {}];
    const send = createOperationSender();
    for (const { requests, idleMs, fatalRebuildCall, damagedObject, viewRetentionDays } of rounds) {
      for (const [operation, fatalCall = Number.POSITIVE_INFINITY] of requests)
        await runUntilKilled(service, fatalCall, () => send(service, operation));
      advanceClock(idleMs);
      if (viewRetentionDays) {
        settings = { retentionDays: { view: viewRetentionDays }, impressionRetentionDays: 90 };
        service = await startSnapshotService(settings, service);
      }
      if (fatalRebuildCall !== undefined) {
        await runUntilKilled(service, fatalRebuildCall, () => service.runRebuild());
        advanceClock(901_000);
      }
      const paths = listObjects(service, /snapshot-\d+-\d+$/).slice(-4);
      if (damagedObject !== undefined) objects.get(paths[damagedObject % paths.length])?.fill(7, 30, 40);
      if (!(await scansTable(service))) incrementalCount++;
      await expectSameAsFullScan(service, settings);
    }
  });
  await fc.assert(property, { seed: 19, numRuns: 4, endOnFailure: true });
  expect(incrementalCount).toBeGreaterThan(5);
});

test('a rebuild after 1% new events, each of another user, reads under a fifth of the units', async () => {
  const service = await startSnapshotService({ methods: ['item-based'] });
  const createEvents = (count, day) =>
    Array.from({ length: count }, (_, index) => ({
      user: `customer-${index % 1000}`.padEnd(36, '-'),
      item: `product-${(index * 7919) % 23}`.padEnd(36, '-'),
      at: Date.now() - day * DAY_MS + index,
    }));
  const client = service.clientWith({});
  async function measureReadUnits() {
    let units = 0;
    service.intercept = async ({ name, input }, proceed) => {
      if (!/Get|Query|Scan/.test(name)) return proceed();
      const response = await proceed({ ...input, ReturnConsumedCapacity: 'TOTAL' });
      for (const { CapacityUnits } of [response.output.ConsumedCapacity].flat()) units += Math.max(0.5, CapacityUnits);
      return response;
    };
    await service.rebuild();
    service.intercept = undefined;
    return units;
  }
  for (const events of splitIntoChunks(createEvents(12_000, 9), 1000)) await client.import({ events });
  await service.rebuild();
  service.codeHash = 'next release';
  const fullUnits = await measureReadUnits();
  await client.import({ events: createEvents(120, 1) });
  expect(await measureReadUnits()).toBeLessThan(fullUnits / 5);
  expect((await client.status()).model.events).toBe(12_120);
});

test.each([
  ['an index is missing', (service) => objects.delete(listObjects(service, /-3-index$/)[0])],
  ['an index is corrupt', (service) => objects.get(listObjects(service, /-3-index$/)[0]).fill(7, 12, 20)],
  ['the snapshot is older than the feed', () => advanceClock(2 * DAY_MS)],
  ['the code has changed', (service) => Object.assign(service, { codeHash: 'next release' })],
  [
    'the table was restored to an earlier state',
    async (service) => {
      const backup = await service.rows('ratings');
      await service.client.record({ events: [{ user: 'u1', item: 'Z' }] });
      await service.rebuild();
      await openRatings(service).deleteAll(await service.rows('ratings'));
      await openRatings(service).putAll(backup);
    },
  ],
  [
    'an entry of the feed is corrupt',
    async (service) => {
      await service.client.record({ events: [{ user: 'u1', item: 'Z' }] });
      const entries = (await service.rows('ratings')).filter(({ k }) => k);
      await openRatings(service).putAll(entries.map((entry) => ({ ...entry, d: Buffer.from('corrupt') })));
    },
  ],
])('the table is scanned once if %s', async (_, causeFault) => {
  const service = await startLettersSnapshot();
  await causeFault(service);
  expect(await scansTable(service)).toBe(true);
  await expectSameAsFullScan(service);
  advanceClock(POSTDATE_MS + 61_000);
  await service.rebuild();
  expect(await scansTable(service)).toBe(false);
});

test('a partition too large for a snapshot is read from the table, and a large one is stored whole', async () => {
  const service = await startLettersSnapshot();
  // Each impression is 20 KB that hardly compress.
  const createImpressions = (user, count) =>
    Array.from({ length: count }, (_, list) => ({
      user,
      at: Date.now(),
      recommendationId: encodeRecommendationId({ placement: 'home' }),
      items: Array.from({ length: 100 }, (_, item) =>
        hash('shake256', `${user}${list},${item}`, { outputLength: 150, outputEncoding: 'base64' }),
      ),
    }));
  const { ratings } = service.createProcessRuntime('rebuild');
  await ratings.putImpressions([...createImpressions('crawler', 450), ...createImpressions('u1', 300)]);
  advanceClock(61_000);
  await service.rebuild();
  const calls = await service.recordCalls(service.rebuild);
  const partitions = calls.flatMap(({ input }) => input.ExpressionAttributeValues?.[':pk']?.match(/^u.*/) ?? []);
  expect([calls.some(isRatingsScan), new Set(partitions).size]).toEqual([false, 1]);
  expect((await service.client.placementReport()).totals.impressions).toBe(750);
});

test('a write that is still on the wire when a rebuild reads its partition reaches the next one', async () => {
  const service = await startLettersSnapshot();
  const writer = await startService(SETTINGS, service);
  const { reached, release } = holdCalls(writer, ({ name }) => name === 'BatchWrite');
  const events = Array.from({ length: 12 }, (_, index) => ({ user: `u${index}`, item: 'late' }));
  const request = writer.request('POST', '/v1/events', { events });
  await reached;
  await service.rebuild();
  release();
  expect((await request).status).toBe(200);
  expect(await scansTable(service)).toBe(false);
  await expectSameAsFullScan(service);
});

test('a write that an entry from before the last rebuild covers reaches the next one', async () => {
  const service = await startLettersSnapshot();
  await service.client.record({ events: [{ user: 'u1', item: 'Y' }] });
  advanceClock(120_000);
  await service.rebuild();
  await service.client.record({ events: [{ user: 'u1', item: 'Z' }] });
  advanceClock(600_000);
  expect(await scansTable(service)).toBe(false);
  await expectSameAsFullScan(service);
});

test("the next rebuild removes an erased user from the feed's copies and from the snapshot", async () => {
  const service = await startLettersSnapshot();
  const { client } = service;
  const events = Array.from({ length: 12 }, (_, index) => ({ user: 'secret', item: `item-${index}` }));
  const readFeedCopies = async () => (await service.rows('ratings')).flatMap(({ d }) => (d ? `${unpack(d)}` : []));
  await client.record({ events });
  await service.rebuild();
  await client.record({ events });
  await client.merge({ from: 'secret', into: 'account' });
  await client.eraseUser({ user: 'account' });
  expect((await readFeedCopies()).join()).toContain('secret');
  advanceClock(61_000);
  expect(await scansTable(service)).toBe(false);
  expect(await readFeedCopies()).toEqual([]);
  // With the table emptied of users, the model is what the snapshot holds.
  await openRatings(service).deleteAll((await service.rows('ratings')).filter(({ pk }) => pk[0] === 'u'));
  expect((await service.rebuild()).model).toMatchObject({ users: 7, events: readExampleEvents('letters').length });
});
