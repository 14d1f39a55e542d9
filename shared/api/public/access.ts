import type * as z from 'zod/mini';
import { validate } from '../../domain/validate.ts';
import type { Runtime } from '../../services/runtime.ts';
import type { App } from '../app.ts';
import { hasBody } from '../endpoint.ts';
import { createJsonResponse, HttpError, type HttpRequest } from '../http.ts';
import { parseBody, parseQuery } from '../input.ts';
import { createProblemResponse } from '../problem.ts';
import type { RouteHandler } from '../route.ts';

/** The Fetch standard's limit on the body of a `keepalive` request. */
const MAX_BODY_BYTES = 65_536;
const PREFLIGHT_HEADERS = {
  'access-control-allow-methods': 'GET, POST',
  'access-control-allow-headers': 'authorization, content-type',
  'access-control-max-age': '7200',
};

/**
 * Adds CORS headers for `origins`, and rejects any other `Origin`: a `text/plain` POST has no preflight, so CORS alone
 * would not keep another site's pages from writing. On AWS the gateway replaces these headers with its own.
 */
export function restrictOrigins(app: App, origins: readonly string[]): App {
  return async (request, context) => {
    const origin = request.headers.get('origin');
    if (origin !== null && !origins.includes(origin)) {
      return createProblemResponse(new HttpError(403, 'The Origin header is not one of publicAccess.origins'));
    }
    const response =
      request.method === 'OPTIONS'
        ? { status: 204, headers: PREFLIGHT_HEADERS, body: '' }
        : await app(request, context);
    const corsHeaders = origin === null ? undefined : { 'access-control-allow-origin': origin };
    return { ...response, headers: { ...response.headers, ...corsHeaders, vary: 'origin' } };
  };
}

async function readPublicBody(request: HttpRequest): Promise<unknown> {
  const body = await request.bytes();
  if (body.length > MAX_BODY_BYTES) throw new HttpError(413, `The body is over ${MAX_BODY_BYTES} bytes`);
  return parseBody(body);
}

/** Defines a JSON route that has no authorizer, and is in neither the typed client nor the OpenAPI document. */
export function definePublicRoute<Input extends z.ZodMiniObject>(
  { method, path }: Pick<RouteHandler, 'method' | 'path'>,
  schema: Input,
  handle: (runtime: Runtime, input: z.output<Input>, request: HttpRequest) => Promise<object>,
): RouteHandler {
  return {
    method,
    path,
    async respond({ runtime, request, url }) {
      const input = hasBody({ method }) ? await readPublicBody(request) : parseQuery(url.searchParams, schema);
      return createJsonResponse(200, await handle(runtime, validate(schema, input, 'body'), request));
    },
    formatError: createProblemResponse,
  };
}
