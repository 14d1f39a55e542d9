import { DASHBOARD_ROUTES } from '../../dashboard/protocol.ts';
import { hasBody } from '../../shared/api/endpoint.ts';
import { ENDPOINTS } from '../../shared/api/endpoints.generated.ts';
import { createJsonResponse, HttpError, type HttpResponse } from '../../shared/api/http.ts';
import { buildRequest, type ClientOptions } from '../../shared/client/transport.ts';
import { readBody } from '../local/gateway.ts';
import { getPath, type Responder } from '../local/server.ts';

const PROBLEM_MEDIA_TYPE = 'application/problem+json';

/** Returns only the service's own JSON. A gateway's error body may quote the signed request, with its session token. */
async function toProxyResponse(response: Response): Promise<HttpResponse> {
  const { ok, status, headers } = response;
  const isProblem = headers.get('content-type')?.startsWith(PROBLEM_MEDIA_TYPE);
  const body: unknown = await response.json().catch(() => undefined);
  if (body !== undefined && (ok || isProblem))
    return createJsonResponse(status, body, isProblem ? PROBLEM_MEDIA_TYPE : undefined);
  if (status === 401 || status === 403) {
    throw new HttpError(403, 'AWS rejected your credentials. They need the read, catalog and admin grants');
  }
  throw new HttpError(
    status === 429 ? 503 : 502,
    `The gateway returned status ${status} without a response from the service`,
  );
}

/** Signs and forwards requests without the caller's headers. It does not retry, since the page does. */
export function createSigningProxy(access: ClientOptions): Responder {
  const routes = DASHBOARD_ROUTES.map((name) => ENDPOINTS[name]);
  return async (request) => {
    const route = routes.find(({ method, path }) => method === request.method && path === getPath(request));
    if (!route) throw new HttpError(404, `The dashboard forwards only the routes that it uses: call ${access.url}`);
    const body = hasBody(route) ? (await readBody(request)).toString() : undefined;
    const call = { method: route.method, path: request.url ?? route.path, body };
    const [url, signed] = await buildRequest(access, call).catch((error: Error) => {
      throw new HttpError(401, `Your AWS credentials cannot be used: ${error.message}`);
    });
    // Following a redirect would send the session token to another host.
    const response = await fetch(url, { ...signed, redirect: 'manual' }).catch(() => {
      throw new HttpError(502, `${access.url} cannot be reached`);
    });
    return toProxyResponse(response);
  };
}
