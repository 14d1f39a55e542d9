import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { getFixturePath, listIds, parseEvents, writeInputFile } from '../fixtures/files/read.ts';
import { LETTERS, runExpectingFailure, runJson } from '../support/command.ts';

const recommend = (path, ...flags) => listIds('recommend', path, '--user', 'u5', '-n', 3, ...flags);
const reject = (path, ...flags) => runExpectingFailure('recommend', path, '--user', 'u5', ...flags);
const allOnes = readFileSync(getFixturePath('ratings-all-one.csv'), 'utf8');

describe.concurrent('ratings', () => {
  test.each([
    ['only 1', allOnes],
    ['0 and 1', `${allOnes}u6,A,0\n`],
    ['between 0 and 1', allOnes.replaceAll(',1\n', ',0.8\n')],
  ])('of %s are on a scale of 0 to 1', async (_, text) => {
    expect(await recommend(writeInputFile(text))).toEqual(['B', 'C', 'D']);
  });

  test('that are counts are rejected, also with --columns, and the advice gives the right list', async () => {
    const path = getFixturePath('play-counts.tsv');
    expect(await reject(path, '--columns', 'user=1,item=2,rating=3')).toContain('would be dislikes');
    const [, advice] = /--columns (\S+)\./.exec(await reject(path));
    expect(await recommend(path, '--columns', advice)).toEqual(['B', 'C', 'D']);
  });

  test('of 0 in most rows are rejected until their meaning is given', async () => {
    const path = writeInputFile(`${allOnes.replaceAll(',1\n', ',0\n')}u6,Y,9\n`);
    expect(await reject(path)).toContain('--zero-rating unrated');
    expect(await recommend(path, '--zero-rating', 'unrated')).toEqual(['B', 'C', 'D']);
  });

  test('of -1 below a scale from 1 are rejected until their meaning is given', async () => {
    const path = writeInputFile(`${allOnes.replaceAll(',1\n', ',-1\n')}u6,Y,9\n`);
    expect(await reject(path)).toContain('If -1 means not rated');
    expect(await recommend(path, '--zero-rating', 'unrated')).toEqual(['B', 'C', 'D']);
  });

  test('under an unknown name are not dropped by --columns', async () => {
    const path = writeInputFile('Shopper,Thing,Stars given\nu5,A,1\nu5,B,5\n');
    expect(await reject(path, '--columns', 'user=Shopper,item=Thing')).toContain(
      "--columns 'user=Shopper,item=Thing,rating=Stars given'",
    );
  });
});

describe.concurrent('a file of the wrong kind', () => {
  test('an unknown header is not data, with or without numbered columns', async () => {
    const path = writeInputFile('Thing,Shopper\nkettle,alice\nmug,bob\n');
    expect(await reject(path)).toMatch(/"Thing", "Shopper".*user=NAME/);
    expect(await reject(path, '--columns', 'user=2,item=1')).toContain('header=yes');
    expect(await parseEvents(readFileSync(path), { columns: 'user=2,item=1,header=yes' })).toMatchObject([
      { user: 'alice' },
      { user: 'bob' },
    ]);
    expect(await parseEvents('ann,apple\nbob,pear\n')).toHaveLength(2);
  });

  test.each([
    ['Label,Slug,Group\nBlue mug,blue-mug,Kitchen\n', /"Label", "Slug", "Group"/],
    ['<!DOCTYPE html>\n<html><body>502 Bad Gateway</body>\n</html>\n', /markup/],
    ['Warning: timeout\n<html>\n</html>\n', /markup/],
    [readFileSync(LETTERS, 'utf8'), /holds events/],
    [readFileSync(getFixturePath('play-counts.tsv'), 'utf8'), /holds events/],
  ])('is rejected as a catalog (%#)', async (text, message) => {
    expect(await reject(LETTERS, '--items', writeInputFile(text))).toMatch(message);
  });

  test('baskets are read by the flag that the error names', async () => {
    const path = getFixturePath('baskets.csv');
    expect(await reject(path)).toContain('--baskets');
    const read = await parseEvents(readFileSync(path), { baskets: true });
    expect(Array.from(Map.groupBy(read, ({ order }) => order).values(), (lines) => lines.length)).toEqual([4, 2, 1, 3]);
    expect((await listIds('bought-together', path, '--baskets', '--item', 'bread'))[0]).toBe('milk');
  });
});

describe.concurrent('encodings', () => {
  const text = 'user,item\nu1,A\nu1,Thé\nu2,A\nu2,Thé\n';

  test('each file has its own flag, which its error names', async () => {
    const args = [
      'similar',
      writeInputFile(text),
      '--items',
      writeInputFile(Buffer.from('id,title\nThé,Thé vert\n', 'latin1')),
      '--item',
      'A',
    ];
    expect(await runExpectingFailure(...args)).toContain('--item-encoding windows-1252');
    expect((await runJson(...args, '--item-encoding', 'windows-1252')).items).toMatchObject([
      { id: 'Thé', title: 'Thé vert' },
    ]);
  });

  test('UTF-16 is not read as UTF-8, and an id with NUL is rejected', async () => {
    expect(await reject(writeInputFile(Buffer.from('user,item\nu1,A\n', 'utf16le')))).toContain('--encoding utf-16');
    expect(await reject(writeInputFile('user,item\nu1,A\0\nu2,B\n'))).toContain('NUL');
  });
});
