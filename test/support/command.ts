import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, expect } from 'vitest';

export const CLI = resolve('dist/cli.js');
export const FILMS = resolve('examples/films.csv');
export const LETTERS = resolve('examples/letters.csv');

/** A directory that is removed when the test file ends. */
export const temporaryDirectory = mkdtempSync(join(tmpdir(), 'alsoliked-'));
afterAll(() => rmSync(temporaryDirectory, { recursive: true, force: true }));

export function writeTemporaryFile(name, content) {
  const path = join(temporaryDirectory, name);
  writeFileSync(path, content);
  return path;
}

/** Runs the built command. */
export function runCommand(...args): Promise<{ code: number; stdout: string; stderr: string }> {
  return new Promise((done) => {
    execFile(
      process.execPath,
      [CLI, ...args.map(String)],
      { cwd: temporaryDirectory, maxBuffer: 2 ** 28 },
      (error, stdout, stderr) => done({ code: error ? Number(error.code ?? 1) : 0, stdout, stderr }),
    );
  });
}

/** Runs the command with --json, expects success, and returns the parsed output. */
export async function runJson(...args) {
  const { code, stdout, stderr } = await runCommand(...args, '--json');
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Expects a failure with no stack trace, and returns stderr. */
export async function runExpectingFailure(...args) {
  const { code, stdout, stderr } = await runCommand(...args);
  expect(code, stdout).not.toBe(0);
  expect(stderr).not.toMatch(/^\s+at /m);
  return stderr;
}
