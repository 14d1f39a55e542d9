import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { hashEmail } from '../../shared/io/index.ts';
import { writeInputFile } from '../fixtures/files/read.ts';
import {
  LETTERS,
  runCommand,
  runExpectingFailure,
  runJson,
  temporaryDirectory,
  writeTemporaryFile,
} from '../support/command.ts';
import { startDev } from '../support/dev.ts';

const SETTINGS = ['--measure', 'cosine'];
const FORMULA = /^\s*[=+\-@]/;

describe('export', async () => {
  const unit = fc.constantFrom(...`a0,;"'\r\n\t =+-@é🙂\uFEFF\\`);
  const unusualIds = [
    ...['=1+1', "'=1+1", '-12', '007', '1.0', 'NULL', 'a@b.co', '__proto__', '[x] a+b&c.d', '8.12013E+18'],
    ...['true', 'MAR-1', '$5'],
    ...new Set(await fc.sample(fc.string({ unit, minLength: 1, maxLength: 6 }), { seed: 1, numRuns: 200 })),
  ];
  const sortRecords = (lists) =>
    Object.values(lists).map((list) => list.map((record) => JSON.stringify(record)).sort());
  const fetchResponses = async (client) => {
    const userRequests = ['u4', 'visitor', 'a@b.co', '=1+1'].flatMap((user) =>
      ['item-based', 'user-based', 'content', 'social'].map((method) => client.recommendations({ user, method })),
    );
    const itemRequests = ['A', 'C-small', '007'].flatMap((item) => [
      client.similarItems({ item }),
      client.boughtTogether({ item: [item] }),
    ]);
    const lists = await Promise.all([...userRequests, ...itemRequests, client.popular({ n: 200 }), client.trending()]);
    return lists.map(({ items }) => items);
  };

  const source = await startDev(LETTERS, ...SETTINGS);
  const { client } = source;
  await client.record({
    events: [
      ...unusualIds.map((id) => ({ user: id, item: id, order: id, via: id, quantity: -2 })),
      ...['guest', 'other guest'].flatMap((order) => ['A', 'C-small'].map((item) => ({ order, item, via: 'cart' }))),
      { user: '=1+1', item: 'C-small', type: 'purchase' },
      { user: 'u1', item: 'A', rating: 3.125, at: '1971-01-01T00:00:00.001Z' },
      { user: 'visitor', item: 'C', type: 'view', seconds: 1.5 },
    ],
  });
  await client.putItems({ items: unusualIds.map((id) => ({ id, title: id, categories: [id], data: { [id]: [id] } })) });
  await client.putItems({
    items: [
      { id: 'C', title: 'Cup', attributes: { price: 1.5, tags: ['a|b', 2], new: true } },
      { id: 'C-small', parent: 'C' },
      { id: 'D', hidden: true },
    ],
  });
  await client.deleteItems({ item: ['E'] });
  await client.connect({ connections: unusualIds.map((friend) => ({ user: 'u4', friend })) });
  await client.merge({ from: 'visitor', into: 'u5' });
  await runCommand('rebuild', '--url', source.url);
  const everything = await runJson('export', '--url', source.url);

  test.each(['all.csv', 'all.json.gz'])('%s in an empty store gives the same records and responses', async (name) => {
    const path = join(temporaryDirectory, name);
    await runCommand('export', '--out', path, '--url', source.url);
    const copy = await startDev('--empty', ...SETTINGS);
    const report = await runJson('import', path, '--url', copy.url);
    expect(report).toMatchObject({ stored: everything.events.length, repeated: 0, merges: 1 });
    expect(sortRecords(await runJson('export', '--url', copy.url))).toEqual(sortRecords(everything));
    await runCommand('rebuild', '--url', copy.url);
    const lists = await fetchResponses(copy.client);
    expect(lists).toEqual(await fetchResponses(source.client));
    expect(lists[0][0]).toMatchObject({ id: 'C', title: 'Cup', source: 'collaborative' });
    expect(lists.flat().filter(({ id }) => ['C-small', 'D', 'E'].includes(id))).toEqual([]);
    await copy.stop();
  });

  test('the segments together have the records of an export without segments', async () => {
    const pages = await Array.fromAsync(client.pages('export'));
    const segments = await Promise.all([0, 1, 2, 3].map((segment) => client.export({ segment })));
    const collectRecords = (responses) =>
      sortRecords(['events', 'connections', 'merges'].map((kind) => responses.flatMap((page) => page[kind])));
    expect(collectRecords(segments)).toEqual(collectRecords(pages));
    expect(segments.map(({ events, items }) => [events.length > 0, items.length])).toEqual(Array(4).fill([true, 0]));
  });

  test.each([
    [{ segment: 4 }, 'segment'],
    [{ segment: 0, kind: 'items' }, 'segment'],
    [{ segment: 0, cursor: `1~${Buffer.from('partition key').toString('base64url')}` }, 'cursor'],
  ])('rejects %j', async (request, field) => {
    await expect(client.export(request)).rejects.toMatchObject({ status: 400, problem: { field } });
  });

  test('no text cell is a formula, or a number that a spreadsheet would change', async () => {
    const { data } = Papa.parse((await runCommand('export', '--url', source.url)).stdout, { header: true });
    const cells = data.flatMap(({ quantity, ...text }) => Object.values(text));
    expect(cells).toEqual(expect.arrayContaining(["'=1+1", "'007", "'1.0", "'8.12013E+18", '0', 'A']));
    expect(cells).toEqual(expect.arrayContaining(["'true", "'MAR-1", "'$5"]));
    expect(cells.filter((cell) => FORMULA.test(cell))).toEqual([]);
  });

  test('commands on a file take an export, with its merges', async () => {
    const events = [
      { user: 'anon', item: 'A' },
      { user: 'ann', item: 'B' },
    ];
    const path = writeInputFile(JSON.stringify({ events, merges: [{ from: 'anon', into: 'ann' }] }, null, 2));
    const pair = ['--item', 'A', '--item', 'B', '--measure', 'jaccard', '--min-support', 1];
    expect(await runJson('compare', path, ...pair)).toEqual({ similarity: 1 });
  });
});

describe('batch', async () => {
  const items = writeInputFile('id,title,category,url,price\nC,=Cup,cups,/c,5\nD,Dish,dishes,,30\n');
  async function startService() {
    const dev = await startDev(LETTERS, '--items', items, ...SETTINGS);
    return { dev, urlFlags: ['--url', dev.url] };
  }
  // Tests that write start their own service.
  const { dev, urlFlags } = await startService();

  test('gives every user what the API gives', async () => {
    const { users } = await runJson('batch', '-n', 2, '--exclude', 'B', ...urlFlags);
    expect(users.map(({ user }) => user).sort()).toEqual(['u1', 'u2', 'u3', 'u4', 'u5', 'u6', 'u7']);
    for (const { user, items } of users) {
      expect(items).toEqual((await dev.client.recommendations({ user, n: 2, exclude: ['B'] })).items);
    }
  });

  test('filters, takes the format from the file name, and counts those who got nothing personal', async () => {
    const out = join(temporaryDirectory, 'campaign.json');
    const flags = ['--users', writeInputFile('u4\nnobody\n'), '--filter', 'price>10', '--out', out];
    expect((await runCommand('batch', ...flags, ...urlFlags)).stdout).toMatch(/2 users, 1 of whom got no personal/);
    expect(JSON.parse(readFileSync(out, 'utf8')).users).toMatchObject([
      { user: 'u4', items: [{ id: 'D', source: 'collaborative' }] },
      { user: 'nobody', items: [{ id: 'D', source: 'popular' }] },
    ]);
  });

  test('writes listed users in order, finds an address by its hash, and keeps text as text', async () => {
    const { dev, urlFlags } = await startService();
    await dev.client.record({ events: [{ user: hashEmail('ada@example.com'), item: 'A' }] });
    const users = writeInputFile('Email\nAda@example.com\nu4\nu4\n');
    const { stdout } = await runCommand('batch', '--users', users, '--category', 'cups', '--no-fill', ...urlFlags);
    expect(stdout.replace(/(\.\d{3})\d+/g, '$1').split('\n')).toEqual([
      'user,rank,item,score,source,title,url,image',
      `Ada@example.com,1,C,0.774,collaborative,"'=Cup",/c,`,
      `u4,1,C,1.640,collaborative,"'=Cup",/c,`,
      '',
    ]);
    expect((await runJson('batch', '--users', writeInputFile('u5\nu4\n'), ...urlFlags)).users).toMatchObject([
      { user: 'u5' },
      { user: 'u4' },
    ]);
  });

  test('lists a user once although their events fill several pages', async () => {
    const { urlFlags } = await startService();
    const views = Array.from({ length: 3500 }, (_, row) => `frequent,A,view,${1.6e9 + row}\n`);
    await runJson('import', writeInputFile(`user,item,type,at\n${views.join('')}`), ...urlFlags);
    expect((await runJson('batch', ...urlFlags)).users.filter(({ user }) => user === 'frequent')).toHaveLength(1);
  });

  test('a failure leaves the earlier file as it was', async () => {
    const out = writeTemporaryFile('campaign.csv', 'earlier');
    expect(await runExpectingFailure('batch', '--filter', 'nonsense', '--out', out, ...urlFlags)).toMatch(/filter/);
    expect(readFileSync(out, 'utf8')).toBe('earlier');
  });

  test('a name with the extension of another format is rejected', async () => {
    expect(await runExpectingFailure('batch', '--out', 'campaign.xlsx', ...urlFlags)).toMatch(
      /end it in \.csv or \.json/,
    );
  });
});
