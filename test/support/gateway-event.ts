import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type { GatewayResult } from '../../shared/api/lambda.ts';

/** The event that an HTTP API sends for a request. Like the real one, its parsed query joins repeats with commas. */
export function createGatewayEvent(
  method: string,
  target: string,
  body?: string,
  subject?: string,
): APIGatewayProxyEventV2 {
  const { pathname, search, searchParams } = new URL(target, 'https://example.com');
  const names = [...new Set(searchParams.keys())];
  const routeKey = `${method} ${pathname}`;
  return {
    version: '2.0',
    routeKey,
    rawPath: pathname,
    rawQueryString: search.slice(1),
    queryStringParameters: Object.fromEntries(names.map((name) => [name, searchParams.getAll(name).join(',')])),
    headers: { 'content-type': 'application/json', host: 'example.com' },
    body,
    isBase64Encoded: false,
    requestContext: {
      accountId: '123456789012',
      apiId: 'api',
      domainName: 'example.com',
      domainPrefix: 'api',
      http: { method, path: pathname, protocol: 'HTTP/1.1', sourceIp: '127.0.0.1', userAgent: 'test' },
      requestId: 'request',
      routeKey,
      stage: '$default',
      time: '01/Jan/2027:00:00:00 +0000',
      timeEpoch: 1_798_761_600_000,
      ...(subject !== undefined && { authorizer: { jwt: { claims: { sub: subject }, scopes: null } } }),
    },
  };
}

/** A `fetch` that hands each request to a function as a gateway event. A bearer token stands for its own subject. */
export function createGatewayFetch(invoke: (event: APIGatewayProxyEventV2) => Promise<GatewayResult>): typeof fetch {
  return async (url, { method = 'GET', body, headers } = {}) => {
    const subject = new Headers(headers).get('authorization')?.replace('Bearer ', '');
    const event = createGatewayEvent(method, String(url), body as string | undefined, subject);
    const result = await invoke({
      ...event,
      headers: { ...event.headers, ...Object.fromEntries(new Headers(headers)) },
    });
    return new Response(result.body, { status: result.statusCode, headers: result.headers });
  };
}
