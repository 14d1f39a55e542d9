import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join } from 'node:path';
import { HOST_PATH, type Host } from '../../dashboard/protocol.ts';
import { createJsonResponse, type HttpResponse } from '../../shared/api/http.ts';
import { getPath, type Responder } from '../local/server.ts';

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  // Product images are on the shop's hosts. `referrer-policy` keeps the page's URL, and its token, from them.
  "img-src 'self' https: http:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // Blocks assigning a string to an HTML sink, even through a bug in the page's own code.
  "require-trusted-types-for 'script'",
];

const HEADERS = {
  'content-security-policy': CONTENT_SECURITY_POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** Assets are read once at startup, so no request path reaches the file system. */
function readAssets(): [string, HttpResponse][] {
  const packageDirectory = dirname(createRequire(import.meta.url).resolve('alsoliked/package.json'));
  const directory = join(packageDirectory, 'dist', 'dashboard');
  return readdirSync(directory).map((name) => [
    name === 'index.html' ? '/' : `/dashboard/${name}`,
    {
      status: 200,
      headers: { 'content-type': `${MEDIA_TYPES[extname(name)]}; charset=utf-8`, ...HEADERS },
      body: readFileSync(join(directory, name), 'utf8'),
    },
  ]);
}

/** Serves the dashboard's static assets and `host`, and passes every other request to `next`. */
export function withPage(host: Host, next: Responder): Responder {
  const assets = new Map([...readAssets(), [HOST_PATH, createJsonResponse(200, host)]]);
  return async (request) => {
    const isRead = request.method === 'GET' || request.method === 'HEAD';
    return (isRead && assets.get(getPath(request))) || next(request);
  };
}
