import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback } from '../../cli/local/server.ts';
import { getExamplePath, writeInputFile } from '../fixtures/files/read.ts';
import { CLI, LETTERS, runCommand, runExpectingFailure, runJson } from '../support/command.ts';
import { startDev } from '../support/dev.ts';

/** Starts a service for one test, and returns it with the flags that name it. */
async function startEmptyService() {
  const dev = await startDev('--empty', '--retention-days', 'view=30');
  onTestFinished(() => dev.stop());
  return { client: dev.client, urlFlags: ['--url', dev.url], exportAll: () => runJson('export', '--url', dev.url) };
}

describe('into a service', () => {
  test('a bad row in any file stores nothing', async () => {
    const { urlFlags, exportAll } = await startEmptyService();
    const late = writeInputFile(`user,item,rating\n${'u,A,1\n'.repeat(5000)}u,B,abc\n`);
    const items = writeInputFile('id,title\nA,Apple\n');
    expect(await runExpectingFailure('import', late, '--items', items, ...urlFlags)).toMatch(
      /line 5002, column "rating"/,
    );
    expect(await runExpectingFailure('import', writeInputFile('u,A,7\n'), ...urlFlags)).toMatch(
      /line 1, column 3.*--rating-scale/,
    );
    expect(
      await runExpectingFailure('import', LETTERS, '--connections', writeInputFile('user,friend\nu1,\n'), ...urlFlags),
    ).toMatch(/line 2/);
    expect(await exportAll()).toEqual({ events: [], items: [], connections: [], merges: [] });
  });

  test('the count stored is the count exported, a second run adds nothing, and undo reverts it', async () => {
    const { client, urlFlags, exportAll } = await startEmptyService();
    const rows = Array.from({ length: 2500 }, (_, row) => `u${row % 50},i${row % 2400},purchase,1700000000\n`);
    const path = writeInputFile(
      `user,item,type,at\n${rows.join('')}u1,A,view,1700000000\nu1,A,view,1700000000\nu1,A,scroll,\n`,
    );
    const links = ['--connections', writeInputFile('user,friend\nu1,u2\nu1,u2\n')];
    const report = { rows: 2503, stored: 2400, repeated: 101, skipped: 1, leftOut: 1, connections: 1 };
    expect(await runJson('import', path, ...links, '--dry-run', ...urlFlags)).toMatchObject(report);
    expect((await exportAll()).events).toEqual([]);
    for (let round = 0; round < 2; round++) {
      expect(await runJson('import', path, ...links, ...urlFlags)).toMatchObject(report);
      expect((await exportAll()).events).toHaveLength(2400);
    }
    await client.record({ events: [{ user: 'u1', item: 'i1', type: 'dislike' }] });
    await runJson('import', path, ...links, '--undo', ...urlFlags);
    expect(await exportAll()).toMatchObject({ events: [{ type: 'dislike' }], connections: [] });
  });

  test('an erased user does not come back from an old file', async () => {
    const { client, urlFlags } = await startEmptyService();
    const path = writeInputFile('user,item\ngone,A\ngone,A\ngone,B\nkept,A\n');
    await client.eraseUser({ user: 'gone' });
    expect(await runJson('import', path, ...urlFlags)).toMatchObject({ stored: 1, repeated: 1, skipped: 2 });
  });

  test('a full feed hides what it no longer lists, and brings back what it lists again', async () => {
    const { urlFlags, exportAll } = await startEmptyService();
    const getHiddenIds = async () => (await exportAll()).items.filter((item) => item.hidden).map(({ id }) => id);
    const importFeed = (text) =>
      runJson('import', '--items', writeInputFile(`id,parent\n${text}`), '--hide-missing', ...urlFlags);
    await importFeed('A,\nB,\nshirt,\nS,shirt\nM,shirt\n');
    expect(await importFeed('A,\nS,shirt\n')).toMatchObject({ hidden: 2 });
    expect(await getHiddenIds()).toEqual(['B', 'M']);
    await importFeed('B,\n');
    expect(await getHiddenIds()).toEqual(['A', 'M', 'shirt']);
    await importFeed('A,\nM,\n');
    expect(await getHiddenIds()).toEqual(['B', 'S']);
    expect(
      await runExpectingFailure('import', '--items', writeInputFile('id,title\n'), '--hide-missing', ...urlFlags),
    ).toMatch(/everything/);
  });

  test('large items are split into requests that fit', async () => {
    const { urlFlags } = await startEmptyService();
    const items = Array.from({ length: 400 }, (_, id) => JSON.stringify({ id: `big${id}`, data: 'x'.repeat(15_000) }));
    expect(await runJson('import', '--items', writeInputFile(items.join('\n')), ...urlFlags)).toMatchObject({
      items: 400,
    });
  });
});

/** Proxies a service, and calls `before` with the number of each batch of events. If it returns true, the batch is dropped. */
async function startProxy(url, before) {
  let batches = 0;
  const server = createServer(async (request, response) => {
    const { method, url: path } = request;
    const body = ['POST', 'PUT', 'PATCH'].includes(method) ? await text(request).catch(() => '') : undefined;
    if (path === '/v1/import' && before(++batches)) return;
    const upstreamResponse = await fetch(url + path, { method, body });
    response.writeHead(upstreamResponse.status).end(await upstreamResponse.text());
  });
  onTestFinished(() => void server.close());
  return listenOnLoopback(server, 0);
}

describe('an import that is interrupted', () => {
  const generateLines = (count) =>
    Array.from({ length: count }, (_, row) => `p${row % 70},i${row % 997},${row % 6}\n`).join('');

  test('by SIGKILL is finished by running it again', async () => {
    const args = [
      writeInputFile(generateLines(5000) + generateLines(10)),
      '--items',
      writeInputFile('id,title,createdAt\ni1,One,2026-01-01\n'),
    ];
    args.push('--connections', writeInputFile('user,friend\np1,p2\n'));
    const [clean, interrupted] = await Promise.all([startDev('--empty'), startDev('--empty')]);
    // The fifth batch is sent only once earlier ones are acknowledged.
    const proxyUrl = await startProxy(interrupted.url, (batch) => batch >= 5 && (child.kill('SIGKILL') || true));
    const child = spawn(process.execPath, [CLI, 'import', ...args, '--url', proxyUrl], { stdio: 'ignore' });
    expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
    const { events } = await runJson('export', '--url', interrupted.url);
    expect(events.length).toBeGreaterThanOrEqual(1000);
    expect(events.length).toBeLessThan(5000);

    const finish = async ({ url }) => [
      await runJson('import', ...args, '--url', url),
      await runJson('export', '--url', url),
    ];
    const [first, second] = await Promise.all([clean, interrupted].map(finish));
    expect(first[0]).toMatchObject({ stored: 5000, repeated: 10, items: 1, connections: 1 });
    expect(second).toEqual(first);
  });

  test('by a change to its file stops before any row that was not checked', async () => {
    const path = writeInputFile(generateLines(20_000));
    const { url } = await startDev('--empty');
    const proxyUrl = await startProxy(url, () => appendFileSync(path, 'late,A,1\n'));
    expect(await runExpectingFailure('import', path, '--url', proxyUrl)).toMatch(/has changed since it was checked/);
  });
});

test('undo finds events that a merge has moved, and leaves the rest', async () => {
  const { client, urlFlags } = await startEmptyService();
  const path = writeInputFile('user,item\nwrong,A\nwrong,B\n');
  await runJson('import', path, ...urlFlags);
  await client.record({ events: [{ user: 'right', item: 'A' }] });
  await client.merge({ from: 'wrong', into: 'right' });
  expect(await runJson('import', path, '--undo', ...urlFlags)).toEqual({ rows: 2, removed: 2, connections: 0 });
  expect((await client.getUser({ user: 'right' })).events).toMatchObject([{ item: 'A', at: expect.any(String) }]);
});

test('a refunded row, which gives two events, does not offset a row that is left out', async () => {
  const path = writeInputFile('order,user,item,status\n1,ann,A,refunded\n2,bob,B,cancelled\n3,cy,C,completed\n');
  expect(await runJson('import', path, '--dry-run')).toMatchObject({ rows: 3, stored: 3, leftOut: 1 });
});

test('a dry run needs no service, and shows columns and records', async () => {
  const { code, stdout, stderr } = await runCommand('import', getExamplePath('shopify-orders.csv'), '--dry-run');
  expect(code).toBe(0);
  expect(stderr).toContain('item="Lineitem sku"');
  expect(stdout).toContain('"item":"SHIRT-S"');
  expect(stdout).toContain('Read 6 rows: 4 events to be stored, 0 repeated, 2 left out.');
  expect(stdout + stderr).not.toMatch(/example\.com/i);
});

test.each([
  [[], /Name a file/],
  [[LETTERS, '--hide-missing'], /needs the full feed/],
  [['--items', LETTERS, '--undo'], /cannot revert --items/],
])('import %j is rejected', async (args, message) => {
  expect(await runExpectingFailure('import', ...args)).toMatch(message);
});

test('undo reports what it deleted, and says when the flags differ from those of the import', async () => {
  const { urlFlags, exportAll } = await startEmptyService();
  const path = writeInputFile('user,item,at\nu1,A,01/02/2026\nu1,B,03/03/2026\n');
  await runJson('import', path, '--date-order', 'dmy', ...urlFlags);
  const { stdout, stderr } = await runCommand('import', path, '--date-order', 'mdy', '--undo', ...urlFlags);
  expect(stdout).toContain('deleted 1 event');
  expect(stderr).toContain("did not have 1 of the file's 2 events");
  expect((await exportAll()).events).toMatchObject([{ item: 'A' }]);
});

test('an order that a later file gives as cancelled is removed', async () => {
  const { urlFlags, exportAll } = await startEmptyService();
  const toFile = (status) =>
    writeInputFile(
      `order,user,item,status\n9,ann,A,${status}\n9,ann,B,${status}\n10,ann,A,completed\n11,,C,${status}\n`,
    );
  await runJson('import', toFile('processing'), ...urlFlags);
  expect(await runJson('import', toFile('cancelled'), ...urlFlags)).toMatchObject({ stored: 1, cancelled: 3 });
  expect((await exportAll()).events).toMatchObject([{ order: '10' }]);
});

test('an export has every event once, where segments and one user each span several pages', async () => {
  const { urlFlags, exportAll } = await startEmptyService();
  const pairs = Array.from({ length: 17_000 }, (_, row) => `${row < 3500 ? 'heavy' : `u${row % 400}`},i${row}`);
  await runJson('import', writeInputFile(`user,item\n${pairs.join('\n')}\n`), ...urlFlags);
  const { events } = await exportAll();
  expect(events.map(({ user, item }) => `${user},${item}`).sort()).toEqual(pairs.sort());
});

test('a truncated export is rejected, even with --skip-bad-rows', async () => {
  const { urlFlags, exportAll } = await startEmptyService();
  await runJson('import', LETTERS, ...urlFlags);
  const generateLines = (await runCommand('export', ...urlFlags)).stdout.split('\n');
  await runJson('import', LETTERS, '--undo', ...urlFlags);
  const truncated = writeInputFile(`${generateLines.slice(0, 10).join('\n')}\n`);
  expect(await runExpectingFailure('import', truncated, '--skip-bad-rows', ...urlFlags)).toContain('is truncated');
  expect((await exportAll()).events).toEqual([]);
});
