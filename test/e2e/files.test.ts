import { describe, expect, test } from 'vitest';
import { writeInputFile } from '../fixtures/files/read.ts';
import { runExpectingFailure, runJson } from '../support/command.ts';

const PLAIN = 'user,item,rating\nu1,A,4.5\nu2,B,3\n';

describe('the same table in another form', () => {
  test('quoted ids come through the command, with every row', async () => {
    const rows = ['u1', 'u2'].flatMap((user) => [`${user},A`, `${user},"x,y"`, `${user},"say ""hi"""`]);
    const path = writeInputFile(`\uFEFFuser,item\r\n${rows.join('\r\n')}\r\n`);
    const { items } = await runJson('similar', path, '--item', 'A', '--measure', 'jaccard', '--no-fill');
    expect(items).toMatchObject([
      { id: 'say "hi"', score: 1 },
      { id: 'x,y', score: 1 },
    ]);
  });
});

describe('bad input', () => {
  test('the command names the line and the column', async () => {
    const message = await runExpectingFailure('recommend', writeInputFile(`${PLAIN}u3,C,abc\n`), '--user', 'u1');
    expect(message).toMatch(/line 4, column "rating": rating must be a number, not "abc"/);
  });
});
