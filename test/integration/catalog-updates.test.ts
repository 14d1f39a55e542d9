import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { packJson } from '../../shared/storage/packing.ts';
import { Table } from '../../shared/storage/table.ts';
import { advanceClock, expireCaches, getIds, startLettersService, startService } from '../support/service.ts';

const getItem = async (client, id) => (await client.getItems({ item: [id] })).items[0];

test('PATCH merges attributes and data key by key, and null removes a key', async () => {
  const { client } = await startService();
  await client.putItems({
    items: [
      { id: 'B', title: 'Bee', attributes: { brand: 'Acme', price: 30, sale: true }, data: { image: 'b.png', old: 1 } },
    ],
  });
  await client.patchItems({
    items: [{ id: 'B', attributes: { price: 35, sale: null }, data: { url: '/b', old: null } }],
  });
  expect(await getItem(client, 'B')).toEqual({
    id: 'B',
    title: 'Bee',
    attributes: { brand: 'Acme', price: 35 },
    data: { image: 'b.png', url: '/b' },
    createdAt: expect.any(String),
  });
});

test('concurrent PATCH requests from two processes keep every key', async () => {
  const first = await startService();
  const second = await startService({}, first);
  const patchKeys = async ({ client }, prefix) => {
    for (let index = 0; index < 10; index++) {
      await client.patchItems({ items: [{ id: 'A', attributes: { [prefix + index]: 1 } }] }, { timeLimitMs: 20_000 });
    }
  };
  await Promise.all([patchKeys(first, 'a'), patchKeys(second, 'b')]);
  expect(Object.keys((await getItem(first.client, 'A')).attributes)).toHaveLength(20);
});

test('the size limit applies to the merged field, and a rejected request stores nothing', async () => {
  const { client, request } = await startService();
  const text = 'x'.repeat(9000);
  await client.patchItems({ items: [{ id: 'A', data: { first: text } }] });
  const response = await request('PATCH', '/v1/items', { items: [{ id: 'B' }, { id: 'A', data: { second: text } }] });
  expect(response).toMatchObject({ status: 400, body: { field: 'items[1].data' } });
  expect(getIds(await client.getItems())).toEqual(['A']);
});

test('an unchanged entry is not written again', async () => {
  const service = await startService();
  const items = [{ id: 'A', title: 'Ay', categories: ['x'], attributes: { price: 1 }, data: [1], hidden: true }];
  await service.client.putItems({ items });
  await service.client.deleteItems({ item: ['B'] });
  const rows = await service.rows('catalog');
  advanceClock(60_000);
  expect(await service.client.putItems({ items })).toEqual({ stored: 1 });
  await service.client.patchItems({ items });
  await service.client.deleteItems({ item: ['B'] });
  expect(await service.rows('catalog')).toEqual(rows);
});

test('a new process reads the same entries as the writer, after any sequence of updates', async () => {
  const service = await startService();
  const optional = (arbitrary) => fc.option(arbitrary, { nil: null });
  const patch = fc.record(
    {
      id: fc.constantFrom('a', 'b', 'c'),
      title: optional(fc.constantFrom('x', 'y')),
      parent: optional(fc.constantFrom('a', 'b')),
      attributes: optional(fc.dictionary(fc.constantFrom('p', 'q'), optional(fc.nat(2)))),
      hidden: fc.boolean(),
      deleted: fc.boolean(),
    },
    { requiredKeys: ['id'] },
  );
  const requests = await fc.sample(
    fc.tuple(fc.constantFrom('putItems', 'patchItems'), fc.array(patch, { maxLength: 4 })),
    {
      seed: 1,
      numRuns: 40,
    },
  );
  const reference = await startService();
  const omitTimes = (items) => items.map(({ createdAt: _, ...item }) => item);
  for (const [method, items] of requests) {
    await service.client[method]({ items });
    for (const item of items) await reference.client[method]({ items: [item] });
    const reader = await startService({}, service);
    expect(omitTimes(await reader.exported('items'))).toEqual(omitTimes(await reference.exported('items')));
  }
});

test('createdAt defaults to the first write, takes any time format, and works in filters', async () => {
  const { client, request } = await startLettersService({ catalogOnly: true }, [
    { id: 'A', createdAt: '1965-03-01' },
    { id: 'B', createdAt: 20200105, attributes: { released: '2021-06-01T10:00:00Z' } },
    { id: 'C', createdAt: '2020-01-05T23:30:00+00:00' },
    { id: 'D' },
  ]);
  const { createdAt } = await getItem(client, 'D');
  expect(Math.abs(Date.parse(createdAt) - Date.now())).toBeLessThan(60_000);
  advanceClock(86_400_000);
  await client.putItems({ items: [{ id: 'D', title: 'Dee' }] });
  expect(await getItem(client, 'D')).toMatchObject({ createdAt });
  expect(await getItem(client, 'A')).toMatchObject({ createdAt: '1965-03-01T00:00:00.000Z' });

  const filterIds = async (filter) => getIds(await client.popular({ filter: [filter] })).join('');
  expect(await filterIds('createdAt<1970-01-01')).toBe('A');
  expect(await filterIds('createdAt=2020-01-05')).toBe('BC');
  expect(await filterIds('createdAt<=2020-01-05')).toBe('ABC');
  expect(await filterIds('createdAt>2020-01-05T12:00:00Z')).toBe('CD');
  expect(await filterIds('released>=2021-06-01')).toBe('B');
  expect((await request('GET', '/v1/popular?filter=createdAt>2020')).status).toBe(400);
  expect((await request('PUT', '/v1/items', { items: [{ id: 'A', createdAt: 'soon' }] })).status).toBe(400);
});

test('a deleted item stays out until a PUT with a title', async () => {
  const { client } = await startLettersService({}, [{ id: 'B', title: 'Bee' }]);
  expect(await client.deleteItems({ item: ['B', 'B', 'typo'] })).toEqual({ removed: 1 });
  expect(await client.deleteItems({ item: ['B'] })).toEqual({ removed: 0 });
  const skipped = { stored: 0, skipped: [{ id: 'B', reason: 'deleted' }] };
  for (const patch of [{ attributes: { price: 1 } }, { hidden: true }, { hidden: false }]) {
    expect(await client.putItems({ items: [{ id: 'B', ...patch }] })).toEqual(skipped);
  }
  expect(await client.patchItems({ items: [{ id: 'B', title: 'From a feed' }] })).toEqual(skipped);
  expireCaches();
  expect(getIds(await client.popular())).not.toContain('B');
  await client.putItems({ items: [{ id: 'B', title: 'New' }] });
  expireCaches();
  expect((await client.popular()).items[1]).toMatchObject({ id: 'B', title: 'New' });
});

test('hiding and showing an unknown id creates no item, and purge leaves no tombstone', async () => {
  const { client, exported } = await startLettersService();
  const before = await client.popular();
  await client.putItems({ items: [{ id: 'typo', hidden: true }] });
  await client.putItems({ items: [{ id: 'typo', hidden: false }] });
  expect(await client.putItems({ items: [{ id: 'typo', hidden: false }] })).toEqual({
    stored: 0,
    skipped: [{ id: 'typo', reason: 'not-in-catalog' }],
  });
  await client.putItems({ items: [{ id: 'B', title: 'Bee' }] });
  expect(await client.deleteItems({ item: ['B'], purge: true })).toEqual({ removed: 1 });
  expireCaches();
  expect(await client.popular()).toEqual(before);
  expect(await exported('items')).toEqual([]);
});

test('format 1 entries export unchanged, and only an explicit value shows one that is hidden', async () => {
  const { client, database, tables, exported } = await startService();
  const items = [
    { id: 'A', title: 'x'.repeat(15_900), data: 'y'.repeat(15_900) },
    { id: 'B', hidden: true },
    { id: 'C', hidden: true },
  ];
  await new Table(database, tables.catalog).put({ pk: 'log', sk: '000000000001', d: packJson(items) });
  expect(await exported('items')).toEqual(items);
  expect(await (await startService()).client.patchItems({ items })).toEqual({ stored: 3 });

  const show = (id, hiddenBy) => client.patchItems({ items: [{ id, hidden: false, hiddenBy }] });
  expect(await show('B', 'absence')).toEqual({ stored: 1, stillHidden: ['B'] });
  expect(await show('B', 'feed')).toEqual({ stored: 1 });
  await client.patchItems({ items: [{ id: 'C', hidden: true, hiddenBy: 'absence' }] });
  expect(await show('C', 'absence')).toEqual({ stored: 1 });
});

describe('a number that a double would round', async () => {
  const { request } = await startService();
  const send = (method, fields) => request(method, '/v1/items', `{"items": [{"id": "ok"}, {"id": "A", ${fields}}]}`);

  test.each([
    ['"data": 12345678901234567891', 'items[1].data'],
    ['"data": {"codes": [1, 9007199254740993]}', 'items[1].data.codes[1]'],
    ['"attributes": {"gtin": -12345678901234567891}', 'items[1].attributes.gtin'],
    ['"attributes": {"pi": 3.14159265358979323846}', 'items[1].attributes.pi'],
    ['"data": 1e999', 'items[1].data'],
  ])('is rejected: %s', async (fields, field) => {
    for (const method of ['PUT', 'PATCH'])
      expect(await send(method, fields)).toMatchObject({ status: 400, body: { field } });
  });

  test('does not include exact numbers, printed doubles or strings', async () => {
    const data = '[9007199254740991, 1e300, 19.989999999999998, 1.500000000000000000, "12345678901234567891"]';
    expect((await send('PUT', `"data": ${data}`)).status).toBe(200);
    expect((await request('GET', '/v1/items?item=A')).body.items[0].data).toEqual(JSON.parse(data));
  });
});

test('a chain of four parents is followed, and GET takes 500 ids', async () => {
  const chain = [1, 2, 3, 4].map((depth) => ({ id: `v${depth}`, parent: depth === 1 ? 'B' : `v${depth - 1}` }));
  const { client } = await startLettersService({}, [
    ...chain,
    { id: 'v4', attributes: { size: 'M' } },
    { id: 'v2', attributes: { color: 'red' } },
  ]);
  expect(await client.similarItems({ item: 'v4' })).toEqual(await client.similarItems({ item: 'B' }));
  expect(getIds(await client.popular({ filter: ['size=M', 'color=red'] }))).toEqual(['B']);
  await client.putItems({ items: [{ id: 'v4', hidden: true }] });
  expireCaches();
  expect(getIds(await client.popular())).not.toContain('B');
  const { listings } = await client.getItems({ item: Array.from({ length: 500 }, (_, index) => index) });
  expect(listings).toHaveLength(500);
});

test('listings give the reason why an item is not listed', async () => {
  const { client } = await startLettersService({}, [
    ...['A', 'B', 'C', 'D'].map((id) => ({ id, title: `Title ${id}` })),
    { id: 'B', hidden: true },
    { id: 'B1', parent: 'B' },
    { id: 'C1', parent: 'C', hidden: true, hiddenBy: 'feed' },
    { id: 'Z1', parent: 'Z', title: 'Variant title' },
  ]);
  await client.deleteItems({ item: ['D'] });
  const { listings } = await client.getItems({ item: ['A', 'B', 'B1', 'C', 'C1', 'D', 'E', 'Z'] });
  expect(listings).toEqual([
    { id: 'A', product: 'A', title: 'Title A', listed: true },
    { id: 'B', product: 'B', title: 'Title B', listed: false, reason: 'hidden-manually' },
    { id: 'B1', product: 'B', title: 'Title B', listed: false, reason: 'product-hidden' },
    { id: 'C', product: 'C', title: 'Title C', listed: false, reason: 'all-variants-hidden' },
    { id: 'C1', product: 'C', title: 'Title C', listed: false, reason: 'hidden-by-feed' },
    { id: 'D', product: 'D', listed: false, reason: 'deleted' },
    { id: 'E', product: 'E', listed: false, reason: 'not-in-catalog' },
    { id: 'Z', product: 'Z', title: 'Variant title', listed: true },
  ]);
});

describe('search', async () => {
  const { client, request } = await startService();
  const titles = { sweat: 'Sweatshirt', men: 'Men’s Café Shirt', exact: 'Shirt', plural: 'Shirts' };
  await client.putItems({
    items: [
      ...Array.from({ length: 43 }, (_, index) => ({ id: `n${index}`, title: `A long linen shirt, number ${index}` })),
      ...Object.entries(titles).map(([id, title]) => ({ id, title })),
    ],
  });

  test('ranks the best match first, and pages through all', async () => {
    const foundIds = [];
    for await (const page of client.pages('getItems', { search: 'Shirt ', n: 30 })) {
      expect(page.total).toBe(47);
      foundIds.push(...getIds(page));
    }
    expect(new Set(foundIds).size).toBe(47);
    expect([...foundIds.slice(0, 2), ...foundIds.slice(-2)]).toEqual(['exact', 'men', 'plural', 'sweat']);
    expect((await request('GET', '/v1/items?search=a&cursor=x')).status).toBe(400);
  });

  test.each(["men's", ' MENS  cafe ', 'café shirt', 'men'])('%j finds Men’s Café Shirt', async (search) => {
    expect(getIds(await client.getItems({ search }))[0]).toBe('men');
  });
});
