import { spawn } from 'node:child_process';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { AwsV4Signer } from 'aws4fetch';
import { afterAll } from 'vitest';
import { listenOnLoopback } from '../../cli/local/server.ts';
import { CLI } from './command.ts';

export const OPERATOR = { accessKeyId: 'operator', secretAccessKey: 'test-secret', sessionToken: 'test-token' };

const cleanups = [];
afterAll(() => Promise.all(cleanups.map((close) => close())));

/** Starts an HTTP server that is closed after the test file. */
export function startServer(listener) {
  const server = createServer(listener);
  cleanups.push(() => server.close().closeAllConnections());
  return listenOnLoopback(server, 0);
}

/** Recomputes the SigV4 signature, which matches only if the request was not modified after signing. */
async function isSigned({ method, url, headers }, body) {
  const signing = { ...OPERATOR, region: 'us-east-1', service: 'execute-api', datetime: headers['x-amz-date'] };
  const signer = new AwsV4Signer({ url: `http://${headers.host}${url}`, method, body, ...signing });
  return headers.authorization === (await signer.authHeader());
}

function startCloudFormationMock(url) {
  const output = `<member><OutputKey>ShopAlsolikedUrl</OutputKey><OutputValue>${url}</OutputValue></member>`;
  const result = `<DescribeStacksResult><Stacks><member><Outputs>${output}</Outputs></member></Stacks></DescribeStacksResult>`;
  return startServer((_, response) => response.end(`<DescribeStacksResponse>${result}</DescribeStacksResponse>`));
}

/**
 * Runs the built `alsoliked dashboard --stack shop` against mocks of CloudFormation and of an API Gateway
 * that forwards only the operator's signed requests to `service`. `gateway.fault`, if set, handles requests instead.
 */
export async function startRemoteDashboard(service) {
  const gateway = { calls: [], fault: undefined };
  const gatewayUrl = await startServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = (await text(request)) || undefined;
    gateway.calls.push({ method, url, headers });
    if (gateway.fault) return gateway.fault(request, response);
    if (!(await isSigned(request, body))) return response.writeHead(403).end('{"message":"Forbidden"}');
    const upstream = await fetch(service + url, { method, body });
    response
      .writeHead(upstream.status, { 'content-type': upstream.headers.get('content-type') })
      .end(await upstream.text());
  });
  const env = {
    ...process.env,
    AWS_PROFILE: undefined,
    AWS_ENDPOINT_URL: await startCloudFormationMock(gatewayUrl),
    AWS_ACCESS_KEY_ID: OPERATOR.accessKeyId,
    AWS_SECRET_ACCESS_KEY: OPERATOR.secretAccessKey,
    AWS_SESSION_TOKEN: OPERATOR.sessionToken,
  };
  const args = [CLI, 'dashboard', '--stack', 'shop', '--port', '0'];
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  cleanups.push(() => child.kill());
  for await (const line of createInterface(child.stdout)) return { url: line.replace('Listening on ', ''), gateway };
  throw new Error('The dashboard did not start');
}
