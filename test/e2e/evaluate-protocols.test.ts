import { expect, test } from 'vitest';
import { runExpectingFailure, runJson, writeTemporaryFile } from '../support/command.ts';

const writeCsv = (name, header, rows) => writeTemporaryFile(name, [header, ...rows].join('\n'));
/** The rows are reversed, so that only the positions give the order. */
const writeSequences = (name, sequences) =>
  writeCsv(
    name,
    'user,item,position',
    Object.entries(sequences)
      .flatMap(([user, items]) => [...items].map((item, index) => `${user},${item},${index + 1}`))
      .reverse(),
  );
const evaluate = (...args) => runJson('evaluate', ...args, '--measure', 'cosine', '--threads', '1');

test("leave-one-out predicts each user's last item, and excludes seen ones", async () => {
  // Training has A 3, B 2, C 1. Unseen popular items: u1 [C], u2 [B, C], u3 []. The targets are C, C and D.
  const file = writeSequences('last-item.csv', { u1: 'ABC', u2: 'AC', u3: 'ABCD' });
  const { popular, ...report } = await evaluate(file, '--split', 'leave-one-out');
  expect(report).toMatchObject({ k: 10, users: 3, countsRepeats: false, split: { kind: 'leave-one-out' } });
  expect(popular.hitRate).toBeCloseTo(2 / 3);
  expect(popular.mrr).toBeCloseTo((1 + 1 / 2) / 3);
  expect(popular.ndcg).toBeCloseTo((1 + 1 / Math.log2(3)) / 3);
});

test('sessions scores every prefix, allows repeats, and never trains on a test session', async () => {
  // The popular list is A, B, C. The targets are B, A, B and the unknown Z.
  const train = writeSequences('sessions-train.csv', { s1: 'ABC', s2: 'AB', s3: 'A' });
  const heldOut = writeSequences('sessions-test.csv', { t1: 'ABAB', t2: 'CZ', t3: 'C' });
  const { popular, ...report } = await evaluate(train, '--split', 'sessions', '--test', heldOut);
  expect(report).toMatchObject({ k: 20, users: 4, recall: 3 / 4 });
  expect(popular.mrr).toBeCloseTo((1 / 2 + 1 + 1 / 2) / 4);
});

test("last-basket holds out the last basket of a fold's test users", async () => {
  const baskets = { u1: ['AB', 'A', 'AC'], u2: ['B', 'D'], u3: ['C'] };
  const rows = Object.entries(baskets).flatMap(([user, orders]) =>
    orders.flatMap((items, index) => [...items].map((item) => `${user},${user}-${index},${item},${index + 1}`)),
  );
  const file = writeCsv('last-basket.csv', 'user,order,item,position', rows.reverse());
  const folds = writeCsv('folds.csv', 'fold,user,part', ['0,u1,train', '0,u2,test', '1,u1,test', '1,u2,train']);
  const args = [file, '--split', 'last-basket', '-k', '1'];
  // u1's most-ordered item is A, half of the last basket. u2's is B, which misses D.
  expect(await evaluate(...args)).toMatchObject({ users: 2, mostOrdered: { recall: 0.25 } });
  expect(await evaluate(...args, '--folds', folds, '--fold', '1')).toMatchObject({
    users: 1,
    mostOrdered: { recall: 0.5 },
  });
  expect(await runExpectingFailure('evaluate', ...args, '--folds', folds, '--fold', '7')).toMatch(
    /no row with fold "7"/,
  );
});

test('counts repeats by time, and advises buy-again when buyers repeat', async () => {
  const rows = Array.from({ length: 400 }, (_, index) => {
    const [user, week] = [index % 40, Math.floor(index / 40)];
    const at = new Date(Date.UTC(2024, 0, 1 + 7 * week)).toISOString();
    return [`u${user},o${index},own${user},${at}`, `u${user},o${index},weekly${week},${at}`];
  });
  const file = writeCsv('repeats.csv', 'user,order,item,timestamp', rows.flat());
  const report = await evaluate(file, '--repeats', '-k', '1');
  expect(report).toMatchObject({ split: { kind: 'time' }, repeatShare: 0.5, mostOrdered: { precision: 1 } });
  expect(report.verdict).toMatch(/Buyers repeat: 50%.*Use buy-again/);
  expect((await runJson('buy-again', file, '--user', 'u3', '--measure', 'cosine')).items[0].id).toBe('own3');
  const { items } = await runJson('popular', file, '--days', '3', '--type', 'purchase', '-n', '1');
  expect(items).toEqual([{ id: 'weekly9', score: 40, source: 'popular' }]);
});
