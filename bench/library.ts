import { join } from 'node:path';
import { fit, loadModel, type Model } from '../shared/index.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { readCsv, readRetailEvents } from './protocols.ts';
import { readCpuClock, timeInterleaved, type Work } from './timing.ts';

const REQUESTS_PER_ROUND = 50;
const ROUND_COUNT = 9;
const HEAVY_USER_COUNT = 10;

async function measureRequests(name: string, events: { user: string; item: string }[]): Promise<Measurement[]> {
  const [auto, cosine] = (['auto', 'cosine'] as const).map((measure) =>
    loadModel(fit(events, { measure }).serialize()),
  );
  const histories = [...Map.groupBy(events, ({ user }) => user)].sort(([, a], [, b]) => b.length - a.length);
  const stride = Math.floor(histories.length / REQUESTS_PER_ROUND);
  const samples = {
    'a systematic sample of the users': histories.filter((_, rank) => rank % stride === stride >> 1),
    [`the ${HEAVY_USER_COUNT} users with ${histories[HEAVY_USER_COUNT - 1][1].length} or more events`]: histories.slice(
      0,
      HEAVY_USER_COUNT,
    ),
  };
  const measurements: Measurement[] = [];
  for (const [description, sample] of Object.entries(samples)) {
    const createRound =
      (model: Model): Work =>
      async () => {
        for (let request = 0; request < REQUESTS_PER_ROUND; request++)
          model.recommend(sample[request % sample.length][0]);
      };
    const readClock = (): number => readCpuClock() / REQUESTS_PER_ROUND;
    const times = await timeInterleaved(createRound(auto), createRound(cosine), ROUND_COUNT, readClock);
    measurements.push({ workload: `${name}, ${description}`, ...times, baseline: 'measure: cosine', goal: '' });
  }
  return measurements;
}

/** The CPU time of one explained recommendation from a saved model, under the default measure and under cosine. */
export async function benchLibrary({ data }: BenchOptions): Promise<Measurement[]> {
  if (!data) return [];
  const retailEvents = readRetailEvents(readCsv(join(data, 'online-retail/online-retail.csv.gz')));
  const movieRows = readCsv(join(data, 'ml-latest-small/ratings.csv.gz'));
  const moviePairs = movieRows.map(({ userId, movieId }) => ({ user: userId, item: movieId }));
  return [
    ...(await measureRequests('Online Retail, with times', retailEvents)),
    ...(await measureRequests('ml-latest-small, without times', moviePairs)),
  ];
}
