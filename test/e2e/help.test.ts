import { expect, test } from 'vitest';
import { runCommand, runExpectingFailure } from '../support/command.ts';

test('--help lists the commands of both groups, and a command has its own help', async () => {
  const { stdout } = await runCommand('--help');
  expect(stdout).toMatch(/On a file, with no server:.*\n {2}train .*On a service:.*\n {2}erase /s);
  expect((await runCommand('export', '--help')).stdout).toContain('Usage: alsoliked export');
});

test('a mistyped command gets a suggestion', async () => {
  expect(await runExpectingFailure('recomend')).toContain('Did you mean recommend?');
});
