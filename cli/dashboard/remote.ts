import { randomBytes, timingSafeEqual } from 'node:crypto';
import { HttpError } from '../../shared/api/http.ts';
import { type ClientOptions, parseRegion } from '../../shared/client/transport.ts';
import { type Responder, serveOnLoopback } from '../local/server.ts';
import { withPage } from './page.ts';
import { createSigningProxy } from './proxy.ts';

/**
 * Requires `token` as the first path segment, and removes it before calling `next`. A cookie would not do: browsers
 * send it to every port of the host, and so to other local servers.
 */
function withAccessToken(token: string, next: Responder): Responder {
  const expected = Buffer.from(token);
  return async (request) => {
    const [, segment = '', path = ''] = /^\/([^/?]*)(.*)$/.exec(request.url ?? '') ?? [];
    const actual = Buffer.from(segment);
    if (actual.length !== expected.length || !timingSafeEqual(actual, expected)) {
      throw new HttpError(401, 'Missing or outdated access token: open the URL that "alsoliked dashboard" printed');
    }
    // The page's relative URLs need the trailing slash.
    if (!path.startsWith('/')) return { status: 307, headers: { location: `/${token}/` }, body: '' };
    request.url = path;
    return next(request);
  };
}

/** Serves the dashboard of the service at `access.url`. Returns the page's URL, which contains a new access token. */
export async function serveRemoteDashboard(port: number, name: string, access: ClientOptions): Promise<string> {
  const token = randomBytes(24).toString('base64url');
  const region = access.credentials && (access.region ?? parseRegion(access.url));
  const dashboard = withPage({ remote: { name, url: access.url, region } }, createSigningProxy(access));
  return `${await serveOnLoopback(port, withAccessToken(token, dashboard))}/${token}`;
}
