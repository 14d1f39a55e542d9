import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { disablePretenuring } from '../cli/disable-pretenuring.ts';
import { readEventLog } from '../shared/io/index.ts';
import { hashInteger, hashText } from '../shared/math/hash.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { getPeerScriptPath, runProgram } from './programs.ts';
import { writeSynthetic } from './synthetic.ts';

const PEER = getPeerScriptPath('reading');
const RUNS = 3;

/** Writes a million ratings in time order, with long ids and dates, as CSV and as Parquet. */
function writeRatings(directory: string): { csv: string; parquet: string } {
  const generate = <Value>(getValue: (row: number) => Value): Value[] =>
    Array.from({ length: 1_000_000 }, (_, row) => getValue(row));
  const user = generate((row) => `customer-${hashText(String(hashInteger(row) % 50_000)).toString(16)}`);
  const item = generate((row) => `SKU-${Math.floor((hashInteger(~row) / 2 ** 32) ** 3 * 20_000)}`);
  const rating = generate((row) => 1 + (row % 9) / 2);
  const timestamp = generate((row) => new Date(1.6e12 + row * 30_000));
  const [csv, parquet] = [join(directory, 'ratings.csv'), join(directory, 'ratings.parquet')];
  const lines = generate((row) => `${user[row]},${item[row]},${rating[row]},${timestamp[row].toISOString()}\n`);
  writeFileSync(csv, `user,item,rating,timestamp\n${lines.join('')}`);
  const columnData = Object.entries({ user, item, rating, timestamp }).map(([name, data]) => ({ name, data }));
  writeFileSync(parquet, new Uint8Array(parquetWriteBuffer({ columnData })));
  return { csv, parquet };
}

async function measureCpuSeconds(path: string): Promise<number> {
  const start = process.cpuUsage();
  await readEventLog(path, {}, {});
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

/** Reads CSV and Parquet into integer ids, against pandas: the minimum CPU time of `RUNS` interleaved runs. */
export async function benchReading({ python, scratch, quick }: BenchOptions): Promise<Measurement[]> {
  disablePretenuring();
  const ratings = writeRatings(scratch);
  const inputs = [
    ['1M pairs of numbers', writeSynthetic('wide', scratch), 'no-header'],
    ['1M dated ratings with long ids', ratings.csv, 'header'],
    ['the same ratings as Parquet', ratings.parquet, 'parquet'],
    ...(quick ? [] : [['10M pairs of numbers', writeSynthetic('skewed', scratch), 'no-header']]),
  ];
  const measurements: Measurement[] = [];
  for (const [name, path, format] of inputs) {
    const ours: number[] = [];
    const theirs: number[] = [];
    for (let runIndex = 0; runIndex < RUNS; runIndex++) {
      ours.push(await measureCpuSeconds(path));
      theirs.push(python ? Number(runProgram(python, PEER, path, format)) : Number.NaN);
    }
    measurements.push({
      workload: `Reading ${name}`,
      ours: Math.min(...ours),
      baseline: 'pandas',
      theirs: Math.min(...theirs),
      unit: 's',
      goal: 'at most 2x',
    });
  }
  return measurements;
}
