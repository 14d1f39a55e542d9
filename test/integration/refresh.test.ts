import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { POSTDATE_MS } from '../../shared/storage/change-feed.ts';
import { holdCalls, runUntilKilled } from '../support/faults.ts';
import { createOperationSender, generateOperation } from '../support/operations.ts';
import { advanceClock, expireCaches, getIds, startLettersService, startService } from '../support/service.ts';

const VARIANTS = [{ id: 'test', exploration: { share: 0.5 } }, { id: 'control' }];
const PLACEMENT = { id: 'home', type: 'popular', experiment: { id: 'home-1', variants: VARIANTS } };

const recordViews = ({ client }, item, users = ['n1', 'n2']) =>
  client.record({ events: users.map((user) => ({ user, item, type: 'view', at: Date.now() })) });
const getViewers = async ({ client }) =>
  Object.fromEntries((await client.popular({ days: 7, type: 'view' })).items.map(({ id, score }) => [id, score]));
const recordImpression = ({ client }, user = 'n1') =>
  client.recordImpressions({
    impressions: [{ user, items: ['A'], recommendationId: encodeRecommendationId({ placement: 'home' }) }],
  });
const countImpressions = async ({ client }) => (await client.placementReport()).totals.impressions;

async function startShop(items = []) {
  const service = await startLettersService({}, items);
  await service.client.putPlacements({ placements: [PLACEMENT] });
  return service;
}

async function readFreshResults(service) {
  const { client } = service;
  const round = (value) =>
    JSON.parse(JSON.stringify(value, (_, field) => (typeof field === 'number' ? +field.toFixed(4) : field)));
  const lists = [
    client.trending({ fill: false }),
    ...[{ days: 7 }, { days: 30, type: 'view' }, { type: 'purchase' }].map((query) =>
      client.popular({ ...query, fill: false }),
    ),
  ];
  const statistics = await service.createProcessRuntime().itemStatistics.get();
  return round({
    lists: (await Promise.all(lists)).map(({ items }) => items),
    placements: { ...(await client.placementReport()), updatedAt: null },
    experiment: { ...(await client.experimentReport({ experiment: 'home-1' })), updatedAt: null },
    statistics: Object.fromEntries(statistics.get('home') ?? []),
  });
}

test('after any mix of requests, refreshes give what the next rebuild gives', async () => {
  const withoutErasure = generateOperation().filter(([route]) => route !== 'eraseUser');
  const rounds = fc.array(fc.array(withoutErasure, { minLength: 3, maxLength: 6 }), { minLength: 3, maxLength: 3 });
  const property = fc.asyncProperty(rounds, async ([initial, ...later]) => {
    const service = await startService({ measure: 'cosine', catalogOnly: false });
    const { placements } = await service.client.putPlacements({ placements: [PLACEMENT] });
    const { run } = placements[0].experiment;
    const send = createOperationSender();
    const sendAll = async (operations) => {
      for (const operation of operations) await send(service, joinExperiment(operation, run));
    };
    await sendAll(initial);
    await service.rebuild();
    for (const operations of later) {
      await sendAll(operations);
      await service.refresh();
    }
    const refreshed = await readFreshResults(service);
    await service.rebuild();
    expect(refreshed).toEqual(await readFreshResults(service));
  });
  await fc.assert(property, { seed: 19, numRuns: 12, endOnFailure: true });
});

/** Puts each list of `operation` in a variant of the run, by the last digit of its id. */
function joinExperiment(operation, run) {
  const insertRun = (name, id) =>
    name === 'recommendationId'
      ? id.replace('.home.', `.home.${run}.${VARIANTS[Number.parseInt(id.at(-1), 16) % 2].id}.`)
      : id;
  return JSON.parse(JSON.stringify(operation), insertRun);
}

test("a new item gets content neighbors and joins its siblings' lists, and a warm request still makes one call", async () => {
  const createItem = (id, title) => ({ id, title });
  const service = await startShop([createItem('A', 'Green tent'), createItem('Z', 'Teapot')]);
  const { client } = service;
  const getSimilarIds = async (item) => getIds(await client.similarItems({ item, fill: false }));
  expect(await getSimilarIds('Z')).toEqual([]);
  await client.putItems({ items: [createItem('new', 'Blue teapot')] });
  await recordViews(service, 'B');
  await service.refresh();
  expect([await getSimilarIds('new'), await getSimilarIds('Z')]).toEqual([['Z'], ['new']]);

  const request = () => client.recommendations({ user: 'u6', fill: false });
  expect((await request()).items).toMatchObject([{ id: 'new', source: 'content', because: ['Z'] }]);
  await client.trending();
  expect(await service.recordCalls(() => Promise.all([request(), client.trending()]))).toHaveLength(1);

  await client.putItems({ items: [createItem('new', 'Blue tent')] });
  await service.refresh();
  expect([await getSimilarIds('new'), await getSimilarIds('Z')]).toEqual([['A'], []]);
  expect((await client.status()).model.version).toBe(1);
});

test('an idle refresh writes nothing and reads no history, and a busy one reads only the changed users', async () => {
  const service = await startShop();
  await recordViews(service, 'B');
  advanceClock(POSTDATE_MS + 1);
  const getUserQueries = (calls) => calls.filter(({ input }) => input.ExpressionAttributeValues?.[':pk']?.[0] === 'u');
  expect(getUserQueries(await service.recordCalls(service.refresh))).toHaveLength(2);
  const idleCalls = await service.recordCalls(service.refresh);
  expect(getUserQueries(idleCalls)).toEqual([]);
  expect(new Set(idleCalls.map(({ name }) => name))).toEqual(new Set(['Get', 'Query']));
});

test("one entry of the feed covers a user's writes for five minutes, and each refresh counts those since the last", async () => {
  const service = await startShop();
  const countEntries = (calls) => calls.filter(({ input }) => input.Item?.k).length;
  const entryCounts = [];
  for (let impressionCount = 1; impressionCount <= 4; impressionCount++) {
    entryCounts.push(countEntries(await service.recordCalls(() => recordImpression(service))));
    await service.refresh();
    expect(await countImpressions(service)).toBe(impressionCount);
    if (impressionCount === 1) await service.rebuild();
    advanceClock(0.4 * POSTDATE_MS);
  }
  expect(entryCounts).toEqual([1, 0, 0, 1]);
});

test('a write whose entry in the feed has failed is announced when it is sent again', async () => {
  const service = await startShop();
  expect(await runUntilKilled(service, 1, () => recordImpression(service))).toBe(true);
  await recordImpression(service);
  await service.refresh();
  expect(await countImpressions(service)).toBe(1);
});

test('a refresh that is killed at any call, repeated or concurrent counts each record once', async () => {
  const service = await startShop();
  let userCount = 0;
  for (let fatalCall = 0, killed = true; killed; fatalCall += fatalCall < 24 ? 6 : 1) {
    const user = `n${userCount++}`;
    await Promise.all([recordViews(service, 'B', [user]), recordImpression(service, user)]);
    killed = await runUntilKilled(service, fatalCall, service.refresh);
    await Promise.all([service.refresh(), service.refresh()]);
    expect([await getViewers(service), await countImpressions(service)]).toEqual([{ B: userCount }, userCount]);
  }
});

test('records that arrive during a rebuild, and a refresh that outlasts one, count once', async () => {
  const service = await startShop();
  const other = await startService({ measure: 'cosine' }, service);
  const record = (user) => Promise.all([recordViews(service, 'B', [user]), recordImpression(service, user)]);
  await record('before');
  const refreshWrite = holdCalls(other, ({ name }) => name === 'Put');
  const slowRefresh = other.refresh();
  await refreshWrite.reached;

  const scan = holdCalls(service, ({ name }) => name === 'Scan');
  const rebuild = service.rebuild();
  await scan.reached;
  await record('during');
  await service.refresh();
  scan.release();
  await rebuild;
  refreshWrite.release();
  await slowRefresh;
  await service.refresh();
  expect([await getViewers(service), await countImpressions(service)]).toEqual([{ B: 2 }, 2]);
});

test('a rollback discards what refreshes added to the lists, and the reports go on', async () => {
  const service = await startShop();
  const other = await startService({ measure: 'cosine' }, service);
  await service.rebuild();
  await recordViews(service, 'B');
  await service.refresh();
  await recordViews(service, 'C');
  const { reached, release } = holdCalls(other, ({ name }) => name === 'Put');
  const slowRefresh = other.refresh();
  await reached;
  await service.client.rollback();
  release();
  await slowRefresh;
  await recordImpression(service);
  await service.refresh();
  expect([await getViewers(service), await countImpressions(service)]).toEqual([{}, 1]);
  expect(await service.client.status()).toMatchObject({ pinned: true, model: { version: 1 } });
});

test('a request that died after its write is counted, and a visitor with no purchase waits for the rebuild', async () => {
  const service = await startShop();
  await recordViews(service, 'C', [`visitor:${'0'.repeat(64)}`]);
  expect(await runUntilKilled(service, 4, () => recordViews(service, 'B'))).toBe(true);
  advanceClock(600_000);
  await service.refresh();
  expireCaches();
  expect(await getViewers(service)).toEqual({ B: 2 });
});
