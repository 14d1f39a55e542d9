import { setTimeout as sleep } from 'node:timers/promises';
import { QueryCommand } from '@aws-sdk/lib-dynamodb';
import type { LambdaHandler } from '../shared/api/lambda.ts';
import type { Event } from '../shared/domain/events/event.ts';
import { getUserPartition } from '../shared/storage/rating-rows.ts';
import { inPartition } from '../shared/storage/table.ts';
import { deployLocally, type LocalAws } from '../test/support/aws/deployment.ts';
import { createGatewayEvent } from '../test/support/gateway-event.ts';
import { loadShop, openBenchStores, rebuildModel } from './deployed.ts';
import type { Measurement } from './measurement.ts';
import { generateUuid, Shop } from './shop.ts';
import { timeInterleaved, type Work } from './timing.ts';

const HISTORY = 50;
const LONG_HISTORY = 20_000;
/** Long enough that calls which do not wait for each other overlap. */
const LATENCY_MS = 100;

/** A shipped bundle in this process, so that nothing but the SDK stands between it and the database. */
async function loadBundle(aws: LocalAws, name: string): Promise<(target: string, body?: object) => Work> {
  Object.assign(process.env, aws.functions[name].properties.Environment.Variables, {
    AWS_ENDPOINT_URL: aws.databaseUrl,
  });
  const { handler }: { handler: LambdaHandler } = await import(`../dist/functions/${name}/index.mjs`);
  return (target, body) => {
    const event = createGatewayEvent(body ? 'POST' : 'GET', target, JSON.stringify(body));
    return async () => {
      const response = await handler(event, { getRemainingTimeInMillis: () => 29_000 });
      if (response.statusCode !== 200) throw new Error(response.body);
    };
  };
}

/** The handler's own Query, with its response discarded. */
function createBaselineQuery(aws: LocalAws, user: string): Work {
  const query = {
    TableName: aws.tables.ratings,
    ConsistentRead: true,
    ProjectionExpression: 'sk, merged, erased',
    ...inPartition(getUserPartition(user), '>=', 'd'),
  };
  return async () => {
    let ExclusiveStartKey: Record<string, unknown> | undefined;
    do {
      ExclusiveStartKey = (await aws.database.send(new QueryCommand({ ...query, ExclusiveStartKey }))).LastEvaluatedKey;
    } while (ExclusiveStartKey);
  };
}

/** The longest chain of DynamoDB calls in which each began after the one before had ended. */
async function countRoundTrips(aws: LocalAws, workload: Work): Promise<{ chain: number; calls: number }> {
  let [chain, calls] = [0, 0];
  aws.intercept = async (call, proceed) => {
    const chainLength = chain + 1;
    calls++;
    const [response] = await Promise.all([proceed(call), sleep(LATENCY_MS)]);
    chain = Math.max(chain, chainLength);
    return response;
  };
  await workload();
  aws.intercept = undefined;
  return { chain, calls };
}

async function countCalls(aws: LocalAws, user: string): Promise<Measurement[]> {
  const plain = (): Promise<unknown> => aws.client.recommendations({ user });
  const filtered = (): Promise<unknown> => aws.client.recommendations({ user, filter: ['price<50'] });
  const count = (workload: string, ours: number, theirs: number, unit: string): Measurement => ({
    workload,
    ours,
    baseline: 'the limit',
    theirs,
    unit,
    goal: 'at most 1x',
  });
  const cold = await countRoundTrips(aws, plain);
  return [
    count('First recommendation in a new process', cold.chain, 4, 'trips'),
    count('Warm recommendation', (await countRoundTrips(aws, plain)).calls, 1, 'calls'),
    count('Warm filtered recommendation', (await countRoundTrips(aws, filtered)).calls, 1, 'calls'),
  ];
}

function generateHistory(shop: Shop, user: number, length: number): Event[] {
  return shop.visit(user, Date.now() - 20_000 * length, length).slice(0, length);
}

/** Each read route of the shipped bundle, beside a bare Query of the user's history. */
export async function benchServing(): Promise<Measurement[]> {
  const aws = await deployLocally({ methods: ['item-based', 'user-based', 'content', 'social'] });
  const shop = new Shop(5000, 100_000);
  const [usual, heavy] = [shop.users, shop.users + 1];
  const [user, heavyUser] = [generateUuid('user', usual), generateUuid('user', heavy)];
  await loadShop(aws, shop);
  await openBenchStores(aws).ratings.putEvents(generateHistory(shop, usual, HISTORY));
  await rebuildModel(aws);
  const purchases = generateHistory(shop, heavy, LONG_HISTORY).map((event) => ({ ...event, type: 'purchase' }));
  await openBenchStores(aws).ratings.putEvents(purchases);

  const measurements = await countCalls(aws, user);
  const request = await loadBundle(aws, 'recommend');
  const [item, other] = shop.items.map(({ id }) => id);
  const personal = `/v1/recommendations?user=${user}`;
  const routes: [string, Work, string?][] = [
    ['Warm recommendation', request(personal), 'at most 1.5x'],
    ['… filtered by price', request(`${personal}&filter=price<50`), 'at most 1.5x'],
    ['… in a category that the user never saw', request(`${personal}&category=category-49`)],
    ['… with a boost', request(`${personal}&boost=2:brand=brand-1`)],
    ['… 200 results', request(`${personal}&n=200`)],
    ['… content', request(`${personal}&method=content`)],
    ['… user-based', request(`${personal}&method=user-based`)],
    ['similar-items', request(`/v1/similar-items?user=${user}&item=${item}`)],
    ['bought-together', request(`/v1/bought-together?user=${user}&item=${item}&item=${other}`)],
    ['popular', request(`/v1/popular?user=${user}`)],
    ['trending', request(`/v1/trending?user=${user}`)],
    ['rerank of 100', request('/v1/rerank', { user, items: shop.items.slice(0, 100).map(({ id }) => id) })],
  ];
  const baseline = 'bare Query';
  for (const [workload, ours, goal = ''] of routes) {
    measurements.push({
      workload,
      baseline,
      goal,
      ...(await timeInterleaved(ours, createBaselineQuery(aws, user), 500)),
    });
  }
  const long = await timeInterleaved(
    request(`/v1/recommendations?user=${heavyUser}`),
    createBaselineQuery(aws, heavyUser),
    5,
  );
  measurements.push({ workload: 'Recommendation, 20,000-event history', baseline, goal: 'at most 1.5x', ...long });
  await aws.close();
  return measurements;
}
