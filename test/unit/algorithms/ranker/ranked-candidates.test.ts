import { describe, expect, test } from 'vitest';
import { fit, loadModel } from '../../../../shared/index.ts';
import { memoize } from '../../../../shared/math/memoize.ts';
import { BEST_SELLERS, createSeededRandom, generateEvents } from '../../../fixtures/synthetic-events.ts';

const DAY_MS = 86_400_000;
const START_TIME = Date.UTC(2024, 0, 1);
const getIds = (results) => results.map(({ id }) => id);
const getGenres = (results) => new Set(results.map(({ id }) => id.split('-')[0]));

const driftingShop = generateEvents({ dated: true, drift: true });
const getDriftingModel = memoize(() => fit(driftingShop));
const [{ user }] = driftingShop;

describe('a session', () => {
  test('follows its newer items', () => {
    const createVisit = (genre) => [0, 1, 2].map((item) => `g${genre}-${item}`);
    const recommendAfter = (...genres) =>
      getGenres(getDriftingModel().recommend(undefined, { item: genres.flatMap(createVisit), n: 3 }));
    expect(recommendAfter(1, 2)).toEqual(new Set(['g2']));
    expect(recommendAfter(2, 1)).toEqual(new Set(['g1']));
  });

  test('follows the direction of transitions', () => {
    const events = Array.from({ length: 1500 }, (_, row) => {
      const [session, step] = [Math.floor(row / 5), row % 5];
      return { user: session, item: `page${(session + step) % 30}`, type: 'view', at: START_TIME + row * 60_000 };
    });
    const model = fit(events);
    for (const page of [3, 12, 20]) {
      expect(model.recommend(undefined, { item: [`page${page}`] })[0]).toMatchObject({
        id: `page${page + 1}`,
        because: [`page${page}`],
      });
    }
  });

  test('never has its unknown ids returned', () => {
    const results = getDriftingModel().recommend(undefined, { item: ['g1-0', 'typo'], excludeSeen: 'none', n: 200 });
    expect(getIds(results)).not.toContain('typo');
  });
});

test('repeat purchases lead the list only with excludeSeen=none', () => {
  const random = createSeededRandom();
  const events = Array.from({ length: 150 * 6 }, (_, row) => {
    const [customer, week] = [Math.floor(row / 6), row % 6];
    const items = [`staple${customer % 50}`, `other${Math.floor(random() * 300)}`];
    return items.map((item) => ({ user: customer, item, order: row, at: START_TIME + 7 * week * DAY_MS }));
  }).flat();
  const model = fit(events);
  expect(model.recommend(7, { excludeSeen: 'none' })[0]).toMatchObject({ id: 'staple7', source: 'history' });
  for (const excludeSeen of ['all', 'purchased'])
    expect(getIds(model.recommend(7, { excludeSeen }))).not.toContain('staple7');
});

test('neither n nor exclude changes the order or the scores of the other items', () => {
  const model = getDriftingModel();
  const all = model.recommend(user, { n: 200 });
  expect(model.recommend(user, { n: 7 })).toEqual(all.slice(0, 7));
  expect(model.recommend(user, { n: 50, exclude: getIds(all.slice(0, 150)) })).toEqual(all.slice(150));
  const rest = model.recommend(user, { n: 200, exclude: getIds(all) });
  expect(new Set(getIds([...all, ...rest])).size).toBe(400);
});

test('rerank orders items as recommendations do', () => {
  const ids = getIds(
    getDriftingModel()
      .recommend(user)
      .filter(({ source }) => source === 'collaborative'),
  );
  expect(getIds(getDriftingModel().rerank(user, ['unknown', ...ids.toReversed()]))).toEqual([...ids, 'unknown']);
});

test('because names only items of the history', () => {
  const ownItems = driftingShop.filter((event) => event.user === user).map(({ item }) => item);
  const reasons = getDriftingModel()
    .recommend(user, { n: 50 })
    .flatMap(({ because = [] }) => because);
  expect(reasons.length).toBeGreaterThan(20);
  expect(ownItems).toEqual(expect.arrayContaining(reasons));
});

test('a saved model returns the same lists', () => {
  const options = { item: ['g3-1'], excludeSeen: 'none', n: 50 };
  expect(loadModel(getDriftingModel().serialize()).recommend(user, options)).toEqual(
    getDriftingModel().recommend(user, options),
  );
});

test('a transition of fewer than minSupport users is no edge', () => {
  const events = ['A', 'B', 'A', 'B'].map((item, step) => ({ user: 'ann', item, at: START_TIME + step * 1000 }));
  const recommendAfterA = (minSupport) =>
    getIds(fit(events, { minSupport }).recommend(undefined, { item: ['A'], fill: false }));
  expect([recommendAfterA(1), recommendAfterA(2)]).toEqual([['B'], []]);
});

test.each([[[]], [[{ user: 'u', item: 'A', type: 'dislike' }]]])(
  'data without likes gives empty lists (%#)',
  (events) => {
    expect(fit(events).recommend('u')).toEqual([]);
    expect(fit(events).recommend('u', { item: ['B'] })).toEqual([]);
  },
);

describe('the long tail', () => {
  const shop = generateEvents({ users: 300 });
  const rareLikes = ['a', 'b'].flatMap((buyer) => ['ring', 'g3-0'].map((item) => ({ user: buyer, item })));
  const items = [
    ...[...new Set(shop.map(({ item }) => item))].map((id) => ({ id, title: `Product${id.replace('-', 'x')}` })),
    { id: 'ring', title: 'Silver amber ring' },
    { id: 'sibling', title: 'Silver amber ring large' },
    { id: 'new', title: 'Productg5x0' },
  ];
  const getModel = memoize(() => fit([...shop, ...rareLikes], {}, { items }));

  test('a clear content match outranks two common buyers', () => {
    const expected = { id: 'sibling', source: 'content' };
    expect(getModel().similarItems('ring')[0]).toMatchObject(expected);
    expect(getModel().recommend(undefined, { item: ['ring'] })[0]).toMatchObject({ ...expected, because: ['ring'] });
  });

  test('a new product is listed beside its popular sibling', () => {
    expect(getIds(getModel().similarItems('g5-0', { n: 4 }))).toContain('new');
    expect(getIds(getModel().recommend(undefined, { item: ['g5-0'], n: 4 }))).toContain('new');
  });

  test('an item with one neighbor gets the neighbors of that one', () => {
    const ids = getIds(getModel().recommend(undefined, { item: ['ring'], fill: false, n: 30 }));
    expect(ids.filter((id) => id.startsWith('g3-')).length).toBeGreaterThan(5);
  });

  test('similar items hold no more best-sellers than under cosine', () => {
    const [auto, cosine] = ['auto', 'cosine'].map((measure) => {
      const model = fit(shop, { measure });
      const lists = items.filter(({ id }) => id.startsWith('g')).map(({ id }) => model.similarItems(id));
      return getIds(lists.flat()).filter((id) => BEST_SELLERS.includes(id)).length;
    });
    expect(cosine).toBeGreaterThan(0);
    expect(auto).toBeLessThanOrEqual(1.1 * cosine);
  });
});
