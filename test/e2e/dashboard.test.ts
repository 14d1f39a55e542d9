import { globSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { isJobActive } from '../../dashboard/protocol.ts';
import { createClient } from '../../shared/client/index.ts';
import { LETTERS, runJson, temporaryDirectory } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { OPERATOR, startRemoteDashboard, startServer } from '../support/remote-dashboard.ts';

const dataDirectory = join(temporaryDirectory, 'data');
const dev = await startDev(LETTERS, '--data', dataDirectory);
const remote = await startRemoteDashboard(dev.url);
const { gateway } = remote;
beforeEach(() => void Object.assign(gateway, { calls: [], fault: undefined }));

/** Unlike fetch, this sends `path` and the headers without normalizing them. */
function sendRequest(baseUrl, path, options = {}) {
  const basePath = new URL(baseUrl).pathname.replace(/\/$/, '');
  return new Promise((resolve) => {
    request(baseUrl, { path: basePath + path, ...options }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response) }),
    ).end();
  });
}

describe.each([
  ['dev', dev.url],
  ['dashboard --stack', remote.url],
])('%s', (_, url) => {
  test('serves the page and what it names, under a policy that allows no other host and no frame', async () => {
    const page = await sendRequest(url, '/');
    expect(page.headers['content-security-policy']).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    expect(page.headers['content-security-policy'].replace(/img-src[^;]*/, '')).not.toMatch(/unsafe|http|\*/);
    const assets = [...page.body.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => sendRequest(url, `/${path}`));
    const types = (await Promise.all(assets)).map(({ headers }) => headers['content-type'].split(';')[0]);
    expect(types).toEqual(['image/svg+xml', 'text/css', 'text/javascript']);
    expect((await sendRequest(url, '/dashboard/../cli.js')).status).toBe(404);
  });

  test.each([
    { host: 'shop.example' },
    { host: '127.0.0.1.shop.example' },
    { origin: 'https://shop.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
    { 'sec-fetch-site': 'none', 'sec-purpose': 'prefetch' },
  ])('rejects %o without a side effect', async (headers) => {
    await vi.waitUntil(async () => !(await dev.client.status()).rebuilding, 60_000);
    const { model } = await dev.client.status();
    const readJobs = async () => (await fetch(`${dev.url}/dashboard/imports`)).json();
    const jobIds = (await readJobs()).map(({ id }) => id);
    for (const [method, path] of [
      ['GET', '/v1/export'],
      ['POST', '/v1/rebuild'],
      ['OPTIONS', '/v1/items'],
      ['POST', '/dashboard/imports?name=a&kind=events'],
    ]) {
      const response = await sendRequest(url, path, { method, headers });
      expect(response.status, path).toBe(403);
      expect(response.headers).not.toHaveProperty('access-control-allow-origin');
    }
    expect(await dev.client.status()).toMatchObject({ rebuilding: false, model: { version: model.version } });
    expect((await readJobs()).map(({ id }) => id)).toEqual(jobIds);
  });

  test('lets a link on another site open the front page, and nothing else', async () => {
    const headers = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' };
    expect((await sendRequest(url, '/', { headers })).status).toBe(200);
    expect((await sendRequest(url, '/v1/status', { headers })).status).toBe(403);
  });
});

test("the page's libraries are in the notices", () => {
  expect(readFileSync('dist/NOTICES.txt', 'utf8').split('\n')).toEqual(expect.arrayContaining(['preact', 'chart.js']));
});

describe('the signing proxy', () => {
  const client = createClient({ url: remote.url });

  test("signs queries and bodies as the operator, and gives the service's responses and errors", async () => {
    const item = { id: '[x] a+b&c.d/é🙂', title: 'Ünïcode' };
    await client.putItems({ items: [item] });
    expect((await client.getItems({ item: [item.id] })).items).toMatchObject([item]);
    expect(await client.recommendations({ user: 'u4' })).toEqual(await dev.client.recommendations({ user: 'u4' }));
    await expect(client.popular({ n: 9999 })).rejects.toMatchObject({
      status: 400,
      message: expect.stringContaining('200'),
    });
  });

  test("forwards none of the browser's headers", async () => {
    const headers = { origin: new URL(remote.url).origin, cookie: 'a=b', authorization: 'Bearer x' };
    expect((await sendRequest(remote.url, '/v1/status', { headers })).status).toBe(200);
    expect(Object.keys(gateway.calls[0].headers).filter((name) => name in headers)).toEqual(['authorization']);
  });

  test('signs nothing that the page does not use', async () => {
    for (const call of [
      'DELETE /v1/users?user=u1',
      'POST /v1/events',
      'POST /v1/import/undo',
      'DELETE /v1/items?item=A',
      'GET /v1/status/../me/popular',
      'POST /dashboard/imports?name=a&kind=events',
    ]) {
      const [method, path] = call.split(' ');
      expect((await sendRequest(remote.url, path, { method })).status, call).toBe(404);
    }
    expect(gateway.calls).toEqual([]);
  });

  test('keeps the session token from the page, and from a host that it is redirected to', async () => {
    gateway.fault = ({ headers }, response) => response.writeHead(403).end(JSON.stringify({ message: headers }));
    const rejected = await sendRequest(remote.url, '/v1/status');
    expect(rejected).toMatchObject({ status: 403, body: expect.stringContaining('AWS rejected your credentials') });
    expect(rejected.body).not.toContain(OPERATOR.sessionToken);

    const redirectTarget = vi.fn((_, response) => response.end('{}'));
    const location = await startServer(redirectTarget);
    gateway.fault = (_, response) => response.writeHead(307, { location }).end();
    expect((await sendRequest(remote.url, '/v1/status')).status).toBe(502);
    expect(redirectTarget).not.toHaveBeenCalled();
  });
});

describe('the access token', () => {
  const { origin, pathname } = new URL(remote.url);

  test('is required for every request, and no response reveals it', async () => {
    for (const path of [
      '/',
      '/v1/export',
      '/dashboard/host',
      `${pathname.slice(0, -1)}/v1/export`,
      `${pathname}x/v1/export`,
    ]) {
      const response = await sendRequest(origin, path);
      expect(response.status, path).toBe(401);
      expect(JSON.stringify(response)).not.toContain(pathname.slice(1));
    }
    expect(gateway.calls).toEqual([]);
  });

  test('differs between runs, and is not forwarded', async () => {
    const otherRun = await startRemoteDashboard(dev.url);
    expect((await sendRequest(new URL(otherRun.url).origin, `${pathname}/v1/status`)).status).toBe(401);
    expect((await sendRequest(remote.url, '/v1/status')).status).toBe(200);
    expect(JSON.stringify(gateway.calls)).not.toContain(pathname.slice(1));
  });
});

describe('an import', () => {
  const importsUrl = `${dev.url}/dashboard/imports`;
  const postFile = (subpath, body, query = {}) =>
    fetch(`${importsUrl}${subpath}?${new URLSearchParams({ name: 'mine.csv', kind: 'events', ...query })}`, {
      method: 'POST',
      body,
    });
  const waitForJobs = () =>
    vi.waitUntil(
      async () => {
        const jobs = await (await fetch(importsUrl)).json();
        return !jobs.some(isJobActive) && jobs;
      },
      { timeout: 60_000, interval: 50 },
    );
  const importFile = async (body, query = {}) => {
    await postFile('', body, query);
    return (await waitForJobs())[0];
  };
  const undoImport = async ({ id }) => {
    const { status } = await fetch(`${importsUrl}/undo?id=${id}`, { method: 'POST' });
    await waitForJobs();
    return status;
  };
  const listUploads = () => globSync('uploads/*', { cwd: dataDirectory });
  const exportItems = async () => (await dev.client.export({ kind: 'items' })).items;

  test('is previewed and checked without storing anything or keeping the file', async () => {
    const file = gzipSync('Customer ID;SKU\nann;tea\nann;pot\nann;pot\n');
    expect(await (await postFile('/preview', file)).json()).toMatchObject({
      columns: ['Customer ID', 'SKU'],
      mapping: { user: 0, item: 1 },
    });
    expect(await (await postFile('/dry-run', file)).json()).toMatchObject({ counts: { stored: 2, repeated: 1 } });
    expect((await dev.client.getUser({ user: 'ann' })).events).toEqual([]);
    expect(listUploads()).toEqual([]);
  });

  test('with a bad row fails under its own name and stores nothing, unless skipBadRows is set', async () => {
    const file = 'user,item,rating\ndee,tea,4\ndee,pot,abc\n';
    expect(await importFile(file)).toMatchObject({
      state: 'failed',
      error: expect.stringMatching(/^mine\.csv.*line 3/),
    });
    expect((await dev.client.getUser({ user: 'dee' })).events).toEqual([]);
    expect(readFileSync(join(dataDirectory, 'imports.json'), 'utf8')).not.toContain('line 3');
    expect(await importFile(file, { skipBadRows: 'true' })).toMatchObject({ state: 'stored', counts: { stored: 1 } });
    expect((await postFile('', file, { kind: 'orders' })).status).toBe(400);
    expect(listUploads()).toEqual([]);
  });

  test('whose upload is aborted stores nothing and leaves no file', async () => {
    const upload = request(`${importsUrl}?name=cut.csv&kind=events`, { method: 'POST' }).on('error', () => {});
    upload.write('user,item\neve,tea\n');
    await vi.waitUntil(() => listUploads().length > 0, 60_000);
    upload.destroy();
    await vi.waitUntil(() => listUploads().length === 0, 60_000);
    await importFile('user,item\neve,pot\n');
    expect((await dev.client.getUser({ user: 'eve' })).events).toMatchObject([{ item: 'pot' }]);
  });

  test('is undone newest first, and keeps the events and connections that existed before it', async () => {
    const first = await importFile('user,item\nfay,tea\n');
    const second = await importFile('user,item\nfay,tea\nfay,pot\n');
    await dev.client.connect({ connections: [{ user: 'fay', friend: 'ann' }] });
    const third = await importFile('user,friend\nfay,ann\nfay,bob\n', { kind: 'connections' });
    expect([await undoImport(first), await undoImport(third), await undoImport(second)]).toEqual([409, 202, 202]);
    expect(await dev.client.getUser({ user: 'fay' })).toMatchObject({
      events: [{ item: 'tea' }],
      connections: [{ friend: 'ann' }],
    });
    expect([await undoImport(second), await undoImport(first)]).toEqual([409, 202]);
    expect((await dev.client.getUser({ user: 'fay' })).events).toEqual([]);
  });

  test('of a catalog is undone to the earlier entries, and keeps later edits', async () => {
    await dev.client.putItems({
      items: [
        { id: 'changed', title: 'Old', attributes: { price: 1 }, createdAt: null },
        { id: 'absent', title: 'Absent', hidden: true, hiddenBy: 'absence' },
        { id: 'edited', title: 'Old' },
        { id: 'deleted', title: 'Deleted' },
      ],
    });
    await dev.client.deleteItems({ item: ['deleted'] });
    const itemsBefore = await exportItems();
    const rows = ['changed', 'absent', 'edited', 'deleted', 'added'].map((id) => `${id},New,Acme,${id === 'absent'}`);
    const job = await importFile(['id,title,brand,hidden', ...rows].join('\n'), { kind: 'items' });
    expect(await exportItems()).toContainEqual(
      expect.objectContaining({ id: 'absent', title: 'New', hiddenBy: 'feed' }),
    );
    await dev.client.putItems({ items: [{ id: 'edited', hidden: true }] });
    await undoImport(job);
    expect(await exportItems()).toEqual(
      itemsBefore.map((item) => (item.id === 'edited' ? { ...item, hidden: true, hiddenBy: 'manual' } : item)),
    );
  });

  test('does not lift a pin that the request does not name', async () => {
    const service = await startDev(LETTERS);
    await runJson('rebuild', '--url', service.url);
    await service.client.rollback();
    const serviceImportsUrl = `${service.url}/dashboard/imports`;
    await fetch(`${serviceImportsUrl}?name=a.csv&kind=events&unpinVersion=2`, {
      method: 'POST',
      body: 'user,item\na,b\n',
    });
    await expect
      .poll(async () => (await fetch(serviceImportsUrl)).json(), { timeout: 60_000 })
      .toMatchObject([{ state: 'stored' }]);
    expect(await service.client.status()).toMatchObject({ pinned: true, rebuilding: false, model: { version: 1 } });
  });
});
