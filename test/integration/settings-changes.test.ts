import { UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { expect, test } from 'vitest';
import { getIds, startService, startServiceWith } from '../support/service.ts';

const DAY_SECONDS = 86_400;
const ratings = [
  { user: 'ann', item: 'poor', rating: 4 },
  { user: 'ann', item: 'good', rating: 9 },
];

test('stored ratings keep their meaning on another ratingScale, and the export imports', async () => {
  const after = await startService({ ratingScale: [0, 5] }, await startServiceWith(ratings, { ratingScale: [0, 10] }));
  expect(await after.rebuild()).toMatchObject({ model: { version: 2 }, lastError: null });
  expect(getIds(await after.client.popular({ fill: false }))).toEqual(['good']);
  const events = await after.exported();
  expect(events.map(({ rating }) => rating)).toEqual([2, 4.5]);
  expect(await (await startService()).client.import({ events })).toEqual({ stored: 2, skipped: 0 });
});

test('a format 1 rating outside ratingScale fails the rebuild, which names the setting', async () => {
  const before = await startServiceWith(ratings, { ratingScale: [0, 10] });
  for (const { pk, sk } of await before.rows('ratings')) {
    const removal = { UpdateExpression: 'REMOVE #scale, s', ExpressionAttributeNames: { '#scale': 'scale' } };
    await before.database.send(new UpdateCommand({ TableName: before.tables.ratings, Key: { pk, sk }, ...removal }));
  }
  const after = await startService({}, before);
  expect(await after.rebuild()).toMatchObject({
    model: { version: 1 },
    lastError: expect.stringContaining('ratingScale'),
  });
});

test('dropping a type that has stored events fails the rebuild, which names the setting', async () => {
  const before = await startServiceWith([{ user: 'ann', item: 'A', type: 'share' }], { eventWeights: { share: 0.8 } });
  expect((await (await startService({}, before)).rebuild()).lastError).toMatch(/share.*eventWeights/);
  expect((await (await startService({ eventWeights: { share: 0 } }, before)).rebuild()).lastError).toBeNull();
});

test('a change of retentionDays reaches the stored rows, which stay visible and survive a merge', async () => {
  const eventSeconds = Math.floor(Date.now() / 1000) - 10 * DAY_SECONDS;
  const original = await startServiceWith([{ user: 'ann', item: 'A', order: 'o1', at: eventSeconds }], {
    retentionDays: 30,
  });
  const getTtlDays = async () =>
    (await original.rows('ratings'))
      .filter(({ sk }) => /^[eB]/.test(sk))
      .map(({ ttl }) => ttl && (ttl - eventSeconds) / DAY_SECONDS);
  expect(await getTtlDays()).toEqual([30, 30]);

  const shortened = await startService({ retentionDays: 5 }, original);
  await shortened.runRebuild();
  expect(await getTtlDays()).toEqual([5, 5]);
  await shortened.client.merge({ from: 'ann', into: 'account' });
  expect((await shortened.client.getUser({ user: 'account' })).events).toHaveLength(1);

  await (await startService({ retentionDays: 90 }, original)).runRebuild();
  expect(await getTtlDays()).toEqual([90, 90]);
  await (await startService({}, original)).runRebuild();
  expect(await getTtlDays()).toEqual([undefined, undefined]);
});
