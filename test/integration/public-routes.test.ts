import { expect, test } from 'vitest';
import { createApp } from '../../shared/api/app.ts';
import { createLambdaHandler } from '../../shared/api/lambda.ts';
import { restrictOrigins } from '../../shared/api/public/access.ts';
import { createPublicReadRoutes } from '../../shared/api/public/read-routes.ts';
import { createPublicRecordRoutes } from '../../shared/api/public/record-routes.ts';
import { encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { toVisitorUser } from '../../shared/domain/visitors.ts';
import { createGatewayFetch } from '../support/gateway-event.ts';
import { createPageClient, generateVisitorId, SHOP_ORIGIN, signUser, USER_SECRET } from '../support/public-routes.ts';
import { advanceClock, expireCaches, getIds, startLettersService } from '../support/service.ts';

const ITEMS = [
  ...[...'ABCDZ'].map((id) => ({ id, title: `Letter ${id}`, attributes: { price: 10, margin: 0.4321 } })),
  { id: 'E', title: 'Letter E', data: { url: '/e' } },
  { id: 'E-1', parent: 'E', attributes: { price: 7 } },
  { id: 'E-2', parent: 'E', attributes: { price: 5 }, hidden: true },
];
const PLACEMENTS = [
  { id: 'home', type: 'recommendations', parameters: { n: 2, fill: false } },
  { id: 'product', type: 'similar-items', parameters: { n: 2, boost: ['2:margin>0.1'] } },
  { id: 'all', type: 'popular' },
];

async function startShop(access = { readUserSecret: async () => USER_SECRET }) {
  const service = await startLettersService({}, ITEMS);
  await service.client.putPlacements({ placements: PLACEMENTS });
  const publicAccess = { origins: [SHOP_ORIGIN], ...access };
  const routes = { ...createPublicReadRoutes(publicAccess, ''), ...createPublicRecordRoutes(publicAccess) };
  const app = restrictOrigins(createApp(service.createProcessRuntime(), routes), publicAccess.origins);
  return { service, page: createPageClient(createGatewayFetch(createLambdaHandler(app))) };
}

const { service, page } = await startShop();
const view = (item) => ({ type: 'view', item });
const getHome = async (identity) => (await page.getLists({ placement: 'home', ...identity })).body;
const getStoredItems = async (user) => (await service.client.getUser({ user })).events.map(({ item }) => item).sort();

test("a visitor's view changes its next list, which takes one DynamoDB call", async () => {
  const visitor = generateVisitorId();
  expect((await page.post('events', { visitor, events: [view('D')] })).body).toEqual({ stored: 1, skipped: 0 });
  const expected = await service.client.recommendations({ item: ['D'], n: 2 });
  expect(getIds((await getHome({ visitor })).lists[0])).toEqual(getIds(expected));
  const calls = await service.recordCalls(() => getHome({ visitor }));
  expect(calls.filter((call) => JSON.stringify(call).includes(service.tables.ratings))).toHaveLength(1);
});

test('an item has only its id, title, price and data', async () => {
  const { body } = await page.getLists('placement=product&placement=all&item=A');
  expect(Object.keys(body)).toEqual(['lists']);
  expect(body.lists[0].items[0]).toEqual({ id: 'B', title: 'Letter B', price: 10 });
  expect(body.lists[1].items).toContainEqual({ id: 'E', title: 'Letter E', price: 7, data: { url: '/e' } });
  expect(JSON.stringify(body)).not.toMatch(/margin|4321|score|source|because/);
});

test('each list can have its own items, no product repeats, and one failed list leaves the others', async () => {
  const requests = { product: '["A"]', all: '[]', missing: '[]' };
  const query = Object.entries(requests).flatMap(([placement, context]) => [
    ['placement', placement],
    ['context', context],
  ]);
  const { lists } = (await page.getLists([...query, ['placement', 'product'], ['context', '[]']])).body;
  expect(lists.map(getIds)).toEqual([['B', 'C'], ['A', 'D', 'Z', 'E'], [], []]);
  expect(lists.map(({ error }) => error)).toEqual([
    undefined,
    undefined,
    expect.stringContaining('does not exist'),
    expect.stringContaining('cannot be built'),
  ]);
});

test.each([
  'filter=margin>0.4',
  'boost=2:margin',
  'category=x',
  'n=200',
  'at=2030-01-01',
  'variant=b',
  'exclude=A',
  'visitor=u1',
  'context=[',
  'context={}',
  'context=[]&context=[]',
])('lists rejects %s', async (parameter) => {
  const { status, body } = await page.getLists(`placement=all&${parameter}`);
  expect([status, body.field]).toEqual([400, parameter.split('=')[0]]);
});

test.each([
  { type: 'purchase' },
  { type: 'Order Completed' },
  { type: 'refund' },
  { type: 'like' },
  { type: undefined },
  { order: '1' },
  { price: 9 },
  { quantity: 2 },
  { rating: 5 },
  { at: '2020-01-01' },
  { user: 'u1' },
])('events rejects %o and stores nothing', async (fields) => {
  const visitor = generateVisitorId();
  const { status, body } = await page.post('events', { visitor, events: [view('A'), { ...view('B'), ...fields }] });
  expect([status, body.field]).toEqual([400, `events[1].${Object.keys(fields)[0]}`]);
  expect(await getStoredItems(toVisitorUser(visitor))).toEqual([]);
});

test('a request needs an identity, and is limited in size', async () => {
  const visitor = generateVisitorId();
  expect((await page.post('events', { events: [view('A')] })).body.field).toBe('visitor');
  expect((await page.post('events', { visitor, events: Array(21).fill(view('A')) })).body.detail).toContain(
    'at most 20',
  );
  expect((await page.post('events', { visitor, events: [view('A'.repeat(70_000))] })).status).toBe(413);
});

test('only a listed origin gets CORS headers, or can write', async () => {
  const visitor = generateVisitorId();
  const allowed = await page.getLists('placement=all&bad=1');
  expect([allowed.status, allowed.headers.get('access-control-allow-origin')]).toEqual([400, SHOP_ORIGIN]);
  for (const origin of [`${SHOP_ORIGIN}.other.example`, 'http://shop.example', 'null']) {
    const { status, headers } = await page.post('events', { visitor, events: [view('A')] }, { origin });
    expect([status, headers.get('access-control-allow-origin')]).toEqual([403, null]);
  }
  expect(await getStoredItems(toVisitorUser(visitor))).toEqual([]);
});

test.each(['Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)', 'GPTBot/1.2'])(
  'the events of %s are dropped',
  async (agent) => {
    const visitor = generateVisitorId();
    const { body } = await page.post('events', { visitor, events: [view('A')] }, { 'user-agent': agent });
    expect(body).toEqual({ stored: 0, skipped: 1, crawler: true });
    expect(await getStoredItems(toVisitorUser(visitor))).toEqual([]);
  },
);

test('only the ids of recent lists of existing placements count as impressions and clicks', async () => {
  const visitor = generateVisitorId();
  const ids = [
    (await getHome({ visitor })).lists[0].recommendationId,
    encodeRecommendationId({ placement: 'missing' }),
    encodeRecommendationId({ placement: 'home', servedAt: Date.now() - 2 * 86_400_000 }),
    encodeRecommendationId({ placement: 'home', servedAt: Date.now() + 3_600_000 }),
    'text',
  ];
  const impressions = ids.map((recommendationId) => ({ recommendationId, items: ['A'] }));
  expect((await page.post('impressions', { visitor, impressions })).body).toEqual({ stored: 1, skipped: 4 });
  await page.post('events', { visitor, events: ids.map((recommendationId) => ({ ...view('A'), recommendationId })) });
  const { events } = await service.client.getUser({ user: toVisitorUser(visitor) });
  expect(events.flatMap(({ recommendationId }) => recommendationId ?? [])).toEqual([ids[0]]);
});

test('an account whose id has the form of a visitor id is out of reach', async () => {
  const id = generateVisitorId();
  await service.client.record({ events: [id, `visitor:${id}`].map((user) => ({ user, item: 'D' })) });
  expect((await getHome({ visitor: id })).lists[0].items).toEqual(
    (await getHome({ visitor: generateVisitorId() })).lists[0].items,
  );
  await page.post('events', { visitor: id, events: [view('A')] });
  expect(await Promise.all([id, `visitor:${id}`].map(getStoredItems))).toEqual([['D'], ['D']]);
});

test('no route treats a visitor as an account', async () => {
  const user = toVisitorUser(generateVisitorId());
  const merge = { from: 'u1', into: user };
  await expect(service.client.merge(merge)).rejects.toThrow('into must be an account');
  await expect(service.client.import({ merges: [merge] })).rejects.toThrow('into must be an account');
  expect((await service.request('GET', '/v1/me/page?placement=home', undefined, user)).status).toBe(401);
  expect((await page.getLists({ placement: 'home', ...signUser(user) })).status).toBe(401);
});

test.each([
  ['the server', (visitor, into) => service.client.merge({ from: toVisitorUser(visitor), into })],
  ['a signed user', (visitor, user) => page.post('events', { ...signUser(user), visitor, events: [] })],
  ['a JWT', (visitor, user) => service.request('POST', '/v1/me/events', { visitor, events: [] }, user)],
])("after a merge by %s, the visitor id neither reads nor writes the account's history", async (account, merge) => {
  const visitor = generateVisitorId();
  await service.client.record({ events: [{ user: account, item: 'A', type: 'purchase' }] });
  await page.post('events', { visitor, events: [view('B')] });
  await merge(visitor, account);

  const { lists, visitorRetired } = await getHome({ visitor });
  expect([lists[0].items, visitorRetired]).toEqual([(await getHome({})).lists[0].items, true]);
  const impressions = [{ recommendationId: lists[0].recommendationId, items: ['Z'] }];
  const retired = { stored: 0, skipped: 1, visitorRetired: true };
  expect((await page.post('events', { visitor, events: [view('Z')] })).body).toEqual(retired);
  expect((await page.post('impressions', { visitor, impressions })).body).toEqual(retired);
  expect(await getStoredItems(account)).toEqual(['A', 'B']);
  expect(getIds((await getHome(signUser(account))).lists[0])).toEqual(['C', 'D']);
  const { body } = await service.request('GET', '/v1/me/page?placement=home', undefined, account);
  expect(getIds(body.lists[0])).toEqual(['C', 'D']);
});

test.each([
  ['no signature', { user: 'u1' }],
  ["another user's signature", { ...signUser('u2'), user: 'u1' }],
  ['another secret', signUser('u1', 3600, 'other')],
  ['an extended expiry', { ...signUser('u1'), expires: signUser('u1', 7200).expires }],
  ['a past expiry', signUser('u1', -60)],
  ['an expiry too far ahead', signUser('u1', 32 * 86_400)],
  ['a shifted separator', { ...signUser('x:u1'), user: 'u1', expires: `${signUser('x:u1').expires}:x` }],
  ['a placeholder id', signUser('null')],
])('a user with %s is rejected', async (_, identity) => {
  expect((await page.getLists({ placement: 'home', ...identity })).status).toBe(401);
  expect((await page.post('events', { ...identity, events: [view('Z')] })).status).toBe(401);
  expect(await getStoredItems('u1')).not.toContain('Z');
});

test('without a secret no user is accepted', async () => {
  const shop = await startShop({});
  expect((await shop.page.getLists({ placement: 'home', ...signUser('u1', 60, '') })).status).toBe(401);
});

test('a rebuild learns from visitors, up to a daily quota for each item', async () => {
  const shop = await startShop();
  const getScores = async (list) =>
    Object.fromEntries((await shop.service.client[list]({})).items.map(({ id, score }) => [id, score]));
  async function sendVisitors(count, items) {
    const events = items.map(view);
    await Promise.all(
      Array.from({ length: count }, () => shop.page.post('events', { visitor: generateVisitorId(), events })),
    );
  }
  await sendVisitors(20, ['Z', 'D']);
  await sendVisitors(5, ['not in the catalog']);
  await shop.service.rebuild();
  expect(await getScores('popular')).toEqual({ A: 5, B: 4, C: 3, D: 2 + 3, E: 1, Z: 2 + 3 });
  expect((await shop.service.client.popular({ days: 7, type: 'view', fill: false })).items).toMatchObject([
    { id: 'D', score: 3 },
    { id: 'Z', score: 3 },
  ]);
  expect(await getScores('trending')).toMatchObject({ D: 3, Z: 3 });
  expect(await getScores('trending')).not.toHaveProperty(['not in the catalog']);
  expect(getIds(await shop.service.client.similarItems({ item: 'Z', fill: false }))[0]).toBe('D');

  advanceClock(86_400_000);
  await sendVisitors(20, ['Z']);
  const buyer = generateVisitorId();
  await shop.page.post('events', { visitor: buyer, events: [view('Z')] });
  await shop.service.client.record({ events: [{ user: toVisitorUser(buyer), item: 'A', type: 'purchase' }] });
  await shop.service.rebuild();
  expireCaches();
  expect(await getScores('popular')).toMatchObject({ Z: 2 + 1 + 3 + 3 });
});
