import { Stack } from 'aws-cdk-lib';
import {
  type CfnStage,
  type HttpApi,
  type HttpMethod,
  type HttpRouteIntegration,
  HttpStage,
} from 'aws-cdk-lib/aws-apigatewayv2';
import { acknowledge } from './acknowledge.ts';
import type { DeploymentProps } from './props.ts';

export interface OpenRouteOptions {
  path: string;
  method: HttpMethod;
  integration: HttpRouteIntegration;
  throttle: NonNullable<DeploymentProps['throttle']>;
  /** Why the route needs no authorizer, for cdk-nag. */
  reason: string;
}

/** Adds a route that has no authorizer, with a throttle of its own. */
export function addOpenRoute(api: HttpApi, { path, method, integration, throttle, reason }: OpenRouteOptions): void {
  const [route] = api.addRoutes({ path, methods: [method], integration });
  acknowledge(route, 'APIG4', reason);
  const stage = (api.node.scope ?? Stack.of(api)).node.children.find((child) => child instanceof HttpStage);
  const cfnStage = stage?.node.defaultChild as CfnStage;
  cfnStage.routeSettings = {
    ...cfnStage.routeSettings,
    [`${method} ${path}`]: { ThrottlingRateLimit: throttle.rateLimit, ThrottlingBurstLimit: throttle.burstLimit },
  };
  // API Gateway rejects settings for a route that does not exist yet.
  cfnStage.node.addDependency(route);
}
