import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PutCommand } from '@aws-sdk/lib-dynamodb';
import * as fc from 'fast-check';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { NEEDS_GUARD_TO_RETURN, toCsv } from '../../shared/io/formats/spreadsheet.ts';
import { unguard } from '../../shared/io/values/unguard.ts';
import { packJson, unpackJson } from '../../shared/storage/packing.ts';
import {
  CLI,
  LETTERS,
  runCommand,
  runExpectingFailure,
  runJson,
  temporaryDirectory,
  writeTemporaryFile,
} from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { expireCaches, formatScores, getIds, startLettersService, startService } from '../support/service.ts';

const FORMULA = /^\s*[=+\-@]/;
const splitCells = (csv, delimiter) =>
  csv.split(/[\r\n]/).flatMap((line) => line.split(delimiter).map((cell) => cell.replace(/^[ "]+/, '')));

describe('a repeated option', () => {
  test.each([
    [['recommend', LETTERS, '--user', 'u1', '--user', 'u2'], '--user'],
    [['recommend', LETTERS, '--user', 'u1', '--methods', 'content', '--methods=item-based,social'], '--methods'],
    [['recommend', LETTERS, '--user', 'u1', '--catalog-only', '--no-catalog-only'], 'catalog-only'],
    [['export', '--out', 'a.csv', '--out', 'b.csv'], '--out'],
    [['dev', '--port', 0, '--port', 0], '--port'],
  ])('is rejected where a value would be dropped (%#)', async (args, flag) => {
    expect(await runExpectingFailure(...args)).toMatch(new RegExp(`${flag}.* may be given only once`));
  });

  test('is accepted where it accumulates', async () => {
    const args = ['similar', LETTERS, '--item', 'A', '--no-fill', '--exclude', 'B', '--exclude', 'C'];
    expect(getIds(await runJson(...args))).toEqual(['D']);
  });
});

test('--stack names the stack and the cause when AWS is unreachable', async () => {
  expect(await runExpectingFailure('status', '--stack', 'Shop')).toMatch(
    /^alsoliked: Cannot look up the stack Shop: AWS cannot be reached \(ECONNREFUSED\)[^\n]*\n$/,
  );
});

test('of three dev processes that start at once on one directory, one serves and the others say why not', async () => {
  const directory = mkdtempSync(join(temporaryDirectory, 'shared-'));
  const results = await Promise.allSettled([1, 2, 3].map(() => startDev('--empty', '--data', directory)));
  const messages = results.flatMap(({ reason }) => reason?.message ?? []);
  expect(messages).toEqual(Array(2).fill(expect.stringMatching(/^alsoliked: Another "alsoliked dev" is using.*\n$/)));
  const { client } = results.find(({ value }) => value).value;
  expect(await client.record({ events: [{ user: 'u', item: 'A' }] })).toMatchObject({ stored: 1 });
});

test('the command accepts deployment props in the config file, and rejects invalid ones by name', async () => {
  const config = { measure: 'cosine', throttle: { rateLimit: 5, burstLimit: 10 }, rebuildEvery: '12 hours' };
  const getArgs = (content) => [
    'similar',
    LETTERS,
    '--item',
    'A',
    '--config',
    writeTemporaryFile('c.json', JSON.stringify(content)),
  ];
  expect(formatScores(await runJson(...getArgs(config)))[0]).toBe('B 0.894');
  expect(await runExpectingFailure(...getArgs({ rebuildEvery: 12 }))).toMatch(
    /c\.json: rebuildEvery must be a number and a unit/,
  );
  expect(await runExpectingFailure(...getArgs({ alarmEmails: 'a@example.com' }))).toContain(
    'alarmEmails is not a known name',
  );
});

describe('ids that a terminal or a spreadsheet would interpret', async () => {
  const ITEM_IDS = ['x;=3+3;y', 'tab\t@SUM(1)', 'line\n+1', 'q;"=1', "a;'=b", 'red\u001b[31m', 'csi\u009b2J'];
  const events = ['u1', 'u2'].flatMap((user) => ITEM_IDS.map((item) => ({ user, item })));
  events.push({ user: 'u3', item: ITEM_IDS[4] });
  const file = writeTemporaryFile('ids.jsonl', events.map((event) => JSON.stringify(event)).join('\n'));
  const { url, client } = await startDev(file);
  await client.putItems({ items: [{ id: ITEM_IDS[0], title: 'Hat;=1+1;' }] });
  const COMMANDS = [
    ['neighbours', file],
    ['batch', '--url', url],
    ['export', '--url', url],
  ];

  test.each(COMMANDS)('%s writes no formula cell, whatever the separator', async (...args) => {
    const { stdout } = await runCommand(...args);
    expect(stdout).toContain('3+3');
    for (const delimiter of [';', '\t', '|']) {
      expect(splitCells(stdout, delimiter).filter((cell) => FORMULA.test(cell))).toEqual([]);
    }
  });

  // util-linux's `script` provides the pseudo-terminal.
  test.runIf(process.platform === 'linux').each([...COMMANDS, ['export', '--url', url, '--json', '--out', '/dev/tty']])(
    '%s writes no control character to a terminal (%#)',
    async (...args) => {
      const command = `${[process.execPath, CLI, ...args].map((arg) => `'${arg}'`).join(' ')} 2>/dev/null`;
      const { stdout } = await promisify(execFile)('script', ['-qec', command, '/dev/null'], {
        cwd: temporaryDirectory,
      });
      expect(stdout).toContain('red\\u001b[31m');
      expect(stdout).not.toMatch(/[^\P{Cc}\r\n]/u);
    },
  );

  test('an export imports to the same ids and titles', async () => {
    const path = join(temporaryDirectory, 'export.csv');
    await runCommand('export', '--url', url, '--out', path);
    const copy = await startDev('--empty');
    await runJson('import', path, '--url', copy.url);
    expect((await runCommand('export', '--url', copy.url)).stdout).toBe(readFileSync(path, 'utf8'));
    expect(new Set((await copy.client.export({ kind: 'events' })).events.map(({ item }) => item))).toEqual(
      new Set(ITEM_IDS),
    );
    expect((await copy.client.getItems({ item: [ITEM_IDS[0]] })).items[0].title).toBe('Hat;=1+1;');
  });

  test('any text is read back exactly, from this format and from the one with a leading quote only', async () => {
    const text = fc.string({ unit: fc.constantFrom(...`;\t\n |,"'=+-@\\ua1(`), minLength: 1 });
    const property = fc.property(text, (id) => {
      const csv = toCsv([['kind', id]], NEEDS_GUARD_TO_RETURN);
      const earlierCsv = Papa.unparse([['kind', id]], { escapeFormulae: NEEDS_GUARD_TO_RETURN });
      for (const written of [csv, earlierCsv]) {
        expect(unguard(Papa.parse(written, { delimiter: ',', newline: '\n' }).data[0][1])).toBe(id);
      }
      for (const delimiter of [';', '\t', '|']) {
        expect(splitCells(csv, delimiter).filter((cell) => /^[=+\-@]/.test(cell))).toEqual([]);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe("Lambda's payload limit", () => {
  const createItems = (count, data) => Array.from({ length: count }, (_, index) => ({ id: `i${index}`, data }));

  test('a response that exceeds it only once escaped gets 413, and a smaller one is served', async () => {
    const service = await startService();
    const items = createItems(250, '"'.repeat(7000));
    for (const part of [items.slice(0, 125), items.slice(125)])
      await service.request('PUT', '/v1/items', { items: part });
    const rerank = (count) => service.request('POST', '/v1/rerank', { items: getIds(items.slice(0, count)) });
    expect(await rerank(250)).toMatchObject({ status: 413, body: { detail: expect.stringContaining('fewer items') } });
    expect((await rerank(200)).body.items).toHaveLength(200);
    const exported = [];
    for await (const page of service.clientWith({}).pages('export')) exported.push(...page.items);
    expect(exported).toHaveLength(250);
  });

  test('the local gateway rejects the requests that AWS would', async () => {
    const { url } = await startDev('--empty');
    const putItems = (data) =>
      fetch(`${url}/v1/items`, { method: 'PUT', body: JSON.stringify({ items: createItems(250, data) }) });
    const rejected = await putItems('"'.repeat(7000));
    expect([rejected.status, (await rejected.json()).detail]).toEqual([413, expect.stringContaining('escaped')]);
    expect((await putItems('a'.repeat(14_000))).status).toBe(200);
    const headers = { 'x-padding': 'a'.repeat(6000) };
    expect((await fetch(`${url}/v1/popular?${'exclude=aaaaaaaaaaaaaaaa&'.repeat(200)}`, { headers })).status).toBe(414);
  });
});

test('a model is served with its training settings until the next rebuild, and again after a rollback', async () => {
  const original = await startLettersService({ methods: ['item-based'] });
  const expected = await original.client.recommendations({ user: 'u5', fill: false });
  const service = await startService({ measure: 'pearson', methods: ['item-based', 'user-based', 'social'] }, original);
  const expectOriginalModel = async () => {
    expect(await service.client.recommendations({ user: 'u5', fill: false })).toEqual(expected);
    expect((await service.request('GET', '/v1/similar-users?user=u1')).status).toBe(400);
    expect((await service.request('GET', '/v1/recommendations?user=u1&method=social')).status).toBe(200);
    expect((await service.client.status()).modelSettings).toEqual({
      measure: 'cosine',
      methods: ['item-based', 'social'],
    });
  };
  await expectOriginalModel();
  expect((await service.rebuild()).modelSettings).toBeUndefined();
  expect((await service.request('GET', '/v1/similar-users?user=u1')).status).toBe(200);
  await service.client.rollback();
  expireCaches();
  await expectOriginalModel();
});

test('the status dates a reused tuning by the rebuild that measured it, and new code tunes again', async () => {
  const service = await startLettersService({ measure: 'auto' });
  const { builtAt } = (await service.client.status()).model;
  expect((await service.rebuild()).model).toMatchObject({ version: 2, tunedVersion: 1, tunedAt: builtAt });
  service.codeHash = 'upgraded';
  expect((await service.rebuild()).model).toMatchObject({ version: 3, tunedVersion: 3 });
});

test('the control row keeps its stored field names, and a model without stored settings keeps its measure', async () => {
  const original = await startLettersService();
  const expected = await original.client.recommendations({ user: 'u5' });
  const row = (await original.rows('similarities')).find(({ pk }) => pk === 'control');
  const stored = unpackJson(row.d);
  expect(Object.keys(stored)).toEqual(['lastVersion', 'live', 'checkedAt']);
  const { settings, codeHash, ...format1Model } = stored.live;
  expect([settings.measure, codeHash]).toEqual(['cosine', 'test']);
  expect(Object.keys(format1Model)).toEqual(['version', 'slot', 'startedAt', 'fingerprint', 'facts']);

  const Item = { ...row, d: packJson({ ...stored, live: format1Model }) };
  await original.database.send(new PutCommand({ TableName: original.tables.similarities, Item }));
  const { client } = await startService({ measure: 'auto' }, original);
  expect(await client.recommendations({ user: 'u5' })).toEqual(expected);
  expect((await client.status()).modelSettings).toEqual({ measure: 'cosine' });
});
