import type { IncomingMessage } from 'node:http';
import type { App } from '../../shared/api/app.ts';
import { HttpError, type HttpRequest } from '../../shared/api/http.ts';
import { checkBodySize, checkPayloadSize } from '../../shared/api/payload-limits.ts';
import { LIMITS } from '../../shared/domain/limits.ts';
import type { Responder } from './server.ts';

/** API Gateway's limit on the request line and headers. */
const MAX_HEAD_BYTES = 10_240;

export async function readBody(request: IncomingMessage): Promise<Buffer<ArrayBuffer>> {
  const chunks: Buffer[] = [];
  let byteCount = 0;
  // The rest of an oversized body is read and discarded, or the caller would get a broken pipe instead of the response.
  for await (const chunk of request) {
    byteCount += chunk.length;
    if (byteCount <= LIMITS.bodyBytes) chunks.push(chunk);
  }
  checkBodySize(byteCount);
  return Buffer.concat(chunks);
}

/** Local requests need no credentials, so the token's signature is not verified. */
function decodeClaims({ headers }: IncomingMessage): Record<string, unknown> | undefined {
  const payload = /^Bearer [^.]*\.([^.]+)/i.exec(headers.authorization ?? '')?.[1];
  try {
    return payload && JSON.parse(Buffer.from(payload, 'base64url').toString());
  } catch {
    return undefined;
  }
}

/** Cookies are not counted: a browser sends those of every other server on this host, which it would not on AWS. */
function measureHead({ method, url, headers }: IncomingMessage): number {
  const lines = Object.entries(headers).flatMap(([name, value]) => (name === 'cookie' ? [] : `${name}: ${value}`));
  return [`${method} ${url} HTTP/1.1`, ...lines].join('\r\n').length;
}

/** Adapts `app` to Node's HTTP server, and enforces the size limits of API Gateway and Lambda. */
export function createLocalGateway(app: App): Responder {
  return async (incoming) => {
    const { url = '/', method = 'GET', headers } = incoming;
    if (measureHead(incoming) > MAX_HEAD_BYTES) {
      throw new HttpError(414, `The URL and headers are over ${MAX_HEAD_BYTES} bytes: send fewer ids`);
    }
    const body = method === 'GET' ? Buffer.alloc(0) : await readBody(incoming);
    checkPayloadSize('request', body.toString());
    const request: HttpRequest = {
      method,
      url: `http://localhost${url}`,
      headers: { get: (name) => headers[name.toLowerCase()]?.toString() ?? null },
      bytes: async () => body,
    };
    return app(request, { claims: decodeClaims(incoming) });
  };
}
