import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseVisitorId } from '../../shared/domain/visitors.ts';
import { readItems } from '../../shared/io/index.ts';
import { getFixturePath, writeInputFile } from '../fixtures/files/read.ts';
import { createWooOrder, createWooProduct, signDelivery, VISITOR_ID } from '../fixtures/webhooks.ts';
import { listPermutations, startShop } from '../support/webhooks.ts';

const ORDERS_CSV = readFileSync(getFixturePath('woocommerce-row-per-order.csv'), 'utf8').split('\n502')[0];
const LATER = '2025-04-01T00:00:00';

test('the unsigned ping succeeds and stores nothing, and any other unsigned body is rejected', async () => {
  const shop = await startShop('woocommerce');
  expect((await shop.post({ method: 'POST', body: 'webhook_id=3' })).status).toBe(200);
  expect((await shop.post({ method: 'POST', body: JSON.stringify(createWooOrder()) })).status).toBe(401);
  expect((await shop.post(signDelivery('woocommerce', 'order.created', createWooOrder(), 'other'))).status).toBe(401);
  expect(await shop.rows('ratings')).toEqual([]);
});

test.each([
  ['completed', 2],
  ['refunded', 4],
  ['cancelled', 0],
])('a %s order gives the events of its CSV export', async (status, eventCount) => {
  const [live, imported] = [await startShop('woocommerce'), await startShop('woocommerce')];
  await live.deliver('order.updated', createWooOrder({ status, date_modified_gmt: LATER }));
  await live.deliver('order.created', createWooOrder({ status: 'processing' }));
  await imported.importFile(writeInputFile(ORDERS_CSV.replace('completed', status)));
  expect(await imported.listEvents()).toHaveLength(eventCount);
  expect(await live.listEvents()).toEqual(await imported.listEvents());
  expect(JSON.stringify(await live.rows('ratings'))).not.toMatch(/example\.com|Secret Street/);
});

test("an export in the shop's time zone, without the guest's visitor, does not double a refunded order", async () => {
  const csv = ORDERS_CSV.replace('10:15:00,wc-completed,ch_1,7,7', '05:15,wc-refunded,ch_1,0,0');
  const meta_data = [{ id: 1, key: '_alsoliked_visitor', value: VISITOR_ID }];
  const steps = [
    (shop) => shop.importFile(writeInputFile(csv)),
    (shop) => shop.deliver('order.updated', createWooOrder({ status: 'refunded', customer_id: 0, meta_data })),
  ];
  for (const permutation of listPermutations(steps)) {
    const shop = await startShop('woocommerce');
    for (const step of permutation) await step(shop);
    const expected = { user: parseVisitorId(VISITOR_ID), at: '2025-03-04T10:15:00.000Z' };
    expect(await shop.listEvents()).toMatchObject(Array(4).fill(expected));
  }
});

test("a guest's order reaches the visitor's account only if the merge came after it", async () => {
  const shop = await startShop('woocommerce');
  const meta_data = [{ id: 1, key: '_alsoliked_visitor', value: VISITOR_ID }];
  await shop.client.import({ merges: [{ from: parseVisitorId(VISITOR_ID), into: '7', at: '2025-03-10' }] });
  await shop.deliver('order.created', createWooOrder({ customer_id: 0, meta_data }));
  const laterOrder = createWooOrder({ id: 502, number: '502', customer_id: 0, meta_data, date_created_gmt: LATER });
  await shop.deliver('order.created', laterOrder);
  expect((await shop.listEvents()).map(({ user }) => user)).toEqual(['7', '7', undefined, undefined]);
});

test("an earlier shop's order with the same number is left alone", async () => {
  const shop = await startShop('woocommerce');
  await shop.client.import({ events: [{ user: 'old', order: '501', item: 'OLD', quantity: 1, at: '2020-01-01' }] });
  await shop.deliver('order.created', createWooOrder());
  await shop.deliver('order.deleted', { id: 501 });
  expect(await shop.listLines()).toEqual(['501 OLD 1']);
});

test('an order follows its states: created empty, failed, paid, renumbered, trashed and restored', async () => {
  const shop = await startShop('woocommerce');
  await shop.deliver('order.updated', createWooOrder({ status: 'pending' }));
  await shop.deliver('order.created', createWooOrder({ status: 'pending', line_items: [] }));
  expect(await shop.listLines()).toEqual(['501 32 1', '501 MUG 2']);
  await shop.deliver('order.updated', createWooOrder({ status: 'failed' }));
  expect(await shop.listLines()).toEqual([]);
  await shop.deliver('order.updated', createWooOrder({ date_modified_gmt: '2025-03-05T00:00:00' }));
  const renumbered = createWooOrder({ number: 'W-1', date_modified_gmt: LATER });
  await shop.deliver('order.updated', renumbered);
  expect(await shop.listLines()).toEqual(['W-1 32 1', 'W-1 MUG 2']);
  await shop.deliver('order.deleted', { id: 501 });
  await shop.deliver('order.updated', renumbered);
  expect(await shop.listLines()).toEqual([]);
  await shop.deliver('order.restored', renumbered);
  expect(await shop.listLines()).toEqual(['W-1 32 1', 'W-1 MUG 2']);
});

test("customer.deleted erases the customer's orders, and one that is delivered afterwards", async () => {
  const shop = await startShop('woocommerce');
  await shop.deliver('order.created', createWooOrder());
  await shop.deliver('customer.deleted', { id: 7 });
  await shop.deliver('order.updated', createWooOrder({ date_modified_gmt: LATER }));
  await shop.deliver('order.created', createWooOrder({ id: 502, number: '502' }));
  expect(await shop.listEvents()).toEqual([]);
});

test('a product gives the entry of the CSV export, with its permalink', async () => {
  const shop = await startShop('woocommerce');
  await shop.deliver('product.created', createWooProduct({ alsoliked_category_paths: ['Home > Kitchen', 'Gifts'] }));
  const [exported] = await readItems(getFixturePath('woocommerce-products.csv'), {});
  const data = { ...exported.data, url: 'https://example.com/product/mug/' };
  expect((await shop.getCatalog()).MUG).toEqual({ ...exported, data });
});

test('stock, the end of a sale and deletion reach the catalog, and an older update does not', async () => {
  const shop = await startShop('woocommerce');
  const onSale = createWooProduct({ on_sale: true, sale_price: '5', stock_status: 'outofstock' });
  await shop.deliver('product.updated', onSale);
  expect((await shop.getCatalog()).MUG).toMatchObject({ hidden: true, attributes: { price: 5 } });
  await shop.deliver('product.updated', createWooProduct({ date_modified_gmt: LATER, tags: [] }));
  await shop.deliver('product.updated', onSale);
  const { hidden, attributes } = (await shop.getCatalog()).MUG;
  expect([hidden, attributes]).toEqual([false, { price: 9.5, 'Regular price': 9.5 }]);
  await shop.deliver('product.deleted', { id: 31 });
  await shop.deliver('product.deleted', { id: 999 });
  expect(Object.values(await shop.getCatalog())).toMatchObject([{ id: 'MUG', hidden: true }]);
});

test('variations join their product in any order of arrival, with their own SKU or an inherited one', async () => {
  const createVariation = (id, sku, stock_status) =>
    createWooProduct({
      id,
      sku,
      stock_status,
      type: 'variation',
      parent_id: 32,
      alsoliked_parent: sku === 'CANDLE' ? sku : null,
    });
  const products = [
    createWooProduct({ id: 32, sku: 'CANDLE', type: 'variable', name: 'Candle' }),
    createVariation(33, 'CANDLE-L', 'instock'),
    createVariation(34, 'CANDLE', 'outofstock'),
  ];
  for (const permutation of listPermutations(products)) {
    const shop = await startShop('woocommerce');
    for (const product of permutation) await shop.deliver('product.updated', product);
    expect(await shop.getCatalog()).toMatchObject({
      CANDLE: { title: 'Candle', hidden: false },
      'CANDLE-L': { parent: 'CANDLE', hidden: false },
      34: { parent: 'CANDLE', hidden: true },
    });
  }
});
