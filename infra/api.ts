import { Duration } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import { CorsHttpMethod, HttpApi, HttpMethod, HttpStage, LogGroupLogDestination } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpIamAuthorizer, HttpJwtAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import type { ApiFunction } from '../shared/api/endpoint.ts';
import { OPAQUE_ORIGIN } from '../shared/deployment/public-access.ts';
import { AUTHORIZED_ENDPOINTS } from './endpoints.ts';
import type { Functions } from './functions.ts';
import type { DeploymentProps } from './props.ts';

/** No query string, since that is where user ids are. */
const ACCESS_LOG = {
  id: '$context.requestId',
  route: '$context.routeKey',
  status: '$context.status',
  ms: '$context.responseLatency',
};

export interface ApiOptions extends Pick<DeploymentProps, 'throttle' | 'jwt' | 'corsOrigins' | 'publicAccess'> {
  label: string;
  functions: Functions;
  accessLogs: ILogGroup;
}

export function createApi(
  scope: Construct,
  { label, functions, accessLogs, throttle, jwt, corsOrigins = [], publicAccess }: ApiOptions,
): HttpApi {
  // The gateway has one CORS configuration. The public functions check the origin against their own list too.
  const allowOrigins = [...new Set([...corsOrigins, ...(publicAccess?.origins ?? [])])].filter(
    (origin) => origin !== OPAQUE_ORIGIN,
  );
  const api = new HttpApi(scope, 'Api', {
    apiName: label,
    createDefaultStage: false,
    corsPreflight:
      allowOrigins.length === 0
        ? undefined
        : {
            allowOrigins,
            allowMethods: [CorsHttpMethod.GET, CorsHttpMethod.POST],
            allowHeaders: ['authorization', 'content-type'],
            exposeHeaders: ['retry-after'],
            maxAge: Duration.hours(2),
          },
  });
  // The default name, `$default`, keeps the stage out of the path.
  new HttpStage(scope, 'Stage', {
    httpApi: api,
    autoDeploy: true,
    throttle: throttle ?? { rateLimit: 100, burstLimit: 200 },
    accessLogSettings: {
      destination: new LogGroupLogDestination(accessLogs),
      format: AccessLogFormat.custom(JSON.stringify(ACCESS_LOG)),
    },
  });

  const iamAuthorizer = new HttpIamAuthorizer();
  const jwtAuthorizer = jwt && new HttpJwtAuthorizer('Jwt', jwt.issuer, { jwtAudience: jwt.audience });
  // One permission per function: one per route would near the 20 KB limit of its policy.
  const createIntegration = (name: ApiFunction): HttpLambdaIntegration =>
    new HttpLambdaIntegration(name, functions[name], { scopePermissionToRoute: false });
  const integrations = {
    record: createIntegration('record'),
    recommend: createIntegration('recommend'),
    admin: createIntegration('admin'),
  };
  for (const { method, path, grant, servedBy } of AUTHORIZED_ENDPOINTS) {
    const authorizer = grant === 'me' ? jwtAuthorizer : iamAuthorizer;
    if (authorizer)
      api.addRoutes({ path, methods: [HttpMethod[method]], integration: integrations[servedBy], authorizer });
  }
  return api;
}
