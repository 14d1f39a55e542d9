import { createServer, type IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import { listenOnLoopback } from '../../../cli/local/server.ts';
import type { LocalAws } from './deployment.ts';

export interface GatewayRequest {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface LocalGateway {
  url: string;
  /** Returns the status with which the gateway itself rejects a request, if it does. */
  reject?: (request: GatewayRequest) => number | undefined;
  close(): void;
}

/** Serves the stack's API on loopback. A route that is behind IAM needs a signature for the service `execute-api`. */
export async function startGateway(aws: LocalAws): Promise<LocalGateway> {
  const routes = aws.stack.all<{ RouteKey: string; AuthorizationType: string }>('ApiGatewayV2::Route');
  const iamRouteKeys = routes.flatMap(([, route]) => (route.AuthorizationType === 'AWS_IAM' ? route.RouteKey : []));
  const server = createServer(async (incoming, response) => {
    const { method = '', url = '', headers } = incoming;
    const body = await text(incoming);
    const isUnsigned =
      iamRouteKeys.includes(`${method} ${url.split('?')[0]}`) && !headers.authorization?.includes('/execute-api/');
    const status = isUnsigned ? 403 : gateway.reject?.({ method, url, headers, body });
    if (status) return void response.writeHead(status).end('{"message":"Forbidden"}');
    const options = { method, body: body || undefined, headers: headers as Record<string, string> };
    const result = await aws.fetch(`https://example.com${url}`, options);
    response.writeHead(result.status, Object.fromEntries(result.headers)).end(await result.text());
  });
  const gateway: LocalGateway = {
    url: await listenOnLoopback(server, 0),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
  return gateway;
}
