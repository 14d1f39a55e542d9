import { writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import {
  FILMS,
  LETTERS,
  runCommand,
  runExpectingFailure,
  runJson,
  temporaryDirectory,
  writeTemporaryFile,
} from '../support/command.ts';
import { startDev } from '../support/dev.ts';

const getIds = ({ items }) => items.map(({ id }) => id);
const WAIT_OPTIONS = { timeout: 60_000, interval: 100 };

test('with no file it serves a demo shop, says that it is synthetic, and its suggestions work', async () => {
  const { output, client, url, stop } = await startDev();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(output.stderr).toContain('synthetic');
  await vi.waitFor(() => expect(output.stdout).toContain('user=me'), WAIT_OPTIONS);
  const suggestions = [...output.stdout.matchAll(/curl '([^']+)'(?: -d '([^']+)')?/g)];
  expect(suggestions).toHaveLength(4);
  for (const [, target, body] of suggestions)
    expect((await fetch(target, body && { method: 'POST', body })).status).toBe(200);
  const [first] = (await client.recommendations({ user: 'me' })).items;
  expect(first).toMatchObject({ source: 'collaborative', title: expect.any(String), because: [expect.any(String)] });
  await stop();
});

test('on a file it returns the same lists as the command', async () => {
  const { client, url, stop } = await startDev(FILMS);
  for (const user of ['Jack', 'Kevin']) {
    expect((await client.recommendations({ user })).items).toEqual(
      (await runJson('recommend', FILMS, '--user', user)).items,
    );
  }
  expect(await runJson('rebuild', '--url', url)).toMatchObject({ model: { version: 2, users: 7, items: 6 } });
  expect(await runJson('rollback', '--url', url)).toMatchObject({ model: { version: 1 }, pinned: true });
  expect((await runCommand('status', '--url', url)).stdout).toMatch(/Model 1.*7 users[\s\S]*Pinned by a rollback/);
  await runJson('erase', '--user', 'Jack', '--url', url);
  expect((await client.getUser({ user: 'Jack' })).events).toEqual([]);
  await stop();
  expect(await runExpectingFailure('status', '--url', url)).toContain('cannot be reached');
});

test('the schedule rebuilds by itself', async () => {
  const { client, stop } = await startDev('--empty', '--schedule', 0.02);
  await client.record({ events: ['u1', 'u2'].flatMap((user) => ['A', 'B'].map((item) => ({ user, item }))) });
  await vi.waitFor(
    async () => expect(getIds(await client.similarItems({ item: 'A', fill: false }))).toEqual(['B']),
    WAIT_OPTIONS,
  );
  await stop();
});

test('a foreign Host or Origin is rejected, and so is a second stack on the same directory or port', async () => {
  const data = join(temporaryDirectory, 'shared-directory');
  const { url, client, stop } = await startDev(LETTERS, '--data', data);
  const statusWith = (headers) =>
    new Promise((resolve) => get(`${url}/v1/status`, { headers }, (response) => resolve(response.resume().statusCode)));
  expect(await statusWith({ origin: url })).toBe(200);
  for (const headers of [
    { host: 'example.com' },
    { origin: 'https://example.com' },
    { 'sec-fetch-site': 'cross-site' },
  ]) {
    expect(await statusWith(headers)).toBe(403);
  }
  expect(await runExpectingFailure('dev', '--data', data, '--port', 0)).toMatch(/Another "alsoliked dev" is using/);
  expect(await runExpectingFailure('dev', '--empty', '--port', new URL(url).port)).toContain('is in use');
  expect(getIds(await client.popular())).toEqual(['A', 'B', 'C', 'D', 'Z', 'E']);
  await stop();
});

test('kill -9 under load loses no acknowledged event, and the rebuild that it interrupted is finished', async () => {
  const data = join(temporaryDirectory, 'killed');
  const acknowledged = [];
  for (let round = 0; round < 3; round++) {
    const { url, client, stop } = await startDev(LETTERS, '--data', data);
    const post = (path, body) => fetch(url + path, { method: 'POST', body: JSON.stringify(body) });
    const keepRecording = async (user) => {
      for (let item = 0; ; item++) {
        if ((await post('/v1/events', { events: [{ user, item }] })).ok) acknowledged.push(`${user} ${item}`);
      }
    };
    const load = Promise.allSettled([0, 1, 2, 3].map((writer) => keepRecording(`writer-${round}-${writer}`)));
    await vi.waitFor(() => expect(acknowledged.length).toBeGreaterThan(50 * (round + 1)), WAIT_OPTIONS);
    await client.rebuild();
    await sleep(150 * round);
    await stop('SIGKILL');
    await load;
  }
  const { client } = await startDev('--data', data);
  const stored = new Set();
  for await (const { events } of client.pages('export'))
    for (const { user, item } of events) stored.add(`${user} ${item}`);
  expect(acknowledged.filter((event) => !stored.has(event))).toEqual([]);
  const finished = { rebuilding: false, lastError: null, model: { users: 7 + 12 } };
  await vi.waitFor(async () => expect(await client.status()).toMatchObject(finished), WAIT_OPTIONS);
});

test('after its files are corrected it serves them as they are, and keeps events from other sources', async () => {
  const events = writeTemporaryFile('corrected.csv', 'user,item,rating\nu1,A,4\nu1,typo,50\nu2,A,5\n');
  const items = writeTemporaryFile(
    'corrected-items.csv',
    'id,title,brand,price\nA,Apple,Acme,1\nB,Bread,Acme,2\nC,Cake,,3\n',
  );
  const flags = [events, '--items', items, '--data', join(temporaryDirectory, 'corrected')];
  const first = await startDev(...flags);
  await first.client.record({ events: [{ user: 'live', item: 'C' }] });
  await first.stop();

  writeFileSync(events, 'user,item,rating\nu1,A,4\nu2,A,5\n');
  writeFileSync(items, 'id,title,price\nA,Apple,1\nC,Cake,3\n');
  const { client, stop } = await startDev(...flags);
  const stored = (await client.export()).events.map(({ user, item, rating }) => [user, item, rating]);
  expect(stored.sort()).toEqual([
    ['live', 'C', undefined],
    ['u1', 'A', 4],
    ['u2', 'A', 5],
  ]);
  expect(getIds(await client.popular())).toEqual(['A', 'C']);
  expect((await client.getItems({ item: ['A'] })).items[0].attributes).toEqual({ price: 1 });
  await stop();
});

test('a restart keeps a rollback', async () => {
  const flags = [LETTERS, '--data', join(temporaryDirectory, 'rolled-back')];
  const first = await startDev(...flags);
  await runJson('rebuild', '--url', first.url);
  await first.client.rollback();
  await first.stop();
  const { client, stop } = await startDev(...flags);
  expect(await client.status()).toMatchObject({ model: { version: 1 }, pinned: true, rebuilding: false });
  await stop();
});
