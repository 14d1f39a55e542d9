import { readFileSync } from 'node:fs';
import { Analytics } from '@segment/analytics-node';
import { expect, test } from 'vitest';
import { encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { parseVisitorId } from '../../shared/domain/visitors.ts';
import { getFixturePath } from '../fixtures/files/read.ts';
import { signDelivery, VISITOR_ID } from '../fixtures/webhooks.ts';
import { listPermutations, startShop } from '../support/webhooks.ts';

/** Returns the messages that Segment's SDK builds for `calls`. Its HTTP client is replaced, so nothing is sent. */
async function buildMessages(...calls) {
  const messages = [];
  const httpClient = async (_, { body }) => {
    messages.push(...JSON.parse(body).batch);
    return new Response();
  };
  const analytics = new Analytics({ writeKey: 'test', host: 'http://127.0.0.1:9', flushAt: 100, httpClient });
  for (const [method, message] of calls) analytics[method](message);
  await analytics.closeAndFlush();
  return messages;
}

const track = (event, properties, fields = {}) => ['track', { userId: 'u1', event, properties, ...fields }];
const PRODUCTS = [{ product_id: 'A', quantity: 2, price: 5 }];

test("messages give the events and merges of Segment's export", async () => {
  const path = getFixturePath('segment.jsonl');
  const [live, imported] = [await startShop('segment'), await startShop('segment')];
  await imported.importFile(path);
  for (const line of readFileSync(path, 'utf8').trim().split('\n')) await live.deliver('', line);
  await live.importFile(path);
  expect(await imported.listEvents()).toHaveLength(4);
  expect(await live.listEvents()).toEqual(await imported.listEvents());
  expect(await live.exported('merges')).toEqual(await imported.exported('merges'));
});

test('a repeated batch records e-commerce events, identify and alias once, and no personal data', async () => {
  const shop = await startShop('segment');
  const recommendationId = encodeRecommendationId({ placement: 'home' });
  const anonymous = { userId: undefined, anonymousId: 'anonymous-1' };
  await shop.client.record({ events: [{ user: parseVisitorId(VISITOR_ID), item: 'V', type: 'view' }] });
  const messages = await buildMessages(
    track('Product List Viewed', { recommendationId, products: PRODUCTS }, anonymous),
    track('Product Clicked', { product_id: 'A', recommendationId, email: 'ada@example.com' }, anonymous),
    track('Product Added', { sku: 'B', quantity: 1 }, { userId: 'old' }),
    track('Product Reviewed', { product_id: 'C', rating: '5' }),
    track('Newsletter Opened', { product_id: 'D' }),
    ['page', { userId: 'u1', name: 'Home' }],
    ['identify', { ...anonymous, userId: 'u1', traits: { email: 'ada@example.com', _alsoliked_visitor: VISITOR_ID } }],
    ['alias', { previousId: 'old', userId: 'u1' }],
  );
  await shop.deliver('', messages);
  await shop.deliver('', messages);
  expect(await shop.listEvents()).toMatchObject([
    { user: 'u1', item: 'A', type: 'view', recommendationId },
    { user: 'u1', item: 'B', type: 'cart' },
    { user: 'u1', item: 'C', rating: 5 },
    { user: 'u1', item: 'V' },
  ]);
  expect(await shop.exported('impressions')).toMatchObject([{ user: 'u1', items: ['A'] }]);
  expect(JSON.stringify(await shop.rows('ratings'))).not.toContain('example.com');
});

test('a batch needs a signature of its whole body', async () => {
  const shop = await startShop('segment');
  const messages = await buildMessages(...['A', 'B'].map((product_id) => track('Product Viewed', { product_id })));
  const response = await shop.post({ ...signDelivery('segment', '', messages[0]), body: JSON.stringify(messages) });
  expect(await response.json()).toMatchObject({ status: 401, detail: expect.stringContaining('first message') });
  expect(await shop.listEvents()).toEqual([]);
  const { headers, ...signed } = signDelivery('segment', '', messages);
  expect((await shop.post({ ...signed, headers: { 'x-segment-signature': headers['x-signature'] } })).status).toBe(200);
  expect(await shop.listEvents()).toHaveLength(2);
});

test('an invalid message is reported, and the rest of its batch is stored', async () => {
  const shop = await startShop('segment');
  const messages = await buildMessages(
    track('Product Reviewed', { product_id: 'A', rating: 11 }),
    track('Product Viewed', { product_id: 'B' }),
  );
  const rejected = [{ index: 0, detail: expect.stringContaining('rating') }];
  expect(await shop.deliver('', messages)).toEqual({ applied: 1, rejected });
  expect((await shop.post(signDelivery('segment', '', messages[0]))).status).toBe(400);
});

test('completion, refund and cancellation give one result in any order of arrival', async () => {
  const [completed, reloaded, refunded, cancelled] = await buildMessages(
    ...[
      ['Order Completed', PRODUCTS],
      ['Order Completed', PRODUCTS],
      ['Order Refunded', [{ product_id: 'A', quantity: 1 }]],
      ['Order Cancelled', PRODUCTS],
    ].map(([event, products], index) =>
      track(event, { order_id: 'o1', products }, { timestamp: new Date(Date.UTC(2025, 0, 1 + index)) }),
    ),
  );
  for (const permutation of listPermutations([completed, reloaded, refunded])) {
    const shop = await startShop('segment');
    for (const message of permutation) await shop.deliver('', message);
    expect(await shop.listEvents()).toMatchObject([
      { quantity: -1, at: refunded.timestamp },
      { quantity: 2, at: completed.timestamp },
    ]);
    await shop.deliver('', [cancelled, ...permutation]);
    expect(await shop.listEvents()).toEqual([]);
  }
});
