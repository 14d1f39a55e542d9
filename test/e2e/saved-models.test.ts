import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { loadModel } from '../../shared/index.ts';
import {
  FILMS,
  runCommand,
  runExpectingFailure,
  runJson,
  temporaryDirectory,
  writeTemporaryFile,
} from '../support/command.ts';

const MODEL = join(temporaryDirectory, 'films.model');
const SETTINGS = ['--min-support', 1];
let trainResult: unknown;

beforeAll(async () => {
  trainResult = await runJson('train', FILMS, '--out', MODEL, '--threads', 2, ...SETTINGS);
});

test('train reports its times, and writes a private file that the library loads', () => {
  expect(trainResult).toMatchObject({ items: 6, seconds: { read: expect.any(Number), compute: expect.any(Number) } });
  expect(statSync(MODEL).mode & 0o077).toBe(0);
  expect(loadModel(readFileSync(MODEL)).settings.minSupport).toBe(1);
});

test.each([
  ['recommend', '--item', 'Kong'],
  ['similar', '--item', 'Kong'],
  ['bought-together', '--item', 'Kong', '--fill'],
  ['compare', '--item', 'Kong', '--item', 'Kong'],
  ['predict', '--user', 'unknown', '--item', 'Kong'],
  ['rules'],
  ['neighbours'],
])('%s prints the same with --model as with FILE', async (...args) => {
  const [expected, actual] = await Promise.all([
    runCommand(...args, FILMS, ...SETTINGS),
    runCommand(...args, '--model', MODEL),
  ]);
  expect([actual.code, actual.stdout]).toEqual([0, expected.stdout]);
});

test('--model accepts the saved settings', async () => {
  expect((await runCommand('rules', '--model', MODEL, ...SETTINGS, '--no-catalog-only')).code).toBe(0);
});

test.each([
  [['--model', MODEL, '--measure', 'cosine'], 'measure is "cosine", but the model was trained with "auto"'],
  [['--model', MODEL, '--items', FILMS], "cannot be used with option '--items <file>'"],
  [['--model', MODEL, FILMS], "argument 'file' cannot be used with"],
  [['--model', FILMS], 'Not a saved model'],
  [[], "missing required argument 'file'"],
])('invalid arguments are rejected: %#', async (args, message) => {
  expect(await runExpectingFailure('rules', ...args)).toContain(message);
});

test('train does not overwrite its input', async () => {
  const file = writeTemporaryFile('events.csv', 'user,item\nu,i\n');
  expect(await runExpectingFailure('train', file, '--out', file)).toContain('would overwrite the input file');
});
