import { type HttpApi, HttpMethod } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { getWebhookPath, WEBHOOK_NAMES } from '../shared/domain/webhooks.ts';
import { createFunctionFactory, type FunctionOptions } from './functions.ts';
import { addOpenRoute } from './open-route.ts';
import type { WebhookProps } from './props.ts';
import { grantSecret } from './secrets.ts';

const DEFAULT_THROTTLE = { rateLimit: 50, burstLimit: 200 };

/** Adds a route for each platform in `webhooks`, and returns their function. Without a platform it adds nothing. */
export function createWebhooks(
  scope: Construct,
  api: HttpApi,
  options: FunctionOptions,
  { throttle = DEFAULT_THROTTLE, ...secrets }: WebhookProps = {},
): LambdaFunction | undefined {
  const platforms = WEBHOOK_NAMES.flatMap((name) =>
    secrets[name] === undefined ? [] : { name, secret: secrets[name] },
  );
  if (platforms.length === 0) return undefined;
  const lambda = createFunctionFactory(scope, options)('Webhooks', 'webhooks', options.servingMemory);
  const references = platforms.map(({ name, secret }) => [name, grantSecret(lambda, secret, `webhooks.${name}`)]);
  lambda.addEnvironment('WEBHOOK_SECRETS', JSON.stringify(Object.fromEntries(references)));
  const integration = new HttpLambdaIntegration('webhooks', lambda, { scopePermissionToRoute: false });
  const reason = "The function verifies the platform's HMAC signature of the body.";
  for (const { name } of platforms) {
    addOpenRoute(api, { path: getWebhookPath(name), method: HttpMethod.POST, integration, throttle, reason });
  }
  return lambda;
}
