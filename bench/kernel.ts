import { createReadStream, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { gunzipSync } from 'node:zlib';
import { NAMED_MEASURES, type NamedMeasure, resolveSettings } from '../shared/domain/settings.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { CLI, getPeerScriptPath, runJson } from './programs.ts';
import { type SyntheticSet, writeSynthetic } from './synthetic.ts';

const PEER = getPeerScriptPath('kernel');
const RUNS = 3;
const DEFAULT_MIN_SUPPORT = resolveSettings().minSupport;
/** The peers add in 32-bit floats. */
const CHECKSUM_TOLERANCE = 1e-5;

interface KernelCase {
  name: string;
  path: string;
  measure: NamedMeasure;
  threads?: number;
  /** Ten million pairs: run once. */
  large?: boolean;
  isRated?: boolean;
  /** A peer to report even if it is not the fastest. */
  namedPeer?: string;
}

type KernelInput = Omit<KernelCase, 'measure'>;

interface Timing {
  name: string;
  seconds: number;
  checksum: number;
}

function timeKernel(
  path: string,
  measure: string,
  threads: number,
  minSupport: number,
  ...extraFlags: string[]
): number {
  const flags = ['--measure', measure, '--min-support', minSupport, '--threads', threads, '--json', ...extraFlags];
  return runJson<{ seconds: { compute: number } }>(process.execPath, CLI, 'neighbours', path, ...flags).seconds.compute;
}

async function sumScores(path: string): Promise<number> {
  let sum = 0;
  for await (const line of createInterface(createReadStream(path))) {
    sum += Number(line.slice(line.lastIndexOf(',') + 1)) || 0;
  }
  rmSync(path);
  return sum;
}

function timePeers(python: string, { path, measure, threads = 1 }: KernelCase): Timing[] {
  return runJson<Timing[]>(python, PEER, path, measure, threads);
}

/**
 * Returns the minimum time of each side over interleaved runs, each in a new process. The baselines are the fastest
 * peer, and `entry.namedPeer`.
 */
async function compareWithPeers(python: string, scratch: string, entry: KernelCase): Promise<Measurement[]> {
  const { name, path, measure, threads = 1, large, isRated, namedPeer } = entry;
  const out = join(scratch, 'neighbours.csv');
  const ours: number[] = [];
  const oursWithSupport: number[] = [];
  const peers: Timing[] = [];
  for (let run = 0; run < (large ? 1 : RUNS); run++) {
    ours.push(timeKernel(path, measure, threads, 1, ...(run === 0 ? ['--out', out] : [])));
    if (isRated && measure === 'cosine') oursWithSupport.push(timeKernel(path, measure, threads, DEFAULT_MIN_SUPPORT));
    peers.push(...timePeers(python, entry));
  }
  const workload = `Kernel, ${measure}, ${name}${threads > 1 ? `, ${threads} threads` : ''}`;
  const checksum = await sumScores(out);
  const mismatch = peers.find((peer) => !(Math.abs(peer.checksum / checksum - 1) < CHECKSUM_TOLERANCE));
  if (mismatch)
    throw new Error(`${workload}: the checksum is ${checksum}, but ${mismatch.name} has ${mismatch.checksum}`);
  peers.sort((a, b) => a.seconds - b.seconds);
  const baselines = [...new Set([peers[0], peers.find((peer) => peer.name === namedPeer)])];
  const measurements: Measurement[] = baselines
    .filter((peer) => peer !== undefined)
    .map((peer) => ({
      workload,
      ours: Math.min(...ours),
      baseline: peer.name,
      theirs: peer.seconds,
      unit: 's',
      goal: '2x faster',
    }));
  if (oursWithSupport.length === 0) return measurements;
  // No peer has a minimum support, so the baseline stays the same.
  const withSupport = {
    workload: `${workload}, minSupport ${DEFAULT_MIN_SUPPORT}`,
    ours: Math.min(...oursWithSupport),
  };
  return [...measurements, ...measurements.map((measurement) => ({ ...measurement, ...withSupport }))];
}

/** Writes the first `columns` of a gzipped CSV, less any header. */
function cutColumns(from: string, to: string, columns: number): string {
  const lines = gunzipSync(readFileSync(from)).toString().match(/^\d.*/gm) ?? [];
  writeFileSync(to, lines.map((line) => line.split(',', columns).join()).join('\n'));
  return to;
}

/** Writes the data sets of up to a million pairs, and returns a case for each under each of its measures. */
function listSmallCases(
  { data, scratch }: BenchOptions,
  pairMeasures: NamedMeasure[],
  ratingMeasures: NamedMeasure[],
): KernelCase[] {
  const pairs: KernelInput[] = [
    { name: 'dense', path: writeSynthetic('dense', scratch), namedPeer: 'dense BLAS' },
    { name: 'wide', path: writeSynthetic('wide', scratch) },
  ];
  const ratings: KernelInput[] = [{ name: 'dense with ratings', path: writeSynthetic('dense', scratch, 'ratings') }];
  if (data) {
    const movies = join(data, 'ml-latest-small/ratings.csv.gz');
    pairs.push(
      { name: 'gowalla', path: cutColumns(join(data, 'gowalla/train.csv.gz'), join(scratch, 'gowalla-pairs.csv'), 2) },
      { name: 'ml-latest-small', path: cutColumns(movies, join(scratch, 'movies-pairs.csv'), 2) },
    );
    ratings.push({
      name: 'ml-latest-small with ratings',
      path: cutColumns(movies, join(scratch, 'movies-ratings.csv'), 3),
    });
  }
  return [
    ...pairMeasures.flatMap((measure) => pairs.map((input) => ({ ...input, measure }))),
    ...ratingMeasures.flatMap((measure) => ratings.map((input) => ({ ...input, measure, isRated: true }))),
  ];
}

function listCosineCases(options: BenchOptions): KernelCase[] {
  const buildRatedCase = (set: SyntheticSet): KernelCase => ({
    name: `${set} with ratings`,
    path: writeSynthetic(set, options.scratch, 'ratings'),
    measure: 'cosine',
    isRated: true,
  });
  const small = [...listSmallCases(options, ['cosine'], ['cosine']), buildRatedCase('sparse')];
  if (options.quick) return small;
  const skewed: KernelCase = {
    name: 'skewed',
    path: writeSynthetic('skewed', options.scratch),
    measure: 'cosine',
    large: true,
  };
  return [...small, skewed, { ...skewed, threads: 2 }, { ...buildRatedCase('skewed'), large: true }];
}

async function compareCases({ python, scratch }: BenchOptions, listCases: () => KernelCase[]): Promise<Measurement[]> {
  const measurements: Measurement[] = [];
  if (python) for (const entry of listCases()) measurements.push(...(await compareWithPeers(python, scratch, entry)));
  return measurements;
}

const WORST_CASE_SHAPES = [
  ['crawler', 'a user with every item'],
  ['staple', 'an item that every user has'],
  ['thin', 'a million items with two events each'],
] as const;

/** Each shape under its slowest measure, beside an ordinary shop. Pairing everything would take hundreds of times as long. */
function measureWorstCases(scratch: string): Measurement[] {
  const timeSlowestMeasure = (path: string): number =>
    Math.max(...NAMED_MEASURES.map((measure) => timeKernel(path, measure, 1, 1)));
  const theirs = timeSlowestMeasure(writeSynthetic('wide', scratch, 'ratings'));
  return WORST_CASE_SHAPES.map(([set, shape]) => ({
    workload: `Kernel, slowest measure, ${shape}`,
    ours: timeSlowestMeasure(writeSynthetic(set, scratch, 'ratings')),
    baseline: 'an ordinary shop of 1M ratings',
    theirs,
    unit: 's',
    goal: 'at most 3x',
  }));
}

/** Every item's best 100 neighbours by cosine through the built command, beside the fastest peer. */
export function benchCosine(options: BenchOptions): Promise<Measurement[]> {
  return compareCases(options, () => listCosineCases(options));
}

/** The same for the other measures, and the worst cases. */
export async function benchKernel(options: BenchOptions): Promise<Measurement[]> {
  const measurements = await compareCases(options, () =>
    listSmallCases(options, ['jaccard'], ['pearson', 'euclidean']),
  );
  return [...measurements, ...measureWorstCases(options.scratch)];
}
