import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashEmail } from '../../shared/index.ts';
import { runCommand, runJson, temporaryDirectory, writeTemporaryFile } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { advanceClock, getIds, startLettersService, startService } from '../support/service.ts';

const HOUR_MS = 3_600_000;
const ADDRESS = 'ada@example.com';
const getItems = async (client, user) => (await client.getUser({ user })).events.map(({ item }) => item).sort();

test('an e-mail address is one user on every route, and is never stored', async () => {
  const service = await startLettersService();
  const { client } = service;
  await client.import({ events: [{ user: hashEmail(ADDRESS), item: 'A' }] });
  await client.record({ events: [{ user: 'Ada@Example.com', item: 'B' }] });
  await client.connect({ connections: [{ user: ADDRESS, friend: 'u6' }] });
  await client.merge({ from: 'visitor', into: ADDRESS });
  expect(JSON.stringify(await service.rows('ratings'))).not.toMatch(/example\.com/i);
  expect(await getItems(client, ADDRESS)).toEqual(['A', 'B']);
  expect(getIds(await client.recommendations({ user: ADDRESS, fill: false }))).toEqual(['C', 'D']);
  expect(getIds(await client.recommendations({ user: ADDRESS, method: 'social', fill: false }))).toEqual(['Z']);
  expect(await client.disconnect({ user: ADDRESS, friend: ['u6', 'u7'] })).toEqual({ removed: 1 });
  expect(await client.eraseUser({ user: ADDRESS })).toEqual({ erased: true, eventCount: 2 });
  expect(await getItems(client, hashEmail(ADDRESS))).toEqual([]);
});

test('a history under the address itself stays whole, and is erased with the one under its hash', async () => {
  const service = await startLettersService();
  const { client } = service;
  const events = [
    { user: ADDRESS, item: 'A' },
    { user: hashEmail(ADDRESS), item: 'B' },
  ];
  await client.import({ events, exactIds: true });
  await client.record({ events: [{ user: ADDRESS, item: 'C' }] });
  expect((await service.exported()).filter(({ user }) => user === ADDRESS)).toHaveLength(2);
  expect(await getItems(client, ADDRESS)).toEqual(['A', 'B', 'C']);
  expect(getIds(await client.recommendations({ user: ADDRESS, fill: false }))).toEqual(['D']);
  expect((await client.eraseUser({ user: ADDRESS })).eventCount).toBe(3);
  expect(await client.import({ events, exactIds: true })).toEqual({ stored: 0, skipped: 2 });
  expect(JSON.stringify(await service.rows('ratings'))).not.toContain(ADDRESS);
});

test('an event belongs to the account that held the id at its time', async () => {
  const service = await startService();
  const { client } = service;
  const events = [
    { user: 'pc', item: 'undated' },
    { user: 'pc', item: 'early', at: Date.now() - HOUR_MS },
  ];
  await client.import({ events });
  await client.merge({ from: 'pc', into: 'alice' });
  advanceClock(HOUR_MS);
  const whileAlice = Date.now();
  advanceClock(HOUR_MS);
  await client.merge({ from: 'pc', into: 'bob' });
  events.push({ user: 'pc', item: 'late arrival', at: whileAlice }, { user: 'pc', item: 'new', at: Date.now() + 1 });
  await client.import({ events });
  expect(await getItems(client, 'alice')).toEqual(['early', 'late arrival', 'undated']);
  expect(await getItems(client, 'bob')).toEqual(['new']);

  expect(await client.undoImport({ events: events.slice(0, 1) })).toEqual({ removed: 1 });
  expect((await client.eraseUser({ user: 'alice' })).eventCount).toBe(2);
  expect(await client.import({ events })).toEqual({ stored: 1, skipped: 3 });
  expect(await getItems(client, 'bob')).toEqual(['new']);
  expect(JSON.stringify([await service.rows('ratings'), await client.export()])).not.toContain('alice');

  const { merges, erasures } = await client.export();
  const copy = await startService();
  await copy.client.import({ merges, erasures });
  expect(await copy.client.import({ events })).toEqual({ stored: 1, skipped: 3 });
  expect(await getItems(copy.client, 'bob')).toEqual(['new']);
});

test("erasing a shared id's present account leaves the earlier account's events", async () => {
  const { client } = await startService();
  const events = [{ user: 'pc', item: 'first', at: Date.now() - 1 }];
  await client.merge({ from: 'pc', into: 'alice' });
  advanceClock(HOUR_MS);
  await client.merge({ from: 'pc', into: 'bob' });
  events.push({ user: 'pc', item: 'second', at: Date.now() + 1 });
  advanceClock(HOUR_MS);
  await client.eraseUser({ user: 'bob' });
  advanceClock(HOUR_MS);
  await client.merge({ from: 'pc', into: 'carol' });
  expect(await client.import({ events })).toEqual({ stored: 1, skipped: 1 });
  expect([await getItems(client, 'alice'), await getItems(client, 'carol')]).toEqual([['first'], []]);
});

test.each([
  ['a new visitor into an erased account', 'account'],
  ['an erased visitor into a new account', 'visitor'],
])('merging %s takes effect, and an old file restores nothing', async (_, erasedId) => {
  const { client } = await startService();
  const oldEvents = [
    { user: erasedId, item: 'undated' },
    { user: erasedId, item: 'dated', at: Date.now() - HOUR_MS },
  ];
  await client.import({ events: oldEvents });
  await client.eraseUser({ user: erasedId });
  advanceClock(1000);
  expect(await client.merge({ from: 'visitor', into: 'account', at: Date.now() - HOUR_MS })).toEqual({ merged: false });
  expect(await client.merge({ from: 'visitor', into: 'account' })).toEqual({ merged: true });
  await client.record({ events: [{ user: 'visitor', item: 'new' }] });
  expect(await client.import({ events: oldEvents })).toEqual({ stored: 0, skipped: 2 });
  expect(await getItems(client, 'account')).toEqual(['new']);
});

test.each(['undefined', 'null', 'NULL', 'NaN', '[object Object]'])(
  'the placeholder %s cannot be merged',
  async (id) => {
    const { request, client } = await startService();
    expect(await request('POST', '/v1/users/merge', { from: id, into: 'a' })).toMatchObject({
      status: 400,
      body: { field: 'from' },
    });
    expect(await request('POST', '/v1/users/merge', { from: 'a', into: id })).toMatchObject({
      status: 400,
      body: { field: 'into' },
    });
    expect(await client.import({ merges: [{ from: id, into: 'a' }] })).toEqual({ stored: 0, skipped: 1 });
  },
);

test('an erased event that was dated ahead blocks only itself', async () => {
  const { client } = await startService();
  const events = [{ user: 'ann', item: 'ahead', at: Date.now() + 9 * HOUR_MS }];
  await client.record({ events });
  expect((await client.eraseUser({ user: 'ann' })).eventCount).toBe(1);
  advanceClock(10);
  expect(await client.record({ events: [{ user: 'ann', item: 'new' }] })).toEqual({ stored: 1, skipped: 0 });
  expect(await client.import({ events })).toEqual({ stored: 0, skipped: 1 });
  expect(await getItems(client, 'ann')).toEqual(['new']);
});

test.each(['csv', 'json'])(
  'erase counts events for each user, and a %s export carries the erasures',
  async (format) => {
    const orders = writeTemporaryFile(
      `orders-${format}.csv`,
      `Email,item\n${ADDRESS},A\n${ADDRESS},B\nbob@example.com,A\ncy@example.com,A\n`,
    );
    const [source, target] = await Promise.all([startDev(orders), startDev(orders)]);
    const { stdout } = await runCommand(
      'erase',
      '--user',
      ADDRESS,
      '--user',
      'bob@example.com',
      '--user',
      'typo',
      '--url',
      source.url,
    );
    expect(stdout).toMatch(
      /ada@example.com": deleted 2 events.*\n.*bob@example.com": deleted 1 event\.\nNo events were stored for "typo"/,
    );

    const exportPath = join(temporaryDirectory, `erasures.${format}`);
    await runCommand('export', '--out', exportPath, '--url', source.url);
    expect(await runJson('import', exportPath, '--url', target.url)).toMatchObject({
      stored: 1,
      erasures: 3,
      leftOut: 0,
    });
    expect(await runJson('import', orders, '--url', target.url)).toMatchObject({ stored: 1, skipped: 3 });
    expect((await target.client.export()).events).toMatchObject([{ user: hashEmail('cy@example.com') }]);
    await Promise.all([source.stop(), target.stop()]);
  },
);
