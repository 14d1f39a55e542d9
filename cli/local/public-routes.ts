import type { IncomingMessage } from 'node:http';
import { createApp } from '../../shared/api/app.ts';
import { restrictOrigins } from '../../shared/api/public/access.ts';
import { createPublicReadRoutes } from '../../shared/api/public/read-routes.ts';
import { createPublicRecordRoutes } from '../../shared/api/public/record-routes.ts';
import { ROUTES } from '../../shared/api/routes/index.ts';
import type { Runtime } from '../../shared/services/runtime.ts';
import { readBuiltFile } from './built-files.ts';
import { createLocalGateway } from './gateway.ts';
import type { Responder } from './server.ts';

/** Whether the request is for a route that pages on other origins call: a public one, or one that takes a JWT. */
export function isBrowserRequest({ url = '' }: IncomingMessage): boolean {
  return /^\/v1\/(public|me)\//.test(url);
}

/**
 * Serves the browser routes to `origins` and to the server's own origin, and passes every other request to `next`.
 * `ALSOLIKED_USER_SECRET` stands in for `publicAccess.userSecret`.
 */
export function withPublicRoutes(runtime: Runtime, origins: string[], next: Responder): Responder {
  const secret = process.env.ALSOLIKED_USER_SECRET;
  const access = { origins, readUserSecret: secret ? async () => secret : undefined };
  // This app has no other route, so that no path that URL parsing normalizes can reach one.
  const app = createApp(runtime, {
    ...Object.fromEntries(Object.entries(ROUTES).filter(([, { grant }]) => grant === 'me')),
    ...createPublicReadRoutes(access, readBuiltFile('functions/public-read/widget.js')),
    ...createPublicRecordRoutes(access),
  });
  return (request) => {
    if (!isBrowserRequest(request)) return next(request);
    return createLocalGateway(restrictOrigins(app, [...origins, `http://${request.headers.host}`]))(request);
  };
}
