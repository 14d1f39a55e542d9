import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { App, Stack, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { afterAll, expect, test } from 'vitest';
import { convertConfigToProps } from '../../infra/config.ts';
import { Recommender } from '../../infra/index.ts';
import { readConfigFile } from '../../shared/deployment/config-file.ts';
import { deployLocally } from '../support/aws/deployment.ts';
import { temporaryDirectory, writeTemporaryFile } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { createPageClient, generateVisitorId, SHOP_ORIGIN, signUser, USER_SECRET } from '../support/public-routes.ts';

const publicAccess = { origins: [SHOP_ORIGIN, 'null'], userSecret: 'ssm:/shop/user-secret' };
const aws = await deployLocally({ publicAccess });
afterAll(() => aws.close());
const getResources = (type) => aws.stack.all(type).map(([, properties]) => properties);

test.each(['dist/functions/public-read/widget.js', 'dist/widget.js'])('%s is at most 6 KB gzipped', (path) => {
  expect(gzipSync(readFileSync(path)).length).toBeLessThanOrEqual(6000);
});

test('alsoliked/widget can be imported where there is no DOM', async () => {
  expect(Object.keys(await import('alsoliked/widget')).sort()).toEqual(['configure', 'getVisitorId', 'track']);
});

test('publicAccess adds four open routes, each with its own throttle, and CORS for the listed origin', () => {
  const openRoutes = getResources('ApiGatewayV2::Route').filter(
    ({ AuthorizationType }) => AuthorizationType === 'NONE',
  );
  const routeKeys = [
    'GET /v1/public/lists',
    'GET /v1/public/widget.js',
    'POST /v1/public/events',
    'POST /v1/public/impressions',
  ];
  expect(openRoutes.map(({ RouteKey }) => RouteKey).sort()).toEqual(routeKeys);
  expect(getResources('ApiGatewayV2::Stage')[0].RouteSettings).toEqual(
    Object.fromEntries(routeKeys.map((key) => [key, { ThrottlingRateLimit: 20, ThrottlingBurstLimit: 40 }])),
  );
  expect(getResources('ApiGatewayV2::Api')[0].CorsConfiguration.AllowOrigins).toEqual([SHOP_ORIGIN]);
  const readPolicy = getResources('IAM::Policy').find(({ Roles }) => Roles[0].includes('PublicReadRole'));
  const actions = new Set(readPolicy.PolicyDocument.Statement.flatMap(({ Action }) => Action));
  expect([...actions].filter((action) => !action.startsWith('logs:')).sort()).toEqual([
    'dynamodb:BatchGetItem',
    'dynamodb:GetItem',
    'dynamodb:Query',
    'ssm:GetParameter',
  ]);
});

test('the deployed bundles serve a page within their roles', async () => {
  aws.secrets.set('/shop/user-secret', USER_SECRET);
  await aws.client.putItems({ items: [{ id: 'A' }] });
  await aws.client.putPlacements({
    placements: [{ id: 'home', type: 'popular', parameters: { excludeSeen: 'none' } }],
  });
  const page = createPageClient(aws.fetch);
  const visitor = generateVisitorId();
  const [{ recommendationId, items }] = (await page.getLists({ placement: 'home', visitor })).body.lists;
  expect(items).toEqual([{ id: 'A' }]);
  const stored = { stored: 1, skipped: 0 };
  const impressions = [{ recommendationId, items: ['A'] }];
  expect((await page.post('impressions', { visitor, impressions })).body).toEqual(stored);
  const events = [{ type: 'view', item: 'A', recommendationId }];
  expect((await page.post('events', { visitor, events })).body).toEqual(stored);
  expect((await page.post('events', { ...signUser('u1'), visitor, events })).body).toEqual(stored);
  expect((await page.getLists({ placement: 'home', ...signUser('u1') })).status).toBe(200);
  expect((await aws.client.getUser({ user: 'u1' })).events).toHaveLength(2);
  const widget = await aws.fetch('https://example.com/v1/public/widget.js');
  expect(await widget.text()).toBe(readFileSync('dist/functions/public-read/widget.js', 'utf8'));
  expect(aws.denied).toEqual([]);
});

test('a stack from a config file with publicAccess passes cdk-nag', () => {
  const path = writeTemporaryFile(
    'public.json',
    JSON.stringify({ publicAccess: { ...publicAccess, reservedConcurrency: 30 } }),
  );
  const app = new App({ outdir: join(temporaryDirectory, 'cdk-public') });
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  const stack = new Stack(app, 'Alsoliked');
  new Recommender(stack, 'Recommender', convertConfigToProps(stack, readConfigFile(path)));
  const { template } = app.synth().getStackByName('Alsoliked');
  expect(JSON.stringify(template).match(/"ReservedConcurrentExecutions":30/g)).toHaveLength(2);
});

test.each([[[]], [['*']], [['https://*.example']], [['shop.example']], [['https://shop.example/']]])(
  'origins %j is rejected',
  (origins) => {
    expect(() => new Recommender(new Stack(), 'Recommender', { publicAccess: { origins } })).toThrow(
      /^publicAccess\.origins/,
    );
  },
);

test('dev has public routes only with --origin, which opens no other route', async () => {
  const [closed, open] = await Promise.all([
    startDev('--empty'),
    startDev('--empty', '--origin', `${SHOP_ORIGIN}/`, '--origin', 'http://localhost:3000'),
  ]);
  expect((await fetch(`${closed.url}/v1/public/widget.js`)).status).toBe(404);
  const send = async (path, origin, method = 'GET') => {
    const { status, headers } = await fetch(open.url + path, { method, headers: { origin } });
    return [status, headers.get('access-control-allow-origin')];
  };
  expect(await send('/v1/public/widget.js', SHOP_ORIGIN)).toEqual([200, SHOP_ORIGIN]);
  expect(await send('/v1/public/events', 'http://localhost:3000', 'OPTIONS')).toEqual([204, 'http://localhost:3000']);
  expect(await send('/v1/public/lists?placement=home', 'https://other.example')).toEqual([403, null]);
  expect(await send('/v1/export', SHOP_ORIGIN)).toEqual([403, null]);
  expect((await fetch(`${open.url}/shop/`)).status).toBe(404);
});
