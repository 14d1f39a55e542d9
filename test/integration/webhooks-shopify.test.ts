import { CONNECTION_RESET } from '../support/dynamodb-proxy.ts';
import '@shopify/shopify-api/adapters/web-api';
import { readFileSync } from 'node:fs';
import { ApiVersion, LogSeverity, shopifyApi } from '@shopify/shopify-api';
import { describe, expect, test } from 'vitest';
import { parseVisitorId } from '../../shared/domain/visitors.ts';
import { hashEmail, readItems } from '../../shared/io/index.ts';
import { getExamplePath, writeInputFile } from '../fixtures/files/read.ts';
import {
  createShopifyOrder,
  createShopifyProduct,
  createShopifyRefund,
  createShopifyVariant,
  MUG_LINE,
  SECRET,
  SHIRT_LINE,
  signDelivery,
  VISITOR_ID,
} from '../fixtures/webhooks.ts';
import { advanceClock } from '../support/service.ts';
import { listPermutations, startShop } from '../support/webhooks.ts';

const ORDERS_FILE = getExamplePath('shopify-orders.csv');
const ADA = hashEmail('ada@example.com');
const LATER = '2025-10-21T00:00:00Z';
const WITH_VISITOR = { note_attributes: [{ name: '_alsoliked_visitor', value: VISITOR_ID }] };
const MEDIUM_LINE = { sku: 'SHIRT-M', name: 'Linen shirt - M / Blue', quantity: 1, price: '20.00' };
const EXPORTED_ORDERS = [
  createShopifyOrder(),
  createShopifyOrder({
    id: 6002,
    name: '#1002',
    email: 'bo@example.com',
    customer: null,
    created_at: '2025-10-08T10:00:00+02:00',
    cancelled_at: '2025-10-08T12:00:00+02:00',
    line_items: [MEDIUM_LINE, MUG_LINE],
  }),
  createShopifyOrder({
    id: 6003,
    name: '#1003',
    email: '',
    customer: null,
    created_at: '2025-10-19T18:30:00+02:00',
    line_items: [MEDIUM_LINE, { sku: null, name: 'Candle - Large', quantity: 1, price: '14.00' }],
  }),
];

describe('signatures', () => {
  const sdk = shopifyApi({
    apiKey: 'key',
    apiSecretKey: SECRET,
    hostName: 'example.com',
    apiVersion: Object.values(ApiVersion).at(-2),
    isEmbeddedApp: false,
    logger: { level: LogSeverity.Error },
  });
  // The whitespace and the escape would not survive parsing and serializing.
  const body = JSON.stringify(createShopifyOrder({ note: 'é' }), null, 1).replace('Linen', '\\u004cinen');
  const signed = signDelivery('shopify', 'orders/create', body);
  const withSignature = (value) => ({ ...signed, headers: { ...signed.headers, 'x-shopify-hmac-sha256': value } });

  test.each([
    ['the raw body', signed, true],
    ['another secret', signDelivery('shopify', 'orders/create', body, 'other'), false],
    ['a changed body', { ...signed, body: body.replace('9.00', '1.00') }, false],
    ['a truncated signature', withSignature(signed.headers['x-shopify-hmac-sha256'].slice(0, 20)), false],
    ['no signature', withSignature(''), false],
  ])("with %s the route agrees with Shopify's SDK", async (_, options, isValid) => {
    const shop = await startShop('shopify');
    const rawRequest = new Request('https://example.com/', options);
    expect((await sdk.webhooks.validate({ rawBody: options.body, rawRequest })).valid).toBe(isValid);
    expect((await shop.post(options)).status).toBe(isValid ? 200 : 401);
    expect((await shop.rows('ratings')).length > 0).toBe(isValid);
  });

  test('an unused topic is acknowledged, and a malformed payload is rejected by field', async () => {
    const shop = await startShop('shopify');
    expect(await shop.deliver('themes/publish', { id: 1 })).toEqual({ applied: 0 });
    const response = await shop.post(signDelivery('shopify', 'orders/create', createShopifyOrder({ created_at: 'x' })));
    expect(await response.json()).toMatchObject({ status: 400, field: 'created_at' });
    expect((await shop.post(signDelivery('shopify', 'orders/create', '<order/>'))).status).toBe(400);
  });
});

describe('orders', () => {
  test('deliveries and the CSV export give the same events, and together double nothing', async () => {
    const [live, imported] = [await startShop('shopify'), await startShop('shopify')];
    const deliverAll = (shop) => Promise.all(EXPORTED_ORDERS.map((order) => shop.deliver('orders/updated', order)));
    await deliverAll(live);
    await imported.importFile(ORDERS_FILE);
    const expected = await imported.listEvents();
    expect(expected).toHaveLength(4);
    expect(await live.listEvents()).toEqual(expected);
    expect(await live.importFile(ORDERS_FILE)).toEqual({ stored: 4, skipped: 0 });
    await deliverAll(imported);
    expect([await live.listEvents(), await imported.listEvents()]).toEqual([expected, expected]);
    expect(JSON.stringify(await live.rows('ratings'))).not.toMatch(/example\.com|Secret Street/i);
  });

  test('refunds add up to the events of the refunded order in the export, in any order of arrival', async () => {
    const imported = await startShop('shopify');
    const csv = readFileSync(ORDERS_FILE, 'utf8').replace('paid', 'refunded').split('#1002')[0];
    const path = writeInputFile(csv);
    await imported.importFile(path);
    const expected = await imported.listEvents();
    expect(expected).toHaveLength(4);
    const secondRefund = createShopifyRefund(2, SHIRT_LINE, 1);
    secondRefund.refund_line_items.push({ quantity: 1, line_item: MUG_LINE });
    const deliveries = [
      ['orders/create', createShopifyOrder()],
      ['refunds/create', createShopifyRefund(1, SHIRT_LINE, 1)],
      ['refunds/create', secondRefund],
    ];
    for (const permutation of listPermutations(deliveries)) {
      const shop = await startShop('shopify');
      for (const delivery of [...permutation, permutation[0]]) await shop.deliver(...delivery);
      expect(await shop.listEvents()).toEqual(expected);
      await shop.importFile(path);
      expect(await shop.listEvents()).toEqual(expected);
    }
  });

  test('a partial refund counts once, whether it comes alone or inside the order', async () => {
    const shop = await startShop('shopify');
    const refund = createShopifyRefund(1, SHIRT_LINE, 1);
    await shop.deliver('refunds/create', refund);
    expect(await shop.listLines()).toEqual([]);
    await shop.deliver('orders/updated', createShopifyOrder({ refunds: [refund], updated_at: LATER }));
    expect(await shop.deliver('orders/create', createShopifyOrder())).toEqual({ applied: 0 });
    await shop.importFile(ORDERS_FILE);
    expect((await shop.listLines()).slice(0, 3)).toEqual(['#1001 MUG 1', '#1001 SHIRT-S -1', '#1001 SHIRT-S 2']);
  });

  test.each([
    ['orders/cancelled', createShopifyOrder({ cancelled_at: LATER, updated_at: LATER })],
    ['orders/cancelled', createShopifyOrder({ cancelled_at: LATER })],
    ['orders/delete', { id: 6001 }],
  ])('after %s neither an older delivery, a refund nor an old export restores the order', async (...cancellation) => {
    const creation = ['orders/create', createShopifyOrder()];
    for (const deliveries of listPermutations([creation, cancellation])) {
      const shop = await startShop('shopify');
      for (const delivery of [...deliveries, creation]) await shop.deliver(...delivery);
      await shop.deliver('refunds/create', createShopifyRefund(1, MUG_LINE, 1));
      expect(await shop.importFile(ORDERS_FILE)).toEqual({ stored: 2, skipped: 2 });
      expect(await shop.listLines()).toEqual(['#1003 Candle - Large 1', '#1003 SHIRT-M 1']);
    }
  });

  test('of concurrent deliveries the newest stands', async () => {
    const shop = await startShop('shopify');
    const createEdit = (quantity) =>
      createShopifyOrder({ updated_at: `2025-10-2${quantity}T00:00:00Z`, line_items: [{ ...MUG_LINE, quantity }] });
    await Promise.all([2, 4, 1, 3].map((quantity) => shop.deliver('orders/updated', createEdit(quantity))));
    expect(await shop.listLines()).toEqual(['#1001 MUG 4']);
  });

  test('a delivery that fails part of the way is completed by its retry', async () => {
    const shop = await startShop('shopify');
    shop.intercept = (call, proceed) =>
      JSON.stringify(call).includes('SHIRT-S') ? Promise.reject(CONNECTION_RESET) : proceed();
    expect((await shop.post(signDelivery('shopify', 'orders/create', createShopifyOrder()))).status).toBe(503);
    shop.intercept = undefined;
    await shop.deliver('orders/create', createShopifyOrder());
    expect(await shop.listLines()).toEqual(['#1001 MUG 1', '#1001 SHIRT-S 2']);
  });

  test('an undone import can be imported again, and a test order is not recorded', async () => {
    const shop = await startShop('shopify');
    await shop.deliver('orders/create', createShopifyOrder());
    await shop.deliver('orders/create', createShopifyOrder({ id: 9, name: '#9', test: true }));
    await shop.client.undoImport({ events: await shop.listEvents() });
    expect(await shop.listLines()).toEqual([]);
    await shop.importFile(ORDERS_FILE);
    expect(await shop.listLines()).toHaveLength(4);
  });

  test("the visitor's clicks join the buyer, and the attribute cannot name an account", async () => {
    const shop = await startShop('shopify');
    const at = '2025-10-07T07:00:00Z';
    const events = [parseVisitorId(VISITOR_ID), 'victim'].map((user) => ({ user, item: 'MUG', type: 'like', at }));
    await shop.client.record({ events });
    await shop.deliver('orders/create', createShopifyOrder(WITH_VISITOR));
    const note_attributes = [{ name: '_alsoliked_visitor', value: 'victim' }];
    await shop.deliver('orders/create', createShopifyOrder({ id: 2, name: '#2', note_attributes }));
    const likes = (await shop.listEvents()).filter(({ type }) => type === 'like');
    expect(likes.map(({ user }) => user).sort()).toEqual([ADA, 'victim'].sort());
  });
});

describe('erasure', () => {
  test.each([
    ['customers/delete', { id: 77 }],
    ['customers/redact', { customer: { id: 77, email: 'ada@example.com' }, orders_to_redact: [6001] }],
  ])('%s erases the customer, before or after the order, and only once', async (...erasure) => {
    const creation = ['orders/create', createShopifyOrder(WITH_VISITOR)];
    for (const deliveries of listPermutations([creation, erasure])) {
      const shop = await startShop('shopify');
      const events = [{ user: parseVisitorId(VISITOR_ID), item: 'MUG', at: '2025-10-07T07:00:00Z' }];
      await shop.client.record({ events });
      for (const delivery of [...deliveries, creation]) await shop.deliver(...delivery);
      expect(await shop.listEvents()).toEqual([]);
      expect(JSON.stringify(await shop.rows('ratings'))).not.toMatch(new RegExp(`${ADA}|shopify:77|visitor:`));
      advanceClock(1000);
      await shop.client.record({ events: [{ user: ADA, item: 'new' }] });
      await shop.deliver(...erasure);
      expect(await shop.listEvents()).toMatchObject([{ item: 'new' }]);
    }
  });

  test('it reaches imported orders and an earlier address through customers/update', async () => {
    const shop = await startShop('shopify');
    await shop.importFile(ORDERS_FILE);
    await shop.deliver('customers/update', { id: 77, email: 'ada@example.com', updated_at: '2025-11-01T00:00:00Z' });
    await shop.deliver('customers/update', { id: 77, email: 'new@example.com', updated_at: '2025-12-01T00:00:00Z' });
    await shop.deliver('customers/delete', { id: 77 });
    expect(await shop.listLines()).toEqual(['#1003 Candle - Large 1', '#1003 SHIRT-M 1']);
  });
});

describe('products', () => {
  const listUnlisted = async (shop, ...item) =>
    (await shop.client.getItems({ item })).listings.filter(({ listed }) => !listed).map(({ id }) => id);

  test('a delivery gives the entries of the CSV export', async () => {
    const [live, imported] = [await startShop('shopify'), await startShop('shopify')];
    await live.deliver('products/create', createShopifyProduct());
    const items = (await readItems(getExamplePath('shopify-products.csv'), {})).slice(0, 3);
    await imported.client.patchItems({ items: items.map((item) => ({ ...item, hiddenBy: 'feed' })) });
    expect(await live.getCatalog()).toEqual(await imported.getCatalog());
    expect(await listUnlisted(live, 'linen-shirt', 'SHIRT-S', 'SHIRT-M')).toEqual(['SHIRT-M']);
  });

  test('an older update does not replace a newer one, nor undo a deletion or a manual hide', async () => {
    const shop = await startShop('shopify');
    const variants = [createShopifyVariant('SHIRT-M', 'M', '15.00', 3)];
    await shop.deliver('products/create', createShopifyProduct());
    await shop.client.patchItems({ items: [{ id: 'SHIRT-M', hidden: true }] });
    await shop.deliver('products/update', createShopifyProduct({ updated_at: LATER, tags: '', variants }));
    expect(await shop.deliver('products/update', createShopifyProduct())).toEqual({ applied: 0 });
    expect((await shop.getCatalog())['linen-shirt'].attributes).toEqual({ vendor: 'Acme', price: 15 });
    expect(await listUnlisted(shop, 'SHIRT-S', 'SHIRT-M')).toEqual(['SHIRT-S', 'SHIRT-M']);
    await shop.deliver('products/delete', { id: 8001 });
    await shop.deliver('products/update', createShopifyProduct({ updated_at: '2025-12-01T00:00:00Z' }));
    expect((await shop.getCatalog())['linen-shirt'].hidden).toBe(true);
  });

  test('without inventory_management, a quantity of 0 hides only a product that has had stock', async () => {
    const createUpdate = (quantity, updated_at) =>
      createShopifyProduct({
        updated_at,
        variants: [createShopifyVariant('SHIRT-S', 'S', '20.00', quantity, { inventory_management: undefined })],
      });
    const updates = [createUpdate(1, '2025-10-01T00:00:00Z'), createUpdate(0, LATER)];
    for (const [first, second] of listPermutations(updates)) {
      const shop = await startShop('shopify');
      await shop.deliver('products/update', first);
      expect(await listUnlisted(shop, 'linen-shirt')).toEqual([]);
      await shop.deliver('products/update', second);
      expect(await listUnlisted(shop, 'linen-shirt')).toEqual(['linen-shirt']);
    }
  });

  test('a draft copy does not take the SKUs, and a new handle keeps the history of the old one', async () => {
    const shop = await startShop('shopify');
    await shop.deliver('products/create', createShopifyProduct());
    await shop.deliver('products/create', createShopifyProduct({ id: 8002, handle: 'copy', status: 'draft' }));
    expect((await shop.getCatalog())['SHIRT-S'].parent).toBe('linen-shirt');
    await shop.deliver('products/update', createShopifyProduct({ handle: 'shirt', updated_at: LATER }));
    const { listings } = await shop.client.getItems({ item: ['shirt', 'SHIRT-S', 'linen-shirt'] });
    expect(listings.map(({ product, listed }) => `${product} ${listed}`)).toEqual([
      'shirt true',
      'shirt true',
      'shirt false',
    ]);
  });
});
