import { expect, test } from 'vitest';
import { fit } from '../../shared/index.ts';
import { generateEvents, toCsv } from '../fixtures/synthetic-events.ts';
import { LETTERS, runCommand, runJson, writeTemporaryFile } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { startServiceWith } from '../support/service.ts';

test('evaluate says when there is too little data to choose a ranker', async () => {
  expect((await runCommand('evaluate', LETTERS)).stdout).toMatch(/the default for too little data to choose/);
});

test('the ranker beats cosine and the popular list on likes that it never saw', async () => {
  const path = writeTemporaryFile('shop.csv', toCsv(generateEvents({ users: 1000 })));
  const { cosine, popular } = await runJson('evaluate', path);
  expect(cosine.lead.ndcg[0]).toBeGreaterThan(0);
  expect(popular.lead.ndcg[0]).toBeGreaterThan(0);
});

test('the service returns the lists of the library, and reuses its ranker in the next rebuild', async () => {
  // Pairs of events have equal times, so that the order of arrival matters.
  const events = generateEvents({ users: 200, each: 10, drift: true }).map((event, row) => ({
    ...event,
    at: 1_700_000_000 + 60 * (row >> 1),
  }));
  const items = [...new Set(events.map(({ item }) => item)), 'g1-new'].map((id) => ({
    id,
    title: id.replace('-', ' item'),
  }));
  const { client, rebuild } = await startServiceWith(events);
  await client.putItems({ items });
  const { tuning } = (await rebuild()).model;
  expect(tuning).toMatchObject({
    description: expect.stringMatching(/learned ranker.*content/),
    validation: { k: 20 },
  });

  const model = fit(events, {}, { items });
  const [{ user }] = events;
  for (const query of [
    { user, n: 200 },
    { user, item: ['g1-new', 'g2-0', 'typo', 'g2-0'], excludeSeen: 'none' },
    { item: ['g1-0'], at: '2023-11-16' },
  ]) {
    expect((await client.recommendations(query)).items).toEqual(model.recommend(query.user, query));
  }
  expect((await client.similarItems({ item: 'g1-0' })).items).toEqual(model.similarItems('g1-0'));
  const firstPage = await client.recommendations({ user, n: 150 });
  const secondPage = await client.recommendations({ user, n: 50, cursor: firstPage.cursor });
  expect([...firstPage.items, ...secondPage.items]).toEqual(model.recommend(user, { n: 200 }));

  await client.import({ events: generateEvents({ users: 10, seed: 2, dated: true }) });
  expect((await rebuild()).model).toMatchObject({ users: 210, tuning });
});

test('status shows the choice with its validation metrics', async () => {
  const { url, client } = await startDev(
    writeTemporaryFile('status.csv', toCsv(generateEvents({ users: 150, each: 10 }))),
  );
  const { description, validation } = (await client.status()).model.tuning;
  const { stdout } = await runCommand('status', '--url', url);
  expect(stdout).toContain(description);
  expect(stdout).toContain(validation.recall.toFixed(4));
});
