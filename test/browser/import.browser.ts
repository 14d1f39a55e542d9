import { globSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runJson, temporaryDirectory } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { expectText, getButton, getCard, getHorizontalOverflow, isInViewport, openPage, PHONE } from './chromium.ts';
import { startLettersService } from './services.ts';

const { url, client } = await startDev('--empty');
await client.putItems({
  items: [
    { id: 'tee', title: 'Tee' },
    { id: 'tee-s', parent: 'tee' },
  ],
});

const createFile = (name, content, encoding = 'utf8') => ({
  name,
  mimeType: 'text/csv',
  buffer: Buffer.from(content, encoding),
});
const selectFiles = (page, kind, ...files) =>
  page.locator('.drop-zone', { hasText: kind }).locator('input').setInputFiles(files);
const getEvents = async (user) => (await client.getUser({ user })).events;

test('a dropped file is previewed, mapped with controls, stored on confirmation, and undone', async () => {
  await client.import({ events: [{ user: 'ann', item: 'tee-s', type: 'view', at: '2024-02-01' }] });
  const page = await openPage(url, 'import');
  const rows = ['Aa,Bb,Cc,date', 'tee-s,ann,gazed,01/02/2024', 'pot,ann,purchase,03/04/2024'];
  const dataTransfer = await page.evaluateHandle((content) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([content], 'mine.csv'));
    return transfer;
  }, rows.join('\n'));
  await page.locator('.drop-zone').first().dispatchEvent('drop', { dataTransfer });
  const card = getCard(page, 'mine.csv');
  await expectText(card.getByRole('table')).toMatch(/Aa[\s\S]*tee-s\s+ann\s+gazed/);
  await card.getByRole('alert').waitFor();
  const expectNoFlags = async () => {
    await card.getByRole('progressbar').waitFor({ state: 'detached' });
    expect(await card.innerText()).not.toMatch(/--[a-z]/);
  };
  for (const [label, value] of Object.entries({
    'Field of Aa': 'item',
    'Field of Bb': 'user',
    'Field of Cc': 'type',
    'Date order': 'dmy',
    gazed: 'view',
  })) {
    await expectNoFlags();
    await card.getByLabel(label, { exact: true }).selectOption(value);
  }
  await expectText(card.getByRole('status')).toBe('Will store 2 events.');
  await expectNoFlags();
  await expectText(card.getByRole('table', { name: 'First records' })).toContain('2024-04-03');
  expect(await getEvents('ann')).toHaveLength(1);

  await getButton(page, 'Import 1 file').click();
  await expectText(card).toMatch(/Imported[\s\S]*The live model, version \d+, includes it/);
  expect(await getEvents('ann')).toHaveLength(2);
  await getButton(page, 'Undo').click();
  await getButton(page, 'Undo the import').click();
  await expectText(card).toContain('The import was undone');
  expect(await getEvents('ann')).toMatchObject([{ item: 'tee-s', type: 'view' }]);
});

test('each of several files has its own options and its own outcome, in view on a phone', async () => {
  const page = await openPage(url, 'import', PHONE);
  await selectFiles(page, 'Catalog', createFile('latin.csv', 'id,title\ntea,Thé vert\n', 'latin1'));
  await getCard(page, 'latin.csv').getByRole('alert').waitFor();
  await expect.poll(() => isInViewport(getCard(page, 'latin.csv').getByRole('alert'))).toBe(true);
  await getCard(page, 'latin.csv').getByLabel('Encoding').selectOption('windows-1252');
  const badFile = createFile('bad.csv', 'user,item,rating\ncy,tea,4\ncy,pot,abc\n');
  await selectFiles(page, 'Events', createFile('good.csv', 'user,item\nbob,Thé\n'), badFile);
  await expectText(getCard(page, 'bad.csv').getByRole('alert')).toContain('line 3');
  await getButton(page, 'Import 2 files').waitFor();
  expect(await getHorizontalOverflow(page)).toBe(0);
  await getButton(page, 'Import 2 files').click();
  await expectText(getCard(page, 'latin.csv')).toContain('Stored 1 item.');
  await expectText(getCard(page, 'good.csv')).toContain('Stored 1 event.');
  await expect.poll(() => isInViewport(getCard(page, 'good.csv'))).toBe(true);
  await expect.poll(() => isInViewport(getCard(page, 'latin.csv'))).toBe(true);
  expect(await getEvents('bob')).toMatchObject([{ item: 'Thé' }]);
  expect((await client.getItems({ item: ['tea'] })).items).toMatchObject([{ title: 'Thé vert' }]);

  await getCard(page, 'bad.csv').getByLabel('Leave out bad rows').check();
  await expectText(getCard(page, 'bad.csv').getByRole('status')).toMatch(
    /1 event\. Will leave out 1 bad, cancelled or ignored row\./,
  );
});

test("a rejection's remedy is a button", async () => {
  const page = await openPage(url, 'import');
  await selectFiles(page, 'Events', createFile('dates.csv', 'user,item,date\ndee,tee-s,01/02/2024\n'));
  await getCard(page, 'dates.csv').getByRole('button', { name: 'The month is first' }).click();
  await getButton(page, 'Import 1 file').waitFor();
  expect(await page.getByLabel('Date order').inputValue()).toBe('mdy');
});

test("a workbook's sheet is selected with a control", async () => {
  const page = await openPage(url, 'import');
  await selectFiles(page, 'Events', join(import.meta.dirname, 'two-sheets.xlsx'));
  await page.getByRole('alert').waitFor();
  await page.getByLabel('Sheet', { exact: true }).selectOption('Orders');
  await getButton(page, 'Import 1 file').click();
  await expectText(getCard(page, 'two-sheets.xlsx')).toContain('Stored 1 event.');
  expect(await getEvents('eve')).toMatchObject([{ item: 'tee-s' }]);
});

test('an import asks before it lifts a pin, and its message follows a later rollback', async () => {
  const service = await startLettersService();
  await runJson('rebuild', '--url', service.url);
  await service.client.rollback();
  const page = await openPage(service.url, 'import');
  await selectFiles(page, 'Events', createFile('empty.csv', 'user,item\n'));
  await expectText(getCard(page, 'empty.csv')).toMatch(/Will store nothing|no rows|empty/);
  expect(await getButton(page, 'Import').getAttribute('aria-disabled')).toBe('true');
  await getButton(page, 'Remove empty.csv').click();

  await selectFiles(page, 'Events', createFile('first.csv', 'user,item\nu1,Q\n'));
  await getButton(page, 'Import 1 file').click();
  await getButton(page, 'Import and keep version 1').click();
  await expectText(getCard(page, 'first.csv')).toContain('version 1, is pinned and was built before this import');
  await selectFiles(page, 'Events', createFile('second.csv', 'user,item\nu2,Q\n'));
  await getButton(page, 'Import 1 file').click();
  await getButton(page, 'Import, unpin and rebuild').click();
  await expectText(getCard(page, 'second.csv')).toContain('version 3, includes it');
  await service.client.rollback();
  await page.reload();
  await expectText(getCard(page, 'second.csv')).toContain('version 1, is pinned and was built before this import');
});

test.each(['SIGINT', 'SIGKILL'])(
  'an import that %s interrupts is reported, and its upload is deleted',
  async (signal) => {
    const dataDirectory = join(temporaryDirectory, signal);
    const listUploads = () => globSync('uploads/*', { cwd: dataDirectory });
    const service = await startDev('--empty', '--data', dataDirectory);
    const page = await openPage(service.url, 'import', { expectedError: /net::ERR_/ });
    const rows = Array.from({ length: 50_000 }, (_, index) => `u${index},tee-s`);
    await selectFiles(page, 'Events', createFile('large.csv', ['user,item', ...rows].join('\n')));
    await getButton(page, 'Import 1 file').click();
    await expectText(getCard(page, 'large.csv')).toContain('Storing');
    await service.stop(signal);
    expect(listUploads()).toHaveLength(signal === 'SIGKILL' ? 1 : 0);
    await page.getByText('The server stopped responding during an import').waitFor();

    const restarted = await startDev('--empty', '--data', dataDirectory);
    const newPage = await openPage(restarted.url, 'import');
    await expectText(getCard(newPage, 'large.csv')).toMatch(/Interrupted[\s\S]*Import it again to finish/);
    expect(listUploads()).toEqual([]);
    await newPage.getByRole('link', { name: 'Overview' }).click();
    await newPage.getByText('The server stopped during the import of large.csv').waitFor();
  },
);
