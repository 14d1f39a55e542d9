import type { App } from './app.ts';
import type { HttpRequest } from './http.ts';

/** The fields of an API Gateway event (payload format 2.0) that the adapter reads. */
interface GatewayEvent {
  rawPath: string;
  /** Used instead of `queryStringParameters`, which joins repeated values with commas. */
  rawQueryString?: string;
  /** Names are in lowercase. */
  headers?: Record<string, string | undefined>;
  body?: string;
  isBase64Encoded?: boolean;
  requestContext: {
    domainName?: string;
    requestId?: string;
    http: { method: string };
    authorizer?: { jwt?: { claims?: Record<string, unknown> } };
  };
}

export interface GatewayResult {
  statusCode: number;
  headers: Record<string, string>;
  body: string;
}

export type LambdaHandler = (
  event: GatewayEvent,
  context?: { getRemainingTimeInMillis?(): number },
) => Promise<GatewayResult>;

function convertEventToRequest(event: GatewayEvent): HttpRequest {
  const { rawPath, rawQueryString = '', headers, body = '', isBase64Encoded, requestContext } = event;
  return {
    method: requestContext.http.method,
    url: `https://${requestContext.domainName ?? 'localhost'}${rawPath}?${rawQueryString}`,
    headers: { get: (name) => headers?.[name.toLowerCase()] ?? null },
    bytes: async () => Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8'),
  };
}

/** Adapts `app` to a Lambda function behind an API Gateway HTTP API. */
export function createLambdaHandler(app: App): LambdaHandler {
  return async (event, context) => {
    const { requestId, authorizer } = event.requestContext;
    const { status, headers, body } = await app(convertEventToRequest(event), {
      claims: authorizer?.jwt?.claims,
      requestId,
      timeoutMs: context?.getRemainingTimeInMillis?.(),
    });
    return { statusCode: status, headers, body };
  };
}
