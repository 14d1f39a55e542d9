import { REQUEST_TIMEOUT_MS } from '../deployment/contract.ts';
import { type Runtime, runWithDeadline } from '../services/runtime.ts';
import { describeError } from '../services/telemetry.ts';
import { HttpError, type HttpRequest, type HttpResponse } from './http.ts';
import { checkPayloadSize } from './payload-limits.ts';
import { createProblemResponse } from './problem.ts';
import type { RouteContext, RouteHandler } from './route.ts';

/** What an adapter knows about a request besides its HTTP message. */
export interface RequestContext extends Pick<RouteContext, 'claims'> {
  /** Logged with a failure. */
  requestId?: string;
  /** The time until the host ends the invocation. @default REQUEST_TIMEOUT_MS */
  timeoutMs?: number;
}

/** Never rejects: every failure is a response. */
export type App = (request: HttpRequest, context?: RequestContext) => Promise<HttpResponse>;

/** Time reserved for responding with 503 before the host ends the invocation. */
const TIMEOUT_MARGIN_MS = 500;

function createRoutingError(path: string, routesOnPath: RouteHandler[] | undefined): HttpError {
  return routesOnPath
    ? new HttpError(405, `${path} takes ${routesOnPath.map(({ method }) => method).join(' or ')}`)
    : new HttpError(404, 'There is no such route: GET /openapi.json lists them');
}

/** Creates the router for `routes`. It runs each request under a deadline, and logs server errors. */
export function createApp(runtime: Runtime, routes: Record<string, RouteHandler>): App {
  const routesByPath = Map.groupBy(Object.values(routes), ({ path }) => path);
  return async (request, { claims, requestId, timeoutMs = REQUEST_TIMEOUT_MS } = {}) => {
    const url = new URL(request.url);
    const routesOnPath = routesByPath.get(url.pathname);
    const route = routesOnPath?.find(({ method }) => method === request.method);
    if (!route) return createProblemResponse(createRoutingError(url.pathname, routesOnPath));
    try {
      const response = await runWithDeadline(timeoutMs - TIMEOUT_MARGIN_MS, () =>
        route.respond({ runtime, request, url, claims }),
      );
      checkPayloadSize('response', response.body);
      return response;
    } catch (error) {
      const response = route.formatError(error);
      if (response.status >= 500) {
        const fields = { route: `${route.method} ${route.path}`, status: response.status, requestId };
        runtime.telemetry.log('ERROR', 'A request failed', { ...fields, ...describeError(error) });
      }
      return response;
    }
  };
}
