import { setTimeout as sleep } from 'node:timers/promises';
import type { GatewayResult } from '../shared/api/lambda.ts';
import type { Client } from '../shared/client/index.ts';
import { deployLocally } from '../test/support/aws/deployment.ts';
import { loadShop, rebuildModel } from './deployed.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { generateUuid, Shop } from './shop.ts';

const STORED = 50_000;
const REBUILD_PAUSE_MS = 20_000;
const REFRESH_PAUSE_MS = 3000;
const PLACEMENT = {
  id: 'home',
  type: 'recommendations',
  exploration: { share: 0.2 },
  experiment: { id: 'home-1', variants: [{ id: 'personal' }, { id: 'control', type: 'popular' }] },
} satisfies Parameters<Client['putPlacements']>[0]['placements'][number];

async function countEvents(client: Client): Promise<number> {
  let count = 0;
  for await (const { events } of client.pages('export', { kind: 'events' })) count += events.length;
  return count;
}

/** Reads, writes, merges, placements, impressions, stock changes, refreshes and rebuilds at once, on the shipped bundles. */
export async function benchSoak({ quick }: BenchOptions): Promise<Measurement[]> {
  const minutes = quick ? 1 : 10;
  const aws = await deployLocally({}, { onDisk: true });
  const { client } = aws;
  const shop = new Shop(2000, STORED);
  await loadShop(aws, shop);
  await client.putPlacements({ placements: [PLACEMENT] });
  await rebuildModel(aws);

  const storedBefore = await countEvents(client);
  const start = Date.now();
  const getProgress = (): number => (Date.now() - start) / (minutes * 60_000);
  const counts = { requests: 0, failed: 0, acknowledged: storedBefore, impressions: 0 };
  const peaks = ['recommend', 'record', 'admin', 'rebuild', 'refresh'].map((name) => {
    const peak = { name, halfway: 0, last: 0 };
    aws.functions[name].onInvoked = (_, { payload, error, peakMb }) => {
      counts.requests++;
      // Counted here, since the client would hide a 5xx by repeating the request.
      if (error || ((payload as GatewayResult | undefined)?.statusCode ?? 200) >= 500) counts.failed++;
      peak.last = Math.max(peak.last, peakMb);
      if (getProgress() < 0.5) peak.halfway = peak.last;
    };
    return peak;
  });

  const user = (): string => generateUuid('user', shop.skewed(shop.users));
  const item = (): string => shop.items[shop.skewed(shop.items.length)].id;
  let visitors = shop.users;
  async function recordVisit(): Promise<void> {
    const events = shop.visit(visitors++, Date.now() - 3_600_000, 3);
    const { stored } = await client.record({ events });
    counts.acknowledged += stored;
    if (visitors % 10 === 0) await client.merge({ from: events[0].user ?? '', into: user() });
  }
  async function displayPlacement(): Promise<void> {
    const viewer = user();
    const [{ recommendationId, items }] = (await client.lists({ placement: [PLACEMENT.id], user: viewer })).lists;
    const impression = { user: viewer, recommendationId, items: items.map(({ id }) => id) };
    const { stored } = await client.recordImpressions({ impressions: [impression] });
    counts.impressions += stored;
    if (counts.impressions % 5 > 0 || items.length === 0) return;
    const click = { user: viewer, item: items[0].id, type: 'view', recommendationId };
    const clicks = await client.record({ events: [click] });
    counts.acknowledged += clicks.stored;
  }
  const loads: [workload: () => Promise<unknown>, pauseMs: number][] = [
    [() => client.recommendations({ user: user(), filter: ['price<100'] }), 0],
    [() => client.similarItems({ item: item(), user: user() }), 5],
    [() => client.boughtTogether({ item: [item(), item()] }), 5],
    [recordVisit, 100],
    [displayPlacement, 50],
    [() => client.trending(), 50],
    [() => aws.functions.refresh.invoke({}), REFRESH_PAUSE_MS],
    [() => client.putItems({ items: [{ id: item(), hidden: shop.skewed(4) === 3 }] }), 200],
    [() => rebuildModel(aws), REBUILD_PAUSE_MS],
  ];
  await Promise.all(
    loads.map(async ([workload, pauseMs]) => {
      for (; getProgress() < 1; await sleep(pauseMs)) await workload();
    }),
  );

  const memory = peaks.map(({ name, halfway, last }) => ({
    workload: `Peak memory of ${name}, after ${minutes} minutes`,
    ours: last,
    baseline: 'halfway',
    theirs: halfway,
    unit: 'MB',
    goal: 'level',
  }));
  const exported = await countEvents(client);
  const countReported = async (): Promise<number> => (await client.placementReport()).totals.impressions;
  await aws.functions.refresh.invoke({});
  const refreshedImpressions = await countReported();
  await rebuildModel(aws);
  const rebuiltImpressions = await countReported();
  const { version: models, events: trainedEvents = 0 } = (await client.status()).model ?? {};
  await aws.close();
  const { requests, failed, acknowledged, impressions } = counts;
  const describeLoss = (workload: string, found: number, total: number): Measurement => ({
    workload,
    ours: total - found,
    baseline: 'all',
    theirs: total,
    unit: '',
    goal: '0',
  });
  return [
    {
      workload: `5xx, over ${models} models`,
      ours: failed,
      baseline: 'all requests',
      theirs: requests,
      unit: '',
      goal: '0',
    },
    describeLoss('Events lost', exported, acknowledged),
    describeLoss('Events missing from the last, incremental model', trainedEvents, acknowledged),
    describeLoss('Impressions missing from the report after a refresh', refreshedImpressions, impressions),
    describeLoss('The same after a rebuild', rebuiltImpressions, impressions),
    ...memory,
  ];
}
