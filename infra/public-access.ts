import { Duration } from 'aws-cdk-lib';
import { type HttpApi, HttpMethod } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { CfnFunction, Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { PUBLIC_ENDPOINTS } from '../shared/deployment/public-access.ts';
import { createFunctionFactory, type FunctionOptions } from './functions.ts';
import { addOpenRoute } from './open-route.ts';
import type { PublicAccessProps } from './props.ts';
import { grantSecret } from './secrets.ts';

// Even if every request ran until its timeout, the four routes would hold 4 × (20 × 10 + 40) = 960 executions, which
// is under Lambda's standard quota of 1,000.
const DEFAULT_THROTTLE = { rateLimit: 20, burstLimit: 40 };
const TIMEOUT = Duration.seconds(10);

/** The functions of the public routes. `public-read` cannot write. */
export type PublicFunctions = Record<'public-read' | 'public-record', LambdaFunction>;

/** Adds the public routes, on functions and throttles that no signed route shares. */
export function createPublicAccess(
  scope: Construct,
  api: HttpApi,
  options: FunctionOptions,
  { origins, userSecret, throttle = DEFAULT_THROTTLE, reservedConcurrency }: PublicAccessProps,
): PublicFunctions {
  const createFunction = createFunctionFactory(scope, options);
  const functions: PublicFunctions = {
    'public-read': createFunction('PublicRead', 'public-read', options.servingMemory, TIMEOUT),
    'public-record': createFunction('PublicRecord', 'public-record', 512, TIMEOUT),
  };
  const reason =
    'Anonymous browsers call it. The function checks the origin, and the visitor id or the signed user id.';
  for (const [name, lambda] of Object.entries(functions)) {
    lambda.addEnvironment('PUBLIC_ORIGINS', origins.join(' '));
    if (userSecret !== undefined) {
      lambda.addEnvironment('USER_SECRET', grantSecret(lambda, userSecret, 'publicAccess.userSecret'));
    }
    (lambda.node.defaultChild as CfnFunction).reservedConcurrentExecutions = reservedConcurrency;
    const integration = new HttpLambdaIntegration(name, lambda, { scopePermissionToRoute: false });
    for (const { path, method, servedBy } of Object.values(PUBLIC_ENDPOINTS)) {
      if (servedBy === name) addOpenRoute(api, { path, method: HttpMethod[method], integration, throttle, reason });
    }
  }
  return functions;
}
