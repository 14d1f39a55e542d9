import { describe, expect, test } from 'vitest';
import { fit } from '../../shared/index.ts';
import { getIds, startService, startServiceWith } from '../support/service.ts';

const SETTINGS = { measure: 'cosine', minSupport: 1 };
const [MONDAY, TUESDAY] = ['2026-03-02T09:00:00Z', '2026-03-03T09:00:00Z'];
const toLine = (item, fields = {}) => ({ user: 'ann', order: 'o1', item, at: MONDAY, via: 'home', ...fields });

test('a purchase with a rating is both', async () => {
  const events = [toLine('A', { rating: 5, price: 9.5 }), toLine('B', { rating: 4 })];
  const { client } = await startServiceWith(events, SETTINGS);
  expect((await client.getUser({ user: 'ann' })).events.filter(({ item }) => item === 'A')).toMatchObject([
    { type: 'purchase', order: 'o1', price: 9.5 },
    { type: 'rating', rating: 5 },
  ]);
  expect((await client.boughtTogether({ item: ['A'] })).items).toMatchObject([{ id: 'B', confidence: 1 }]);
  expect((await client.status()).model.baskets).toBe(1);
  expect(await client.undoImport({ events })).toEqual({ removed: 2 });
  expect((await client.export()).events).toEqual([]);
});

describe.each([
  ['type refund', { type: 'refund', quantity: 2 }],
  ['a negative quantity on a credit note', { order: 'credit-1', quantity: -2 }],
  ['no user', { type: 'refund', quantity: 2, user: undefined }],
])('a refund with %s', (_, refundFields) => {
  const purchases = [
    toLine('B', { type: 'view', order: undefined, via: undefined }),
    toLine('A'),
    toLine('B', { quantity: 2 }),
  ];
  const other = { user: 'bob', item: 'C' };
  const refund = toLine('B', { at: TUESDAY, via: undefined, ...refundFields });

  test('in full leaves no purchase and no feedback, and the item stays seen', async () => {
    const service = await startServiceWith([...purchases, other], SETTINGS, [{ id: 'A' }, { id: 'B' }, { id: 'C' }]);
    const { client } = service;
    await client.record({ events: [refund] });
    expect((await service.rebuild()).via).toEqual([{ via: 'home', type: 'purchase', count: 1 }]);
    expect(getIds(await client.similarItems({ item: 'A', fill: false }))).toEqual([]);
    expect(getIds(await client.boughtTogether({ item: ['A'], fill: false }))).toEqual([]);
    expect(getIds(await client.popular({ fill: false }))).toEqual(['A', 'C']);
    expect(getIds(await client.recommendations({ user: 'ann' }))).toEqual(['C']);
    expect(getIds(fit([...purchases, other, refund], SETTINGS).popular({ fill: false }))).toEqual(['A', 'C']);
  });

  test('in part leaves a purchase, however often it is sent', async () => {
    const partial = { ...refund, quantity: refund.quantity / 2 };
    const { client } = await startServiceWith([...purchases, partial, partial], SETTINGS);
    expect(getIds(await client.boughtTogether({ item: ['A'], fill: false }))).toEqual(['B']);
    expect(getIds(fit([...purchases, partial, partial], SETTINGS).boughtTogether('A', { fill: false }))).toEqual(['B']);
  });
});

test('an order line that was retried without a time is refunded in full by one refund', () => {
  const events = [toLine('A'), toLine('A', { at: TUESDAY }), toLine('A', { type: 'refund', at: TUESDAY })];
  expect(getIds(fit(events, SETTINGS).popular({ fill: false }))).toEqual([]);
});

test('a refund does not cancel a later purchase', () => {
  const events = [toLine('A', { order: 'credit', quantity: -1 }), toLine('A', { at: TUESDAY })];
  expect(getIds(fit(events, SETTINGS).popular({ fill: false }))).toEqual(['A']);
});

test('cancelling deletes an order or one line, with or without the user, and counts what it deleted', async () => {
  const service = await startService();
  const { client } = service;
  const guestLine = { order: 'o3', item: 'A' };
  await client.record({ events: [toLine('A'), toLine('B'), toLine('C'), toLine('A', { order: 'o2' }), guestLine] });
  await client.merge({ from: 'ann', into: 'account' });
  expect(await client.cancelOrders({ orders: [{ order: 'o1', user: 'somebody else' }, { order: 'o9' }] })).toEqual({
    removed: 0,
  });
  expect(await client.cancelOrders({ orders: [{ order: 'o1', user: 'ann', item: 'B' }] })).toEqual({ removed: 1 });
  expect(await client.cancelOrders({ orders: [{ order: 'o1' }, { order: 'o3' }] })).toEqual({ removed: 3 });
  expect(await service.exported()).toMatchObject([{ user: 'account', order: 'o2' }]);
  await client.eraseUser({ user: 'account' });
  expect(JSON.stringify(await service.rows('ratings'))).not.toMatch(/"ann"|account/);
});

test('a browser cannot record a refund', async () => {
  const { request } = await startService();
  const response = await request('POST', '/v1/me/events', { events: [{ item: 'A', type: 'Refund' }] }, 'ann');
  expect(response).toMatchObject({ status: 400, body: { field: 'events[0].type' } });
});

test('a view with quantity 0 is a view', async () => {
  const { client } = await startServiceWith([{ user: 'ann', item: 'A', type: 'view', quantity: 0 }], SETTINGS);
  expect(getIds(await client.popular({ fill: false }))).toEqual(['A']);
});
