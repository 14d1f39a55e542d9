import { createHash, createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { SignatureV4 } from '@smithy/signature-v4';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listenOnLoopback } from '../../cli/local/server.ts';
import { ApiError, createClient } from '../../dist/client.js';
import { runExpectingFailure, runJson } from '../support/command.ts';
import { createGatewayFetch } from '../support/gateway-event.ts';
import { startLettersService, startService } from '../support/service.ts';

const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };

/** Starts a server that returns `responses` in order, and then repeats the last one. */
async function startScriptedServer(...responses) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, headers, body: await text(request), at: performance.now() });
    const [status, body = '{}', extra] = responses[Math.min(requests.length, responses.length) - 1];
    if (status === 'drop') response.destroy();
    else if (status !== 'hang') response.writeHead(status, extra).end(body);
  });
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: await listenOnLoopback(server, 0), requests };
}

/** The signature that the AWS SDK's own signer gives the request as it arrived. */
async function signatureBySdk({ method, url, headers, body }, region, given) {
  const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
  const names = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1].split(';');
  class sha256 {
    constructor(secret) {
      this.hash = secret ? createHmac('sha256', secret) : createHash('sha256');
    }
    update = (data) => this.hash.update(data);
    digest = async () => this.hash.digest();
  }
  const signer = new SignatureV4({ service: 'execute-api', region, credentials: given, sha256, applyChecksum: false });
  const query = Object.fromEntries([...searchParams.keys()].map((name) => [name, searchParams.getAll(name)]));
  const signingDate = new Date(headers['x-amz-date'].replace(/(....)(..)(..T..)(..)/, '$1-$2-$3:$4:'));
  const kept = Object.fromEntries(names.map((name) => [name, headers[name]]));
  return (await signer.sign({ method, path: pathname, query, headers: kept, body }, { signingDate })).headers
    .authorization;
}

test('signs as the AWS SDK does, odd ids and bodies included', async () => {
  const { url, requests } = await startScriptedServer([200]);
  const temporary = { ...credentials, sessionToken: 'a/b+c=' };
  const client = createClient({ url, region: 'eu-west-1', credentials: async () => temporary });
  await client.recommendations({
    user: "[x] a+b&c.d (it's *!~)",
    item: ['é🙂', 'B', 'a b', 'a'],
    filter: ['price<=20'],
  });
  await client.record({ events: [{ user: 'é', item: 7 }] });
  for (const request of requests)
    expect(request.headers.authorization).toBe(await signatureBySdk(request, 'eu-west-1', temporary));
  expect(requests[0].headers['x-amz-security-token']).toBe('a/b+c=');
});

test('takes the region from an API Gateway address, and asks for it otherwise', async () => {
  const fetch = vi.fn(async () => Response.json({}));
  await createClient({ url: 'https://abc.execute-api.ap-south-1.amazonaws.com/', credentials, fetch }).status();
  expect(fetch.mock.calls[0][1].headers.get('authorization')).toContain('/ap-south-1/execute-api/');
  await expect(createClient({ url: 'https://example.com', credentials, fetch }).status()).rejects.toThrow('region');
});

test('retries after 429, 5xx and a lost connection with the same stamped events, and obeys Retry-After', async () => {
  const { url, requests } = await startScriptedServer(
    [429],
    ['drop'],
    [503, '', { 'retry-after': '1' }],
    [200, '{"stored":1}'],
  );
  const client = createClient({ url, timeLimitMs: 60_000 });
  expect(await client.record({ events: [{ user: 'u', item: 'A' }] })).toEqual({ stored: 1 });
  expect(new Set(requests.map(({ body }) => body)).size).toBe(1);
  expect(JSON.parse(requests[0].body).events[0].at).toBeTypeOf('number');
  expect(requests[3].at - requests[2].at).toBeGreaterThan(950);
});

test("stops retrying at the caller's timeout or signal, and does not retry a 403", async () => {
  const [busy, hanging, rejecting] = [
    await startScriptedServer([500]),
    await startScriptedServer(['hang']),
    await startScriptedServer([403]),
  ];
  await expect(createClient({ ...busy, timeLimitMs: 2000 }).status()).rejects.toBeInstanceOf(ApiError);
  expect(busy.requests.length).toBeGreaterThan(1);
  await expect(createClient(hanging).status({}, { timeLimitMs: 100 })).rejects.toThrow('did not respond within 100 ms');
  await expect(createClient(hanging).status({}, { signal: AbortSignal.abort(new Error('mine')) })).rejects.toThrow(
    'mine',
  );
  await expect(createClient(rejecting).status()).rejects.toMatchObject({ status: 403, retryable: false });
  expect(rejecting.requests).toHaveLength(1);
});

test('tracked events are flushed in batches, survive an outage, and are not blocked by an invalid one', async () => {
  const service = await startService();
  let down = true;
  const sizes = [];
  const invoke = async (event) => {
    if (down) return { statusCode: 503, headers: {}, body: '' };
    sizes.push(JSON.parse(event.body).events.length);
    return service.invoke(event);
  };
  const client = createClient({ url: 'https://example.com', fetch: createGatewayFetch(invoke), timeLimitMs: 60_000 });
  for (let item = 0; item < 1500; item++) client.track({ user: 'u', item, type: item === 1200 ? 'sniff' : 'cart' });
  await expect(client.flush({ timeLimitMs: 20 })).rejects.toBeInstanceOf(ApiError);
  down = false;
  await expect(client.flush()).rejects.toMatchObject({ problem: { field: 'events[200].type' } });
  await client.flush();
  expect(sizes).toEqual([1000, 500, 499]);
  expect(await service.exported()).toHaveLength(1499);
});

test('with a token it records as its subject, and pages as an iterator', async () => {
  const service = await startLettersService();
  const client = createClient({
    url: 'https://example.com',
    fetch: createGatewayFetch(service.invoke),
    token: () => 'u8',
  });
  client.track({ item: 'A' });
  await client.flush();
  const pages = [];
  for await (const { items } of client.pages('myRecommendations', { n: 2 }))
    pages.push(items.map(({ id }) => id).join(''));
  expect(pages).toEqual(['BC', 'DZ', 'E']);
});

test('the bundle imports nothing, and holds no CDK or DynamoDB code', () => {
  expect(readFileSync('dist/client.js', 'utf8')).not.toMatch(/^import |require\(|aws-cdk|@aws-sdk|zod/m);
});

test("--stack finds the URL in the stack's outputs, and signs", async () => {
  const service = await startScriptedServer([200, '{"model":null}']);
  const describeStack = (...urls) => {
    const outputs = urls.map(
      (url, index) => `<member><OutputKey>R${index}AlsolikedUrl</OutputKey><OutputValue>${url}</OutputValue></member>`,
    );
    const stacks = `<Stacks><member><Outputs>${outputs.join('')}</Outputs></member></Stacks>`;
    return [
      200,
      `<DescribeStacksResponse><DescribeStacksResult>${stacks}</DescribeStacksResult></DescribeStacksResponse>`,
    ];
  };
  const missing = [
    400,
    '<ErrorResponse><Error><Code>ValidationError</Code><Message>Stack with id Shop does not exist</Message></Error></ErrorResponse>',
  ];
  const cloudFormation = await startScriptedServer(
    describeStack(service.url),
    describeStack(),
    describeStack(service.url, service.url),
    missing,
  );
  vi.stubEnv('AWS_ENDPOINT_URL', cloudFormation.url);
  onTestFinished(() => vi.unstubAllEnvs());

  expect(await runJson('status', '--stack', 'Shop')).toEqual({ model: null });
  expect(cloudFormation.requests[0].body).toContain('StackName=Shop');
  const request = service.requests.at(-1);
  expect(request.headers.authorization).toBe(await signatureBySdk(request, 'us-east-1', credentials));
  for (const cause of ['has no recommender', 'several recommenders', 'does not exist']) {
    expect(await runExpectingFailure('status', '--stack', 'Shop')).toContain(cause);
  }
});
