import type { TestCase } from '../dataset/evaluation-cases.ts';
import { computeConfidenceInterval, computeMean, type Interval } from '../math/statistics.ts';
import { computeMetrics, METRICS, type Metric } from './metrics.ts';
import type { System } from './systems.ts';

/** The name of each baseline in a verdict. */
const BASELINES = {
  popular: 'the most popular items',
  cosine: 'plain cosine',
  mostOrdered: "each user's most-ordered items",
  against: 'the given lists',
};
export type Baseline = keyof typeof BASELINES;

/** One system's metrics, averaged over the test users. */
export interface MetricSummary extends Record<Metric, number> {
  /** The share of the training items that are in any list. */
  coverage: number;
  users: number;
  /** 95% confidence intervals. */
  intervals: Record<Metric, Interval>;
}

/** A baseline's metrics, with a paired comparison. */
export interface BaselineMetrics extends MetricSummary {
  /** The 95% confidence interval of the per-user difference: evaluated system minus baseline. */
  lead: Record<Metric, Interval>;
}

/** The evaluated system's metrics, with those of the baselines. */
export interface Report extends MetricSummary, Partial<Record<Baseline, BaselineMetrics>> {
  k: number;
  verdict: string;
}

/** With fewer users the normal approximation is unreliable. */
const MIN_TEST_USERS = 30;

function mapMetrics<Value>(getValue: (metric: Metric) => Value): Record<Metric, Value> {
  return Object.fromEntries(METRICS.map((metric) => [metric, getValue(metric)])) as Record<Metric, Value>;
}

function describeComparison(evaluated: MetricSummary, baseline: BaselineMetrics, name: string): string {
  const [low, high] = baseline.lead.ndcg;
  if (low <= 0 && high >= 0) return `No clear difference from ${name}.`;
  const change = Math.round(100 * Math.abs(evaluated.ndcg / baseline.ndcg - 1));
  const detail = baseline.ndcg > 0 ? `NDCG is ${change}% ${low > 0 ? 'higher' : 'lower'}` : 'they have no hits';
  return `${low > 0 ? 'Better' : 'Worse'} than ${name}: ${detail}.`;
}

/** Scores the top `k` of every system on the same users. `itemCount` is the number of training items. */
export function compareSystems(
  evaluatedSystem: System,
  baselines: Partial<Record<Baseline, System>>,
  { cases, k, itemCount }: { cases: TestCase[]; k: number; itemCount: number },
): Report {
  const scoreSystem = (system: System) => {
    const lists = cases.map((testCase) => system(testCase).slice(0, k));
    const isListed = new Uint8Array(itemCount);
    for (const list of lists) for (const item of list) if (item >= 0) isListed[item] = 1;
    const perUser = computeMetrics(lists, cases, k);
    const summary: MetricSummary = {
      ...mapMetrics((metric) => computeMean(perUser[metric])),
      coverage: computeMean(isListed),
      users: cases.length,
      intervals: mapMetrics((metric) => computeConfidenceInterval(perUser[metric])),
    };
    return { perUser, summary };
  };

  const evaluated = scoreSystem(evaluatedSystem);
  const results: Partial<Record<Baseline, BaselineMetrics>> = {};
  const verdicts: string[] = [];
  for (const name of Object.keys(BASELINES) as Baseline[]) {
    if (!baselines[name]) continue;
    const { perUser, summary } = scoreSystem(baselines[name]);
    const getDifferences = (metric: Metric): number[] =>
      evaluated.perUser[metric].map((value, index) => value - perUser[metric][index]);
    results[name] = { ...summary, lead: mapMetrics((metric) => computeConfidenceInterval(getDifferences(metric), -1)) };
    verdicts.push(describeComparison(evaluated.summary, results[name], BASELINES[name]));
  }
  const verdict =
    cases.length < MIN_TEST_USERS
      ? `Too few test users to tell: it takes ${MIN_TEST_USERS} or more.`
      : verdicts.join(' ');
  return { ...evaluated.summary, ...results, k, verdict };
}
