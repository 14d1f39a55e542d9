import { describe, expect, test } from 'vitest';
import {
  expireCaches,
  formatScores,
  getIds,
  readExampleEvents,
  startLettersService,
  startService,
  startServiceWith,
} from '../support/service.ts';

const NO_FILL = { fill: false };

describe('lists from the letters example', async () => {
  const { client, request } = await startLettersService();

  test('give the hand-computed scores, with reasons', async () => {
    expect(formatScores(await client.similarItems({ item: 'A', ...NO_FILL }))).toEqual([
      'B 0.894',
      'C 0.775',
      'D 0.632',
    ]);
    const response = await client.recommendations({ user: 'u4', ...NO_FILL });
    expect(formatScores(response)).toEqual(['C 1.641', 'D 1.340']);
    expect(response).toMatchObject({ model: 1, items: [{ source: 'collaborative', because: ['B', 'A'] }, {}] });
    expect(getIds(await client.popular())).toEqual(['A', 'B', 'C', 'D', 'Z', 'E']);
  });

  test('never include a seen item, even as backfill', async () => {
    const response = await client.recommendations({ user: 'u6' });
    expect(getIds(response)).toEqual(['A', 'B', 'C', 'D', 'E']);
    expect(new Set(response.items.map(({ source }) => source))).toEqual(new Set(['popular']));
    expect(getIds(await client.popular({ user: 'u4' }))).toEqual(['C', 'D', 'Z', 'E']);
    expect(getIds(await client.similarItems({ item: 'A', user: 'u4', ...NO_FILL }))).toEqual(['C', 'D']);
  });

  test('are filtered before they are truncated', async () => {
    expect(getIds(await client.recommendations({ user: 'u5', n: 1, exclude: ['B'], ...NO_FILL }))).toEqual(['C']);
    expect(getIds(await client.recommendations({ user: 'u5', n: 1, exclude: ['Z', 'E'], ...NO_FILL }))).toEqual(['B']);
  });

  test('are not backfilled with fill=false', async () => {
    expect(getIds(await client.similarItems({ item: 'A', n: 10, ...NO_FILL }))).toEqual(['B', 'C', 'D']);
    expect(await request('GET', '/v1/similar-items?item=Z&fill=false')).toMatchObject({
      status: 200,
      body: { items: [] },
    });
  });

  test('never include the query items', async () => {
    expect(getIds(await client.similarItems({ item: 'A' }))).toEqual(['B', 'C', 'D', 'Z', 'E']);
    expect(getIds(await client.boughtTogether({ item: ['A', 'B'], fill: true }))).toEqual(['C', 'D', 'Z', 'E']);
  });

  test('leave bought-together empty for an item with no pairs', async () => {
    expect(getIds(await client.boughtTogether({ item: ['Z'] }))).toEqual([]);
  });

  test('treat unknown ids as no error', async () => {
    const all = ['A', 'B', 'C', 'D', 'Z', 'E'];
    expect(getIds(await client.recommendations({ user: 'nobody', exclude: ['nothing'] }))).toEqual(all);
    expect(getIds(await client.similarItems({ item: 'nothing' }))).toEqual(all);
    expect(getIds(await client.similarUsers({ user: 'nobody' }))).toEqual([]);
  });

  test('take items in place of a history, or on top of one', async () => {
    expect(formatScores(await client.recommendations({ item: ['A', 'B'], ...NO_FILL }))).toEqual([
      'C 1.641',
      'D 1.340',
    ]);
    expect(formatScores(await client.recommendations({ user: 'u5', item: ['B', 'A'], ...NO_FILL }))).toEqual([
      'C 1.641',
      'D 1.340',
    ]);
  });

  test('rerank keeps every item', async () => {
    expect(getIds(await client.rerank({ user: 'u5', items: ['D', 'Z', 'B'] }))).toEqual(['B', 'D', 'Z']);
    expect(getIds(await client.rerank({ user: 'u4', items: ['nothing', 'C'] }))).toEqual(['C', 'nothing']);
    expect(getIds(await client.rerank({ user: 'nobody', items: ['E', 'Z', 'A'], fill: true }))).toEqual([
      'A',
      'Z',
      'E',
    ]);
    expect(getIds(await client.rerank({ user: 'nobody', items: ['E', 'Z', 'A'] }))).toEqual(['E', 'Z', 'A']);
  });
});

test.each([
  [1, ['B 0.894', 'C 0.775', 'D 0.632', 'E 0.447']],
  [2, ['B 0.894', 'C 0.775', 'D 0.632']],
  [3, ['B 0.894', 'C 0.775']],
])('minSupport %i is inclusive and leaves other scores alone', async (minSupport, expected) => {
  const { client } = await startLettersService({ minSupport });
  expect(formatScores(await client.similarItems({ item: 'A', ...NO_FILL }))).toEqual(expected);
});

test.each([3, '50%'])(
  'minUserSupport %s keeps low-activity users out of the model, but still serves them',
  async (minUserSupport) => {
    const { client } = await startLettersService({ minUserSupport });
    expect(formatScores(await client.similarItems({ item: 'A', ...NO_FILL }))).toEqual([
      'B 1.000',
      'C 1.000',
      'D 0.816',
    ]);
    expect(getIds(await client.recommendations({ user: 'u4', ...NO_FILL }))).toEqual(['C', 'D']);
    expect((await client.status()).model.leftOut).toEqual({ users: 4, items: 2 });
  },
);

test('an event changes the very next response, for a known user or a new one', async () => {
  const { client } = await startLettersService();
  await client.record({
    events: [
      { user: 'u4', item: 'C' },
      { user: 'u8', item: 'A' },
    ],
  });
  expect(getIds(await client.recommendations({ user: 'u4', ...NO_FILL }))).toEqual(['D']);
  expect(getIds(await client.recommendations({ user: 'u8', ...NO_FILL }))).toEqual(['B', 'C', 'D']);
});

test('paging skips and repeats nothing although scores move', async () => {
  const { client } = await startLettersService();
  const served = [];
  for await (const page of client.pages('recommendations', { user: 'u5', n: 1 })) {
    served.push(...getIds(page));
    await client.record({ events: [{ user: 'u5', item: 'B' }] });
  }
  expect(served).toEqual(['B', 'C', 'D', 'Z']);
});

test('excludeSeen readmits the selected items, but never a disliked one', async () => {
  const { client } = await startLettersService();
  const typed = Object.entries({ A: 'view', B: 'purchase', C: 'cart', D: 'dislike' });
  await client.record({ events: typed.map(([item, type]) => ({ user: 'x', item, type })) });
  const listIds = async (excludeSeen) =>
    getIds(await client.recommendations({ user: 'x', excludeSeen, ...NO_FILL })).sort();
  expect([await listIds('all'), await listIds('purchased'), await listIds('none')]).toEqual([
    [],
    ['A', 'C'],
    ['A', 'B', 'C'],
  ]);
});

test('ids with special characters score the same and are returned unchanged', async () => {
  const renamed = { B: '[x] a+b&c.d', C: 'é🙂', D: '__proto__', A: 'a,b/c#%41' };
  const events = readExampleEvents('letters').map(({ user, item }) => ({
    user: `${user} /?`,
    item: renamed[item] ?? item,
  }));
  const { client } = await startServiceWith(events, { measure: 'cosine' }, [{ id: '__proto__', title: 'constructor' }]);
  expect(formatScores(await client.similarItems({ item: renamed.A, ...NO_FILL }))).toEqual([
    '[x] a+b&c.d 0.894',
    'é🙂 0.775',
    '__proto__ 0.632',
  ]);
  const response = await client.recommendations({ user: 'u4 /?', exclude: ['é🙂'], ...NO_FILL });
  expect(response.items).toMatchObject([{ id: '__proto__', title: 'constructor', because: [renamed.B, renamed.A] }]);
});

test('an empty store serves every route, before and after a rebuild', async () => {
  const service = await startService();
  const targets = ['popular', 'trending', 'status', 'export', 'items?item=a', 'users?user=a', 'similar-users?user=a'];
  targets.push('similar-items?item=a', 'bought-together?item=a', 'predictions?user=a&item=b');
  for (const method of ['item-based', 'user-based', 'slope-one', 'content', 'social'])
    targets.push(`recommendations?user=a&method=${method}`);
  for (const model of [null, 1]) {
    for (const target of targets) expect((await service.request('GET', `/v1/${target}`)).status, target).toBe(200);
    expect(await service.client.rerank({ user: 'a', items: ['b'] })).toMatchObject({ items: [{ id: 'b' }], model });
    expect((await service.request('POST', '/v1/rollback')).status).toBe(409);
    expect(await service.rebuild()).toMatchObject({
      model: { users: 0, items: 0 },
      rebuilding: false,
      lastError: null,
    });
  }
});

test.each(['auto', 'cosine', 'jaccard', 'pearson', 'euclidean'])(
  '%s stays finite on zeros and on no variance',
  async (measure) => {
    const zeros = [
      ...readExampleEvents('letters'),
      { user: 'u1', item: 'N', rating: 0 },
      { user: 'u2', item: 'N', rating: 0 },
    ];
    for (const events of [zeros, readExampleEvents('letters').map((event) => ({ ...event, rating: 0.1 }))]) {
      const { client } = await startServiceWith(events, { measure });
      const responses = [
        await client.similarItems({ item: 'N' }),
        await client.similarItems({ item: 'A' }),
        await client.similarUsers({ user: 'u1' }),
      ];
      for (const method of ['item-based', 'user-based', 'slope-one']) {
        responses.push(
          await client.recommendations({ user: 'u4', method }),
          await client.predictions({ user: 'u4', item: ['N', 'C'], method }),
        );
      }
      const values = responses
        .flatMap((response) => response.items ?? response.users)
        .map((entry) => entry.score ?? entry.rating);
      expect(values.length).toBeGreaterThan(5);
      expect(values.every(Number.isFinite)).toBe(true);
    }
  },
);

test('trending is what rose lately, and ignores undated events', async () => {
  const daysAgo = (days) => Date.now() - days * 86_400_000;
  const createEvents = (item, count, at) =>
    Array.from({ length: count }, (_, user) => ({ user: `${at}-${user}`, item, at }));
  const steady = [2, 9, 16, 23, 30].flatMap((days) => createEvents('steady', 8, daysAgo(days)));
  const repeats = [1, 2, 3, 4, 5].map((days) => ({ user: 'fan', item: 'one-fan', at: daysAgo(days) }));
  const events = [
    ...steady,
    ...repeats,
    ...createEvents('rising', 4, daysAgo(1)),
    ...createEvents('undated', 20),
    ...createEvents('old', 20, daysAgo(90)),
  ];
  const { client } = await startServiceWith(events);
  expect(formatScores(await client.trending(NO_FILL))).toEqual(['rising 4.000', 'one-fan 1.000']);
  expect(getIds(await client.trending())).toEqual(['rising', 'one-fan', 'steady', 'old', 'undated']);
});

test('bought-together counts guests, and a refund removes its purchase but stays seen', async () => {
  const lines = readExampleEvents('letters').map((event) => ({ ...event, order: `order-${event.user}`, quantity: 1 }));
  const service = await startServiceWith(lines, { measure: 'cosine' });
  const before = await service.client.boughtTogether({ item: ['A'], ...NO_FILL });
  expect(before.items[0]).toMatchObject({ id: 'B', support: 4 / 7, confidence: 4 / 5, lift: 7 / 5 });

  const returns = lines.filter(({ user }) => user === 'u2').map((line) => ({ ...line, order: 'return', quantity: -1 }));
  await service.client.record({ events: [...returns, { user: 'u9', item: 'A', order: 'return-2', quantity: -1 }] });
  await service.rebuild();
  const after = await service.client.boughtTogether({ item: ['A'] });
  expect(after.items[0]).toMatchObject({ id: 'B', support: 3 / 6, confidence: 3 / 4, lift: 6 / 4 });
  expect(getIds(await service.client.recommendations({ user: 'u2', ...NO_FILL }))).toEqual([]);
  expect(getIds(await service.client.recommendations({ user: 'u9', n: 1 }))).toEqual(['A']);

  await service.client.record({ events: ['g1', 'g2'].flatMap((order) => ['Z', 'G'].map((item) => ({ order, item }))) });
  await service.rebuild();
  expect(getIds(await service.client.boughtTogether({ item: ['Z'], ...NO_FILL }))).toEqual(['G']);
  expect(getIds(await service.client.popular())).not.toContain('G');
});

test('social weighs by separation, and touches no other method', async () => {
  const service = await startLettersService();
  const { client } = service;
  const plain = await client.recommendations({ user: 'u5' });
  await client.connect({
    connections: [
      ['u5', 'u6'],
      ['u6', 'u4'],
      ['u4', 'u3'],
      ['u3', 'u1'],
      ['u4', 'u5'],
    ].map(([user, friend]) => ({ user, friend })),
  });
  const social = await client.recommendations({ user: 'u5', method: 'social', ...NO_FILL });
  expect(formatScores(social, 2)).toEqual(['Z 1.00', 'B 0.75', 'C 0.25']);
  expect(social.items[0].source).toBe('social');
  expect(await client.recommendations({ user: 'u5' })).toEqual(plain);

  await client.disconnect({ user: 'u6', friend: ['u4'] });
  expect(getIds(await client.recommendations({ user: 'u5', method: 'social', ...NO_FILL }))).toEqual(['Z']);
  await client.connect({ connections: Array.from({ length: 500 }, (_, friend) => ({ user: 'u7', friend })) });
  expect(await service.recordCalls(() => client.recommendations({ user: 'u7', method: 'social' }))).toHaveLength(50);
});

test('a method that is off is rejected with the name of the setting, and targets no rows', async () => {
  const service = await startLettersService({ methods: ['item-based'] });
  for (const target of [
    'recommendations?user=u1&method=user-based',
    'similar-users?user=u1',
    'predictions?user=u1&item=A&method=slope-one',
  ]) {
    expect(await service.request('GET', `/v1/${target}`)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining('methods') },
    });
  }
  expect((await service.rows('similarities')).filter(({ pk }) => pk[1] === 'u')).toEqual([]);
});

test.each(['cosine', 'auto'])(
  'under %s, a warm request makes one call, and a new process three round trips',
  async (measure) => {
    const items = [...'ABCD'].map((id, price) => ({ id, categories: ['x'], attributes: { price } }));
    const service = await startLettersService({ measure }, items);
    let [pendingCount, roundTripCount] = [0, 0];
    service.intercept = async (_, proceed) => {
      if (pendingCount++ === 0) roundTripCount++;
      await new Promise((resolve) => setTimeout(resolve, 100));
      pendingCount--;
      return proceed();
    };
    await service.client.recommendations({ user: 'u4' }, { timeLimitMs: 10_000 });
    expect(roundTripCount).toBe(3);
    for (const query of [{}, { category: ['x'], filter: ['price>2'], boost: ['2:price<3'], maxPerCategory: 1 }]) {
      const calls = await service.recordCalls(() => service.client.recommendations({ user: 'u4', ...query }));
      expect(calls.map(({ name, input }) => [name, input.ConsistentRead])).toEqual([['Query', true]]);
    }
    expireCaches();
    expect(await service.recordCalls(() => service.client.recommendations({ user: 'u4' }))).toHaveLength(3);
  },
);
