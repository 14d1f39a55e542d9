import { describe, expect, test } from 'vitest';
import { LETTERS, runCommand, runExpectingFailure, runJson, writeTemporaryFile } from '../support/command.ts';

const formatRule = (rule) => `${rule.if.join('+')}>${rule.then}`;

function writeOrdersFile(baskets) {
  const lines = baskets.flatMap((items, order) => [...items].map((item) => `${order},${item}`));
  return writeTemporaryFile('orders.csv', ['order,item', ...lines].join('\n'));
}

describe('alsoliked rules', () => {
  test('both thresholds are inclusive, although 0.07 × 100 is over 7 in floating point', async () => {
    const file = writeOrdersFile([...Array(7).fill('ab'), ...Array(18).fill('a'), ...Array(75).fill('c')]);
    const getRuleNames = async (support, confidence) =>
      (await runJson('rules', file, '--support', support, '--confidence', confidence)).rules.map(formatRule);
    expect(await getRuleNames(0.07, 0.28)).toEqual(['b>a', 'a>b']);
    expect(await getRuleNames(0.07, 0.280001)).toEqual(['b>a']);
    expect(await getRuleNames(0.070001, 0)).toEqual([]);
  });

  test('returns add no basket', async () => {
    const file = writeTemporaryFile('returns.csv', 'order,item,quantity\n1,a,1\n1,b,2\n2,a,1\n3,a,-1\n3,b,-2\n');
    const { rules } = await runJson('rules', file, '--confidence', 1);
    expect(rules.map(Object.values)).toEqual([[['b'], 'a', 0.5, 1, 1]]);
  });

  test("with no orders, each user's liked items are a basket", async () => {
    const { stdout, stderr } = await runCommand('rules', LETTERS, '--support', 0.4, '--confidence', 1);
    expect(stderr).toContain('no orders');
    expect(stdout.split('\n')[1]).toMatch(/^1\.75 +1 +0\.428571 +C → B$/);
  });

  test('a support that would exhaust memory is rejected, and the advice works', async () => {
    const huge = Array.from({ length: 200 }, (_, item) => `item${item}`);
    const file = writeOrdersFile([huge, huge]);
    expect(await runExpectingFailure('rules', file)).toMatch(
      /item sets are frequent: raise the support, or set a maximum size/,
    );
    expect((await runJson('rules', file, '--max-size', 2)).rules).toHaveLength(200 * 199);
  });

  test('too many rules are rejected', async () => {
    expect(await runExpectingFailure('rules', writeOrdersFile(['abcdefghijklmnopqr']))).toMatch(/Over 1,000,000 rules/);
  });

  test.each([
    ['--support', 0],
    ['--support', 5],
    ['--confidence', 50],
    ['--confidence', 'half'],
    ['--max-size', 1],
  ])('%s %s is rejected by name', async (flag, value) => {
    expect(await runExpectingFailure('rules', LETTERS, flag, value)).toContain(flag);
  });
});
