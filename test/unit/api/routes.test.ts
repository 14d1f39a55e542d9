import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import { renderGeneratedFiles } from '../../../scripts/generate-routes.ts';
import { createApp } from '../../../shared/api/app.ts';
import { hasBody } from '../../../shared/api/endpoint.ts';
import { defineRoute } from '../../../shared/api/route.ts';
import { ROUTES } from '../../../shared/api/routes/index.ts';

test.each(Object.entries(renderGeneratedFiles()))('%s is up to date', (path, content) => {
  expect(readFileSync(path, 'utf8') === content, 'Run "node scripts/generate-routes.ts"').toBe(true);
});

test.each(Object.entries(ROUTES))('%s has a unique endpoint and describes its query parameters', (_, route) => {
  expect(Object.values(ROUTES).filter(({ method, path }) => method === route.method && path === route.path)).toEqual([
    route,
  ]);
  const names = hasBody(route) ? [] : Object.keys(route.request.shape);
  expect(names.filter((name) => !route.parameters?.[name])).toEqual([]);
});

const echoRoute = defineRoute({
  method: 'POST',
  path: '/echo',
  grant: 'me',
  servedBy: 'record',
  description: 'Echo the input',
  request: z.strictObject({ text: z.string() }),
  response: z.object({ text: z.string(), subject: z.string() }),
  handle: async (_, { text }, subject) => ({ text, subject }),
});
const createEchoRequest = () => new Request('https://example.com/echo', { method: 'POST', body: '{"text":"é"}' });

test('the app takes a standard Request, and returns the arguments of a standard Response', async () => {
  const result = await createApp({}, { echoRoute })(createEchoRequest(), { claims: { sub: 'u1' } });
  expect(await new Response(result.body, result).json()).toEqual({ text: 'é', subject: 'u1' });
});

test("a timeout is logged, and formatted by the route's formatError", async () => {
  const logs = [];
  const formatError = (error) => ({ status: 500, headers: {}, body: error.name });
  const route = { ...echoRoute, respond: () => new Promise(() => {}), formatError };
  const app = createApp({ telemetry: { log: (...line) => logs.push(line) } }, { route });
  expect(await app(createEchoRequest(), { timeoutMs: 0 })).toMatchObject({ status: 500, body: 'UnavailableError' });
  expect(logs).toMatchObject([['ERROR', 'A request failed', { route: 'POST /echo', status: 500 }]]);
});
