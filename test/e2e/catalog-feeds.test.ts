import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  runCommand,
  runExpectingFailure,
  runJson,
  temporaryDirectory,
  writeTemporaryFile,
} from '../support/command.ts';
import { startDev } from '../support/dev.ts';

async function startEmptyService({ onTestFinished }) {
  const { url, client, stop } = await startDev(writeTemporaryFile('events.csv', 'user,item\nu1,A\n'));
  onTestFinished(() => stop());
  const buildArguments = (text, flags) => [
    'import',
    '--items',
    writeTemporaryFile(`${randomUUID()}.csv`, text),
    '--url',
    url,
    ...flags,
  ];
  const exportItems = async () => (await client.export({ kind: 'items' })).items;
  return {
    url,
    client,
    exportItems,
    buildArguments,
    importFeed: (text, ...flags) => runJson(...buildArguments(text, flags)),
    getHiddenIds: async () => (await exportItems()).flatMap(({ id, hidden }) => (hidden ? id : [])),
  };
}

test('a price feed, or a row with blank cells, changes only the price', async (context) => {
  const { importFeed, exportItems } = await startEmptyService(context);
  await importFeed('id,title,brand,price,image\nB,Bee,Acme,30,b.png\n');
  const [before] = await exportItems();
  await importFeed('id,price\nB,35\n');
  expect(await exportItems()).toEqual([{ ...before, attributes: { brand: 'Acme', price: 35 } }]);
  await importFeed('id,title,brand,price,image,url\nB,,,40,,/b\n');
  expect(await exportItems()).toEqual([
    { ...before, attributes: { brand: 'Acme', price: 40 }, data: { image: 'b.png', url: '/b' } },
  ]);
});

test('a truncated full feed is rejected and changes nothing, unless forced', async (context) => {
  const { importFeed, buildArguments, exportItems, getHiddenIds } = await startEmptyService(context);
  const buildFeed = (length, title) =>
    `id,title\n${Array.from({ length }, (_, index) => `i${index},${title}\n`).join('')}`;
  await importFeed(buildFeed(100, 'Old'));
  const before = await exportItems();
  for (const flags of [[], ['--dry-run']]) {
    const message = await runExpectingFailure(...buildArguments(buildFeed(79, 'New'), ['--hide-missing', ...flags]));
    expect(message).toMatch(/21 of 100 visible items.*--force/);
  }
  expect(await exportItems()).toEqual(before);
  expect(await importFeed(buildFeed(80, 'New'), '--hide-missing')).toMatchObject({ items: 80, hidden: 20 });
  expect(await importFeed(buildFeed(2, 'New'), '--hide-missing', '--force')).toMatchObject({ hidden: 78 });
  expect(await getHiddenIds()).toHaveLength(98);
});

test('a feed shows again only what a feed hid', async (context) => {
  const { client, importFeed, buildArguments, getHiddenIds } = await startEmptyService(context);
  await importFeed('id,available\nmanual,true\nsoldOut,false\nomitted,true\n');
  await client.putItems({ items: [{ id: 'manual', hidden: true }] });
  await importFeed('id,available\nmanual,false\nsoldOut,false\n', '--hide-missing');
  expect(await getHiddenIds()).toEqual(['manual', 'omitted', 'soldOut']);

  const { stderr } = await runCommand(
    ...buildArguments('id,price\nmanual,1\nsoldOut,1\nomitted,1\n', ['--hide-missing']),
  );
  expect(stderr).toContain('stay hidden: 2 ("manual", "soldOut")');
  expect(await getHiddenIds()).toEqual(['manual', 'soldOut']);
  await importFeed('id,available\nmanual,true\nsoldOut,true\n');
  expect(await getHiddenIds()).toEqual(['manual']);
});

test("a full feed of variants decides their product's visibility, unless it was hidden manually", async (context) => {
  const { client, importFeed, getHiddenIds } = await startEmptyService(context);
  await importFeed('id,parent,title\nA,,Ay\nP,,Product\nS,P,\nM,P,\n');
  await importFeed('id,title\nA,Ay\n', '--hide-missing');
  expect(await getHiddenIds()).toEqual(['P']);
  await importFeed('id,price\nA,1\nS,1\n', '--hide-missing');
  expect(await getHiddenIds()).toEqual(['M']);
  await client.putItems({ items: [{ id: 'P', hidden: true }] });
  await importFeed('id,price\nA,1\nS,1\nM,1\n', '--hide-missing');
  expect(await getHiddenIds()).toEqual(['P']);
});

test('a feed does not restore a deleted item, and says so', async (context) => {
  const { client, importFeed, buildArguments, exportItems } = await startEmptyService(context);
  await importFeed('id,title\nA,Ay\nB,Bee\n');
  await client.deleteItems({ item: ['B'] });
  const { stdout, stderr } = await runCommand(
    ...buildArguments('id,title,price\nA,Ay,1\nB,Bee,2\n', ['--hide-missing', '--json']),
  );
  expect(JSON.parse(stdout).items).toBe(1);
  expect(stderr).toContain('Deleted items skipped: 1 ("B")');
  expect((await exportItems())[1]).toEqual({ id: 'B', hidden: true, deleted: true });
});

test.for(['csv', 'json'])('whatever is stored survives an export as %s and an import', async (extension, context) => {
  const [source, target] = await Promise.all([startEmptyService(context), startEmptyService(context)]);
  const text = 'x'.repeat(9000);
  for (const item of [
    { id: 'large', title: text },
    { id: 'large', data: { text, empty: null } },
    { id: 'manual', title: 'Manual', hidden: true },
    { id: 'feed', hidden: true, hiddenBy: 'feed' },
    { id: 'placeholder', hidden: true },
    { id: 'variant', parent: 'large', createdAt: '1960-01-01' },
    { id: 'shown', title: 'Shown', hidden: false },
  ]) {
    await source.client.putItems({ items: [item] });
  }
  await source.client.deleteItems({ item: ['variant'] });
  const path = join(temporaryDirectory, `export.${extension}`);
  expect((await runCommand('export', '--url', source.url, '--out', path)).code).toBe(0);
  await runJson('import', path, '--url', target.url);
  expect(await target.exportItems()).toEqual(await source.exportItems());
});
