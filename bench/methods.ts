import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { mineRules } from '../shared/algorithms/baskets/rules.ts';
import { evaluateRatings } from '../shared/evaluation/ratings.ts';
import { createInMemoryContext } from '../shared/training/in-memory-model.ts';
import { trainModel } from '../shared/training/train-model.ts';
import { readDataset } from './dataset.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { CLI, getPeerScriptPath, runProgram } from './programs.ts';
import { writeSynthetic } from './synthetic.ts';
import { readCpuClock } from './timing.ts';

const PEER = getPeerScriptPath('methods');
const CONFIDENCE = 0.5;

interface Timed<Result> {
  seconds: number;
  result: Result;
}

/** The default clock is this process's CPU time, so a child process needs the wall clock. */
function timeCall<Result>(workload: () => Result, readClock = readCpuClock): Timed<Result> {
  const start = readClock();
  const result = workload();
  return { seconds: (readClock() - start) / 1000, result };
}

async function benchRules(python: string, name: string, path: string, support: number): Promise<Measurement[]> {
  const dataset = await readDataset(path);
  const ours = timeCall(() => mineRules(dataset, { support, confidence: CONFIDENCE }).length);
  const command = timeCall(
    () => runProgram(process.execPath, CLI, 'rules', path, '--support', support, '--confidence', CONFIDENCE, '--json'),
    Date.now,
  );
  const script = timeCall(
    (): Timed<number> => JSON.parse(runProgram(python, PEER, 'rules', path, support, CONFIDENCE)),
    Date.now,
  );
  const theirs = script.result;
  if (ours.result !== theirs.result) throw new Error(`${name}: ${ours.result} rules, but mlxtend has ${theirs.result}`);
  const workload = `${ours.result} rules, ${name}`;
  const scale = { unit: 's', goal: '2x faster' };
  return [
    { workload, ours: ours.seconds, baseline: "mlxtend's fpgrowth, item sets only", theirs: theirs.seconds, ...scale },
    {
      workload: `${workload}, whole command`,
      ours: command.seconds,
      baseline: 'mlxtend',
      theirs: script.seconds,
      ...scale,
    },
  ];
}

async function benchPrediction(python: string, name: string, csv: Buffer, scratch: string): Promise<Measurement[]> {
  const rows = csv.toString().trim().split('\n').slice(1);
  const [trainPath, testPath] = [false, true].map((heldOut) => {
    const path = join(scratch, `${name}-ratings-${heldOut ? 'test' : 'train'}.csv`);
    writeFileSync(path, rows.filter((_, row) => (row % 5 === 4) === heldOut).join('\n'));
    return path;
  });
  const [train, test] = [await readDataset(trainPath), await readDataset(testPath)];
  const ours = timeCall(
    () =>
      evaluateRatings(
        createInMemoryContext(trainModel(train, { algorithms: ['matrixFactorization'] })),
        test.interactions,
        'item-based',
      ).rmse,
  );
  const theirs: Timed<number> = JSON.parse(runProgram(python, PEER, 'ratings', trainPath, testPath));
  const shared = { workload: `Rating prediction, ${name}`, baseline: "Surprise's item KNNBaseline" };
  return [
    { ...shared, ours: ours.seconds, theirs: theirs.seconds, unit: 's', goal: '2x faster' },
    { ...shared, ours: ours.result, theirs: theirs.result, unit: 'RMSE', goal: 'no higher' },
  ];
}

/** Rules against mlxtend, and prediction against Surprise with every fifth row held out. */
export async function benchMethods({ data, python, scratch }: BenchOptions): Promise<Measurement[]> {
  if (!python) return [];
  const measurements: Measurement[] = [];
  if (data) {
    const movies = gunzipSync(readFileSync(join(data, 'ml-latest-small/ratings.csv.gz')));
    measurements.push(
      ...(await benchRules(python, 'groceries', join(data, 'groceries/baskets.csv'), 0.001)),
      ...(await benchPrediction(python, 'ml-latest-small', movies, scratch)),
      ...(await benchPrediction(python, 'filmtrust', readFileSync(join(data, 'filmtrust/ratings.csv')), scratch)),
    );
  }
  const dense = join(scratch, 'dense-baskets.csv');
  writeFileSync(dense, `basket,item\n${readFileSync(writeSynthetic('dense', scratch), 'utf8')}`);
  return [...measurements, ...(await benchRules(python, 'dense', dense, 0.2))];
}
