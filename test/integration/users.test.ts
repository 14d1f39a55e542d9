import { expect, test } from 'vitest';
import {
  advanceClock,
  formatScores,
  getIds,
  readExampleEvents,
  startLettersService,
  startServiceWith,
} from '../support/service.ts';

const noFill = { fill: false };
const like = (user, item) => ({ events: [{ user, item }] });

test('a merge moves a visitor into the account, and late events follow', async () => {
  const service = await startLettersService();
  const { client } = service;
  await client.record(like('visitor', 'A'));
  await client.connect({
    connections: [
      { user: 'visitor', friend: 'u6' },
      { user: 'u1', friend: 'visitor' },
    ],
  });
  await client.merge({ from: 'visitor', into: 'account' });
  await client.merge({ from: 'visitor', into: 'account' });
  await client.record(like('visitor', 'B'));
  for (const user of ['account', 'visitor'])
    expect(formatScores(await client.recommendations({ user, ...noFill }))).toEqual(['C 1.641', 'D 1.340']);
  expect(await service.recordCalls(() => client.recommendations({ user: 'account' }))).toHaveLength(1);
  expect(await client.getUser({ user: 'visitor' })).toMatchObject({
    user: 'account',
    events: [{ item: 'B' }, { item: 'A' }],
    connections: [
      { user: 'u1', friend: 'account' },
      { user: 'account', friend: 'u6' },
    ],
    merges: [{ from: 'visitor', into: 'account' }],
  });
  expect((await service.rebuild()).model.users).toBe(8);
});

test('merges chain, never loop, and a shared computer does not join two accounts', async () => {
  const { client, request } = await startLettersService();
  const itemsOf = async (user) => (await client.getUser({ user })).events.map(({ item }) => item).sort();
  await client.record(like('0', 'A'));
  for (let step = 0; step < 12; step++) await client.merge({ from: step, into: step + 1 });
  await client.merge({ from: 12, into: 0 });
  await client.record(like('0', 'B'));
  expect(await itemsOf('12')).toEqual(['A', 'B']);
  expect((await request('POST', '/v1/users/merge', { from: 'a', into: 'a' })).status).toBe(400);

  await client.merge({ from: '0', into: 'other' });
  await client.record(like('0', 'C'));
  expect([await itemsOf('12'), await itemsOf('other')]).toEqual([['A', 'B'], ['C']]);
  await client.eraseUser({ user: '12' });
  expect(await itemsOf('0')).toEqual(['C']);
});

test.each(['merge', 'erase'])(
  'an event that is written just after a %s has passed still follows it',
  async (operation) => {
    const service = await startLettersService();
    service.intercept = async ({ input }, proceed) => {
      if (input.Item?.u !== 'visitor') return proceed();
      service.intercept = undefined;
      await (operation === 'merge'
        ? service.client.merge({ from: 'visitor', into: 'account' })
        : service.client.eraseUser({ user: 'visitor' }));
      return proceed();
    };
    await service.client.import(like('visitor', 'A'));
    const stored = (await service.rows('ratings')).filter(({ sk, u }) => sk[0] === 'e' && !u.startsWith('u'));
    expect(stored.map(({ u }) => u)).toEqual(operation === 'merge' ? ['account'] : []);
  },
);

test.each(['secret-account', 'secret-visitor'])(
  'erasing %s leaves neither id anywhere, whatever is rolled back or imported',
  async (requestedId) => {
    const file = [
      ...readExampleEvents('letters'),
      ...[...'ABC'].map((item) => ({ user: 'secret-account', item })),
      { user: 'secret-visitor', item: 'D', at: Date.now() + 3_600_000 },
    ];
    const connections = [
      { user: 'u5', friend: 'secret-account' },
      { user: 'secret-visitor', friend: 'u1' },
    ];
    const service = await startServiceWith(file, { measure: 'cosine' });
    const { client } = service;
    await client.connect({ connections });
    await client.merge({ from: 'secret-visitor', into: 'secret-account' });
    await service.rebuild();
    expect(getIds(await client.similarUsers({ user: 'u1' }))).toContain('secret-account');

    async function expectGone() {
      const responses = [
        await client.similarUsers({ user: 'u1' }),
        await client.export(),
        await client.status(),
        await client.getUser({ user: 'u5' }),
      ];
      expect(JSON.stringify([responses, service.logs, await service.rows('ratings')])).not.toContain('secret');
      for (const user of ['secret-account', 'secret-visitor']) {
        expect(getIds(await client.similarUsers({ user }))).toEqual([]);
        for (const method of ['item-based', 'user-based', 'social'])
          expect(getIds(await client.recommendations({ user, method, ...noFill }))).toEqual([]);
      }
    }
    await client.eraseUser({ user: requestedId });
    await expectGone();
    await client.rollback();
    await service.idle();
    await expectGone();
    expect(await client.import({ events: file })).toEqual({ stored: 17, skipped: 4 });
    await client.connect({ connections });
    const merges = ['secret-visitor', 'unseen-visitor'].map((from) => ({ from, into: 'secret-account' }));
    expect(await client.import({ merges })).toEqual({ stored: 0, skipped: 2 });
    expect((await service.rebuild()).model.users).toBe(7);
    await expectGone();
  },
);

test('an erased id can be reused', async () => {
  const { client } = await startLettersService();
  await client.eraseUser({ user: 'u1' });
  advanceClock(1000);
  await client.record(like('visitor', 'A'));
  await client.merge({ from: 'visitor', into: 'u1' });
  expect(getIds(await client.recommendations({ user: 'u1', ...noFill }))).toEqual(['B', 'C', 'D']);
  expect(await client.connect({ connections: [{ user: 'u1', friend: 'u2' }] })).toEqual({ stored: 1, skipped: 0 });
});

test("the browser routes act for the token's subject and nobody else", async () => {
  const service = await startLettersService();
  const me = service.clientWith({ token: 'shopper' });
  me.track({ item: 'A', type: 'view' });
  await me.flush();
  expect(getIds(await me.myRecommendations(noFill))).toEqual(['B', 'C', 'D']);
  expect(getIds(await me.myPopular({ n: 1 }))).toEqual(['B']);
  expect(getIds(await me.myRerank({ items: ['D', 'B'] }))).toEqual(['B', 'D']);

  for (const forbidden of [{ user: 'u1' }, { order: 'o' }, { type: 'purchase' }, { type: 'Transaction' }]) {
    expect(
      (await service.request('POST', '/v1/me/events', { events: [{ item: 'B', ...forbidden }] }, 'shopper')).status,
    ).toBe(400);
  }
  expect((await service.request('GET', '/v1/me/recommendations?user=u1', undefined, 'shopper')).status).toBe(400);
  expect((await service.request('GET', '/v1/me/similar-users', undefined, 'shopper')).status).toBe(404);
  expect((await service.request('GET', '/v1/me/recommendations')).status).toBe(401);
  expect((await service.client.getUser({ user: 'shopper' })).events).toHaveLength(1);
});

test('via labels are counted by type in status, and kept in export', async () => {
  const service = await startLettersService();
  const events = [
    ['a', 'view', 'home b'],
    ['b', 'view', 'home b'],
    ['a', 'purchase', 'home b'],
    ['c', 'view', '__proto__'],
  ];
  await service.client.record({ events: events.map(([user, type, via]) => ({ user, item: 'A', type, via })) });
  expect((await service.rebuild()).via).toEqual([
    { via: 'home b', type: 'view', count: 2 },
    { via: 'home b', type: 'purchase', count: 1 },
    { via: '__proto__', type: 'view', count: 1 },
  ]);
  expect((await service.exported()).filter(({ via }) => via)).toHaveLength(4);
});
