import { describe, expect, test } from 'vitest';
import { hashEmail, readItems } from '../../../shared/io/index.ts';
import { getExamplePath, getFixturePath, parseEvents, parseItems, readEventFile } from '../../fixtures/files/read.ts';

function createOrderLine(order, user, item, quantity, time, price = undefined) {
  return { order, user, item, quantity, type: 'purchase', at: Date.parse(time), price };
}

describe('Shopify', () => {
  test('orders carry their fields down, hash addresses and leave cancelled ones out', async () => {
    const ada = hashEmail('ada@example.com');
    expect(ada).toBe('b5fc85e55755f9e0d030a10ab4429b6b2944855f9a0d60077fe832becbc41d72');
    expect(await readEventFile(getExamplePath('shopify-orders.csv'))).toEqual([
      createOrderLine('#1001', ada, 'SHIRT-S', 2, '2025-10-07T07:50:26Z', 20),
      createOrderLine('#1001', ada, 'MUG', 1, '2025-10-07T07:50:26Z', 9),
      createOrderLine('#1003', undefined, 'SHIRT-M', 1, '2025-10-19T16:30Z', 20),
      createOrderLine('#1003', undefined, 'Candle - Large', 1, '2025-10-19T16:30Z', 14),
    ]);
  });

  test('products give their variants a parent, and image rows give nothing', async () => {
    const read = await readItems(getExamplePath('shopify-products.csv'), {});
    expect(read.map(({ id, parent, hidden }) => [id, parent, hidden])).toEqual([
      ['linen-shirt', undefined, false],
      ['SHIRT-S', 'linen-shirt', false],
      ['SHIRT-M', 'linen-shirt', true],
      ['enamel-mug', undefined, false],
      ['MUG', 'enamel-mug', false],
      ['candle', undefined, true],
      ['Candle - Large', 'candle', false],
    ]);
    expect(read[0]).toMatchObject({
      title: 'Linen shirt',
      categories: ['Apparel > Shirts', 'Shirt'],
      attributes: { vendor: 'Acme', tags: ['linen', 'summer'], price: 20 },
      data: { url: '/products/linen-shirt', image: 'https://example.com/shirt.jpg' },
    });
    expect(read[2].attributes).toEqual({ Size: 'M', Colour: 'Blue', price: 22.5 });
  });

  test('the newer product columns are read too', async () => {
    const header = 'Title,URL handle,Status,SKU,Price,Inventory quantity,Continue selling when out of stock';
    expect(await parseItems(`${header}\nMug,mug,Active,'0012,9,0,FALSE\n`)).toMatchObject([
      { id: 'mug', title: 'Mug', hidden: false },
      { id: '0012', parent: 'mug', hidden: true },
    ]);
  });

  test('a SKU guarded as text is the same SKU in orders', async () => {
    expect(await parseEvents("Name,Email,Lineitem SKU,Canceled at\n#1,,'0012,\n#2,,A,2025-10-08\n")).toEqual([
      { order: '#1', item: '0012', type: 'purchase' },
    ]);
  });
});

describe('WooCommerce', () => {
  test.each(['woocommerce-orders.csv', 'woocommerce-row-per-order.csv'])('%s', async (name) => {
    expect((await readEventFile(getFixturePath(name))).map(({ price, ...event }) => event)).toEqual([
      createOrderLine('501', '7', 'MUG', 2, '2025-03-04T10:15Z'),
      createOrderLine('501', '7', '32', 1, '2025-03-04T10:15Z'),
      createOrderLine('502', undefined, 'MUG', 1, '2025-03-15T08:00Z'),
    ]);
  });

  test('products', async () => {
    expect(await readItems(getFixturePath('woocommerce-products.csv'), {})).toMatchObject([
      { id: 'MUG', categories: ['Home > Kitchen', 'Gifts'], data: { image: 'https://example.com/mug.jpg' } },
      { id: '32', title: 'Candle', hidden: false },
      { id: 'CANDLE-L', parent: '32', hidden: true },
    ]);
  });

  test('0 is a guest only as the customer of an order', async () => {
    expect(await parseEvents('customer_id,item\n0,A\n')).toMatchObject([{ user: '0' }]);
    expect(await parseEvents('order,user,item\n1,0,A\n')).toMatchObject([{ user: '0' }]);
  });
});

describe('GA4', () => {
  test('nested events give one event per item', async () => {
    expect(await readEventFile(getFixturePath('ga4.jsonl'))).toEqual([
      { user: '1183.1741', item: 'MUG', type: 'view', at: 1741083302500 },
      createOrderLine('T1', '7', 'MUG', 2, '2025-03-04T10:15:04Z'),
      createOrderLine('T1', '7', 'CANDLE', 1, '2025-03-04T10:15:04Z'),
      createOrderLine('T1', '7', 'MUG', -1, '2025-03-05T10:15Z'),
    ]);
  });

  test('a flat table is read too', async () => {
    const header = 'event_date,event_timestamp,event_name,user_pseudo_id,item_id';
    const rows = '20250304,1741083300000000,my_banner,9.1,\n20250304,1741083300000000,add_to_wishlist,9.1,A';
    expect(await parseEvents(`${header}\n${rows}`)).toEqual([
      { user: '9.1', item: 'A', type: 'wishlist', at: 1741083300000 },
    ]);
  });
});

describe('Personalize', () => {
  test('EVENT_VALUE is a rating only where the type says so', async () => {
    const header = 'ITEM_ID,USER_ID,TIMESTAMP,EVENT_VALUE,EVENT_TYPE';
    const rows = '-2996180203100007228,8120125224640029423,1428624000,7.0,RATING\n1,2,1428624000,95.5,watch';
    expect(await parseEvents(`${header}\n${rows}`)).toEqual([
      { user: '8120125224640029423', item: '-2996180203100007228', type: 'rating', rating: 7, at: 1428624000000 },
      { user: '2', item: '1', type: 'watch', at: 1428624000000 },
    ]);
  });

  test('items', async () => {
    expect(await parseItems('ITEM_ID,GENRE,YEAR,CREATION_TIMESTAMP\n1,Comedy|Romance,1995,0\n')).toEqual([
      { id: '1', categories: ['Comedy', 'Romance'], attributes: { YEAR: 1995 } },
    ]);
  });
});

describe('order lines', () => {
  const text = [
    'InvoiceNo,StockCode,Description,Quantity,InvoiceDate,CustomerID,Country',
    '1,A,damaged,-2,2010-12-01 08:26:00,NA,France',
    '2,A,LANTERN,6,2010-12-01 08:26:00,17850.0,France',
    '3,A,LANTERN,1,2010-12-01 08:26:00,,France',
    '4,A,,1,2010-12-01 08:26:00,,France',
  ].join('\n');

  test('keep guests and returns', async () => {
    expect((await parseEvents(text)).slice(0, 2)).toEqual([
      createOrderLine('1', undefined, 'A', -2, '2010-12-01T08:26Z'),
      createOrderLine('2', '17850', 'A', 6, '2010-12-01T08:26Z'),
    ]);
  });

  test('are left out when cancelled, even with no order number', async () => {
    expect(await parseEvents('Customer,SKU,Order Status\n1,A,Cancelled\n1,B,Completed\n')).toMatchObject([
      { item: 'B' },
    ]);
  });

  test('serve as a catalogue, with the usual title and nothing about the buyer', async () => {
    expect(await parseItems(text)).toEqual([{ id: 'A', title: 'LANTERN' }]);
  });
});

describe('item files', () => {
  test('columns become fields, categories and attributes', async () => {
    const text =
      'id;Product;level1;level2;Price;Code;In stock;URL\n1;Mug;Home;Cups;1.250,50 €;007;no;/mug\nTotal;;;;1;;;\n';
    expect(await parseItems(text)).toEqual([
      {
        id: '1',
        title: 'Mug',
        categories: ['Home', 'Cups'],
        attributes: { Price: 1250.5, Code: '007' },
        data: { url: '/mug' },
        hidden: true,
      },
    ]);
  });

  test('JSON is taken as the API takes it', async () => {
    const item = {
      id: 'a',
      title: 'A',
      parent: 'p',
      categories: ['x|y'],
      attributes: { size: 3 },
      data: [1],
      hidden: false,
    };
    expect(await parseItems(JSON.stringify(item))).toEqual([item]);
  });

  test('rows for one item are joined, and a value is not taken for a header', async () => {
    expect(await parseItems('1,Dune,novel\n2,Emma,book\n1,Dune,classic\n')).toEqual([
      { id: '1', title: 'Dune', categories: ['novel', 'classic'] },
      { id: '2', title: 'Emma', categories: ['book'] },
    ]);
  });

  test('a list in a cell is not taken for the delimiter', async () => {
    expect(await parseItems('1::Up::Comedy|Drama\n')).toEqual([
      { id: '1', title: 'Up', categories: ['Comedy', 'Drama'] },
    ]);
  });

  test('a stray quote in TSV is text', async () => {
    expect(await parseItems('id\ttitle\n1\t"Weird" tales\n2\tEmma\n')).toMatchObject([
      { title: '"Weird" tales' },
      { id: '2' },
    ]);
  });

  test.each([
    ['id,price\n1,about 9\n', /line 2: the price in column "price" must be a number/],
    ['id,hidden\n1,perhaps\n', /line 2, column "hidden"/],
    ['id,title\n,Mug\n', /line 2, column "id"/],
  ])('%j is rejected', async (text, message) => {
    await expect(parseItems(text)).rejects.toThrow(message);
  });
});
