import { createHmac, randomUUID } from 'node:crypto';
import { startDatabase } from '../cli/local/database.ts';
import { createLocalDeployment } from '../cli/local/deployment.ts';
import { createApp } from '../shared/api/app.ts';
import { PERSONALIZE_ROUTES } from '../shared/api/personalize/index.ts';
import { createPublicReadRoutes } from '../shared/api/public/read-routes.ts';
import { createPublicRecordRoutes } from '../shared/api/public/record-routes.ts';
import { ROUTES } from '../shared/api/routes/index.ts';
import { createWebhookRoutes } from '../shared/api/routes/webhooks.ts';
import type { Event } from '../shared/domain/events/event.ts';
import { DAY_MS } from '../shared/domain/limits.ts';
import { encodeRecommendationId } from '../shared/domain/recommendation-id.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { createRebuildHandler } from '../shared/services/rebuild/handler.ts';
import { createRuntime, type Runtime } from '../shared/services/runtime.ts';
import { createTables } from '../shared/storage/create-tables.ts';
import { encodeEvents } from '../shared/storage/event-rows.ts';
import { splitIntoChunks, Table } from '../shared/storage/table.ts';
import type { Measurement } from './measurement.ts';
import { generateUuid, Shop } from './shop.ts';
import { timeInterleaved, type Work } from './timing.ts';

const [SMALL_ITEM_COUNT, LARGE_ITEM_COUNT] = [2000, 20_000];
const EVENTS_PER_ITEM = 2;
/** The cart events of one user. The small shop's are already over the limit. */
const CART_EVENTS_PER_ITEM = 4;
const RUNS = 5;
const SECRET = 'benchmark secret';
const ORIGIN = 'https://shop.example';
const PLACEMENTS = [
  {
    id: 'home',
    type: 'recommendations',
    promotions: [{ filter: ['brand=brand-59'], share: 0.2 }],
    exploration: { share: 0.1 },
    experiment: { id: 'home-1', variants: [{ id: 'a' }, { id: 'b', type: 'popular' }] },
  },
  { id: 'similar', type: 'similar-items' },
  { id: 'rerank', type: 'rerank' },
];

type Send = (method: string, target: string, body?: object, headers?: Record<string, string>) => Promise<string>;

/** Returns a caller of every route, which signs its body as Shopify does. */
function createSender(runtime: Runtime): Send {
  const access = { origins: [ORIGIN] };
  const routes = [
    ROUTES,
    PERSONALIZE_ROUTES,
    createPublicReadRoutes(access, ''),
    createPublicRecordRoutes(access),
    createWebhookRoutes(() => async () => SECRET),
  ].flatMap(Object.values);
  const app = createApp(runtime, Object.fromEntries(routes.entries()));
  return async (method, target, body, givenHeaders) => {
    const bytes = Buffer.from(JSON.stringify(body) ?? '');
    const headers = new Headers({
      origin: ORIGIN,
      'user-agent': 'Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0',
      'x-shopify-hmac-sha256': createHmac('sha256', SECRET).update(bytes).digest('base64'),
      ...givenHeaders,
    });
    const response = await app({ method, url: `http://localhost${target}`, headers, bytes: async () => bytes });
    if (response.status >= 300) throw new Error(`${target}: ${response.body}`);
    return response.body;
  };
}

function generateImpressions(shop: Shop, count: number): object[] {
  return Array.from({ length: count }, () => ({
    user: generateUuid('user', shop.skewed(shop.users)),
    recommendationId: encodeRecommendationId({ placement: 'home' }),
    items: Array.from({ length: 10 }, () => shop.items[shop.skewed(shop.items.length)].id),
  }));
}

/** Writes the rows alone, which is quicker than a route. */
function storeEvents({ connection, tables, settings }: Runtime, events: Event[]): Promise<void> {
  return new Table(connection, tables.ratings).putAll(encodeEvents(events, settings));
}

async function loadShop(endpoint: string, shop: Shop): Promise<Send> {
  const runtime = createRuntime(createLocalDeployment({ endpoint, settings: resolveSettings() }));
  await createTables(runtime.connection, runtime.tables);
  const send = createSender(runtime);
  for (const items of splitIntoChunks(shop.items, 1000)) await send('PUT', '/v1/items', { items });
  for (const events of shop.history()) await storeEvents(runtime, events);
  await send('PUT', '/v1/placements', { placements: PLACEMENTS });
  for (const impressions of splitIntoChunks(generateImpressions(shop, shop.items.length / 4), 1000)) {
    await send('POST', '/v1/impressions', { impressions });
  }
  const context = { awsRequestId: 'bench', memoryLimitInMB: '4096', getRemainingTimeInMillis: () => DAY_MS };
  await createRebuildHandler(runtime, 'bench')({}, context);
  runtime.currentModel.expire();
  const createCartEvent = (_: unknown, index: number): Event => ({
    user: 'flood',
    item: shop.items[index % 500].id,
    type: 'cart',
    at: Date.now() - DAY_MS + index,
    sequence: index,
  });
  const flood = Array.from({ length: CART_EVENTS_PER_ITEM * shop.items.length }, createCartEvent);
  await storeEvents(runtime, flood);
  return send;
}

function createWorkloads(shop: Shop, send: Send): Record<string, Work> {
  const user = generateUuid('user', Math.floor(shop.users / 4));
  const ids = shop.items.map(({ id }) => id);
  const visitor = '0123456789abcdef0123456789abcdef';
  const get = (target: string) => () => send('GET', target);
  const post = (target: string, createBody: () => object) => () => send('POST', target, createBody());
  const deliver = (topic: string, createBody: () => object) => () =>
    send('POST', '/v1/webhooks/shopify', createBody(), { 'x-shopify-topic': topic });
  let sequence = 0;
  const patchItems = (count: number) => () =>
    send('PATCH', '/v1/items', { items: ids.slice(-count).map((id) => ({ id, attributes: { price: sequence++ } })) });
  const createTimes = (): object => ({ created_at: new Date().toISOString(), updated_at: new Date().toISOString() });
  return {
    recommendations: get(`/v1/recommendations?user=${user}`),
    '… after a flood of cart events': get('/v1/recommendations?user=flood'),
    'buy-again': get(`/v1/buy-again?user=${user}`),
    'recently-viewed': get(`/v1/recently-viewed?user=${user}`),
    'new-arrivals': get(`/v1/new-arrivals?user=${user}`),
    'top-categories': get(`/v1/top-categories?user=${user}`),
    'popular, 30 days': get('/v1/popular?days=30'),
    'lists: two placements, with a promotion and exploration': get(
      `/v1/lists?placement=home&placement=similar&user=${user}&item=${ids[0]}`,
    ),
    'lists/preview': post('/v1/lists/preview', () => ({ placement: PLACEMENTS[0], user })),
    'public/lists': get(`/v1/public/lists?placement=home&visitor=${visitor}`),
    GetRecommendations: post('/personalize/recommendations', () => ({ campaignArn: 'campaign/home', userId: user })),
    'GetPersonalizedRanking of 500': post('/personalize/personalize-ranking', () => ({
      campaignArn: 'campaign/rerank',
      userId: user,
      inputList: ids.slice(0, 500),
    })),
    'reports/placements': get('/v1/reports/placements'),
    'reports/experiments': get('/v1/reports/experiments?experiment=home-1'),
    'GET placements': get('/v1/placements'),
    'PUT placements': () =>
      send('PUT', '/v1/placements', {
        placements: [{ id: 'other', type: 'popular', parameters: { n: 1 + (sequence++ % 9) } }],
      }),
    'item search': get(`/v1/items?search=${ids[100]}`),
    'public/events': post('/v1/public/events', () => ({
      visitor,
      events: [{ type: 'cart', item: ids[sequence++ % 99] }],
    })),
    'public/impressions': post('/v1/public/impressions', () => ({
      visitor,
      impressions: [{ recommendationId: encodeRecommendationId({ placement: 'home' }), items: ids.slice(0, 10) }],
    })),
    '1 impression': post('/v1/impressions', () => ({ impressions: generateImpressions(shop, 1) })),
    '1,000 impressions': post('/v1/impressions', () => ({ impressions: generateImpressions(shop, 1000) })),
    PutEvents: post('/personalize/events', () => ({
      trackingId: 'tracker',
      sessionId: randomUUID(),
      userId: 'buyer',
      eventList: [{ eventType: 'view', itemId: ids[0], sentAt: Date.now() / 1000 }],
    })),
    async 'an order, and orders/cancel'() {
      const order = randomUUID();
      await send('POST', '/v1/events', { events: [{ user, item: ids[0], type: 'purchase', order }] });
      await send('POST', '/v1/orders/cancel', { orders: [{ order }] });
    },
    'Shopify order': deliver('orders/create', () => ({
      ...createTimes(),
      id: ++sequence,
      name: `#${sequence}`,
      email: `buyer${sequence}@example.com`,
      financial_status: 'paid',
      line_items: ids.slice(0, 3).map((sku, id) => ({ id, sku, name: sku, quantity: 1, price: '9.00' })),
    })),
    'Shopify product': deliver('products/update', () => ({
      ...createTimes(),
      id: 1,
      handle: 'shirt',
      title: 'Shirt',
      status: 'active',
      variants: ['S', 'M', 'L'].map((size) => ({ sku: `shirt-${size}`, price: String(++sequence), option1: size })),
    })),
    PutItems: post('/personalize/items', () => ({
      datasetArn: 'items',
      items: [{ itemId: ids[1], properties: JSON.stringify({ price: sequence++ }) }],
    })),
    'PATCH of 1 item': patchItems(1),
    'PATCH of 1,000 items': patchItems(1000),
  };
}

/** Routes with default settings, with the database in this process, on a shop of ten times the size. */
export async function benchRoutes(): Promise<Measurement[]> {
  const databases = [await startDatabase(), await startDatabase()];
  const workloads: Record<string, Work>[] = [];
  for (const [index, itemCount] of [SMALL_ITEM_COUNT, LARGE_ITEM_COUNT].entries()) {
    const shop = new Shop(itemCount, EVENTS_PER_ITEM * itemCount);
    workloads.push(createWorkloads(shop, await loadShop(databases[index].endpoint, shop)));
  }
  const [small, large] = workloads;
  const measurements: Measurement[] = [];
  for (const workload of Object.keys(large)) {
    const times = await timeInterleaved(large[workload], small[workload], RUNS);
    measurements.push({ workload, baseline: 'a tenth of the shop', goal: 'level', ...times });
  }
  for (const { server } of databases) {
    server.closeAllConnections();
    server.close();
  }
  return measurements;
}
