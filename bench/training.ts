import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RankingReport } from '../cli/evaluate/ranking.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { CLI, getPeerScriptPath, runJson } from './programs.ts';
import { writeSynthetic } from './synthetic.ts';

const PRINT_USAGE = new URL('print-usage.mjs', import.meta.url).href;
const PEER_NAME = "implicit's ALS, fit and neighbors";
const RUN_COUNT = 2;
/** The splits of the LightGCN paper. Each that has a subdirectory in `--data` is measured. */
const PUBLIC_SETS = ['gowalla', 'yelp2018', 'amazon-book'];

interface Timing {
  seconds: number;
  /** User CPU time, over all threads. */
  cpuSeconds: number;
}

/** Times the whole process of `alsoliked train`, and returns a hash of the saved model too. */
function timeTraining(path: string, threadCount: number, scratch: string): Timing & { modelHash: string } {
  const modelPath = join(scratch, 'model');
  const args = ['--import', PRINT_USAGE, CLI, 'train', path, '--threads', `${threadCount}`, '--out', modelPath];
  const startTime = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  const seconds = (performance.now() - startTime) / 1000;
  if (status !== 0) throw new Error(`train exited with status ${status}: ${stderr}`);
  const usage: NodeJS.ResourceUsage = JSON.parse(stderr.slice(stderr.lastIndexOf('{')));
  return { seconds, cpuSeconds: usage.userCPUTime / 1e6, modelHash: hash('sha256', readFileSync(modelPath)) };
}

function measureSet(name: string, paths: string[], { python, scratch }: BenchOptions): Measurement[] {
  const [trainingPath, testPath] = paths;
  const runs = Array.from({ length: RUN_COUNT }, () => ({
    single: timeTraining(trainingPath, 1, scratch),
    double: timeTraining(trainingPath, 2, scratch),
    peer: python ? runJson<Timing & { recall?: number }>(python, getPeerScriptPath('training'), ...paths) : undefined,
  }));
  const [{ single, double, peer }] = runs;
  if (single.modelHash !== double.modelHash) throw new Error(`The models of ${name} on one and two threads differ`);
  const getMinimum = (side: keyof (typeof runs)[number], field: keyof Timing): number =>
    Math.min(...runs.map((run) => run[side]?.[field] ?? Number.NaN));
  const measurements = (['cpuSeconds', 'seconds'] as const).map((field) => ({
    workload: `train, ${name}, one thread`,
    ours: getMinimum('single', field),
    baseline: PEER_NAME,
    theirs: getMinimum('peer', field),
    unit: field === 'seconds' ? 's' : 'user CPU s',
    goal: 'at most 0.5x',
  }));
  measurements.push({
    workload: `train, ${name}, two threads`,
    ours: getMinimum('double', 'seconds'),
    baseline: 'one thread',
    theirs: getMinimum('single', 'seconds'),
    unit: 's',
    goal: 'at most 0.59x',
  });
  if (!testPath) return measurements;
  const { recall } = runJson<RankingReport>(
    process.execPath,
    CLI,
    'evaluate',
    trainingPath,
    '--test',
    testPath,
    '--json',
  );
  const theirs = peer?.recall ?? Number.NaN;
  return [
    ...measurements,
    { workload: name, ours: recall, baseline: PEER_NAME, theirs, unit: 'recall@20', goal: 'higher' },
  ];
}

/** `alsoliked train` with default settings, on one and two threads. Each time is the minimum of interleaved runs. */
export function benchTraining(options: BenchOptions): Measurement[] {
  const { data, scratch, quick } = options;
  const publicSets = data ? PUBLIC_SETS.filter((name) => existsSync(join(data, name))) : [];
  const getPaths = (name: string): string[] =>
    ['train', 'test'].map((side) => join(data ?? '', name, `${side}.csv.gz`));
  const generatedSets = quick && data ? [] : (['wide', 'dense'] as const);
  return [
    ...publicSets.flatMap((name) => measureSet(name, getPaths(name), options)),
    ...generatedSets.flatMap((set) => measureSet(set, [writeSynthetic(set, scratch)], options)),
  ];
}
