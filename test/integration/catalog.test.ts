import { describe, expect, test } from 'vitest';
import {
  expireCaches,
  getIds,
  readExampleEvents,
  startLettersService,
  startService,
  startServiceWith,
} from '../support/service.ts';

const noFill = { fill: false };

test.each(['hidden', 'deleted'])(
  'a %s item is gone everywhere within 5 s, and returns without a rebuild',
  async (how) => {
    const { client } = await startLettersService();
    const everywhere = () =>
      Promise.all([
        client.recommendations({ user: 'u5', n: 3 }),
        client.recommendations({ user: 'u4' }),
        client.recommendations({ user: 'u5', method: 'user-based' }),
        client.similarItems({ item: 'A' }),
        client.boughtTogether({ item: ['A'] }),
        client.popular(),
        client.trending(),
        client.rerank({ user: 'u5', items: ['D', 'B'] }),
      ]);
    const before = await everywhere();
    await (how === 'hidden'
      ? client.putItems({ items: [{ id: 'B', hidden: true }] })
      : client.deleteItems({ item: ['B'] }));
    expireCaches();
    const after = await everywhere();
    expect(JSON.stringify(after)).not.toContain('"B"');
    expect(getIds(after[0])).toEqual(['C', 'D', 'Z']);
    await client.putItems({ items: [how === 'hidden' ? { id: 'B', hidden: false } : { id: 'B', deleted: false }] });
    expireCaches();
    expect(await everywhere()).toEqual(before);
  },
);

test('a hidden item is still learned from', async () => {
  const { client } = await startLettersService({}, [{ id: 'B', hidden: true }]);
  expect((await client.recommendations({ user: 'u4', ...noFill })).items[0].score).toBeCloseTo(1.641, 3);
});

test('a field given replaces that field, null clears it, and one bad item rejects all', async () => {
  const { client, request } = await startService();
  await client.putItems({
    items: [{ id: 7, title: 'Red hat', categories: ['hats'], attributes: { price: 5 }, data: { constructor: 1 } }],
  });
  await client.putItems({ items: [{ id: '7', attributes: { size: 'M' }, categories: null }] });
  const item = {
    id: '7',
    title: 'Red hat',
    attributes: { size: 'M' },
    data: { constructor: 1 },
    createdAt: expect.any(String),
  };
  expect((await client.getItems({ item: [7, 'other'] })).items).toEqual([item]);
  expect((await client.getItems({ search: 'HAT red' })).items).toEqual([item]);

  const deep = JSON.parse(`${'['.repeat(20)}${']'.repeat(20)}`);
  for (const bad of [
    { id: '' },
    { id: 'x', hidden: 'yes' },
    { id: 'x', title: 'x'.repeat(16_000) },
    { id: 'x', data: deep },
    { id: 'x', price: 1 },
  ]) {
    const response = await request('PUT', '/v1/items', { items: [{ id: 'good' }, bad] });
    expect(response).toMatchObject({ status: 400, body: { field: expect.stringContaining('items[1]') } });
  }
  await client.deleteItems({ item: ['7'] });
  expect((await client.getItems()).items).toEqual([]);
});

describe('filters', async () => {
  const items = [
    {
      id: 'B',
      title: 'Bee',
      categories: ['x'],
      attributes: { price: 10, brand: 'Acme', tags: ['new', 'eco'] },
      data: { image: 'b.png' },
    },
    { id: 'C', categories: ['x', 'y'], attributes: { price: '20', brand: 'Other' } },
    { id: 'D', categories: ['z'], attributes: { price: 30, brand: 'Acme', sale: true } },
  ];
  const { client } = await startLettersService({ methods: ['item-based'] }, items);

  test.each([
    [{ category: ['z'], n: 1 }, 'D'],
    [{ category: ['y', 'z'] }, 'CD'],
    [{ category: ['unknown'] }, ''],
    [{ filter: ['price>10', 'price<=20'] }, 'C'],
    [{ filter: ['brand=Acme'] }, 'BD'],
    [{ filter: ['brand=Other', 'brand=Acme', 'price>=20'] }, 'CD'],
    [{ filter: ['brand!=Acme'] }, 'CZ'],
    [{ filter: ['tags=eco'] }, 'B'],
    [{ filter: ['sale=true'] }, 'D'],
    [{ filter: ['constructor=x'] }, ''],
    [{ boost: ['2:sale=true'] }, 'DBCZ'],
    [{ boost: ['0.1:category=x', '10:id=C'] }, 'CDZB'],
    [{ maxPerCategory: 1 }, 'BDZ'],
  ])('%j', async (query, expected) => {
    expect(getIds(await client.recommendations({ user: 'u5', ...query })).join('')).toBe(expected);
    let paged = '';
    for await (const page of client.pages('recommendations', { user: 'u5', ...query, n: 1 }))
      paged += getIds(page).join('');
    expect(paged).toBe(expected);
  });

  test('serve the other lists too, and results include their metadata', async () => {
    expect(getIds(await client.popular({ filter: ['price>15'] }))).toEqual(['C', 'D']);
    expect(
      getIds(
        await client.rerank({ user: 'u5', items: ['B', 'C', 'D'], boost: ['2:category=z'], filter: ['price>15'] }),
      ),
    ).toEqual(['D', 'C']);
    expect((await client.similarItems({ item: 'A' })).items[0]).toMatchObject({
      title: 'Bee',
      data: { image: 'b.png' },
    });
  });
});

test('a rare category is filled from the end of a long ranking, and then from untouched items', async () => {
  const events = Array.from({ length: 4500 }, (_, item) => ({ user: `u${item}`, item: `i${10_000 + item}` }));
  const items = ['i14499', 'i12100', 'fresh'].map((id) => ({ id, categories: ['rare'] }));
  const { client } = await startServiceWith(
    [...readExampleEvents('letters'), ...events],
    { methods: ['item-based'] },
    items,
  );
  expect(getIds(await client.recommendations({ user: 'u4', category: ['rare'] }))).toEqual([
    'i12100',
    'i14499',
    'fresh',
  ]);

  const served = [];
  for await (const page of client.pages('recommendations', { user: 'u4', n: 200 })) served.push(...getIds(page));
  expect(new Set(served).size).toBe(1000);
  expect(getIds(await client.recommendations({ user: 'u4', n: 7 }))).toEqual(served.slice(0, 7));
});

test('variants are aggregated into their product, which is hidden once they all are', async () => {
  const items = [
    { id: 'shirt', title: 'Shirt', categories: ['tops'] },
    { id: 'shirt-s', parent: 'shirt', attributes: { size: 'S', price: 10 } },
    { id: 'shirt-m', parent: 'shirt', attributes: { size: 'M', price: 20 } },
    { id: 'hat-red', parent: 'hat', title: 'Red hat' },
  ];
  const histories = { a: ['shirt-s', 'hat-red'], b: ['shirt', 'hat'], c: ['shirt-m', 'shirt-s'], d: ['hat'] };
  const events = Object.entries(histories).flatMap(([user, liked]) => liked.map((item) => ({ user, item })));
  const { client } = await startServiceWith(events, { measure: 'jaccard' }, items);
  expect((await client.similarItems({ item: 'shirt-m' })).items).toEqual([
    { id: 'hat', score: 0.5, source: 'collaborative', title: 'Red hat' },
  ]);
  expect(getIds(await client.recommendations({ user: 'c' }))).toEqual(['hat']);
  const forD = async (...filter) => getIds(await client.recommendations({ user: 'd', category: ['tops'], filter }));
  expect([await forD('size=M'), await forD('size=M', 'price<15')]).toEqual([['shirt'], []]);
  expect(getIds(await client.recommendations({ user: 'd', exclude: ['shirt-s'] }))).toEqual([]);

  await client.putItems({ items: [{ id: 'shirt-m', hidden: true }] });
  expireCaches();
  expect([await forD(), await forD('size=M')]).toEqual([['shirt'], []]);
  expect(getIds(await client.rerank({ user: 'd', items: ['shirt-m', 'shirt-s'] }))).toEqual(['shirt-s']);
  await client.deleteItems({ item: ['shirt-s'] });
  expireCaches();
  expect(await forD()).toEqual([]);
});

test('catalogOnly leaves out discontinued products, and status counts them', async () => {
  const { client } = await startLettersService({ catalogOnly: true }, [{ id: 'A' }, { id: 'D' }]);
  expect(getIds(await client.recommendations({ user: 'u4' }))).toEqual(['D']);
  expect((await client.status()).model.uncatalogued).toBe(4);
});

test('content serves a catalog with no events, and an item that nobody has touched', async () => {
  const titles = { kettle: 'Steel kettle', teapot: 'Steel teapot', tent: 'Dome tent', peg: 'Tent peg' };
  const { client } = await startServiceWith(
    [],
    {},
    Object.entries(titles).map(([id, title]) => ({ id, title })),
  );
  expect((await client.similarItems({ item: 'kettle', ...noFill })).items).toMatchObject([
    { id: 'teapot', source: 'content' },
  ]);
  await client.record({ events: [{ user: 'x', item: 'tent' }] });
  for (const method of ['item-based', 'content']) {
    expect((await client.recommendations({ user: 'x', method, ...noFill })).items).toMatchObject([
      { id: 'peg', source: 'content', because: ['tent'] },
    ]);
  }
});

test('a constant stock feed is compacted, loses nothing, and costs a warm reader one call', async () => {
  const service = await startLettersService();
  const [other, idleReader] = [await startService({}, service), await startService({}, service)];
  await service.client.putItems({ items: [{ id: 'A', title: 'first' }] });
  await idleReader.client.popular();
  await service.client.recommendations({ user: 'u4' });
  const longTimeout = { timeLimitMs: 60_000 };
  for (let round = 0; round < 5; round++) {
    const feed = async ({ client }, side) => {
      for (let step = 0; step < 70; step++)
        await client.putItems({ items: [{ id: `${side}-${round}-${step}`, hidden: true }] }, longTimeout);
    };
    await Promise.all([feed(service, 'left'), feed(other, 'right')]);
    expireCaches();
    const calls = await service.recordCalls(() => service.client.recommendations({ user: 'u4' }));
    expect(calls.map(({ name }) => name).sort()).toEqual(['Get', 'Query', 'Query']);
  }
  await other.client.putItems({ items: [{ id: 'B', hidden: true }] });
  expireCaches();
  expect((await service.rows('catalog')).length).toBeLessThan(450);
  expect((await idleReader.client.popular({ n: 2 })).items).toMatchObject([{ id: 'A', title: 'first' }, { id: 'C' }]);
  expect(await (await startService({}, service)).exported('items')).toHaveLength(702);
});

test('a catalog of many rows and pages comes back whole', async () => {
  const items = Array.from({ length: 400 }, (_, id) => ({
    id: `item-${id}`,
    data: Buffer.from(crypto.getRandomValues(new Uint8Array(5000))).toString('base64'),
  }));
  const service = await startService();
  await service.client.putItems({ items });
  expect((await service.rows('catalog')).filter(({ pk }) => pk.startsWith('snapshot')).length).toBeGreaterThan(2);
  const exported = await (await startService({}, service)).exported('items');
  expect(exported).toMatchObject(items.toSorted((a, b) => (a.id < b.id ? -1 : 1)));
});

test('a new process reads a long log from its segments, which a snapshot then replaces', async () => {
  const service = await startService();
  const other = await startService({}, service);
  const createItem = (id, bytes) => ({
    id: `item-${id}`,
    data: Buffer.from(crypto.getRandomValues(new Uint8Array(bytes))).toString('base64'),
  });
  const putSnapshot = () =>
    service.client.putItems({ items: Array.from({ length: 150 }, (_, id) => createItem(id, 5000)) });
  const listSegments = async () => (await service.rows('catalog')).filter(({ pk }) => pk.startsWith('segment'));
  await putSnapshot();
  const feed = async ({ client }) => {
    for (let step = 0; step < 30; step++)
      await client.putItems({ items: [createItem(step % 20, 8000)] }, { timeLimitMs: 60_000 });
  };
  await Promise.all([feed(service), feed(other)]);
  expect((await listSegments()).length).toBeGreaterThan(5);

  const expected = await service.exported('items');
  const reader = await startService({}, service);
  let logBytes = 0;
  reader.intercept = async ({ input }, proceed) => {
    const { output } = await proceed();
    if (input.TableName === service.tables.catalog) for (const { d } of output.Items ?? []) logBytes += d?.length ?? 0;
    return { output };
  };
  expect(await reader.exported('items')).toEqual(expected);
  expect(logBytes).toBeLessThan(64_000);
  await putSnapshot();
  expect(await listSegments()).toEqual([]);
  expect(await reader.exported('items')).toEqual(await service.exported('items'));
});
