import { execFileSync } from 'node:child_process';
import { mkdtempDisposable } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, program } from 'commander';
import { OFFLINE } from '../test/support/offline.ts';
import { benchAccuracy } from './accuracy.ts';
import { benchCache } from './cache.ts';
import { benchColdStart } from './cold-start.ts';
import { benchContent } from './content.ts';
import { benchCost } from './cost.ts';
import { benchExploration } from './exploration.ts';
import { benchGrowth } from './growth.ts';
import { benchImporting } from './importing.ts';
import { benchCosine, benchKernel } from './kernel.ts';
import { benchLibrary } from './library.ts';
import { benchLoading } from './loading.ts';
import { benchManipulation } from './manipulation.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { benchMethods } from './methods.ts';
import { benchReading } from './reading.ts';
import { benchReports } from './reports.ts';
import { benchRoutes } from './routes.ts';
import { benchSampling } from './sampling.ts';
import { benchScaling } from './scaling.ts';
import { benchScanning } from './scanning.ts';
import { benchServing } from './serving.ts';
import { benchSoak } from './soak.ts';
import { benchTraining } from './training.ts';

const GROUPS: Record<string, (options: BenchOptions) => Promise<Measurement[]> | Measurement[]> = {
  cosine: benchCosine,
  kernel: benchKernel,
  content: benchContent,
  training: benchTraining,
  methods: benchMethods,
  accuracy: benchAccuracy,
  exploration: benchExploration,
  reading: benchReading,
  importing: benchImporting,
  serving: benchServing,
  library: benchLibrary,
  growth: benchGrowth,
  'cold-start': benchColdStart,
  routes: benchRoutes,
  loading: benchLoading,
  scanning: benchScanning,
  reports: benchReports,
  cache: benchCache,
  cost: benchCost,
  scaling: benchScaling,
  sampling: benchSampling,
  soak: benchSoak,
  manipulation: benchManipulation,
};

function formatRow({ workload, ours, baseline, theirs, unit, goal }: Measurement): string {
  const roundValue = (value: number): number => Number(value.toPrecision(3));
  const baselineCells = Number.isNaN(theirs)
    ? ['not run', '']
    : [`${roundValue(theirs)} ${unit}`, `${roundValue(ours / theirs)}x`];
  const cells = [workload, `${roundValue(ours)} ${unit}`, baseline, ...baselineCells];
  return `| ${cells.join(' | ')} | ${goal} |`;
}

program
  .name('npm run bench --')
  .description('Prints each measurement and its baseline from the same run')
  .addArgument(new Argument('[groups...]', 'what to measure (default: all)').choices(Object.keys(GROUPS)))
  .option('--data <directory>', 'public data sets, one subdirectory each; without it, only generated data is used')
  .option('--python <path>', 'a Python with the peers installed; without it, peers are left out')
  .option('--quick', 'leave out the largest inputs', false)
  .parse();

async function runGroup(name: string): Promise<void> {
  Object.assign(process.env, OFFLINE);
  await using scratch = await mkdtempDisposable(join(tmpdir(), 'alsoliked-bench-'));
  console.log(`Node ${process.versions.node} on ${cpus().length} × ${cpus()[0].model}`);
  const measurements = await GROUPS[name]({ ...program.opts<Omit<BenchOptions, 'scratch'>>(), scratch: scratch.path });
  console.log(`\n| ${name} | Ours | Baseline | Theirs | Ours ÷ theirs | Goal |\n|---|---|---|---|---|---|`);
  console.log(`${measurements.map(formatRow).join('\n')}\n`);
}

/** Runs a group in a child process, since one group's heap, compiled code and V8 flags would affect the next. */
function spawnGroup(name: string): void {
  const flags = Object.entries(program.opts()).flatMap(([flag, value]) => {
    if (typeof value === 'string') return `--${flag}=${value}`;
    return value ? `--${flag}` : [];
  });
  execFileSync(process.execPath, [...process.execArgv, import.meta.filename, name, ...flags], { stdio: 'inherit' });
}

if (program.args.length === 1) await runGroup(program.args[0]);
else for (const name of program.args.length > 0 ? program.args : Object.keys(GROUPS)) spawnGroup(name);
