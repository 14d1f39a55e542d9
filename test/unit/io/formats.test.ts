import { readFileSync } from 'node:fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { readItems } from '../../../shared/io/index.ts';
import { getFixturePath, parseEvents, parseItems, readEventFile, readRecords } from '../../fixtures/files/read.ts';

// The binary fixtures were written by pandas, pyarrow and openpyxl.
const WORKBOOK = getFixturePath('orders.xlsx');

describe('a workbook', () => {
  test('gives a named sheet, with its dates, booleans and leading zeros', async () => {
    expect(await readItems(WORKBOOK, { itemSheet: 'Products' })).toMatchObject([
      { id: '007', attributes: { price: 1.234, created_at: '2024-03-01' }, hidden: false },
      { id: 'B', title: 'Jug & cup', hidden: true },
    ]);
    expect(await readEventFile(WORKBOOK, { sheet: 'Split' })).toMatchObject([
      { user: '17850', at: Date.UTC(2024, 0, 31, 21, 5) },
    ]);
  });

  test('is rejected for a rounded id or an unknown sheet', async () => {
    await expect(readEventFile(WORKBOOK, { sheet: 'Rounded' })).rejects.toThrow(
      /row 2, column "user".*digits are lost/,
    );
    await expect(readEventFile(WORKBOOK, { sheet: 'Sales' })).rejects.toThrow(/no sheet named "Sales".*--sheet Orders/);
  });
});

describe('Parquet', () => {
  test('with nested GA4 records gives an event per item', async () => {
    const records = await readRecords(getFixturePath('ga4.parquet'));
    expect(records.events.map(({ item, order }) => [item, order])).toEqual([
      ['MUG', undefined],
      ['MUG', 'T1'],
      ['CANDLE', 'T1'],
    ]);
    expect(records.merges).toEqual([{ from: '1183.1741', into: '7', at: 1741083302500 }]);
  });

  test('gives every row across windows and row groups', async () => {
    const users = Array.from({ length: 5000 }, (_, row) => `u${row}`);
    const columnData = [
      { name: 'user', data: users },
      { name: 'item', data: users.map(() => 'A') },
    ];
    const read = await parseEvents(Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 1700 })));
    expect(read.map(({ user }) => user)).toEqual(users);
  });

  test('that is truncated is rejected', async () => {
    await expect(parseEvents(readFileSync(getFixturePath('ga4.parquet')).subarray(0, 900))).rejects.toThrow(
      /cannot be read as Parquet/,
    );
  });
});

describe('a feed', () => {
  const entry =
    '<entry><g:id>A</g:id><title><![CDATA[Mug & cup]]></title><link href="/a"/><g:product_type>Home &gt; Cups</g:product_type><g:shipping><g:price>1 USD</g:price></g:shipping></entry>';

  test('may be Atom', async () => {
    expect(await parseItems(`<feed>${entry}</feed>`)).toEqual([
      { id: 'A', title: 'Mug & cup', categories: ['Home > Cups'], data: { url: '/a' } },
    ]);
  });

  test.each([`<feed>${entry}`, '<!DOCTYPE rss [<!ENTITY a "aa">]><rss><item><id>&a;</id></item></rss>'])(
    'is rejected if truncated or if it uses its own entities (%#)',
    async (text) => {
      await expect(parseItems(text)).rejects.toThrow(/not valid XML/);
    },
  );
});
