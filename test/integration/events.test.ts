import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fit } from '../../shared/index.ts';
import { createGatewayEvent } from '../support/gateway-event.ts';
import {
  advanceClock,
  formatScores,
  getIds,
  readExampleEvents,
  startLettersService,
  startService,
} from '../support/service.ts';

const bare = { fill: false };
const [MONDAY, TUESDAY] = ['2026-03-02T09:00:00Z', '2026-03-03T09:00:00Z'];

test('a late event does not outrank a newer one', async () => {
  const { client } = await startLettersService();
  await client.record({ events: [{ user: 'u5', item: 'B', rating: 1, at: TUESDAY }] });
  await client.record({ events: [{ user: 'u5', item: 'B', rating: 5, at: MONDAY }] });
  expect(formatScores(await client.recommendations({ user: 'u5', ...bare }))).toEqual(['C 0.775', 'D 0.632']);
});

test('repeats change nothing, and a dislike outlives a second import', async () => {
  const service = await startLettersService();
  const batch = {
    events: [
      { user: 'u5', item: 'B' },
      { user: 'u5', item: 'B' },
    ],
  };
  await service.request('POST', '/v1/events', batch);
  await service.request('POST', '/v1/events', batch);
  expect(formatScores(await service.client.recommendations({ user: 'u5', ...bare }))).toEqual(['C 1.641', 'D 1.340']);

  await service.request('POST', '/v1/events', {
    events: [
      { user: 'u5', item: 'B', type: 'undo' },
      { user: 'u4', item: 'B', type: 'dislike' },
    ],
  });
  await service.client.import({ events: readExampleEvents('letters') });
  await service.rebuild();
  expect(formatScores(await service.client.similarItems({ item: 'A', ...bare }))).toContain('B 0.775');
  expect(getIds(await service.client.recommendations({ user: 'u4', excludeSeen: 'none' }))).not.toContain('B');
  expect(getIds(await service.client.rerank({ user: 'u4', items: ['B', 'Z'] }))).toEqual(['Z', 'B']);
});

test.each(['auto', 'cosine'])(
  'dislikes are not positive feedback under %s, even for a catalogued item',
  async (measure) => {
    const service = await startLettersService({ measure }, [{ id: 'N' }]);
    await service.client.record({ events: ['u1', 'u2'].map((user) => ({ user, item: 'N', type: 'dislike' })) });
    await service.rebuild();
    for (const method of ['item-based', 'user-based', 'slope-one']) {
      expect(getIds(await service.client.recommendations({ user: 'u4', method })).sort()).toEqual(['C', 'D', 'E', 'Z']);
    }
  },
);

test('engagement counts by its strength, and can be undone', async () => {
  const { client } = await startLettersService();
  const scoreAfter = async (user, ...events) => {
    await client.record({ events: events.map((event) => ({ user, item: 'A', ...event })) });
    return (await client.recommendations({ user, ...bare })).items[0]?.score ?? 0;
  };
  const steps = [
    { type: 'click' },
    { type: 'view_item', seconds: 600 },
    { type: 'wishlist' },
    { type: 'addToCart' },
    { type: 'transaction' },
  ];
  const rising = [];
  for (const event of steps) rising.push(await scoreAfter('engaged', event));
  expect([...new Set(rising)].sort()).toEqual(rising);
  expect(await scoreAfter('a', { type: 'view' }, { type: 'cart' }, { type: 'remove_from_cart' })).toBe(rising[0]);
  expect(await scoreAfter('b', { type: 'purchase' }, { type: 'undo' })).toBe(0);
  expect(getIds(await client.recommendations({ user: 'b', n: 1 }))).toEqual(['A']);
  expect(await scoreAfter('b', { type: 'like' })).toBe(rising[4]);
});

test('one id as a number or as text, and one instant in any unit, are one event', async () => {
  const service = await startService();
  const times = [1_700_000_000, 1_700_000_000_000, '2023-11-15T00:13:20+02:00', '2023-11-14T22:13:20.000Z'];
  await service.client.record({ events: times.map((at, index) => ({ user: 1, item: index % 2 ? 7 : '7', at })) });
  expect(await service.exported()).toEqual([{ user: '1', item: '7', type: 'like', at: '2023-11-14T22:13:20.000Z' }]);
});

test('every field of an event is returned, at the longest ids', async () => {
  const service = await startService({ eventWeights: { share: 0.8 } });
  const long = '\u0001,'.repeat(128);
  const event = {
    user: long,
    item: long,
    order: long,
    type: 'share',
    seconds: 1.5,
    quantity: -2,
    price: 19.99,
    recommendationId: long,
    via: 'v'.repeat(64),
    at: '1971-01-01T00:00:00.000Z',
  };
  await service.client.record({ events: [event] });
  expect(await service.exported()).toEqual([event]);
});

describe('a bad request gets a problem document and stores nothing', async () => {
  const service = await startService();
  const good = { user: 'u', item: 'i' };
  const withEvent = (event) => JSON.stringify({ events: [good, { ...good, ...event }] });

  test.each([
    ['{"events": [', 'body', 'JSON'],
    ['[]', 'body', 'an object'],
    ['', 'events', 'required'],
    [`{"events": ${'['.repeat(100_000)}${']'.repeat(100_000)}}`, 'events[0]', 'an object'],
    ['{"events": [{"user": "u", "item": 8120125224640029423}]}', 'events[0].item', 'as a string'],
    [JSON.stringify({ events: Array(1001).fill(good) }), 'events', 'at most 1000'],
    [withEvent({ item: '' }), 'events[1].item', 'empty'],
    [withEvent({ item: 'é'.repeat(129) }), 'events[1].item', '256 bytes'],
    [withEvent({ item: '\ud800' }), 'events[1].item', 'Unicode'],
    [withEvent({ user: {} }), 'events[1].user', 'string'],
    [withEvent({ user: null }), 'events[1].user', 'required'],
    [withEvent({ rating: '5' }), 'events[1].rating', 'a number'],
    [withEvent({ rating: 6 }), 'events[1].rating', 'ratingScale'],
    [withEvent({ type: 'dislike', rating: 5 }), 'events[1].rating', 'contradicts type dislike'],
    [withEvent({ type: 'undo', rating: 5 }), 'events[1].rating', 'contradicts type undo'],
    [withEvent({ price: -1 }), 'events[1].price', 'from 0'],
    [withEvent({ seconds: -1 }), 'events[1].seconds', 'from 0'],
    [withEvent({ type: 'constructor' }), 'events[1].type', 'eventWeights'],
    [withEvent({ at: '2099-01-01' }), 'events[1].at', 'ahead'],
    [withEvent({ at: '2026-02-30' }), 'events[1].at', 'ISO 8601'],
    [withEvent({ timestamp: 1 }), 'events[1].timestamp', 'not a known name'],
  ])('body %#', async (body, field, words) => {
    const response = await service.request('POST', '/v1/events', body);
    expect(response).toMatchObject({
      status: 400,
      headers: { 'content-type': 'application/problem+json' },
      body: { status: 400, field },
    });
    expect(response.body.detail).toContain(field);
    expect(response.body.detail).toContain(words);
    expect(await service.rows('ratings')).toEqual([]);
  });

  test('an oversized body, or one that is not UTF-8', async () => {
    expect((await service.request('POST', '/v1/events', ' '.repeat(4_000_001))).status).toBe(413);
    const body = Buffer.from(withEvent({ item: 'é' }), 'latin1').toString('base64');
    expect(
      (await service.invoke({ ...createGatewayEvent('POST', '/v1/events', body), isBase64Encoded: true })).statusCode,
    ).toBe(400);
    expect(await service.rows('ratings')).toEqual([]);
  });

  test.each([
    ['recommendations', 'user'],
    ['recommendations?user=', 'user'],
    ['recommendations?user=a&user=b', 'user'],
    ['recommendations?user=a&method=magic', 'method'],
    ['popular?n=0', 'n'],
    ['popular?n=201', 'n'],
    ['popular?n=1.5', 'n'],
    ['popular?fill=no', 'fill'],
    ['popular?categroy=a', 'categroy'],
    ['popular?__proto__=a', '__proto__'],
    ['popular?cursor=nonsense', 'cursor'],
    ['popular?filter=price', 'filter'],
    ['popular?filter=price<cheap', 'filter'],
    ['popular?boost=brand=a', 'boost'],
    ['export?cursor=nonsense', 'cursor'],
    ['predictions?user=a&item=b&method=content', 'method'],
  ])('GET %s', async (target, field) => {
    expect(await service.request('GET', `/v1/${target}`)).toMatchObject({ status: 400, body: { field } });
  });

  test('an unknown route or method', async () => {
    expect((await service.request('GET', '/v1/nothing')).status).toBe(404);
    expect((await service.request('GET', '/v1/events')).status).toBe(405);
  });
});

test('retentionDays ignores old events at once, and sets their TTL', async () => {
  const service = await startLettersService({ retentionDays: { view: 30 } });
  const { client } = service;
  const at = Date.now();
  expect(
    await client.record({
      events: [
        { user: 'x', item: 'A', type: 'view', at },
        { user: 'x', item: 'B', type: 'view', at: MONDAY },
      ],
    }),
  ).toEqual({ stored: 1, skipped: 1 });
  expect((await service.rows('ratings')).flatMap(({ u, ttl }) => (u && ttl) ?? [])).toEqual([
    Math.ceil(at / 1000) + 30 * 86_400,
  ]);
  expect(getIds(await client.recommendations({ user: 'x', ...bare }))).toEqual(['B', 'C', 'D']);
  advanceClock(31 * 86_400_000);
  expect(getIds(await client.recommendations({ user: 'x', ...bare }))).toEqual([]);
  expect(await service.exported()).toHaveLength(17);
  expect((await service.rebuild()).model.users).toBe(7);
});

test('views beyond the newest 5,000 are ignored, in the service and the library alike', async () => {
  const service = await startLettersService();
  const views = Array.from({ length: 5000 }, (_, index) => ({
    user: 'x',
    item: 'Z',
    type: 'view',
    at: 1_700_000_010 + index,
  }));
  const old = [
    { user: 'x', item: 'B', type: 'view', at: 1_700_000_001 },
    { user: 'x', item: 'A', type: 'cart', at: 1_700_000_000 },
  ];
  for (const event of [...views, ...old]) service.client.track(event);
  await service.client.flush({ timeLimitMs: 60_000 });
  await service.rebuild();
  const served = await service.client.recommendations({ user: 'x', ...bare });
  expect(getIds(served)).toEqual(['B', 'C', 'D']);
  expect(served.items).toEqual(
    fit([...readExampleEvents('letters'), ...views, ...old], { measure: 'cosine' }).recommend('x', bare),
  );
});

test('the service returns the same lists as the library, for any events, however they are batched and repeated', async () => {
  const anyEvent = fc.record({
    user: fc.constantFrom('a', 'b', 'c', 'd', 'e'),
    item: fc.constantFrom(...'ABCDEFG'),
    at: fc.option(fc.integer({ min: 1_700_000_000, max: 1_700_000_005 })),
    more: fc.oneof(
      fc.record({
        type: fc.constantFrom('view', 'cart', 'like', 'dislike', 'undo', 'remove_from_cart'),
        seconds: fc.nat(90),
      }),
      fc.record({ rating: fc.nat(5) }),
      fc.record({
        order: fc.constantFrom('x', 'y', 'z'),
        quantity: fc.constantFrom(1, 2, -1),
        rating: fc.option(fc.nat(5), { freq: 2 }),
      }),
    ),
  });
  const items = [
    { id: 'G', parent: 'F' },
    { id: 'A', title: 'red hat' },
    { id: 'H', title: 'red scarf' },
  ];
  const connections = [
    { user: 'a', friend: 'b' },
    { user: 'b', friend: 'c' },
  ];
  const property = fc.asyncProperty(
    fc.array(anyEvent, { minLength: 30, maxLength: 80 }),
    fc.constantFrom('auto', 'cosine', 'pearson'),
    async (drawn, measure) => {
      const events = drawn.map(({ more, ...event }) => ({ ...event, ...more }));
      const model = fit(events, { measure, minSupport: 1 }, { items, connections });
      const service = await startService({ measure, minSupport: 1 });
      const { client } = service;
      await client.import({ events: events.toReversed() });
      await client.import({ events: events.slice(0, 10) });
      await client.import({ events: events.slice(10) });
      await client.putItems({ items });
      await client.connect({ connections });
      await service.rebuild();
      for (const method of ['item-based', 'user-based', 'slope-one', 'content', 'social']) {
        const options = { method, excludeSeen: 'none' };
        expect((await client.recommendations({ user: 'a', ...options })).items).toEqual(model.recommend('a', options));
        if (method === 'content') continue;
        expect((await client.predictions({ user: 'a', item: ['G'], method })).items[0].rating).toBe(
          model.predict('a', 'G', { method }),
        );
      }
      expect((await client.similarItems({ item: 'G' })).items).toEqual(model.similarItems('G'));
      expect((await client.similarUsers({ user: 'b' })).users).toEqual(model.similarUsers('b'));
      expect((await client.boughtTogether({ item: ['A', 'B'] })).items).toEqual(model.boughtTogether(['A', 'B']));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 15 });
});
