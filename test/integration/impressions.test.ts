import { expect, test } from 'vitest';
import { hashEmail } from '../../shared/domain/email.ts';
import { DAY_MS, LIMITS } from '../../shared/domain/limits.ts';
import { encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { resolveSettings } from '../../shared/domain/settings.ts';
import { openStores } from '../../shared/storage/stores.ts';
import { advanceClock, startService } from '../support/service.ts';

const createImpression = (user, fields = {}) => ({
  user,
  recommendationId: encodeRecommendationId({ placement: 'home' }),
  items: ['A', 'B'],
  ...fields,
});
const daysAgo = (days) => Date.now() - days * DAY_MS;

test('a retry of an impression is stored once, with or without a time', async () => {
  const { client, request } = await startService();
  const impressions = [createImpression('ada@example.com'), createImpression('u1', { at: daysAgo(1), items: [] })];
  const own = { impressions: [createImpression(undefined)] };
  for (let attempt = 0; attempt < 2; attempt++) {
    expect(await client.recordImpressions({ impressions })).toEqual({ stored: 2, skipped: 0 });
    expect((await request('POST', '/v1/me/impressions', own, 'u2')).status).toBe(200);
    advanceClock(1000);
  }
  expect((await client.getUser({ user: 'ada@example.com' })).impressions).toMatchObject([
    { user: hashEmail('ada@example.com'), items: ['A', 'B'] },
  ]);
  expect((await client.getUser({ user: 'u1' })).impressions).toMatchObject([{ items: [] }]);
  expect((await client.getUser({ user: 'u2' })).impressions).toHaveLength(1);
});

test('one invalid impression rejects the request, and the error names its field', async () => {
  const { request, rows } = await startService();
  const invalidFields = [{ recommendationId: 'abc' }, { items: Array(201).fill('A') }, { at: 'soon' }, { user: '' }];
  for (const fields of invalidFields) {
    const impressions = [createImpression('u1'), createImpression('u1', fields)];
    const { status, body } = await request('POST', '/v1/impressions', { impressions });
    expect([status, body.field]).toEqual([400, `impressions[1].${Object.keys(fields)[0]}`]);
  }
  expect(await rows('ratings')).toEqual([]);
});

test('impressions expire after 90 days, or with views if those expire sooner', async () => {
  const { client, rows, exported } = await startService();
  const at = daysAgo(89);
  const impressions = [createImpression('u1', { at }), createImpression('u1', { at: daysAgo(91) })];
  expect(await client.recordImpressions({ impressions })).toEqual({ stored: 1, skipped: 1 });
  expect((await rows('ratings')).filter(({ u }) => u)).toMatchObject([{ ttl: Math.ceil((at + 90 * DAY_MS) / 1000) }]);
  advanceClock(2 * DAY_MS);
  expect(await exported('impressions')).toEqual([]);
  expect(resolveSettings({ retentionDays: 30 }).impressionRetentionDays).toBe(30);
});

test('impressions follow merges by time, survive an export, and stay erased', async () => {
  const service = await startService();
  const { client } = service;
  const [early, late, future] = [5, 1, -0.5].map((days) => createImpression('visitor', { at: daysAgo(days) }));
  const undated = createImpression('visitor');
  await client.recordImpressions({ impressions: [early] });
  await client.merge({ from: 'visitor', into: 'ann', at: daysAgo(4) });
  await client.merge({ from: 'visitor', into: 'bob', at: daysAgo(2) });
  await client.recordImpressions({ impressions: [early, late, future, undated] });
  const impressions = await service.exported('impressions');
  expect(impressions.map(({ user }) => user).sort()).toEqual(['ann', 'bob', 'bob', 'bob']);

  const copy = await startService();
  await copy.client.import({ impressions });
  expect(await copy.exported('impressions')).toEqual(impressions);

  await client.eraseUser({ user: 'bob' });
  advanceClock(1000);
  expect(await client.recordImpressions({ impressions: [late, future, undated] })).toEqual({ stored: 0, skipped: 3 });
  expect(await client.import({ impressions })).toEqual({ stored: 1, skipped: 3 });
  await copy.client.import({ erasures: await service.exported('erasures') });
  for (const { rows } of [service, copy]) {
    expect((await rows('ratings')).filter(({ r }) => r).map(({ u }) => u)).toEqual(['ann']);
  }
});

test('a history read returns a bounded number of recent impressions, and none unless they are requested', async () => {
  const { client, database, tables } = await startService();
  const { ratings } = openStores(database, tables, resolveSettings());
  const since = daysAgo(1);
  const impressions = Array.from({ length: 211 }, (_, index) => createImpression('u1', { at: since + index - 1 }));
  await client.recordImpressions({ impressions });
  await client.record({ events: [{ user: 'u1', item: 'A', type: 'view' }] });
  expect(await ratings.readHistory('u1', false)).toMatchObject({ events: [{ item: 'A' }], impressions: [] });
  expect((await ratings.readHistory('u1', false, since)).impressions).toEqual(
    impressions.toReversed().slice(0, LIMITS.recentImpressions),
  );
  expect((await ratings.readHistory('u1', false, since + 200)).impressions).toHaveLength(10);
});

test('a copy of an event without its recommendationId or price does not remove them', async () => {
  const { client, exported } = await startService();
  const at = daysAgo(1);
  const view = { user: 'u1', item: 'A', type: 'view', at };
  const purchase = { user: 'u1', item: 'A', order: 'o1', at };
  const recommendationId = encodeRecommendationId({ placement: 'home' });
  await client.record({ events: [{ ...view, recommendationId }, view, { ...purchase, price: 5 }] });
  await client.record({ events: [view] });
  await client.import({ events: [view, purchase] });
  await client.record({ events: [{ ...view, user: 'visitor' }] });
  await client.merge({ from: 'visitor', into: 'u1' });
  expect(await exported()).toMatchObject([{ price: 5 }, { recommendationId }]);
  await client.import({ events: [{ ...purchase, price: 6 }] });
  expect(await exported()).toMatchObject([{ price: 6 }, { recommendationId }]);
});
