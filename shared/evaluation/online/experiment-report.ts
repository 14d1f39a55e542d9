import type { ExperimentRun } from '../../domain/placements/experiment.ts';
import type { ExperimentReport } from '../../domain/reports/responses.ts';
import {
  type Bounds,
  computeDifferenceInterval,
  computeMeanInterval,
  getSampleMean,
  isProportionRejected,
  poolSamples,
  type SampleSums,
} from '../../math/confidence-sequence.ts';
import {
  createVariantOutcomes,
  findRevenueCap,
  getConversionSample,
  getRevenueSample,
  type RunOutcomes,
} from './outcomes.ts';
import { roundMoney } from './placement-report.ts';

/** The probability of ever naming a false winner. It is divided among the metrics and the pairs of variants. */
const ALPHA = 0.05;
/** The probability of ever reporting a false sample-ratio mismatch. */
const SAMPLE_RATIO_ALPHA = 0.001;
const METRICS = ['conversionRate', 'cappedRevenuePerUser'] as const;

const NOTE =
  'These figures count every purchase of each exposed user, with or without a click, so a difference between ' +
  'variants is lift, not attributed revenue. The intervals stay valid however often you look.';

type Metric = (typeof METRICS)[number];
type Lift = NonNullable<ExperimentReport['variants'][number]['lift']>;
type Verdict = Pick<ExperimentReport, 'winner' | 'status' | 'summary'>;

interface Arm extends Record<Metric, SampleSums> {
  id: string;
  expectedShare: number;
  users: number;
  buyers: number;
  revenue: SampleSums;
}

function compareArms(arm: Arm, other: Arm, armCount: number): Lift {
  const pairCount = (armCount * (armCount - 1)) / 2;
  const compare = (metric: Metric): Lift[Metric] => ({
    difference: getSampleMean(arm[metric]) - getSampleMean(other[metric]),
    interval: computeDifferenceInterval(arm[metric], other[metric], ALPHA / METRICS.length / pairCount),
  });
  return { conversionRate: compare('conversionRate'), cappedRevenuePerUser: compare('cappedRevenuePerUser') };
}

function isSignificantGain({ interval }: Lift[Metric]): boolean {
  return interval !== null && interval.low > 0;
}

/** Revenue decides. A higher conversion rate suffices unless the estimate of revenue is lower. */
function isImprovement({ conversionRate, cappedRevenuePerUser }: Lift): boolean {
  return (
    isSignificantGain(cappedRevenuePerUser) ||
    (isSignificantGain(conversionRate) && cappedRevenuePerUser.difference >= 0)
  );
}

function describeMismatch(arms: Arm[], userCount: number): string | undefined {
  const alpha = SAMPLE_RATIO_ALPHA / arms.length;
  const arm = arms.find(({ users, expectedShare }) => isProportionRejected(users, userCount, expectedShare, alpha));
  if (!arm) return undefined;
  const [actual, expected] = [arm.users / userCount, arm.expectedShare].map((share) => (100 * share).toFixed(1));
  return (
    `No winner can be named: "${arm.id}" has ${actual}% of the users, and its weight gives it ${expected}%. ` +
    'This is a sample-ratio mismatch. Check that every variant reports its impressions, empty lists included, ' +
    "and that no cache shares one user's list with others."
  );
}

function decideWinner(arms: Arm[], baseline: Arm, isFinal: boolean): Verdict {
  const userCount = arms.reduce((sum, { users }) => sum + users, 0);
  const mismatch = describeMismatch(arms, userCount);
  if (mismatch) return { winner: null, status: 'sample-ratio-mismatch', summary: mismatch };

  for (const arm of arms) {
    const lifts = arms.filter((other) => other !== arm).map((other) => compareArms(arm, other, arms.length));
    if (!lifts.every(isImprovement)) continue;
    const gains = [
      ...(lifts.every((lift) => isSignificantGain(lift.conversionRate)) ? ['converts more of its users'] : []),
      ...(lifts.every((lift) => isSignificantGain(lift.cappedRevenuePerUser)) ? ['earns more per user'] : []),
    ];
    const alternatives = arms.length > 2 ? 'every other variant' : `"${arms.find((other) => other !== arm)?.id}"`;
    const summary = `"${arm.id}" is the winner: it ${gains.join(' and ') || 'does better'} than ${alternatives}.`;
    return { winner: arm.id, status: 'winner', summary };
  }

  const leaders = arms.filter((arm) => arm !== baseline && isImprovement(compareArms(arm, baseline, arms.length)));
  const leaderNames = leaders.map(({ id }) => `"${id}"`).join(' and ');
  const reason =
    userCount === 0
      ? 'no impressions have been counted'
      : leaders.length > 0
        ? `${leaderNames} did better than "${baseline.id}", but no variant is clearly ahead of all the others`
        : `after ${userCount.toLocaleString('en-US')} users, no variant is clearly ahead`;
  return { winner: null, status: 'undecided', summary: `${isFinal ? 'No winner' : 'No winner yet'}: ${reason}.` };
}

/** Compares the variants of one run. */
export function buildExperimentReport(
  run: ExperimentRun,
  { variants, crossoverUsers, isFrozen = false }: RunOutcomes,
): Omit<ExperimentReport, 'runs' | 'updatedAt'> {
  const revenueCap = findRevenueCap([...variants.values()]);
  const totalWeight = run.variants.reduce((sum, { weight }) => sum + weight, 0);
  const arms = run.variants.map(({ id, weight }): Arm => {
    const outcomes = variants.get(id) ?? createVariantOutcomes();
    return {
      id,
      expectedShare: weight / totalWeight,
      users: outcomes.users,
      buyers: outcomes.buyers,
      revenue: getRevenueSample(outcomes),
      conversionRate: getConversionSample(outcomes),
      cappedRevenuePerUser: getRevenueSample(outcomes, revenueCap),
    };
  });
  const baseline = arms.find(({ id }) => id === 'control') ?? arms[0];
  const boundMean = (arm: Arm, metric: Metric, maximum = Number.POSITIVE_INFINITY): Bounds | null => {
    const interval = computeMeanInterval(arm[metric], poolSamples(arms.map((other) => other[metric])), ALPHA);
    return interval && { low: Math.max(0, interval.low), high: Math.min(maximum, interval.high) };
  };
  return {
    experiment: run.experiment,
    placement: run.placement,
    run: run.run,
    startedAt: new Date(run.startedAt).toISOString(),
    endedAt: run.endedAt === undefined ? null : new Date(run.endedAt).toISOString(),
    baseline: baseline.id,
    variants: arms.map((arm) => ({
      id: arm.id,
      expectedShare: arm.expectedShare,
      users: arm.users,
      buyers: arm.buyers,
      conversionRate: getSampleMean(arm.conversionRate),
      conversionRateInterval: boundMean(arm, 'conversionRate', 1),
      revenue: roundMoney(arm.revenue.sum),
      revenuePerUser: getSampleMean({ ...arm.revenue, sum: roundMoney(arm.revenue.sum) }),
      cappedRevenuePerUser: getSampleMean(arm.cappedRevenuePerUser),
      cappedRevenuePerUserInterval: boundMean(arm, 'cappedRevenuePerUser'),
      lift: arm === baseline ? null : compareArms(arm, baseline, arms.length),
    })),
    ...decideWinner(arms, baseline, isFrozen || run.endedAt !== undefined),
    revenueCap: revenueCap ?? null,
    crossoverUsers,
    frozen: isFrozen,
    note: NOTE,
  };
}
