import { expect, onTestFinished, test, vi } from 'vitest';
import { printResult } from '../../../cli/output.ts';

const RESULT = { id: 'a\u009b31m\u007f\u001b' };

function captureJsonOutput(isTerminal) {
  const { isTTY } = process.stdout;
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => {
    write.mockRestore();
    process.stdout.isTTY = isTTY;
  });
  process.stdout.isTTY = isTerminal;
  printResult({ json: true }, RESULT, String);
  return String(write.mock.calls[0][0]);
}

test('--json on a terminal escapes C1 control characters, and parses to the same value', () => {
  const output = captureJsonOutput(true);
  expect(output).toBe('{"id":"a\\u009b31m\\u007f\\u001b"}\n');
  expect(JSON.parse(output)).toEqual(RESULT);
});

test('--json in a pipe is the output of JSON.stringify', () => {
  expect(captureJsonOutput(false)).toBe(`${JSON.stringify(RESULT)}\n`);
});
