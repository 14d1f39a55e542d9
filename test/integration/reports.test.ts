import { expect, test } from 'vitest';
import { DAY_MS } from '../../shared/domain/limits.ts';
import { encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { resolveSettings } from '../../shared/domain/settings.ts';
import { openStores } from '../../shared/storage/stores.ts';
import { advanceClock, startService } from '../support/service.ts';

const FIRST_DAY = Math.floor(Date.now() / DAY_MS) - 20;
/** Noon on the `day`th day of a scenario, plus `minutes`. */
const getTime = (day, minutes = 0) => (FIRST_DAY + day + 0.5) * DAY_MS + minutes * 60_000;
const formatDay = (day) => new Date(getTime(day)).toISOString().slice(0, 10);

const createImpression = (user, origin, servedAt, items = ['mug']) => ({
  user,
  items,
  recommendationId: encodeRecommendationId({ ...origin, servedAt }),
});
const createClick = ({ user, recommendationId }, item, at, type = 'view') => ({
  user,
  recommendationId,
  item,
  at,
  type,
});
const createPurchase = (user, order, item, price, at, quantity = 1) => ({ user, order, item, price, at, quantity });

async function saveExperiment(client, weight = 1) {
  const variants = [
    { id: 'personal', weight },
    { id: 'control', type: 'popular' },
  ];
  const placement = { id: 'home', type: 'recommendations', experiment: { id: 'home-1', variants } };
  const { placements } = await client.putPlacements({ placements: [placement] });
  const experimentRun = placements[0].experiment.run;
  return variants.map(({ id }) => ({ placement: 'home', experimentRun, variant: id }));
}

/** One list, one click, and an order of 10 on the scenario's first day. */
async function recordSale(client, origin, user = 'ann', time = getTime(0)) {
  const impression = createImpression(user, origin, time);
  await client.recordImpressions({ impressions: [impression] });
  await client.record({
    events: [createClick(impression, 'mug', time + 1), createPurchase(user, `${user}-1`, 'mug', 10, time + 2)],
  });
}

test('merges, variants, refunds, retries and late events give the figures worked out by hand', async () => {
  const service = await startService();
  const { client } = service;
  await client.putItems({
    items: [
      { id: 'tee-s', parent: 'tee' },
      { id: 'tee-l', parent: 'tee' },
    ],
  });
  await client.putPlacements({ placements: ['home', 'cart', 'unused'].map((id) => ({ id, type: 'popular' })) });
  const [home, cart] = [{ placement: 'home' }, { placement: 'cart' }];
  const annHome = createImpression('visitor', home, getTime(0), ['tee', 'mug']);
  const annCart = createImpression('ann', cart, getTime(1), ['mug']);
  const bobHome = createImpression('bob', home, getTime(0), ['mug', 'pot']);
  const cyHome = createImpression('cy', home, getTime(1), ['pot']);
  const impressions = [annHome, annCart, bobHome, cyHome, createImpression('dee', home, getTime(1))];
  const events = [
    // Ann clicks two products as a visitor, and the mug again in the cart. Adding to the cart is not a second click.
    createClick(annHome, 'tee', getTime(0, 1)),
    createClick(annHome, 'tee-s', getTime(0, 2), 'cart'),
    createClick(annHome, 'mug', getTime(0, 3)),
    // Home earns 3 × 20 + 25, less one tee-s at the purchase's price: 65. The cart earns 10, less a partial 4: 6.
    createPurchase('ann', 'a1', 'tee-s', 20, getTime(2), 3),
    createPurchase('ann', 'a1', 'tee-l', 25, getTime(2)),
    createPurchase('ann', 'a1', 'mug', 10, getTime(2)),
    createPurchase('ann', 'a1', 'pot', 99, getTime(2)),
    // Bob's first order is refunded, and the second cancelled. The third is at the window's end, and the last after it.
    createClick(bobHome, 'mug', getTime(0, 1)),
    createPurchase('bob', 'b1', 'mug', 10, getTime(1)),
    createPurchase('bob', 'b2', 'mug', 10, getTime(2)),
    createPurchase('bob', 'b3', 'mug', 12.5, getTime(7, 1)),
    createPurchase('bob', 'b4', 'mug', 10, getTime(7, 2)),
    createClick(bobHome, 'pot', getTime(0, 2), 'dislike'),
    // Cy buys once before the click, and once after it, without a price.
    createPurchase('cy', 'c1', 'pot', 30, getTime(1, 1)),
    createClick(cyHome, 'pot', getTime(1, 2)),
    createPurchase('cy', 'c2', 'pot', undefined, getTime(1, 3)),
  ];
  await client.recordImpressions({ impressions });
  await client.record({ events });
  await client.merge({ from: 'visitor', into: 'ann' });
  await service.rebuild();
  await client.recordImpressions({ impressions });
  await client.import({ events: events.map(({ recommendationId, price, ...event }) => event) });
  await client.record({
    events: [
      { ...createClick(annCart, 'mug', getTime(1, 1)), user: 'visitor' },
      createPurchase('ann', 'a1', 'tee-l', 25, getTime(2, 1)),
      { type: 'refund', order: 'a1', item: 'tee-s', at: getTime(12) },
      { type: 'refund', order: 'a1', item: 'mug', price: 4, at: getTime(12) },
      { type: 'refund', user: 'bob', order: 'b1', item: 'mug' },
    ],
  });
  await client.cancelOrders({ orders: [{ order: 'b2' }] });
  await service.rebuild();

  const report = await client.placementReport();
  expect(report).toMatchObject({
    placements: [
      { id: 'home', impressions: 4, clicks: 4, clickThroughRate: 1, orders: 3, conversionRate: 0.75, revenue: 77.5 },
      { id: 'cart', impressions: 1, clicks: 1, orders: 1, revenue: 6 },
      { id: 'unused', impressions: 0, clickThroughRate: 0, days: [] },
    ],
    totals: { impressions: 5, clicks: 5, orders: 3, revenue: 83.5 },
    unpricedPurchases: 1,
  });
  expect(report.totals.days).toMatchObject([
    { day: formatDay(0), impressions: 2, clicks: 3, orders: 0 },
    { day: formatDay(1), impressions: 3, clicks: 2, orders: 1, revenue: 0 },
    { day: formatDay(2), orders: 1, revenue: 71 },
    { day: formatDay(7), orders: 1, revenue: 12.5 },
  ]);
  const readRevenue = async (to) => (await client.placementReport({ from: formatDay(1), to })).totals.revenue;
  expect([await readRevenue(formatDay(2)), await readRevenue(`${formatDay(2)}T00:00:00Z`)]).toEqual([71, 0]);

  const { itemStatisticsStore } = openStores(service.database, service.tables, resolveSettings());
  expect(Object.fromEntries((await itemStatisticsStore.read()).get('home'))).toEqual({
    tee: { impressions: 1, clicks: 1 },
    mug: { impressions: 3, clicks: 2 },
    pot: { impressions: 2, clicks: 1 },
  });
  await client.eraseUser({ user: 'ann' });
  await service.rebuild();
  expect((await client.placementReport()).totals).toMatchObject({ impressions: 3, clicks: 2, revenue: 12.5 });
});

test('an experiment counts each exposed user once, in their first variant, and its runs never mix', async () => {
  const service = await startService();
  const { client } = service;
  const [personal, control] = await saveExperiment(client);
  await client.recordImpressions({
    impressions: [
      createImpression('visitor', personal, getTime(1)),
      createImpression('ann', control, getTime(2)),
      createImpression('bob', personal, getTime(1)),
      createImpression('bob', personal, getTime(2)),
      createImpression('cy', control, getTime(1), []),
      createImpression('dee', control, getTime(1)),
    ],
  });
  await client.merge({ from: 'visitor', into: 'ann' });
  await client.record({
    events: [
      createPurchase('ann', 'a1', 'pot', 30, getTime(3)),
      createPurchase('ann', 'a2', 'pot', 20, getTime(19)),
      createPurchase('bob', 'b1', 'pot', 30, getTime(0)),
      createPurchase('cy', 'c1', 'pot', 8, getTime(1, 1)),
      createPurchase('dee', 'd1', 'pot', 30, getTime(2)),
      createPurchase('dee', 'd1', 'pot', undefined, getTime(3), -1),
      createPurchase('unexposed', 'u1', 'pot', 30, getTime(2)),
    ],
  });
  const [nextPersonal] = await saveExperiment(client, 2);
  advanceClock(1000);
  await recordSale(client, nextPersonal, 'bob', Date.now());
  await service.rebuild();

  expect(await client.experimentReport({ experiment: 'home-1', run: personal.experimentRun })).toMatchObject({
    variants: [
      { id: 'personal', users: 2, conversionRate: 0.5, revenuePerUser: 25 },
      { id: 'control', users: 2, conversionRate: 0.5, revenuePerUser: 4, lift: null },
    ],
    crossoverUsers: 1,
    winner: null,
    summary: expect.stringMatching(/^No winner: /),
  });
  expect(await client.experimentReport({ experiment: 'home-1' })).toMatchObject({
    runs: [nextPersonal.experimentRun, personal.experimentRun],
    variants: [
      { users: 1, revenuePerUser: 10 },
      { users: 0, conversionRate: 0 },
    ],
    summary: expect.stringMatching(/^No winner yet: /),
  });
});

test.each([{}, { retentionDays: 30 }, { retentionDays: { view: 30 } }])(
  'reports keep their figures after the records expire, with the settings %j',
  async (settings) => {
    const service = await startService(settings);
    const [personal] = await saveExperiment(service.client);
    await recordSale(service.client, personal);
    await service.rebuild();
    const { placements } = await service.client.placementReport();
    expect(placements).toMatchObject([{ impressions: 1, clicks: 1, revenue: 10 }]);
    advanceClock(100 * DAY_MS);
    await service.rebuild();
    await service.rebuild();
    expect((await service.client.placementReport()).placements).toEqual(placements);
    expect(await service.client.experimentReport({ experiment: 'home-1' })).toMatchObject({
      frozen: true,
      variants: [{ users: 1, revenuePerUser: 10 }, { users: 0 }],
    });
  },
);

test('scheduled rebuilds update the reports if the model is unchanged, and while a rollback pins it', async () => {
  const service = await startService();
  const { client } = service;
  const [personal] = await saveExperiment(client);
  await recordSale(client, personal);
  await service.rebuild();
  const { model } = await service.rebuild();
  const countAfterScheduledRun = async () => {
    await client.recordImpressions({ impressions: [createImpression('bob', personal, getTime(1))] });
    await service.runRebuild();
    return [(await client.placementReport()).totals.impressions, (await client.status()).model.version];
  };
  expect(await countAfterScheduledRun()).toEqual([2, model.version]);
  await client.rollback();
  expect((await client.placementReport()).totals.impressions).toBe(2);
  expect(await countAfterScheduledRun()).toEqual([3, model.version - 1]);
  const reportRows = (await service.rows('catalog')).filter(({ pk }) => pk === 'reports');
  expect(reportRows).toHaveLength(1);
});

test('an invalid range or an unknown experiment is rejected by name', async () => {
  const { request } = await startService();
  for (const [target, status, field] of [
    ['placements?from=yesterday', 400, 'from'],
    ['placements?to=99999999999999999999999', 400, 'to'],
    ['placements?from=2027-01-02&to=2027-01-01', 400, 'to'],
    ['experiments?experiment=absent', 404, 'experiment'],
  ]) {
    const response = await request('GET', `/v1/reports/${target}`);
    expect([response.status, response.body.field]).toEqual([status, field]);
  }
});
