import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deployLocally } from '../support/aws/deployment.ts';
import { temporaryDirectory } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { loadTables, replayCalls } from '../support/format-fixture.ts';

const FIXTURE_DIRECTORY = 'test/fixtures/formats';

/** Applies the changelog's upgrade steps to what format 1 recorded, which predates two `source` values too. */
function upgradeFormat1({ settings, calls, answers, ...fixture }) {
  const relabel = (route) => (result) =>
    result.source === 'popular' && (route === 'trending' || result.score === 0)
      ? { ...result, source: expect.stringMatching(/^(popular|trending|catalog)$/) }
      : result;
  return {
    ...fixture,
    settings: { ...settings, catalogOnly: false },
    calls: calls.map(([route, input]) => [route, route === 'boughtTogether' ? { ...input, fill: true } : input]),
    answers: answers.map((answer, index) =>
      answer.items ? { ...answer, items: answer.items.map(relabel(calls[index][0])) } : answer,
    ),
  };
}

test.for(readdirSync(FIXTURE_DIRECTORY))(
  'the rows of format %s give the same responses, and can be built on',
  async (name, context) => {
    const fixture = JSON.parse(readFileSync(`${FIXTURE_DIRECTORY}/${name}`, 'utf8'));
    const { settings, erased, tables, calls, answers } = name === '1.json' ? upgradeFormat1(fixture) : fixture;
    const aws = await deployLocally(settings);
    context.onTestFinished(() => aws.close());
    const { client } = aws;
    await loadTables(aws, tables);
    expect(await replayCalls(client, calls)).toMatchObject(answers);

    const stored = await client.export();
    const again = [...stored.events, { user: erased, item: 'old' }];
    expect(await client.import({ events: again })).toEqual({ stored: stored.events.length, skipped: 1 });
    await client.putItems({ items: stored.items.slice(0, 1) });
    await client.rebuild();
    expect(await aws.idle()).toEqual([]);
    expect(await client.export()).toEqual(stored);
    const { events, users } = answers.at(-1).model;
    expect(await client.status()).toMatchObject({ model: { version: 2, events, users }, previous: 1, lastError: null });
  },
);

test('a data directory of format 1 serves its model, and its events, merges and erasures keep their meaning', async () => {
  const directory = join(temporaryDirectory, 'format-1');
  cpSync('test/fixtures/data-directory-1', directory, { recursive: true });
  const { client, stop } = await startDev('--data', directory, '--measure', 'cosine');
  const recommend = async (user) => (await client.recommendations({ user, fill: false })).items.map(({ id }) => id);
  expect(await client.status()).toMatchObject({ model: { version: 1, events: 17 }, rebuilding: false });
  expect((await client.export()).events).toHaveLength(21);
  // Of two ratings with equal times, format 1 took the lower.
  expect(await recommend('tie')).toEqual([]);
  for (const user of ['pc', 'alice', 'ada@example.com']) expect(await recommend(user)).toEqual(['B', 'C', 'D']);

  const events = [
    { user: 'gone', item: 'A' },
    { user: 'pc', item: 'A', at: '2026-03-02' },
  ];
  await client.merge({ from: 'pc', into: 'bob' });
  expect(await client.import({ events })).toEqual({ stored: 1, skipped: 1 });
  expect((await client.getUser({ user: 'bob' })).events).toEqual([]);
  expect(await client.cancelOrders({ orders: [{ user: 'ada@example.com', order: 'o1' }] })).toEqual({ removed: 1 });
  expect((await client.export()).events).toHaveLength(20);
  await stop();
});
