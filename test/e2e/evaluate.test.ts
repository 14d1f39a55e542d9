import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fit } from '../../shared/index.ts';
import { generateEvents, shuffle, toCsv } from '../fixtures/synthetic-events.ts';
import {
  FILMS,
  LETTERS,
  runCommand,
  runExpectingFailure,
  runJson,
  temporaryDirectory,
  writeTemporaryFile,
} from '../support/command.ts';

let fileCount = 0;
const writeCsv = (content) =>
  writeTemporaryFile(`${fileCount++}.csv`, Array.isArray(content) ? toCsv(content) : content);
const matchMetrics = (metrics) =>
  Object.fromEntries(Object.entries(metrics).map(([name, value]) => [name, expect.closeTo(value, 9)]));
const evaluateCosine = (...args) => runJson('evaluate', ...args, '--measure', 'cosine');

describe('on the letters, where u5 is given B, C, D and u6 nothing', () => {
  const evaluateLetters = (heldOut, ...args) =>
    evaluateCosine(LETTERS, '--test', writeCsv(heldOut), '-k', 3, '--no-fill', ...args);

  test('precision divides by k, and recall by what was held out', async () => {
    expect(await evaluateLetters('user,item\nu5,B')).toMatchObject(
      matchMetrics({ precision: 1 / 3, recall: 1, ndcg: 1, hitRate: 1, coverage: 3 / 6, users: 1 }),
    );
  });

  test('a later hit counts less, and an unknown item is a miss', async () => {
    const discount = 1 / Math.log2(3);
    expect(await evaluateLetters('user,item\nu5,C\nu5,unknown')).toMatchObject(
      matchMetrics({ recall: 0.5, ndcg: discount / (1 + discount) }),
    );
  });

  test('the ideal list is cut at k', async () => {
    const heldOut = 'user,item\nu5,B\nu5,C\nu5,D\nu5,Z';
    expect(await evaluateLetters(heldOut)).toMatchObject(matchMetrics({ recall: 0.75, ndcg: 1 }));
  });

  test('a user with no list counts', async () => {
    expect(await evaluateLetters('user,item\nu5,B\nu6,A')).toMatchObject({
      ...matchMetrics({ hitRate: 0.5, ndcg: 0.5, users: 2 }),
      popular: matchMetrics({ hitRate: 1 }),
      verdict: expect.stringMatching(/Too few test users/),
    });
  });

  test('a new user gets the popular list', async () => {
    const report = await evaluateCosine(LETTERS, '--test', writeCsv('user,item\nnew,A'));
    expect(report).toMatchObject({ users: 1, newUsers: 1, ndcg: 1 });
  });

  test('a pair on both splitArgs is neither a hit nor a miss', async () => {
    expect(await evaluateLetters('user,item\nu3,C\nu5,A\nu5,B')).toMatchObject({ users: 1, recall: 1 });
  });

  test.each([
    ['a dislike', 'user,item,type\nu5,B,dislike\nu5,D,like\nu4,C,dislike'],
    ['a low rating', 'user,item,rating\nu5,B,1\nu5,D,5\nu4,C,2'],
  ])('%s is no hit', async (_, heldOut) => {
    expect(await evaluateLetters(heldOut)).toMatchObject(
      matchMetrics({ users: 1, recall: 1, precision: 1 / 3, ndcg: 0.5 }),
    );
  });

  test.each([
    ['in order', 'user,item\nu5,D\nu5,B'],
    ['by rank', 'user,item,rank\nu5,B,2\nu5,D,1'],
    ['by score', 'user,item,score\nu5,B,0.1\nu5,D,0.9'],
    ['less repeats and seen items', 'user,item\nu5,A\nu5,D\nu5,D\nu5,B'],
  ])("--against takes another system's lists %s", async (_, lists) => {
    const report = await evaluateLetters('user,item\nu5,B', '--against', writeCsv(lists));
    expect(report.against).toMatchObject(matchMetrics({ recall: 1, ndcg: 1 / Math.log2(3) }));
  });

  test('--against counts a user that it lacks as a miss, and says so', async () => {
    const [heldOut, lists] = [writeCsv('user,item\nu5,B\nu4,C'), writeCsv('user,item\nu5,B')];
    const { stdout, stderr } = await runCommand('evaluate', LETTERS, '--test', heldOut, '--against', lists, '--json');
    expect(JSON.parse(stdout).against).toMatchObject({ users: 2, recall: 0.5 });
    expect(stderr).toMatch(/no list for 1 of 2 test users/);
  });
});

describe('the split', () => {
  async function runSplit(events, ...args) {
    const directory = join(temporaryDirectory, `split-${fileCount++}`);
    const report = await evaluateCosine(writeCsv(events), '--save-split', directory, ...args);
    const [train, heldOut] = ['train', 'test'].map((subset) => join(directory, `${subset}.csv`));
    const readRows = (path) => {
      const [header, ...rows] = readFileSync(path, 'utf8')
        .trim()
        .split(/\r?\n/)
        .map((line) => line.split(','));
      return rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]])));
    };
    return { report, paths: [train, heldOut], train: readRows(train), heldOut: readRows(heldOut) };
  }
  const getPairKey = ({ user, item }) => `${user} ${item}`;
  const undated = generateEvents({ users: 100 });
  const dated = generateEvents({ users: 100, dated: true });

  test('without times holds out a fifth, however the rows are ordered or repeated', async () => {
    const [clean, shuffled] = [
      await runSplit(undated),
      await runSplit(shuffle([...undated, ...undated.slice(0, 500)])),
    ];
    expect(clean.report.split.kind).toBe('random');
    expect(clean.heldOut.length / undated.length).toBeCloseTo(0.2, 1);
    expect(shuffled.report).toEqual(clean.report);
    const trainPairs = new Set(shuffled.train.map(getPairKey));
    expect(shuffled.heldOut.filter((event) => trainPairs.has(getPairKey(event)))).toEqual([]);
  });

  test('with times learns from nothing later than what it tests', async () => {
    const { report, train, heldOut } = await runSplit(dated);
    expect(report.split).toEqual({ kind: 'time', cutAt: '2024-01-13T00:00:00.000Z' });
    expect(train.filter(({ at }) => at > report.split.cutAt)).toEqual([]);
    expect(heldOut.filter(({ at }) => at <= report.split.cutAt)).toEqual([]);
    expect(train.length + heldOut.length).toBe(dated.length);
  });

  test("takes each user's newest where users come and go", async () => {
    const visits = dated.map((event, row) => ({ ...event, at: 1_700_000_000 + row }));
    const { report, train, heldOut } = await runSplit(visits);
    expect(report).toMatchObject({ split: { kind: 'latest' }, users: 100, newUsers: 0 });
    expect(train.filter(({ user, at }) => heldOut.some((other) => other.user === user && other.at <= at))).toEqual([]);
  });

  test('counts no hit for an item that is bought again', async () => {
    const again = dated.map((event) => ({ ...event, at: '2024-06-01T00:00:00Z' })).filter((_, row) => row % 16 === 0);
    const { report, train, heldOut } = await runSplit([...dated, ...again]);
    const trainPairs = new Set(train.map(getPairKey));
    const newPairs = heldOut.filter((event) => !trainPairs.has(getPairKey(event)));
    expect(newPairs.length).toBe(heldOut.length - again.length);
    expect((await evaluateCosine(writeCsv(train), '--test', writeCsv(newPairs))).recall).toBe(report.recall);
  });

  test('gives the same metrics when saved and given back with --test', async () => {
    const { report, paths } = await runSplit(dated);
    expect(await evaluateCosine(paths[0], '--test', paths[1])).toEqual({ ...report, split: { kind: 'given' } });
  });
});

describe('with auto', async () => {
  const events = generateEvents({ dated: true, drift: true });
  const isHeldOut = ({ at }) => at > '2024-01-14';
  const [train, heldOut] = [events.filter((event) => !isHeldOut(event)), events.filter(isHeldOut)];
  const splitArgs = [writeCsv(train), '--test', writeCsv(heldOut)];
  const report = await runJson('evaluate', ...splitArgs, '--threads', 1);

  test('measures the lists that are served', async () => {
    const model = fit(train);
    const lists = [...new Set(heldOut.map(({ user }) => user))].flatMap((user) =>
      model.recommend(user, { n: 20 }).map(({ id }) => ({ user, item: id })),
    );
    const { against, verdict } = await runJson('evaluate', ...splitArgs, '--against', writeCsv(lists));
    expect(against).toMatchObject({ recall: report.recall, ndcg: report.ndcg, lead: { ndcg: [0, 0] } });
    expect(verdict).toMatch(/No clear difference from the given lists/);
  });

  test('gives the same metrics for any order of the rows and any number of threads', async () => {
    expect(
      await runJson('evaluate', writeCsv(shuffle(train)), '--test', writeCsv(shuffle(heldOut)), '--threads', 3),
    ).toEqual(report);
  });

  test('searches without the test file', async () => {
    const other = await runJson('evaluate', splitArgs[0], '--test', writeCsv(heldOut.slice(0, 50)));
    expect(report.tuning.validation.users).toBeGreaterThan(0);
    expect(other.tuning).toEqual(report.tuning);
  });

  test('gives the 95% interval of each mean', () => {
    const { hitRate, users, intervals } = report.popular;
    const margin = 1.96 * Math.sqrt((hitRate * (1 - hitRate)) / (users - 1));
    expect(intervals.hitRate).toEqual([expect.closeTo(hitRate - margin, 9), expect.closeTo(hitRate + margin, 9)]);
  });

  test('prints a table and a verdict', async () => {
    const { stdout } = await runCommand('evaluate', ...splitArgs);
    expect(stdout).toMatch(new RegExp(`^auto +${report.recall.toFixed(4)} ± .*\\ncosine .*\\npopular `, 'm'));
    expect(stdout).toMatch(/Better than the most popular items: NDCG is \d+% higher\. Better than plain cosine/);
  });
});

describe('--ratings', () => {
  const heldOut = writeCsv('user,item,rating\nJack,Kong,7\nJack,Logan,4');

  test('gives the errors of the predictions', async () => {
    const [kong, logan] = [7.178571 - 7, 6.166667 - 4];
    expect(await runJson('evaluate', FILMS, '--test', heldOut, '--ratings', '--method', 'slope-one')).toMatchObject({
      rmse: expect.closeTo(Math.hypot(kong, logan) / Math.SQRT2, 5),
      mae: expect.closeTo((kong + logan) / 2, 5),
      ratings: 2,
    });
  });

  test('counts the ratings of unknown users and items', async () => {
    const unknownIds = writeCsv('user,item,rating\nnew,Kong,7\nJack,new,4');
    expect(await runJson('evaluate', FILMS, '--test', unknownIds, '--ratings')).toMatchObject({ ratings: 2 });
  });
});

test.each([
  [[LETTERS, '--ratings'], /no held-out ratings/],
  [[LETTERS, '--split', 'time'], /needs a file with times/],
  [[LETTERS, '--test', LETTERS], /Nothing to test on/],
  [[LETTERS, '--test', 'absent.csv'], /absent\.csv/],
  [[LETTERS, '-k', 0], /--k/],
  [[writeCsv('basket,item\n1,A\n1,B')], /no users to test on/],
])('rejects what it cannot measure (%#)', async (args, message) => {
  expect(await runExpectingFailure('evaluate', ...args)).toMatch(message);
});
