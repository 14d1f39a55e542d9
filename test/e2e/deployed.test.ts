import { appendFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { generateDemoShop } from '../../cli/local/demo-shop.ts';
import { ENDPOINTS } from '../../shared/api/endpoints.generated.ts';
import { METHODS } from '../../shared/domain/settings.ts';
import { fit } from '../../shared/index.ts';
import { splitIntoChunks } from '../../shared/storage/table.ts';
import { isAllowed } from '../support/aws/aws-endpoint.ts';
import { deployLocally, type LocalAws } from '../support/aws/deployment.ts';
import { formatArn } from '../support/aws/template.ts';

// The bundles that CDK ships, on tables made from the template, with every call checked against the caller's role.

const shop = generateDemoShop(Date.now());
let aws: LocalAws;
let client: LocalAws['client'];
let functions: LocalAws['functions'];
/** The client, recording in `usedRoutes` which of its methods are called. */
let api: LocalAws['client'];
const usedRoutes = new Set<string>();

// Each test has a stack of its own, at the 512 MB to which some new accounts are limited.
beforeEach(async () => {
  aws = await deployLocally({
    methods: [...METHODS],
    jwt: { issuer: 'https://id.example.com', audience: ['shop'] },
    rebuildMemory: 512,
    servingMemory: 512,
  });
  ({ client, functions } = aws);
  usedRoutes.clear();
  api = new Proxy(client, { get: (target, name: string) => usedRoutes.add(name) && target[name] });
  await api.putItems({ items: shop.items });
  await api.connect({ connections: shop.connections });
  for (const events of splitIntoChunks(shop.events, 1000)) await api.import({ events });
  const [[, { Target }]] = aws.stack.all('Scheduler::Schedule');
  await functions.rebuild.invoke(JSON.parse(Target.Input));
});

afterEach(async () => {
  await aws.close();
  expect(aws.denied).toEqual([]);
});

/** Whether the template's alarm is raised if every sample logged so far falls in one period. */
function isAlarmRaised(name: string) {
  const [, { Metrics }] = aws.stack.all('CloudWatch::Alarm').find(([id]) => id.includes(name));
  expect(Metrics[0].Expression).toBe('latest - 2 * FLOOR(latest / 2)');
  expect(Metrics[1].MetricStat.Stat).toBe('Maximum');
  const { MetricName } = Metrics[1].MetricStat.Metric;
  const samples = Object.values(functions).flatMap(({ logs }) => logs.flatMap((line) => line[MetricName] ?? []));
  return Math.max(...samples) % 2 === 1;
}

test("the schedule's event builds the model that the library builds, and logs the metric that the alarm reads", async () => {
  const library = fit(shop.events, {}, shop);
  for (const method of METHODS) {
    const { items } = await api.recommendations({ user: 'customer-70', method });
    expect(items, method).toEqual(library.recommend('customer-70', { method }));
  }
  expect((await api.status()).model).toMatchObject({
    version: 1,
    items: shop.items.filter(({ parent }) => !parent).length,
  });

  const line = functions.rebuild.logs.find(({ _aws }) => _aws);
  const [, alarm] = aws.stack.all('CloudWatch::Alarm').find(([id]) => id.includes('Overdue'));
  const [{ Namespace, Dimensions, Metrics }] = line._aws.CloudWatchMetrics;
  expect(alarm).toMatchObject({
    Namespace,
    MetricName: Metrics[0].Name,
    Dimensions: Dimensions[0].map((Name) => ({ Name, Value: line[Name] })),
  });
  expect(line[alarm.MetricName]).toBe(1);
});

test('a scheduled rebuild of unchanged data publishes only if the bundle has changed', async () => {
  await functions.rebuild.invoke({});
  expect((await client.status()).model.version).toBe(1);
  appendFileSync(functions.rebuild.getBundlePath(), '\n// upgraded');
  functions.rebuild.kill();
  await functions.rebuild.invoke({});
  expect(await client.status()).toMatchObject({ previous: 1, lastError: null });
});

/** Takes a placement from its preview, through impressions and reports, to its deletion. */
async function callPlacementRoutes(user) {
  const experiment = { id: 'home-1', variants: [{ id: 'personal' }, { id: 'control', type: 'popular' }] };
  const placement = { id: 'home', type: 'recommendations', experiment };
  await api.previewList({ placement, user });
  await api.putPlacements({ placements: [placement] });
  expect((await api.getPlacements()).placements).toHaveLength(1);
  // A new process does not wait for its cached placements to expire.
  functions.recommend.kill();
  const getImpression = ({ lists: [{ recommendationId, items }] }) => ({ recommendationId, items: [items[0].id] });
  const query = { placement: [placement.id] };
  await api.recordImpressions({ impressions: [{ user, ...getImpression(await api.lists({ ...query, user })) }] });
  await api.myRecordImpressions({ impressions: [getImpression(await api.myLists(query))] });
  expect((await api.myPage(query)).lists).toHaveLength(1);
  await functions.refresh.invoke({});
  expect((await api.placementReport()).totals.impressions).toBe(2);
  expect((await api.experimentReport({ experiment: experiment.id })).variants).toHaveLength(2);
  await api.adoptVariant({ placement: placement.id, variant: 'control' });
  expect(await api.deletePlacements(query)).toEqual({ removed: 1 });
}

test('every route works within its role', async () => {
  const [user, item] = ['customer-70', shop.items[0].id];
  const events = [{ user: 'visitor', item, at: Date.now() }];
  await api.record({ events });
  await api.myRecord({ events: [{ item }] });
  await api.merge({ from: 'visitor', into: user });
  await api.record({ events });
  await api.undoImport({ events });
  await api.disconnect({ user, friend: ['customer-1'] });
  for (const [name, input] of Object.entries({
    SimilarItems: { item },
    BoughtTogether: { item: [item], fill: true },
    Popular: {},
    Trending: {},
    BuyAgain: { fill: true },
    RecentlyViewed: { fill: true },
    NewArrivals: { fill: true },
    Rerank: { items: [item] },
    Predictions: { item: [item] },
    Recommendations: {},
  })) {
    expect((await api[`my${name}`](input)).items, name).not.toEqual([]);
    expect((await api[name[0].toLowerCase() + name.slice(1)]({ ...input, user })).items, name).not.toEqual([]);
  }
  expect((await api.topCategories({ user })).categories).not.toEqual([]);
  expect((await api.myTopCategories()).categories).not.toEqual([]);
  await callPlacementRoutes(user);
  expect((await api.similarUsers({ user })).users).toHaveLength(10);
  expect((await api.getItems({ item: [item] })).items).toHaveLength(1);
  expect((await api.getUser({ user })).merges).toHaveLength(1);
  expect((await api.export()).events).not.toEqual([]);
  expect((await api.openapi()).paths).toHaveProperty(['/v1/events']);
  await api.patchItems({ items: [{ id: item, attributes: { price: 1 } }] });
  await api.record({ events: [{ user, item, type: 'purchase', order: 'o1' }] });
  expect(await api.cancelOrders({ orders: [{ order: 'o1' }] })).toMatchObject({ removed: 1 });
  await api.status();
  await api.deleteItems({ item: [item] });
  await api.eraseUser({ user });

  await api.rebuild();
  expect(await aws.idle()).toEqual([]);
  expect(await api.rollback()).toMatchObject({ model: { version: 1 }, pinned: true });
  expect([isAlarmRaised('ModelPinned'), isAlarmRaised('RebuildFailed')]).toEqual([true, false]);
  await api.rebuild();
  expect(await aws.idle()).toEqual([]);
  expect(isAlarmRaised('ModelPinned')).toBe(false);
  expect(Object.keys(ENDPOINTS).filter((name) => !usedRoutes.has(name))).toEqual([]);
});

test('catalog compaction and the deletion of stale rows work within their roles', async () => {
  const createLargeItems = (round) =>
    Array.from({ length: 100 }, (_, index) => ({
      id: `large-${index}`,
      data: crypto.getRandomValues(new Uint32Array(600 + round)).join(),
    }));
  for (let round = 0; round < 5; round++) await client.putItems({ items: createLargeItems(round) });
  await client.eraseUser({ user: 'customer-71' });
  for (let run = 0; run < 3; run++) {
    await client.rebuild();
    expect(await aws.idle()).toEqual([]);
  }
  functions.recommend.kill();
  expect((await client.similarItems({ item: 'large-1' })).items).toHaveLength(10);
  const logged = Object.values(functions).flatMap(({ logs }) => logs);
  expect(logged.filter(({ level }) => level === 'ERROR')).toEqual([]);
  expect(JSON.stringify(logged)).not.toContain('customer-');
});

test('the role check denies a write by recommend, and an update of anything but the TTL by rebuild', () => {
  const isRoleAllowed = (role, action, input = {}) => {
    const [, { PolicyDocument }] = aws.stack.all('IAM::Policy').find(([id]) => id.includes(`${role}Role`));
    return isAllowed(PolicyDocument.Statement, {
      action,
      resources: [formatArn('dynamodb', aws.tables.ratings)],
      input,
    });
  };
  const getUpdate = (name) => ({ UpdateExpression: 'SET #name = :value', ExpressionAttributeNames: { '#name': name } });
  expect(isRoleAllowed('Recommend', 'dynamodb:Query')).toBe(true);
  expect(isRoleAllowed('Recommend', 'dynamodb:BatchWriteItem')).toBe(false);
  expect(isRoleAllowed('Rebuild', 'dynamodb:UpdateItem', getUpdate('ttl'))).toBe(true);
  expect(isRoleAllowed('Rebuild', 'dynamodb:UpdateItem', getUpdate('u'))).toBe(false);
});
