import { once } from 'node:events';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fit } from '../../shared/index.ts';
import { LETTERS, runCommand, runJson, writeTemporaryFile } from '../support/command.ts';
import { expireCaches, getIds, readExampleEvents, startLettersService, startServiceWith } from '../support/service.ts';

describe('boosts', async () => {
  const now = Date.now();
  const events = readExampleEvents('letters').map((event) => ({ ...event, order: `order-${event.user}`, at: now }));
  const items = ['M', 'N'].map((id) => ({ id, attributes: { batch: id } }));
  const { client } = await startServiceWith(events, { measure: 'cosine' }, items);
  const lists = [
    ['recommendations', { user: 'u5' }],
    ['recommendations', { user: 'u5', fill: false }],
    ['recommendations', { user: 'u5', method: 'user-based' }],
    ['recommendations', { user: 'stranger' }],
    ['similarItems', { item: 'A' }],
    ['boughtTogether', { item: ['A'] }],
    ['popular', {}],
    ['trending', {}],
    ['rerank', { user: 'u5', items: ['Z', 'D', 'M', 'N', 'B'] }],
    ['rerank', { items: ['Z', 'D', 'M', 'N', 'B'] }],
    ['rerank', { items: ['Z', 'D', 'M', 'N', 'B'], fill: true }],
  ];

  test.each(lists)('%s %j: 1 changes nothing, 1.01 little, 1000 puts first and 0.001 last', async (route, query) => {
    const getBoostedIds = async (boost) => getIds(await client[route]({ ...query, boost: [boost] }));
    const unboosted = await client[route](query);
    const otherIds = getIds(unboosted).filter((id) => id !== 'N');
    expect(await client[route]({ ...query, boost: ['1:id=N'] })).toEqual(unboosted);
    expect((await getBoostedIds('1.01:id=N')).slice(0, otherIds.length - 1)).toEqual(
      getIds(unboosted).slice(0, otherIds.length - 1),
    );
    expect(await getBoostedIds('1000:id=N')).toEqual(['N', ...otherIds]);
    expect((await getBoostedIds(`0.001:id=${otherIds[0]}`)).at(-1)).toBe(otherIds[0]);
  });

  test('a larger factor moves an item further, across sources', async () => {
    const getIndex = async (factor) =>
      getIds(await client.recommendations({ user: 'u5', boost: [`${factor}:batch=N`] })).indexOf('N');
    expect(await Promise.all([1, 3, 5, 10, 1000].map(getIndex))).toEqual([5, 4, 3, 1, 0]);
  });

  test('without fill, a boost adds only an item that it names by id and that exists', async () => {
    const getBoostedIds = async (boost) => getIds(await client.boughtTogether({ item: ['A'], boost: [boost] }));
    expect(await getBoostedIds('1000:batch=N')).toEqual(['B', 'C', 'D']);
    expect(await getBoostedIds('1000:id=typo')).toEqual(['B', 'C', 'D']);
    expect(await getBoostedIds('1000:id=Z')).toEqual(['Z', 'B', 'C', 'D']);
  });

  test('boosted pages join into the same list for every n', async () => {
    const boost = fc.tuple(fc.constantFrom(0.001, 0.5, 1.2, 3, 20, 1000), fc.constantFrom(...'BCDZMN'));
    for (const boosts of await fc.sample(fc.array(boost, { minLength: 1, maxLength: 4 }), { seed: 1, numRuns: 25 })) {
      const query = { user: 'u5', boost: boosts.map(([factor, id]) => `${factor}:id=${id}`) };
      const pagedItems = [];
      for await (const page of client.pages('recommendations', { ...query, n: 1 })) pagedItems.push(...page.items);
      expect(pagedItems).toEqual((await client.recommendations({ ...query, n: 200 })).items);
    }
  });

  test('trending, popular and catalog items have their own sources', async () => {
    const getSources = async (route) => [...new Set((await client[route]()).items.map(({ source }) => source))];
    expect(await getSources('trending')).toEqual(['trending', 'catalog']);
    expect(await getSources('popular')).toEqual(['popular', 'catalog']);
  });
});

test('1000 lifts an item with no events over a long ranking, in the library', () => {
  const events = Array.from({ length: 9000 }, (_, index) => ({
    user: `u${index}`,
    item: index % 2 ? 'hit' : `i${index}`,
  }));
  const model = fit(events, { measure: 'cosine' }, { items: [{ id: 'new', attributes: { launch: true } }] });
  expect(getIds(model.popular({ n: 2, boost: ['1000:launch=true'] }))).toEqual(['new', 'hit']);
  expect(getIds(model.popular({ n: 200, boost: ['1.1:launch=true'] }))).not.toContain('new');
});

test('a category path matches by path, prefix or name, and the cap counts leaves', async () => {
  const { client } = await startLettersService({ catalogOnly: true }, [
    { id: 'A', categories: ['Clothing', 'Clothing > Men > Shirts'] },
    { id: 'B', categories: ['Clothing>Men>Shirts'] },
    { id: 'C', categories: ['Clothing > Women > Hats'] },
    { id: 'D', categories: ['Clothing > Women > Shirts'] },
    { id: 'Z', categories: ['Menswear'] },
  ]);
  const expectedByCategory = {
    'Clothing > Men > Shirts': 'AB',
    'Clothing>Women': 'CD',
    Clothing: 'ABCD',
    Shirts: 'ABD',
    Men: 'AB',
    'Clothing > Shirts': '',
  };
  for (const [category, expected] of Object.entries(expectedByCategory)) {
    expect(getIds(await client.popular({ category: [category] })).join('')).toBe(expected);
    expect(getIds(await client.popular({ filter: [`category=${category}`] })).join('')).toBe(expected);
  }
  expect(getIds(await client.popular({ filter: ['category!=Women'] })).join('')).toBe('ABZ');
  expect(getIds(await client.popular({ maxPerCategory: 1 })).join('')).toBe('ACDZ');
  expect(getIds(await client.popular({ maxPerCategory: 1, category: ['Clothing'] })).join('')).toBe('ACD');
});

test('items outside the catalog are left out once it covers most items with events', async () => {
  const toEntries = (letterIds) => [...letterIds].map((id) => ({ id, title: id }));
  const { client } = await startLettersService({}, [...toEntries('ABC'), { id: 'D', hidden: true }]);
  expect(getIds(await client.popular()).join('')).toBe('ABCZE');
  await client.putItems({ items: toEntries('E') });
  expireCaches();
  expect(getIds(await client.popular()).join('')).toBe('ABCE');
  expect(getIds(await client.rerank({ items: ['Z', 'A'] }))).toEqual(['Z', 'A']);
  const data = { items: toEntries('ABCDE') };
  expect(getIds(fit(readExampleEvents('letters'), {}, data).popular())).not.toContain('Z');
  expect(getIds(fit(readExampleEvents('letters'), { catalogOnly: false }, data).popular())).toContain('Z');
});

describe('an unknown attribute is reported', () => {
  const items = [{ id: 'B', attributes: { Price: 3 } }];

  test('over HTTP, until an item has it', async () => {
    const { client } = await startLettersService({}, items);
    const query = { filter: ['price<5', 'id!=A'], boost: ['2:prise<5', '2:Price<5'] };
    expect(await client.popular(query)).toMatchObject({ items: [], unknownAttributes: ['price', 'prise'] });
    expect(await client.rerank({ items: ['B'], ...query })).toMatchObject({ unknownAttributes: ['price', 'prise'] });
    expect(await client.popular({ filter: ['Price<1'] })).not.toHaveProperty('unknownAttributes');
    await client.putItems({ items: [{ id: 'B', attributes: { price: 3 } }] });
    expireCaches();
    expect(await client.popular(query)).toMatchObject({ items: [{ id: 'B' }], unknownAttributes: ['prise', 'Price'] });
  });

  test('by the library', async () => {
    const warning = once(process, 'warning');
    const results = fit(readExampleEvents('letters'), {}, { items }).popular({ filter: ['price<5'] });
    expect(results).toEqual([]);
    expect(results.unknownAttributes).toEqual(['price']);
    expect((await warning)[0].message).toContain('Unknown attribute "price"');
  });

  test('by the command', async () => {
    const catalogPath = writeTemporaryFile('prices.csv', 'id,Price\nB,3\n');
    const { stdout, stderr } = await runCommand(
      'similar',
      LETTERS,
      '--items',
      catalogPath,
      '--item',
      'A',
      '--filter',
      'prise<5',
      '--json',
    );
    expect(JSON.parse(stdout)).toEqual({ items: [], unknownAttributes: ['prise'] });
    expect(stderr.match(/Unknown attribute "prise"/g)).toHaveLength(1);
  });
});

describe('the command', () => {
  const files = {
    letters: LETTERS,
    orders: writeTemporaryFile('orders.csv', 'order_id,product_id\n1,A\n1,B\n2,A\n2,B\n3,A\n3,C\n'),
    purchases: writeTemporaryFile('purchases.csv', 'user,order,item\nu1,1,A\nu1,1,B\nu2,2,A\nu2,2,B\nu3,3,C\n'),
    hidden: writeTemporaryFile('hidden.csv', 'id,hidden\nB,true\n'),
  };
  const toArguments = (line) => line.split(' ').map((word) => files[word] ?? word);

  test('fills bought-together only with --fill', async () => {
    expect(getIds(await runJson(...toArguments('bought-together purchases --item C')))).toEqual([]);
    expect(getIds(await runJson(...toArguments('bought-together purchases --item C --fill')))).toEqual(['A', 'B']);
  });

  test.each([
    ['similar orders --item A', 'no user ids, only orders; "bought-together"'],
    ['bought-together orders --item C', 'shares at least 2 (--min-support) orders'],
    ['bought-together orders --item typo', 'no event for "typo"'],
    ['bought-together orders --item A --items hidden', 'hidden or deleted'],
    ['bought-together orders --item A --exclude B', '--exclude removes'],
    ['bought-together letters --item A', 'no purchases with an order id'],
    ['recommend letters --user u4 --category x', '--filter and --category'],
    ['recommend letters --user u1 --no-fill', 'already seen'],
    ['recommend letters --user nobody --no-fill', 'no event of user "nobody"'],
    ['recommend letters --user u4 --no-fill --method social', '--connections'],
    ['similar letters --item Z --no-fill', '2 (--min-support) users in common'],
    ['similar letters --user u6', 'No similar users: no user with at least 2'],
    ['rules orders --support 1', 'No rules: no item set reaches --support 1'],
  ])('explains the empty result of %s', async (line, reason) => {
    expect(await runCommand(...toArguments(line))).toMatchObject({ code: 0, stdout: expect.stringContaining(reason) });
  });

  test('finds a hashed user by e-mail address', async () => {
    const path = writeTemporaryFile(
      'emails.csv',
      'Email,item\nada@example.com,A\nbob@example.com,A\nbob@example.com,B\n',
    );
    expect(getIds(await runJson('recommend', path, '--user', 'ada@example.com'))).toEqual(['B']);
    expect(
      await runJson('compare', path, '--user', 'ada@example.com', '--user', 'bob@example.com', '--min-support', 1),
    ).toEqual({
      similarity: expect.closeTo(Math.SQRT1_2),
    });
  });
});
