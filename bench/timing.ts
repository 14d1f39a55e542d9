import type { Measurement } from './measurement.ts';

/** Returns the upper median of `values`. */
export function computeMedian(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** An operation to time. */
export type Work = () => Promise<unknown>;

/** Returns this process's CPU time in milliseconds, which other processes do not inflate. */
export function readCpuClock(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Returns the median milliseconds of each side over `runs` interleaved runs, after as many warm-up runs. */
export async function timeInterleaved(
  ours: Work,
  theirs: Work,
  runs: number,
  readClock = (): number => performance.now(),
): Promise<Pick<Measurement, 'ours' | 'theirs' | 'unit'>> {
  const times: [number[], number[]] = [[], []];
  for (let run = 0; run < 4 * runs; run++) {
    const start = readClock();
    await (run % 2 ? theirs : ours)();
    times[run % 2].push(readClock() - start);
  }
  return { ours: computeMedian(times[0].slice(runs)), theirs: computeMedian(times[1].slice(runs)), unit: 'ms' };
}
