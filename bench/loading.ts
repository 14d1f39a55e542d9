import { execFileSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { FOR_LAMBDA } from '../scripts/bundling.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { computeMedian } from './timing.ts';

const RUNS = 21;
const CLIENT_ALONE = `import { DynamoDBClient, QueryCommand } from '@aws-sdk/client-dynamodb';
const client = new DynamoDBClient();
export const handler = (input) => client.send(new QueryCommand(input));`;
const ENVIRONMENT = {
  RATINGS_TABLE: 'r',
  SIMILARITIES_TABLE: 's',
  CATALOG_TABLE: 'c',
  SETTINGS: '{}',
  RECOMMENDER: 'b',
};

function measureImportMs(bundle: string): number {
  const script = `const start = performance.now(); await import(process.argv[1]); console.log(performance.now() - start)`;
  const args = ['--input-type=module', '--eval', script, pathToFileURL(bundle).href];
  return Number(execFileSync(process.execPath, args, { env: { ...process.env, ...ENVIRONMENT } }));
}

/** The part of a cold start that is ours: importing the bundle in a new process. */
export async function benchLoading({ scratch }: BenchOptions): Promise<Measurement[]> {
  const baselineBundle = join(scratch, 'client-alone.mjs');
  await build({ ...FOR_LAMBDA, stdin: { contents: CLIENT_ALONE, resolveDir: resolve() }, outfile: baselineBundle });
  return ['recommend', 'record'].map((name) => {
    const runs = Array.from({ length: RUNS }, () =>
      [resolve(`dist/functions/${name}/index.mjs`), baselineBundle].map(measureImportMs),
    );
    return {
      workload: `Importing the ${name} bundle`,
      ours: computeMedian(runs.map(([ours]) => ours)),
      baseline: 'the DynamoDB client alone',
      theirs: computeMedian(runs.map(([, theirs]) => theirs)),
      unit: 'ms',
      goal: 'at most 1.5x',
    };
  });
}
