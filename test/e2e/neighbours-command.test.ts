import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { unguard } from '../../shared/io/values/unguard.ts';
import { hashInteger } from '../../shared/math/hash.ts';
import {
  FILMS,
  runCommand,
  runExpectingFailure,
  runJson,
  temporaryDirectory,
  writeTemporaryFile,
} from '../support/command.ts';

const COSINE = ['--measure', 'cosine', '--min-support', 1];

test('neighbours writes a line for each pair, best first', async () => {
  const [header, ...lines] = Papa.parse<string[]>(
    (await runCommand('neighbours', FILMS, ...COSINE)).stdout.trim(),
  ).data;
  expect(header).toEqual(['item', 'neighbour', 'score']);
  expect(lines).toHaveLength(6 * 5);
  const { items } = await runJson('similar', FILMS, '--item', 'Kong', '--no-fill', ...COSINE);
  expect(lines.filter(([item]) => item === 'Kong').map(([, id, score]) => [id, Number(score)])).toEqual(
    items.map(({ id, score }) => [id, expect.closeTo(score, 6)]),
  );
});

test('ids stay text in a spreadsheet, and can be read back', async () => {
  const ids = ['=1+1', '@SUM(A1)', '-2', "'quoted", 'a,b', 'say "hi"', 'two\nlines', 'x;=1'];
  const file = writeTemporaryFile('odd.jsonl', ids.map((item) => JSON.stringify({ user: 'u', item })).join('\n'));
  const out = join(temporaryDirectory, 'odd.csv');
  expect((await runJson('neighbours', file, '--out', out, ...COSINE)).items).toBe(ids.length);
  const [, ...lines] = Papa.parse<string[]>(readFileSync(out, 'utf8').trim(), { delimiter: ',' }).data;
  expect(lines.flat().filter((cell) => /^[=+\-@]/.test(cell))).toEqual([]);
  for (const column of [0, 1]) expect(new Set(lines.map((line) => unguard(line[column])))).toEqual(new Set(ids));
});

test('the number of threads does not change the result', async () => {
  const lines = Array.from(
    { length: 150_000 },
    (_, index) => `${index % 500},${hashInteger(index) % 4000},${1 + (index % 7) / 2}`,
  );
  const file = writeTemporaryFile('shop.csv', lines.join('\n'));
  const runOnThreads = (threads) =>
    runCommand('neighbours', file, '--measure', 'pearson', '--neighbours', 3, '--threads', threads);
  const [one, three] = await Promise.all([runOnThreads(1), runOnThreads(3)]);
  expect(one.stdout.split('\n')).toHaveLength(3 * 4000 + 2);
  expect(three.stdout).toBe(one.stdout);
  expect(await runExpectingFailure('neighbours', file, '--threads', 0)).toMatch(/--threads/);
});
