import { expect, test } from 'vitest';
import { decodeRecommendationId, encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { LIST_TYPES } from '../../shared/serving/list-types.ts';
import { advanceClock, expireCaches, getIds, startLettersService } from '../support/service.ts';

// By popularity: A B C D Z E. N and the variants of P have no events.
const createItem = (id, brand, price, category, margin?) => ({
  id,
  categories: [category],
  attributes: { brand, price, ...(margin && { margin }) },
  createdAt: '2020-01-01',
});
const ITEMS = [
  createItem('A', 'Acme', 10, 'Tea'),
  createItem('B', 'Bolt', 20, 'Tea', 1),
  createItem('C', 'Acme', 30, 'Coffee', 5),
  createItem('D', 'Bolt', 5, 'Coffee', 10),
  createItem('E', 'Zeta', 50, 'Cups'),
  createItem('Z', 'Zeta', 60, 'Cups'),
  { ...createItem('N', 'Zeta', 70, 'Tea'), createdAt: '2026-01-01' },
  { id: 'H', hidden: true },
  { id: 'P1', parent: 'P', hidden: true, createdAt: '2019-01-01' },
  { id: 'P2', parent: 'P', createdAt: '2019-01-01' },
];
const service = await startLettersService({ methods: ['item-based'] }, ITEMS);
const { client } = service;

const preview = (fields, context = {}) =>
  client.previewList({ placement: { id: 'p', type: 'popular', parameters: { n: 4 }, ...fields }, ...context });
const previewIds = async (fields, context?) => getIds(await preview(fields, context)).join('');
const getSources = ({ items }) => items.map(({ id, source }) => `${id} ${source}`);
let saveCount = 0;
async function save(...placements) {
  await client.putPlacements({ placements });
  // The clock is reset after each test, so each one needs a time of its own to expire the caches.
  advanceClock(++saveCount * 60_000);
}

test('a pin takes its position within its dates, and overrides filters and history', async () => {
  const pins = [{ item: 'Z', position: 2, startsAt: '2027-03-01T00:00:00Z', endsAt: '2027-03-08T00:00:00Z' }];
  expect(getSources(await preview({ pins }, { at: '2027-03-01' }))).toEqual([
    'A popular',
    'Z pinned',
    'B popular',
    'C popular',
  ]);
  expect(await previewIds({ pins }, { at: '2027-02-28T23:59:59Z' })).toBe('ABCD');
  expect(await previewIds({ pins }, { at: '2027-03-08' })).toBe('ABCD');
  const parameters = { n: 3, filter: ['brand=Bolt'] };
  expect(await previewIds({ pins, parameters }, { at: '2027-03-02', user: 'u6' })).toBe('BZD');
  expect(await previewIds({ pins: [{ item: 'A', position: 4 }] })).toBe('BCDA');
});

test.each([
  ['a hidden item', 'H', {}, 'ABCD'],
  ['a hidden variant', 'P1', {}, 'ABCD'],
  ['an id that the catalog lacks', 'typo', {}, 'ABCD'],
  ['an excluded item', 'Z', { exclude: ['Z'] }, 'ABCD'],
  ['the item in view', 'Z', { item: ['Z'] }, 'ABCD'],
  ["an item that fails the request's filter", 'Z', { filter: ['price<40'] }, 'ABCD'],
  ['a visible variant, other than as its product', 'P2', {}, 'PABC'],
])('a pin does not show %s', async (_, item, context, expected) => {
  expect(await previewIds({ pins: [{ item, position: 1 }] }, context)).toBe(expected);
});

test('a promotion fills its share, within the filters and the category cap, and demotes nothing that matches', async () => {
  const promotions = [{ filter: ['brand=Zeta'], share: 0.5 }];
  expect(getSources(await preview({ promotions }))).toEqual(['A popular', 'Z promoted', 'B popular', 'E promoted']);
  expect(await previewIds({ promotions, parameters: { n: 4, filter: ['brand=Acme'] } })).toBe('AC');
  expect(await previewIds({ promotions, parameters: { n: 4, maxPerCategory: 1 } })).toBe('CZPN');
  expect(await previewIds({ promotions: [{ filter: ['brand=Acme'], share: 0.25 }] })).toBe('ABCD');
  expect(await previewIds({ promotions: [{ ...promotions[0], endsAt: '2020-01-01' }] })).toBe('ABCD');
});

test('$item.NAME works in filters and boosts, in placements and on the plain routes', async () => {
  const getSimilarIds = async (query) => getIds(await client.similarItems({ item: 'A', n: 3, ...query })).join('');
  expect(await getSimilarIds({ filter: ['brand=$item.brand'] })).toBe('C');
  expect(await getSimilarIds({ filter: ['category=$item.category'] })).toBe('BN');
  expect(await getSimilarIds({ filter: ['price<$item.price'] })).toBe('D');
  expect(await getSimilarIds({ filter: ['margin>$item.margin'] })).toBe('');
  expect(await getSimilarIds({ boost: ['10:brand=$item.brand'] })).toBe('CBD');
  expect((await service.request('GET', '/v1/popular?filter=brand=$item.brand')).body.field).toBe('filter');

  const filtered = { parameters: { filter: ['price>$item.price'] } };
  expect(await previewIds(filtered, { item: ['A', 'E'] })).toBe('ZN');
  expect(await preview(filtered)).toMatchObject({ items: [], error: expect.stringContaining('item in view') });
  expect(await previewIds({ parameters: { n: 2, boost: ['9:brand=$item.brand'] } })).toBe('AB');
});

test("a proportional boost rises linearly to its factor at the catalog's largest value", async () => {
  const { items } = await client.popular({ n: 4, boost: ['3:margin'] });
  expect(Object.fromEntries(items.map(({ id, score }) => [id, +score.toFixed(6)]))).toEqual({
    A: 5,
    B: 4.8,
    C: 6,
    D: 6,
  });
});

test('a page has no item twice, survives a list that cannot be built, and makes one warm DynamoDB call', async () => {
  await save(
    { id: 'first', type: 'recommendations', parameters: { n: 2 } },
    { id: 'needs-item', type: 'similar-items' },
    { id: 'method-off', type: 'recommendations', parameters: { method: 'user-based' } },
    {
      id: 'second',
      type: 'popular',
      parameters: { n: 4 },
      pins: [{ item: 'C', position: 1 }],
      promotions: [{ filter: ['brand=Zeta'], share: 0.25 }],
      exploration: { share: 0.25 },
    },
  );
  const query = { placement: ['first', 'needs-item', 'method-off', 'missing', 'second'], user: 'u4' };
  const { lists } = await client.lists(query);
  expect(lists.map(({ items, error }) => error ?? items.length)).toEqual([
    2,
    'item is required by a placement of type similar-items',
    expect.stringContaining('user-based is off'),
    'placement "missing" does not exist',
    4,
  ]);
  expect(lists.flatMap(getIds).sort().join('')).toBe('CDENPZ');
  expect(lists[4].items[0]).toMatchObject({ id: 'C', source: 'pinned' });
  expect(lists.map(({ recommendationId }) => decodeRecommendationId(recommendationId).placement)).toEqual(
    query.placement,
  );
  expireCaches();
  await client.lists(query);
  expect(await service.recordCalls(() => client.lists(query))).toHaveLength(1);
});

test('recommendations fall back to popular items without a user, and rerank orders the candidates', async () => {
  expect(await previewIds({ type: 'recommendations' })).toBe('ABCD');
  const rerank = {
    type: 'rerank',
    parameters: {},
    pins: ['N', 'E'].map((item, index) => ({ item, position: index + 1 })),
  };
  expect(await previewIds(rerank, { user: 'u4', candidate: ['Z', 'H', 'C', 'N'] })).toBe('NCZ');
});

test('an item that is shown repeatedly and ignored moves down, until an event on it or two weeks pass', async () => {
  const parameters = { n: 3, excludeSeen: 'none' };
  await save({ id: 'rotating', type: 'popular', parameters });
  const query = { placement: ['rotating'], user: 'ignoring' };
  const getList = async () => (await client.lists(query)).lists[0];
  const served = [];
  for (let index = 0; index < 4; index++) {
    const list = await getList();
    served.push(getIds(list).join(''));
    const { recommendationId } = list;
    await client.recordImpressions({ impressions: [{ user: query.user, recommendationId, items: ['A'] }] });
  }
  expect(served).toEqual(['ABC', 'ABC', 'ABC', 'BCA']);
  expect(getIds(await getList())).toEqual(['B', 'C', 'D']);
  expect(await previewIds({ parameters, rotation: false }, { user: query.user })).toBe('ABC');
  expect(await previewIds({ parameters }, { user: query.user, at: Date.now() + 15 * 86_400_000 })).toBe('ABC');
  advanceClock(1000);
  await client.record({ events: [{ user: query.user, item: 'A', type: 'view', at: Date.now() }] });
  expect(getIds(await getList())).toEqual(['A', 'B', 'C']);
});

test('a user keeps one variant, also across a merge; a requested variant stays out of the experiment', async () => {
  const variants = [{ id: 'a' }, { id: 'b', type: 'popular', parameters: { filter: ['brand=Zeta'] } }];
  const parameters = { n: 1, method: 'item-based' };
  await save({ id: 'split', type: 'recommendations', parameters, experiment: { id: 'split-1', variants } });
  const getList = async (user, variant?) => (await client.lists({ placement: ['split'], user, variant })).lists[0];
  const users = Array.from({ length: 12 }, (_, index) => `visitor${index}`);
  const lists = await Promise.all(users.map((user) => getList(user)));
  expect(new Set(lists.map((list) => `${list.variant} ${getIds(list)}`))).toEqual(new Set(['a A', 'b Z']));
  expect(await getList(undefined)).not.toHaveProperty('variant');

  const [{ variant, recommendationId }] = lists;
  const account = users[lists.findIndex((list) => list.variant !== variant)];
  expect(decodeRecommendationId(recommendationId)).toMatchObject({ variant });
  await client.recordImpressions({ impressions: [{ user: users[0], recommendationId, items: ['A'] }] });
  await client.merge({ from: users[0], into: account });
  expect([(await getList(account)).variant, (await getList(users[0])).variant]).toEqual([variant, variant]);

  const requested = await getList(account, 'b');
  expect([requested.variant, decodeRecommendationId(requested.recommendationId).variant]).toEqual(['b', undefined]);
  await expect(getList(account, 'c')).rejects.toThrow('variant "c"');
});

test('exploration offers new items that fit the list', async () => {
  const exploration = { share: 0.5 };
  const exploredIds = async (fields, context?) => {
    const lists = await Promise.all(Array.from({ length: 20 }, () => preview({ exploration, ...fields }, context)));
    return lists.flatMap(({ items }) => getIds(items.filter(({ source }) => source === 'exploration')));
  };
  const zeta = { n: 2, filter: ['brand=Zeta', 'id!=E'] };
  expect(new Set(await exploredIds({ parameters: zeta }))).toEqual(new Set(['N']));
  expect(await exploredIds({ parameters: { ...zeta, fill: false } })).toEqual([]);
});

test('exploration follows the reported impressions and clicks after a rebuild', async () => {
  const exploration = { share: 0.5 };
  const other = await startLettersService({}, ITEMS);
  const placement = { id: 'explore', type: 'popular', parameters: { n: 2, filter: ['brand=Zeta'] }, exploration };
  await other.client.putPlacements({ placements: [placement] });
  const impressions = Array.from({ length: 60 }, (_, index) => ({
    user: `visitor${index}`,
    recommendationId: encodeRecommendationId({ placement: 'explore' }),
    items: ['Z', 'E', 'N'],
  }));
  await other.client.recordImpressions({ impressions });
  // Z stays the most popular, and N is clicked far more often than E.
  const events = impressions.flatMap(({ user, recommendationId }, index) =>
    (index < 50 ? ['Z', 'N'] : ['Z']).map((item) => ({ user, item, type: 'view', recommendationId })),
  );
  await other.client.record({ events });
  await other.rebuild();
  for (let index = 0; index < 10; index++) {
    expect(getIds((await other.client.lists({ placement: ['explore'] })).lists[0])).toEqual(['Z', 'N']);
  }
});

test.each(Object.keys(LIST_TYPES).filter((type) => type !== 'rerank'))(
  'a placement of type %s gives the list of its route, and takes a pin, a promotion and exploration',
  async (type) => {
    const context = { user: 'u4', item: ['C'] };
    const { body } = await service.request('GET', `/v1/${type}?user=u4&item=C&n=4`);
    expect(getIds(await preview({ type }, context))).toEqual(getIds(body));
    const pins = [{ item: 'P', position: 1 }];
    const promotions = [{ filter: ['brand=Zeta'], share: 0.25 }];
    const ids = getIds(await preview({ type, pins, promotions, exploration: { share: 0.25 } }, context));
    expect(ids[0]).toBe('P');
    expect([...new Set(ids)]).toEqual(ids);
  },
);
