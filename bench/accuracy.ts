import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import type { RankingReport } from '../cli/evaluate/ranking.ts';
import { createRowBuilders } from '../shared/algorithms/registry.ts';
import { buildUserMatrix } from '../shared/dataset/dataset.ts';
import { LIKED } from '../shared/dataset/interactions.ts';
import { createRange, getDegree, transpose } from '../shared/math/csr-matrix.ts';
import { readDataset } from './dataset.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { CLI, getPeerScriptPath, runJson } from './programs.ts';
import { measureProtocols, type Row, readCsv } from './protocols.ts';
import { type SyntheticSet, writeSynthetic } from './synthetic.ts';

const PEER = getPeerScriptPath('kernel');
const WHOLE_MODEL = fileURLToPath(new URL('whole-model.ts', import.meta.url));
/** The length of a similar-items list on a product page. */
const LIST_LENGTH = 10;

interface Trial {
  name: string;
  train: string;
  /** Without it, `evaluate` splits the file by time. */
  test?: string;
  /** The recall and NDCG to reach. */
  target?: [number, number];
}

/** The distinct pairs in file order, with every fifth held out. */
function holdOutEveryFifth(
  scratch: string,
  name: string,
  path: string,
  toPair: (row: Row) => string[] | undefined,
): Trial {
  const pairs = [...new Set(readCsv(path).flatMap((row) => toPair(row)?.join() ?? []))];
  const [train, test] = [false, true].map((heldOut) => {
    const side = join(scratch, `${name}-${heldOut ? 'test' : 'train'}.csv`);
    writeFileSync(side, pairs.filter((_, index) => (index % 5 === 4) === heldOut).join('\n'));
    return side;
  });
  return { name, train, test };
}

function listTrials(data: string, scratch: string): Trial[] {
  const movies = join(data, 'ml-latest-small/ratings.csv.gz');
  const retail = join(data, 'online-retail/online-retail.csv.gz');
  const toSalePair = (row: Row) =>
    row.CustomerID && Number(row.Quantity) > 0 ? [row.CustomerID, row.StockCode] : undefined;
  const [train, test] = ['train', 'test'].map((side) => join(data, `gowalla/${side}.csv.gz`));
  return [
    { name: 'gowalla', train, test, target: [0.192, 0.1617] },
    {
      ...holdOutEveryFifth(scratch, 'ml-latest-small', movies, (row) => [row.userId, row.movieId]),
      target: [0.28, 0.38],
    },
    { ...holdOutEveryFifth(scratch, 'online-retail', retail, toSalePair), target: [0.36, 0.35] },
    holdOutEveryFifth(scratch, 'filmtrust', join(data, 'filmtrust/ratings.csv'), (row) => [row.user, row.item]),
    holdOutEveryFifth(scratch, 'groceries', join(data, 'groceries/baskets.csv'), (row) => [row.basket, row.item]),
    { name: 'ml-latest-small by time', train: movies },
    { name: 'online-retail by time', train: retail },
  ];
}

function runEvaluation({ train, test }: Trial): { report: RankingReport; seconds: number } {
  const start = performance.now();
  const flags = test ? ['--test', test] : [];
  const report = runJson<RankingReport>(process.execPath, CLI, 'evaluate', train, ...flags, '--json');
  return { report, seconds: (performance.now() - start) / 1000 };
}

function toAccuracyMeasurements({ name, target }: Trial, report: RankingReport): Measurement[] {
  return (['recall', 'ndcg'] as const).map((metric, index) => ({
    workload: `${name}, where popular has ${report.popular?.[metric].toFixed(4)}`,
    ours: report[metric],
    baseline: 'cosine',
    theirs: report.cosine?.[metric] ?? Number.NaN,
    unit: `${metric}@20`,
    goal: target ? `at least ${target[index]}` : 'higher',
  }));
}

function timeScipy(python: string, scratch: string, gzipped: string): number {
  const path = join(scratch, 'scipy-pairs.csv');
  writeFileSync(path, gunzipSync(readFileSync(gzipped)));
  const runs = [1, 2, 3].flatMap(() => runJson<{ name: string; seconds: number }[]>(python, PEER, path, 'cosine', '1'));
  return Math.min(...runs.filter(({ name }) => name === 'SciPy').map(({ seconds }) => seconds));
}

/** The share of all positions in similar-items lists that go to the most liked 1% of the items, in percent. */
async function measureBestSellerShare(path: string, measure: 'auto' | 'cosine'): Promise<number> {
  const dataset = await readDataset(path, { measure });
  const byItem = transpose(buildUserMatrix(dataset, LIKED));
  const items = createRange(0, byItem.rowCount);
  const byLikes = items.toSorted((a, b) => getDegree(byItem, b) - getDegree(byItem, a));
  const bestSellers = new Set(byLikes.subarray(0, Math.ceil(items.length / 100)));
  const lists = createRowBuilders(dataset, {})('similar')(items);
  const shown = lists.flatMap(({ index }) => [...index.subarray(0, LIST_LENGTH)]);
  return (100 * shown.filter((item) => bestSellers.has(item)).length) / shown.length;
}

async function measurePublicDatasets(data: string, { python, scratch }: BenchOptions): Promise<Measurement[]> {
  const measurements: Measurement[] = [];
  for (const trial of listTrials(data, scratch)) {
    const { name, train, target } = trial;
    const { report, seconds } = runEvaluation(trial);
    measurements.push(...toAccuracyMeasurements(trial, report));
    if (python && name === 'gowalla') {
      const peer = { baseline: "SciPy's top 100, one thread", theirs: timeScipy(python, scratch, train) };
      measurements.push({
        workload: `${name}, whole evaluation`,
        ours: seconds,
        ...peer,
        unit: 's',
        goal: 'at most 25x',
      });
    }
    if (!target) continue;
    const [ours, theirs] = [await measureBestSellerShare(train, 'auto'), await measureBestSellerShare(train, 'cosine')];
    const workload = `${name}, the top 1% of items in similar items`;
    measurements.push({ workload, ours, baseline: 'cosine', theirs, unit: '%', goal: 'about the same' });
  }
  return measurements;
}

function measureWholeModel(set: SyntheticSet, scratch: string): { seconds: number; megabytes: number } {
  return runJson(process.execPath, WHOLE_MODEL, writeSynthetic(set, scratch));
}

function measureTrainingCost({ scratch, quick }: BenchOptions): Measurement[] {
  const ordinary = { baseline: 'an ordinary shop of 1M pairs', theirs: measureWholeModel('wide', scratch).seconds };
  const worstCases = (['crawler', 'staple', 'thin'] as const).map((set) => {
    const ours = measureWholeModel(set, scratch).seconds;
    return { workload: `Training and rows, ${set}`, ours, ...ordinary, unit: 's', goal: 'at most 3x' };
  });
  if (quick) return worstCases;
  const { seconds, megabytes } = measureWholeModel('skewed', scratch);
  const shared = { workload: 'Training and rows, skewed, 10M pairs', baseline: 'the limit', goal: 'lower' };
  return [
    ...worstCases,
    { ...shared, ours: seconds, theirs: 300, unit: 's' },
    { ...shared, ours: megabytes, theirs: 1500, unit: 'MB' },
  ];
}

/** How well `auto` ranks with the default settings, where higher is better, and what its training costs. */
export async function benchAccuracy(options: BenchOptions): Promise<Measurement[]> {
  const { data } = options;
  const accuracy = data ? [...measureProtocols(data), ...(await measurePublicDatasets(data, options))] : [];
  return [...accuracy, ...measureTrainingCost(options)];
}
