import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { HttpError, type HttpResponse } from '../../shared/api/http.ts';
import { createProblemResponse } from '../../shared/api/problem.ts';
import { InputError } from '../../shared/domain/errors.ts';
import { isLoopback } from './address.ts';

export type Responder = (request: IncomingMessage) => Promise<HttpResponse>;

/**
 * Whether the request may be cross-site (Origin, Sec-Fetch-Site) or come from DNS rebinding (Host). A top-level
 * navigation to the dashboard's index page, with or without an access token in the path, is allowed.
 */
export function isForeign({ headers, method, url = '/' }: IncomingMessage): boolean {
  const { host, origin, 'sec-fetch-site': site = 'none', 'sec-fetch-dest': destination } = headers;
  if (!isLoopback(host) || (origin !== undefined && origin !== `http://${host}`)) return true;
  if (method === 'GET' && /^\/([\w-]+\/?)?$/.test(url) && destination === 'document') return false;
  // A cross-site prefetch can have `Sec-Fetch-Site: none`.
  return (site !== 'none' && site !== 'same-origin') || 'sec-purpose' in headers;
}

export function getPath({ url = '/' }: IncomingMessage): string {
  return url.split('?', 1)[0];
}

export async function listenOnLoopback(server: Server, port: number): Promise<string> {
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EADDRINUSE' ? new InputError(`Port ${port} is in use: give another with --port`) : error;
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/**
 * Listens on 127.0.0.1 and returns the base URL. It rejects cross-site requests, except those for which
 * `checksOwnOrigin` is true: `respond` must then check their Origin header.
 */
export function serveOnLoopback(
  port: number,
  respond: Responder,
  checksOwnOrigin?: (request: IncomingMessage) => boolean,
): Promise<string> {
  const handleRequest = async (request: IncomingMessage): Promise<HttpResponse> => {
    const isRejected = checksOwnOrigin?.(request) ? !isLoopback(request.headers.host) : isForeign(request);
    if (isRejected) throw new HttpError(403, 'Requests with a foreign Host or Origin are rejected');
    return respond(request);
  };
  const server = createServer({ maxHeaderSize: 2 ** 20, keepAliveTimeout: 60_000 }, async (request, response) => {
    const { status, headers, body } = await handleRequest(request).catch(createProblemResponse);
    response.writeHead(status, { ...headers, 'content-length': Buffer.byteLength(body) }).end(body);
  });
  return listenOnLoopback(server, port);
}
