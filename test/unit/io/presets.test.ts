import { describe, expect, test } from 'vitest';
import { parseItems, readRecords, writeInputFile } from '../../fixtures/files/read.ts';

function summarize(events) {
  return events.map(({ type, user = '', item, order = '', quantity = '' }) =>
    [type, user, item, order, quantity].join(),
  );
}

function listHidden(entries) {
  return entries.filter(({ hidden }) => hidden).map(({ id }) => id);
}

describe('order statuses', () => {
  test('a cancelled order gives one cancellation, and a cancelled line names its item', async () => {
    const orders = await readRecords(
      writeInputFile('order,user,item,Order Status\n1,u,A,cancelled\n1,,B,\n2,u,A,paid\n'),
    );
    expect(orders.cancellations).toEqual([{ user: 'u', order: '1' }]);
    const lines = await readRecords(writeInputFile('order,user,item,status\n1,u,A,cancelled\n1,u,B,shipped\n'));
    expect(lines.cancellations).toEqual([{ user: 'u', order: '1', item: 'A' }]);
    expect(summarize(lines.events)).toEqual(['purchase,u,B,1,']);
  });

  test('a refunded order gives a refund of each line, and a partly refunded one stays', async () => {
    const header = 'Name,Financial Status,Lineitem quantity,Lineitem sku';
    const { events } = await readRecords(
      writeInputFile(`${header}\n#1,refunded,2,A\n#1,,1,B\n#2,partially_refunded,1,A\n`),
    );
    expect(events.map(({ item, quantity }) => `${item}${quantity}`)).toEqual(['A2', 'A-2', 'B1', 'B-1', 'A1']);
  });

  test('an order line with stars is a purchase with a rating, and 0 is no rating', async () => {
    const { events } = await readRecords(writeInputFile('order,user,item,stars\n1,u,A,5\n1,u,B,0\n'));
    expect(events.map(({ type, rating }) => [type, rating])).toEqual([
      ['purchase', 5],
      ['purchase', undefined],
    ]);
  });

  test('Magento lines that repeat their parent are left out', async () => {
    const { events } = await readRecords(
      writeInputFile('item_id,order_id,parent_item_id,sku,qty_ordered\n1,9,,A-S,1.0000\n2,9,1,A-S,1.0000\n'),
    );
    expect(summarize(events)).toEqual(['purchase,,A-S,9,1']);
  });
});

describe('identity', () => {
  test("Segment's identify and alias give merges, and its cancelled order a cancellation", async () => {
    const timestamp = '2024-01-01T00:00:00Z';
    const calls = [
      { type: 'identify', userId: 'u', anonymousId: 'a', timestamp },
      { type: 'alias', userId: 'u', previousId: 'b', timestamp },
      { type: 'page', anonymousId: 'c', properties: { product_id: 'A' } },
      { type: 'track', event: 'Order Cancelled', userId: 'u', properties: { order_id: 'o' } },
    ];
    const { events, merges, cancellations } = await readRecords(
      writeInputFile(calls.map((call) => JSON.stringify(call)).join('\n')),
    );
    expect(merges).toEqual(['a', 'b'].map((from) => ({ from, into: 'u', at: Date.parse(timestamp) })));
    expect([events, cancellations]).toEqual([[], [{ user: 'u', order: 'o' }]]);
  });

  test('session ids and short visitor numbers are not merged', async () => {
    expect((await readRecords(writeInputFile('user,session_id,item\nu,s-1,A\n'))).merges).toEqual([]);
    expect((await readRecords(writeInputFile('user,visitor_id,item\n2,1,A\n'))).merges).toEqual([]);
  });
});

describe.concurrent('catalog exports', () => {
  test('WooCommerce: translated headings are read, or rejected', async () => {
    const rows =
      '1,simple,A,1,visible,1,"Pots\\, Pans, Uncategorized"\n2,simple,B,-1,visible,1,\n3,simple,C,1,visible,0,\n';
    const entries = await parseItems(
      `ID,Typ,Artikelnummer,Veröffentlicht,Sichtbarkeit im Katalog,Vorrätig?,Kategorien\n${rows}`,
    );
    expect([listHidden(entries), entries[0].categories]).toEqual([['B', 'C'], ['Pots, Pans']]);
    await expect(parseItems(`ID,Rodzaj,SKU,Opublikowano,Widoczność,W magazynie?,Kategorie\n${rows}`)).rejects.toThrow(
      /published=NAME/,
    );
  });

  test('Magento: a store view does not replace the default row', async () => {
    expect(await parseItems('sku,store_view_code,name\nA,,Mug\nA,de,Tasse\nB,de,Krug\n')).toEqual([
      { id: 'A', title: 'Mug' },
      { id: 'B', title: 'Krug' },
    ]);
  });

  test('BigCommerce: variants follow their product', async () => {
    const header =
      'Item Type,Product ID,Product Name,Product Code/SKU,Price,Sale Price,Product Visible?,Track Inventory,Current Stock Level,Category';
    const rows =
      'Product,1,Tee,T,20,0,Y,by option,0,Men/Tops;Sale\n  SKU,7,[S]Size=S,T-S,,,,,0,\n  Rule,8,,T-S,,,,,,\nProduct,2,Cap,,9,5,N,none,0,\n';
    expect(await parseItems(`${header}\n${rows}`)).toEqual([
      { id: 'T', title: 'Tee', categories: ['Men > Tops', 'Sale'], attributes: { price: 20 }, hidden: false },
      { id: 'T-S', parent: 'T', hidden: true },
      { id: '2', title: 'Cap', attributes: { price: 5 }, hidden: true },
    ]);
  });

  test('Square and Etsy: SKUs are variants of the named product', async () => {
    const square = await parseItems(
      'Token,Item Name,Variation Name,SKU,Price,Archived,Current Quantity Stall\nK1,Tea,Regular,,3,N,\nK2,Bun,Regular,BUN-1,2,N,0\n',
    );
    expect(square.map(({ id, parent, hidden }) => [id, parent, hidden])).toEqual([
      ['Tea', undefined, false],
      ['Bun', undefined, false],
      ['BUN-1', 'Bun', true],
    ]);
    const etsy = await parseItems('TITLE,PRICE,CURRENCY_CODE,QUANTITY,IMAGE1,SKU\nRing,32,GBP,5,/1.jpg,"R-S,R-M"\n');
    expect(etsy.map(({ id, parent }) => [id, parent])).toEqual([
      ['Ring', undefined],
      ['R-S', 'Ring'],
      ['R-M', 'Ring'],
    ]);
  });

  test.each([
    'id,stock\nA,3\nB,0\n',
    'id,status\nA,active\nB,draft\n',
    'id,visibility\nA,visible\nB,hidden\n',
    'id,Zustand\nA,in stock\nB,sold out\n',
    'id,is_active\nA,TRUE\nB,FALSE\n',
  ])('%j hides B', async (text) => {
    expect(listHidden(await parseItems(text))).toEqual(['B']);
  });

  test('a status or quantity of another kind is an attribute', async () => {
    expect(await parseItems('id,status,quantity\nA,Released,500 g\n')).toEqual([
      { id: 'A', attributes: { status: 'Released', quantity: '500 g' } },
    ]);
  });

  test('blank cells are omitted, dates give createdAt, and long numbers stay exact', async () => {
    expect(await parseItems('id,title,price,brand,created_at\nB,,35,,2024-03-01\nC,,,,0000-00-00\n')).toMatchObject([
      { id: 'B', attributes: { price: 35 }, createdAt: expect.anything() },
      { id: 'C' },
    ]);
    expect(await parseItems('id,title,price\nB,,\n')).toEqual([{ id: 'B' }]);
    const record = '{"id":12345678901234567891,"data":{"n":12345678901234567891},"code":-12345678901234567891}';
    const long = '12345678901234567891';
    for (const text of [record, `[${record}]`]) {
      expect(await parseItems(text)).toEqual([{ id: long, data: { n: long }, attributes: { code: `-${long}` } }]);
    }
  });
});
