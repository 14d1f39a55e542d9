import { execFile } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { getFixturePath, readEventFile, writeInputFile } from '../fixtures/files/read.ts';
import { CLI, runJson } from '../support/command.ts';

describe.concurrent('the same orders', () => {
  test.each([
    'orders.xlsx',
    'orders-pandas-snappy.parquet',
    'orders-int96-gzip.parquet',
    'orders-numeric-zstd.parquet',
  ])('give the same events and lists as CSV and as %s', async (name) => {
    const expected = await readEventFile(getFixturePath('orders.csv'));
    expect(expected[0]).toMatchObject({
      user: '8120125224640029401',
      rating: 4.1,
      price: 19.99,
      at: Date.UTC(2024, 0, 1, 21, 5, 7),
    });
    expect(await readEventFile(getFixturePath(name))).toEqual(expected);
    const recommend = async (source) =>
      (await runJson('recommend', getFixturePath(source), '--user', '8120125224640029405')).items;
    expect(await recommend(name)).toEqual(await recommend('orders.csv'));
  });
});

describe('input past a limit is rejected within a 128 MB heap', () => {
  /** Concatenated gzip members expand to `count` megabytes. */
  const expand = (start, unit, count) =>
    Buffer.concat([gzipSync(start), ...Array(count).fill(gzipSync(Buffer.alloc(2 ** 20, unit)))]);
  const createParquet = () => {
    const columnData = [
      { name: 'user', data: ['u'] },
      { name: 'item', data: ['x'.repeat(70 * 2 ** 20)] },
    ];
    return Buffer.from(
      parquetWriteBuffer({ columnData, statistics: false, codec: 'GZIP', compressors: { GZIP: gzipSync } }),
    );
  };

  test.each([
    ['a nested JSON list', () => expand('[{"user":"u","item":', '[', 100), 'nesting'],
    ['a nested JSON line', () => `{"user":"u","item":${'['.repeat(1e5)}${']'.repeat(1e5)}}`, 'nesting'],
    ['a 1 GB string', () => expand('[{"user":"u","item":"', 'x', 1000), 'a record'],
    ['blank lines', () => expand('user,item\nu,A\n', '\n', 2000), 'blank'],
    ['blank JSON lines', () => expand('{"user":1,"item":2}\n', '\n', 2000), 'blank'],
    ['nested XML', () => expand('<rss>', '<ab>', 100), 'nesting'],
    ['long XML text', () => expand('<rss><item><id>', 'x', 100), 'a record'],
    ['an expanding workbook', () => readFileSync(getFixturePath('expanding.xlsx')), 'compression ratio'],
    ['expanding Parquet', createParquet, 'compression ratio'],
  ])('%s', async (_, createContent, subject) => {
    const args = ['--max-old-space-size=128', CLI, 'similar', writeInputFile(createContent()), '--item', 'A'];
    await expect(promisify(execFile)(process.execPath, args)).rejects.toThrow(
      new RegExp(`${subject}.* over the limit of \\d`),
    );
  });
});

test('the format libraries are in no Lambda bundle, and are not part of the entry point', () => {
  const bundles = [...globSync('dist/functions/*/*.mjs'), CLI];
  expect(bundles.length).toBeGreaterThan(4);
  expect(bundles.filter((path) => /PAR1|numFmtId|onopentag/.test(readFileSync(path, 'utf8')))).toEqual([]);
});
