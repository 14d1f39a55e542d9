import { execFileSync } from 'node:child_process';
import { DAY_MS } from '../shared/domain/limits.ts';
import type { ExperimentRun } from '../shared/domain/placements/experiment.ts';
import { encodeRecommendationId } from '../shared/domain/recommendation-id.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { TrafficBuilder } from '../shared/evaluation/online/traffic-builder.ts';
import type { Measurement } from './measurement.ts';
import { createSeededRandom } from './synthetic.ts';

const IMPRESSION_COUNT = 100_000;
const PRODUCT_COUNT = 5000;
const DAY_COUNT = 28;

interface Usage {
  cpuSeconds: number;
  peakMegabytes: number;
}

/** Generates and reduces lists of eight products, of which 10% get a click, 2% an order, and 0.5% a refund. */
function reduceTraffic(impressionCount: number, impressionsPerUser: number): Usage {
  const random = createSeededRandom(1);
  const now = Date.now();
  const variants = ['personal', 'control'].map((id) => ({ id, weight: 1 }));
  const run: ExperimentRun = { experiment: 'bench', run: 'run', placement: 'home', variants, startedAt: 0 };
  const builder = new TrafficBuilder({
    settings: resolveSettings(),
    now,
    getProductId: (item) => item,
    experimentRuns: [run],
  });
  const startUsage = process.cpuUsage();
  for (let index = 0; index < impressionCount; index++) {
    const userIndex = Math.floor(index / impressionsPerUser);
    const user = `user-${userIndex}`;
    const at = now - Math.floor(random() * DAY_COUNT * DAY_MS);
    const origin = { placement: 'home', experimentRun: run.run, variant: variants[userIndex % 2].id, servedAt: at };
    const recommendationId = encodeRecommendationId(origin);
    const items = Array.from({ length: 8 }, () => `item-${Math.floor(random() * PRODUCT_COUNT)}`);
    builder.addImpression({ user, recommendationId, items, at });
    const sample = random();
    const purchase = { user, item: items[0], type: 'purchase', order: `order-${index}`, price: 20, at: at + 2 };
    if (sample < 0.1) builder.addEvent({ user, item: items[0], type: 'view', recommendationId, at: at + 1 });
    if (sample < 0.02) builder.addEvent(purchase);
    if (sample < 0.005) builder.addEvent({ ...purchase, quantity: -1, at: at + 3 });
  }
  builder.finish();
  return { cpuSeconds: process.cpuUsage(startUsage).user / 1e6, peakMegabytes: process.resourceUsage().maxRSS / 1024 };
}

function measureInSubprocess(impressionCount: number, impressionsPerUser: number): Usage {
  const args = [import.meta.filename, String(impressionCount), String(impressionsPerUser)];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
}

/** The reports' share of the rebuild's scan, without DynamoDB, at one and ten times the traffic. */
export function benchReports(): Measurement[] {
  const workloads = { '10 a user': 10, "all one user's": 10 * IMPRESSION_COUNT };
  return Object.entries(workloads).flatMap(([name, impressionsPerUser]) => {
    const [small, large] = [1, 10].map((scale) => measureInSubprocess(scale * IMPRESSION_COUNT, impressionsPerUser));
    const comparison = { baseline: '100,000 impressions', goal: 'about 10x or less' };
    const workload = `1,000,000 impressions, ${name}`;
    return [
      { workload: `${workload}: CPU`, ours: large.cpuSeconds, theirs: small.cpuSeconds, unit: 's', ...comparison },
      {
        workload: `${workload}: peak memory`,
        ours: large.peakMegabytes,
        theirs: small.peakMegabytes,
        unit: 'MB',
        ...comparison,
      },
    ];
  });
}

if (import.meta.main) console.log(JSON.stringify(reduceTraffic(Number(process.argv[2]), Number(process.argv[3]))));
