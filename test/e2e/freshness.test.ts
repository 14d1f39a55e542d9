import { resolve } from 'node:path';
import { expect, test, vi } from 'vitest';
import { generateDemoShop } from '../../cli/local/demo-shop.ts';
import { encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { splitIntoChunks } from '../../shared/storage/table.ts';
import { deployLocally } from '../support/aws/deployment.ts';
import { hashLiveModelRows } from '../support/aws/model-rows.ts';
import { startDev } from '../support/dev.ts';

const PLACEMENTS = [{ id: 'home', type: 'popular' }];
const createImpression = (user) => ({
  user,
  items: [],
  recommendationId: encodeRecommendationId({ placement: 'home' }),
});
const createViews = (item, count) =>
  Array.from({ length: count }, (_, index) => ({ user: `new-${index}`, item, type: 'view' }));

test('the deployed functions refresh, and rebuild from snapshots both ways, within their roles', async (context) => {
  const aws = await deployLocally({ measure: 'cosine' });
  context.onTestFinished(() => aws.close());
  const { client, functions } = aws;
  const { items, events } = generateDemoShop(Date.now());
  await client.putItems({ items });
  await client.putPlacements({ placements: PLACEMENTS });
  for (const batch of splitIntoChunks(events.slice(-2000), 1000)) await client.import({ events: batch });

  /** Returns whether the run scanned the Ratings table, and whether it scaled out. */
  async function rebuild(limits = {}) {
    const actions = new Set();
    aws.intercept = async (call, proceed) => {
      // Plan estimates the table's size from one segment, which is not a full scan.
      const isSizeSample = call.input.TotalSegments === 1024 && call.input.Segment === 0;
      if (!isSizeSample && (call.input.TableName === aws.tables.ratings || call.action.startsWith('states:')))
        actions.add(call.action);
      return call.action.startsWith('lambda:') ? { status: 202, body: '' } : proceed(call);
    };
    await client.rebuild();
    await functions.rebuild.invoke({}, limits);
    expect(await aws.idle()).toEqual([]);
    return { isFullScan: actions.has('dynamodb:Scan'), isDistributed: actions.has('states:StartExecution') };
  }
  await rebuild();

  await client.putItems({ items: [{ ...items[0], id: 'novelty' }] });
  await client.record({ events: createViews('novelty', 40) });
  await client.recordImpressions({ impressions: [createImpression('new-0')] });
  await functions.refresh.invoke({});
  expect((await client.trending({ n: 1 })).items).toMatchObject([{ id: 'novelty' }]);
  expect((await client.similarItems({ item: 'novelty', n: 1 })).items).toMatchObject([{ id: items[0].id }]);
  expect((await client.placementReport()).totals.impressions).toBe(1);

  expect(await rebuild()).toEqual({ isFullScan: false, isDistributed: false });
  await client.merge({ from: 'new-1', into: events.at(-1).user });
  await client.eraseUser({ user: 'new-2' });
  await client.record({ events: createViews(items[1].id, 20) });
  expect(await rebuild({ memoryLimitInMB: '0.5' })).toEqual({ isFullScan: false, isDistributed: true });
  const incremental = await hashLiveModelRows(aws);
  // A rollback discards the snapshot.
  await client.rollback();
  expect(await rebuild()).toEqual({ isFullScan: true, isDistributed: false });
  expect(await hashLiveModelRows(aws)).toEqual(incremental);
  expect(aws.denied).toEqual([]);
});

test('dev refreshes on a schedule of its own', async () => {
  const { client, stop } = await startDev(resolve('examples/letters.csv'), '--refresh', '0.01');
  await client.putPlacements({ placements: PLACEMENTS });
  await client.record({ events: createViews('E', 3) });
  await client.recordImpressions({ impressions: [createImpression('u1')] });
  await vi.waitFor(
    async () => {
      expect((await client.trending({ fill: false })).items).toMatchObject([{ id: 'E' }]);
      expect((await client.placementReport()).totals.impressions).toBe(1);
    },
    { timeout: 30_000, interval: 500 },
  );
  expect((await client.status()).model.version).toBe(1);
  await stop();
});
