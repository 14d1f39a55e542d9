import { expect, test } from 'vitest';
import { fit, loadModel } from '../../shared/index.ts';
import { formatScores, getIds, startServiceWith } from '../support/service.ts';

const now = Date.now();
const daysAgo = (days) => now - days * 86_400_000;
const createEvent = (user, item, type, days, rest = {}) => ({ user, item, type, at: daysAgo(days), ...rest });
const createUserEvents = (count, item, type, days) =>
  Array.from({ length: count }, (_, index) => createEvent(`${item}-${days}-${index}`, item, type, days));

const events = [
  ...[28, 21, 14, 7].map((days) => createEvent('ann', 'milk', 'purchase', days)),
  ...[22, 15, 8, 1].map((days) => createEvent('ann', 'eggs', 'purchase', days)),
  createEvent('ann', 'pan', 'purchase', 28),
  createEvent('ann', 'lamp', 'purchase', 5, { order: 'o1' }),
  createEvent('ann', 'lamp', 'refund', 4, { order: 'o1' }),
  ...['rug', 'vase', 'rug'].map((item, index) => createEvent('ann', item, 'view', 3 - index)),
  createEvent('ann', 'vase', 'cart', 0.5),
  ...createUserEvents(5, 'pan', 'purchase', 100),
  ...createUserEvents(3, 'vase', 'view', 2),
  ...createUserEvents(2, 'rug', 'purchase', 2),
];
const items = [
  { id: 'milk', categories: ['Food > Dairy'], createdAt: daysAgo(300) },
  { id: 'eggs', categories: ['Food', 'Food > Dairy'], createdAt: daysAgo(200) },
  { id: 'pan', categories: ['Kitchen'], createdAt: daysAgo(100) },
  { id: 'rug', createdAt: daysAgo(10) },
  { id: 'vase', createdAt: daysAgo(20) },
  { id: 'lamp', createdAt: daysAgo(5), hidden: true },
  { id: 'sofa', createdAt: daysAgo(-30) },
];
const settings = { measure: 'cosine' };
const service = await startServiceWith(events, settings, items);
const model = fit(events, settings, { items });
const savedModel = loadModel(model.serialize());

/** Returns the list over HTTP, after checking that the library and a saved model give the same. */
async function readList(name, { user, ...options }) {
  const list = await service.client[name]({ user, ...options });
  const parameters = ['popular', 'newArrivals'].includes(name) ? [{ user, ...options }] : [user, options];
  for (const library of [model, savedModel])
    expect(library[name](...parameters)).toEqual(list.items ?? list.categories);
  return list.items ?? list.categories;
}

test('buy-again lists unrefunded purchases, the item that is due first', async () => {
  expect(getIds(await readList('buyAgain', { user: 'ann' }))).toEqual(['milk', 'eggs', 'pan']);
  expect(getIds(await readList('buyAgain', { user: 'ann', at: daysAgo(-6) }))[0]).toBe('eggs');
  expect(await readList('buyAgain', { user: 'unknown' })).toEqual([]);
  await expect(service.client.buyAgain({})).rejects.toThrow(/user/);
});

test('recently-viewed orders by the newest view only', async () => {
  expect(getIds(await readList('recentlyViewed', { user: 'ann' }))).toEqual(['rug', 'vase']);
  expect(getIds(await readList('recentlyViewed', { user: 'ann', at: daysAgo(1.5) }))).toEqual(['vase', 'rug']);
  expect(getIds(await readList('recentlyViewed', { user: 'ann', item: ['rug'] }))).toEqual(['vase']);
});

test('new-arrivals omits hidden and future products', async () => {
  expect(getIds(await readList('newArrivals', {}))).toEqual(['rug', 'vase', 'pan', 'eggs', 'milk']);
  expect(getIds(await readList('newArrivals', { n: 2, at: daysAgo(-31) }))).toEqual(['sofa', 'rug']);
});

test('popular counts distinct users by window and type', async () => {
  const readScores = async (query) => formatScores(await readList('popular', query), 0);
  expect(await readScores({ n: 1 })).toEqual(['pan 6']);
  expect(await readScores({ days: 5 })).toEqual(['vase 4', 'rug 3', 'eggs 1']);
  expect(await readScores({ days: 20, type: 'purchase' })).toEqual(['rug 2', 'eggs 1', 'milk 1']);
  expect(await readScores({ type: 'click' })).toEqual(['vase 4', 'rug 1']);
  expect(await readScores({ days: 10, at: daysAgo(20) })).toEqual(['pan 1', 'eggs 1', 'milk 1']);
  await expect(service.client.popular({ type: 'dislike' })).rejects.toThrow(/type must be one of/);
  await expect(service.client.popular({ at: 'soon' })).rejects.toThrow(/at must be ISO 8601/);
});

test('top-categories gives the shares of leaf categories', async () => {
  expect(formatScores(await readList('topCategories', { user: 'ann' }), 1)).toEqual([
    'Food > Dairy 0.7',
    'Kitchen 0.3',
  ]);
});

test('an unknown user gets the recently popular items of an old log, then the all-time ones', async () => {
  const weeks = [0, 1, 2, 3, 4];
  const oldEvents = [
    ...Array.from({ length: 20 }, (_, index) => createUserEvents(3, `old${index}`, 'like', 900)).flat(),
    ...weeks
      .flatMap((week) =>
        Array.from({ length: 20 }, (_, index) => createUserEvents(2, `new${index}`, 'like', 400 + 7 * week)),
      )
      .flat(),
    ...Array.from({ length: 20 }, (_, index) => createUserEvents(9, `old${index}`, 'like', 901)).flat(),
  ];
  const { client } = await startServiceWith(oldEvents, settings);
  const { items: list } = await client.recommendations({ user: 'unknown', n: 21 });
  expect(getIds(list).map((id) => id.slice(0, 3))).toEqual([...Array(20).fill('new'), 'old']);
  expect(list[20].score).toBeLessThan(list[19].score);
  expect(fit(oldEvents, settings).recommend('unknown', { n: 21 })).toEqual(list);
  expect(getIds(await client.popular({ n: 1 }))).toEqual(['old0']);
});

test('audience lists the users of similar items who lack the item', () => {
  const likes = Object.entries({ u1: 'ABC', u2: 'ABC', u3: 'BC', u4: 'B', u5: 'Z' });
  const letters = fit(
    likes.flatMap(([user, ids]) => [...ids].map((item) => ({ user, item }))),
    settings,
  );
  expect(getIds(letters.audience('A'))).toEqual(['u3', 'u4']);
  expect(getIds(letters.audience('A', { exclude: ['u3'] }))).toEqual(['u4']);
  expect(getIds(letters.audience('A', { excludeSeen: 'none' }))).toContain('u1');
  expect(letters.audience('unknown')).toEqual([]);
});
