import { expect, test } from 'vitest';
import { createSeededRandom } from '../../../../bench/synthetic.ts';
import { buildExperimentReport } from '../../../../shared/evaluation/online/experiment-report.ts';
import { addBuyer, createRunOutcomes, createVariantOutcomes } from '../../../../shared/evaluation/online/outcomes.ts';
import { sampleNormal } from '../../../../shared/math/random.ts';

const DAY_COUNT = 28;

const sampleLogNormal = (random) => 40 * Math.exp(1.2 * sampleNormal(random));
/** A Pareto distribution with shape 1.5, whose variance is infinite. */
const samplePareto = (random) => 20 * (1 - random()) ** (-1 / 1.5);

/** Counts successes by sampling the geometric gaps between them. */
function sampleBinomial(random, trials, probability) {
  let successes = -1;
  for (let trial = 0; trial <= trials; successes++) {
    trial += Math.floor(Math.log(1 - random()) / Math.log(1 - probability)) + 1;
  }
  return successes;
}

function createExperiment(weights) {
  const variants = weights.map((weight, index) => ({ id: `v${index}`, weight }));
  const outcomes = createRunOutcomes();
  const arms = variants.map(({ id }) => outcomes.variants.getOrInsertComputed(id, createVariantOutcomes));
  const run = { experiment: 'test', run: 'run', placement: 'home', startedAt: 0, variants };
  return { arms, buildReport: () => buildExperimentReport(run, outcomes) };
}

/** Looks every day, and returns the first winner. A user buys up to six days after their first exposure. */
function simulateExperiment(random, { rates, weights = rates.map(() => 1), usersPerWeight, sampleRevenue }) {
  const { arms, buildReport } = createExperiment(weights);
  const buyersByDay = arms.map(() => new Int32Array(DAY_COUNT + 7));
  for (let day = 0; day < DAY_COUNT; day++) {
    for (const [index, arm] of arms.entries()) {
      const users = Math.floor((weights[index] * usersPerWeight) / DAY_COUNT);
      arm.users += users;
      for (let count = sampleBinomial(random, users, rates[index]); count > 0; count--) {
        buyersByDay[index][day + Math.floor(7 * random() ** 3)]++;
      }
      for (let count = buyersByDay[index][day]; count > 0; count--) addBuyer(arm, sampleRevenue(random));
    }
    const { winner } = buildReport();
    if (winner !== null) return winner;
  }
  return null;
}

function countWinners(trialCount, options, isCounted = (winner) => winner !== null) {
  const random = createSeededRandom(1);
  return Array.from({ length: trialCount }, () => simulateExperiment(random, options)).filter(isCounted).length;
}

/** Each arm is its users, its buyers, and the revenue of each buyer. */
function createFixedExperiment(...armCounts) {
  const experiment = createExperiment(armCounts.map(() => 1));
  for (const [index, [users, buyers, revenue]] of armCounts.entries()) {
    experiment.arms[index].users = users;
    for (let buyer = 0; buyer < buyers; buyer++) addBuyer(experiment.arms[index], revenue);
  }
  return experiment;
}

test.each([
  ['log-normal revenue', 1000, { rates: [0.03, 0.03], usersPerWeight: 50_000, sampleRevenue: sampleLogNormal }],
  [
    'Pareto revenue and a 9:1 split',
    300,
    { rates: [0.03, 0.03], weights: [9, 1], usersPerWeight: 5000, sampleRevenue: samplePareto },
  ],
  ['four variants', 100, { rates: [0.03, 0.03, 0.03, 0.03], usersPerWeight: 10_000, sampleRevenue: samplePareto }],
])(
  'with a look every day, at most 1 in 20 A/A tests names a winner: %s',
  { timeout: 60_000 },
  (_, trialCount, options) => {
    const count = countWinners(trialCount, options);
    expect(count).toBeLessThanOrEqual(0.05 * trialCount);
  },
);

test('a lift of 20% on a conversion rate of 3% is found at least 80% of the time with 50,000 users an arm', () => {
  const options = { rates: [0.03, 0.036], usersPerWeight: 50_000, sampleRevenue: sampleLogNormal };
  const count = countWinners(300, options, (winner) => winner === 'v1');
  expect(count).toBeGreaterThanOrEqual(0.8 * 300);
});

test('one huge order neither makes a winner nor hides one', () => {
  for (const [buyers, winner] of [
    [300, null],
    [500, 'v1'],
  ]) {
    const { arms, buildReport } = createFixedExperiment([10_000, 300, 50], [10_000, buyers, 50]);
    addBuyer(arms[0], 1e6);
    const report = buildReport();
    expect(report).toMatchObject({ winner, variants: [{ revenuePerUser: 101.5 }, {}] });
    expect(report.variants[0].cappedRevenuePerUser).toBeCloseTo(1.505, 2);
  }
});

test('revenue decides when it disagrees with conversion, and conversion decides without prices', () => {
  const { buildReport } = createFixedExperiment([10_000, 600, 10], [10_000, 300, 50]);
  expect(buildReport().summary).toBe('"v1" is the winner: it earns more per user than "v0".');
  expect(createFixedExperiment([10_000, 600, 0], [10_000, 300, 0]).buildReport().winner).toBe('v0');
});

test('a winner must beat every other variant', () => {
  const { buildReport } = createFixedExperiment([10_000, 300, 50], [10_000, 600, 50], [10_000, 610, 50]);
  expect(buildReport()).toMatchObject({
    winner: null,
    summary: expect.stringContaining('"v1" and "v2" did better than "v0"'),
  });
});

test('a sample-ratio mismatch names no winner, and an imbalance within chance is not one', () => {
  expect(createFixedExperiment([10_000, 300, 50], [9000, 600, 50]).buildReport()).toMatchObject({
    winner: null,
    status: 'sample-ratio-mismatch',
  });
  expect(createFixedExperiment([10_000, 300, 50], [9700, 600, 50]).buildReport().winner).toBe('v1');
});

test('at the bound of a lift, the mixture likelihood ratio is the reciprocal of the significance level', () => {
  const variance = (2 * 0.03 * 0.97) / 49_999;
  const mixingVariance = 0.006 ** 2;
  const { lift } = createFixedExperiment([50_000, 1500, 1], [50_000, 1500, 1]).buildReport().variants[1];
  const radius = lift.conversionRate.interval.high;
  const likelihoodRatio =
    Math.sqrt(variance / (variance + mixingVariance)) *
    Math.exp((radius ** 2 * mixingVariance) / (2 * variance * (variance + mixingVariance)));
  expect(likelihoodRatio).toBeCloseTo(1 / 0.025, 6);
});
