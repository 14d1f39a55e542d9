import { join } from 'node:path';
import { App, Stack, Validations } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { AwsSolutionsChecks } from 'cdk-nag';
import { build } from 'esbuild';
import { expect, test, vi } from 'vitest';
import { Recommender } from '../../infra/index.ts';
import { FOR_LAMBDA } from '../../scripts/bundling.ts';
import { readConfigFile } from '../../shared/deployment/config-file.ts';
import {
  createShopifyOrder,
  createShopifyProduct,
  createWooOrder,
  SECRET,
  signDelivery,
} from '../fixtures/webhooks.ts';
import { deployLocally } from '../support/aws/deployment.ts';
import { temporaryDirectory, writeTemporaryFile } from '../support/command.ts';
import { startDev } from '../support/dev.ts';

const createStack = (name) => new Stack(new App({ outdir: join(temporaryDirectory, name) }), 'Alsoliked');

test('the deployed function reads each kind of secret, and works within its role', async ({ onTestFinished }) => {
  const aws = await deployLocally({ webhooks: { shopify: 'ssm:/shop/shopify', woocommerce: 'secretsmanager:woo' } });
  onTestFinished(() => aws.close());
  const deliver = async (platform, topic, payload) =>
    (await aws.fetch(`https://example.com/v1/webhooks/${platform}`, signDelivery(platform, topic, payload))).status;
  expect(await deliver('shopify', 'orders/create', createShopifyOrder())).toBe(500);
  aws.secrets.set('/shop/shopify', SECRET).set('woo', `${SECRET}\n`);
  expect([
    await deliver('shopify', 'orders/create', createShopifyOrder()),
    await deliver('shopify', 'products/create', createShopifyProduct()),
    await deliver('woocommerce', 'order.created', createWooOrder()),
    await deliver('shopify', 'customers/delete', { id: 77 }),
    await deliver('segment', '', {}),
  ]).toEqual([200, 200, 200, 200, 404]);
  expect((await aws.client.export({ kind: 'events' })).events).toMatchObject([{ user: '7' }, { user: '7' }]);
  expect(aws.denied).toEqual([]);
  expect(JSON.stringify(aws.functions.webhooks.logs)).not.toMatch(/test-secret|example\.com/);
});

test('only the named platforms get an open route, with its own throttle, and the stack passes cdk-nag', () => {
  const stack = createStack('nag');
  Validations.of(stack.node.root).addPlugins(new AwsSolutionsChecks(stack.node.root));
  const webhooks = {
    shopify: Secret.fromSecretNameV2(stack, 'Shopify', 'shop/shopify'),
    segment: StringParameter.fromSecureStringParameterAttributes(stack, 'Segment', { parameterName: '/shop/segment' }),
    throttle: { rateLimit: 5, burstLimit: 7 },
  };
  new Recommender(stack, 'Recommender', { webhooks });
  const template = Template.fromJSON(stack.node.root.synth().getStackByName('Alsoliked').template);
  const openRoutes = template.findResources('AWS::ApiGatewayV2::Route', { Properties: { AuthorizationType: 'NONE' } });
  const routeKeys = Object.values(openRoutes).map(({ Properties }) => Properties.RouteKey);
  expect(routeKeys).toEqual(['POST /v1/webhooks/shopify', 'POST /v1/webhooks/segment']);
  const [stage] = Object.values(template.findResources('AWS::ApiGatewayV2::Stage'));
  const settings = { ThrottlingRateLimit: 5, ThrottlingBurstLimit: 7 };
  expect(stage.Properties.RouteSettings).toEqual(Object.fromEntries(routeKeys.map((key) => [key, settings])));
  expect(stage.DependsOn).toEqual(expect.arrayContaining(Object.keys(openRoutes)));
  expect(JSON.stringify(template)).toMatch(/secret:shop\/shopify-\?{6}/);
  expect(JSON.stringify(template)).not.toContain('{{resolve');
});

test('a misspelled platform is rejected, and so is a secret in place of its location, without quoting it', () => {
  expect(() => new Recommender(createStack('a'), 'R', { webhooks: { shopfy: 'ssm:/a' } })).toThrow('webhooks.shopfy');
  const message = /webhooks.shopify must be "secretsmanager:NAME".* not the secret itself$/;
  expect(() => new Recommender(createStack('b'), 'R', { webhooks: { shopify: 'abc123' } })).toThrow(message);
  const readWebhooks = (webhooks) => readConfigFile(writeTemporaryFile('webhooks.json', JSON.stringify({ webhooks })));
  expect(() => readWebhooks({ shopify: 'abc123' })).toThrow(message);
  expect(readWebhooks({ shopify: 'ssm:/a' }).deployment).toEqual({ webhooks: { shopify: 'ssm:/a' } });
});

test("the function's bundle holds no file format", async () => {
  const { metafile } = await build({ ...FOR_LAMBDA, entryPoints: ['functions/webhooks.ts'], write: false });
  expect(Object.keys(metafile.inputs).filter((path) => /io\/formats|papaparse|hyparquet/.test(path))).toEqual([]);
});

test('dev serves the platforms whose secret is in the environment', async ({ onTestFinished }) => {
  vi.stubEnv('ALSOLIKED_SHOPIFY_SECRET', SECRET);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { url, client } = await startDev('--empty');
  const delivery = signDelivery('shopify', 'orders/create', createShopifyOrder());
  expect((await fetch(`${url}/v1/webhooks/shopify`, delivery)).status).toBe(200);
  expect((await fetch(`${url}/v1/webhooks/segment`, delivery)).status).toBe(404);
  expect((await client.getUser({ user: 'ada@example.com' })).events).toHaveLength(2);
});
