import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { deployLocally } from '../support/aws/deployment.ts';
import { runCommand, runExpectingFailure, runJson, temporaryDirectory } from '../support/command.ts';
import { startDev } from '../support/dev.ts';

const SETTINGS = ['--empty', '--measure', 'cosine'];
const USER_COUNT = 160;
const TOTALS = { impressions: USER_COUNT, clicks: 40, orders: 40, revenue: 500 };

/** Serves and displays a list to each user. The first 40 users of the variant `personal` click and buy. */
async function simulateTraffic(client) {
  const variants = [{ id: 'personal' }, { id: 'control', type: 'popular' }];
  await client.putPlacements({
    placements: [{ id: 'home', type: 'recommendations', experiment: { id: 'home-1', variants } }],
  });
  const impressions = [];
  const events = [];
  for (let index = 0; index < USER_COUNT; index++) {
    const user = `u${index}`;
    const [{ recommendationId, variant }] = (await client.lists({ placement: ['home'], user })).lists;
    impressions.push({ user, recommendationId, items: ['=1+1', 'a,"b"'] });
    if (variant !== 'personal' || events.length === 2 * TOTALS.orders) continue;
    events.push(
      { user, item: '=1+1', type: 'click', recommendationId },
      { user, item: '=1+1', order: user, price: 12.5 },
    );
  }
  await client.recordImpressions({ impressions });
  await client.record({ events });
}

describe('on the local stack', async () => {
  const source = await startDev(...SETTINGS);
  await simulateTraffic(source.client);
  await runCommand('rebuild', '--url', source.url);

  test('the command prints both reports, and says which is lift', async () => {
    const placements = (await runCommand('report', '--from', '2020-01-01', '--url', source.url)).stdout;
    expect(placements).toMatch(/^home +160 +40 +25\.00% +40 +100\.00% +500\.00$/m);
    expect(placements).toContain('Only an experiment measures lift');
    const experiment = (await runCommand('report', '--experiment', 'home-1', '--url', source.url)).stdout;
    expect(experiment).toContain('"personal" is the winner');
    expect(experiment).toContain('Lift of personal over control');
    expect(await runExpectingFailure('report', '--experiment', 'absent', '--url', source.url)).toMatch(/"absent"/);
  });

  test.each(['traffic.csv', 'traffic.json'])('%s in an empty store gives the same placement report', async (name) => {
    const path = join(temporaryDirectory, name);
    await runCommand('export', '--out', path, '--url', source.url);
    const copy = await startDev(...SETTINGS);
    expect(await runJson('import', path, '--url', copy.url)).toMatchObject({ impressions: USER_COUNT });
    await runCommand('rebuild', '--url', copy.url);
    expect((await runJson('report', '--url', copy.url)).totals).toMatchObject(TOTALS);
    const readImpressions = async ({ client }) => (await client.getUser({ user: 'u1' })).impressions;
    expect(await readImpressions(copy)).toEqual(await readImpressions(source));
    await copy.stop();
  });
});

test("a distributed rebuild writes the reports, within the functions' permissions", async ({ onTestFinished }) => {
  const aws = await deployLocally({ measure: 'cosine' });
  onTestFinished(() => aws.close());
  await simulateTraffic(aws.client);
  const steps = [];
  aws.functions.rebuild.onInvoked = ({ step }) => steps.push(step);
  await aws.functions.rebuild.invoke({}, { memoryLimitInMB: '0.001' });
  expect(await aws.idle()).toEqual([]);
  expect(steps).toContain('scan');
  expect((await aws.client.placementReport()).totals).toMatchObject(TOTALS);
  const { variants, winner } = await aws.client.experimentReport({ experiment: 'home-1' });
  expect([variants[0].users + variants[1].users, variants[0].revenue, winner]).toEqual([USER_COUNT, 500, 'personal']);
  expect(aws.denied).toEqual([]);
});
