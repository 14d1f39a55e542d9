import { expect, test } from 'vitest';
import { simulateExploration } from '../../../bench/exploration.ts';
import { assignVariant } from '../../../shared/domain/placements/experiment.ts';
import { hashInteger } from '../../../shared/math/hash.ts';
import { sampleBeta } from '../../../shared/math/random.ts';

const [baseline] = simulateExploration({ share: 0, challengerRate: 0.08, rebuildCount: 1, seed: 0 });

test.each([1, 2])('exploration finds a new item that is better than the incumbents (seed %i)', (seed) => {
  const last = simulateExploration({ share: 0.125, challengerRate: 0.08, rebuildCount: 20, seed }).at(-1);
  expect(baseline.challengerShare).toBe(0);
  expect(last.challengerShare).toBeGreaterThan(0.5);
  expect(last.clicks).toBeGreaterThan(baseline.clicks);
});

test('without a better item, exploration costs under half of its share in clicks', () => {
  const last = simulateExploration({ share: 0.125, challengerRate: 0.01, rebuildCount: 10, seed: 1 }).at(-1);
  expect(last.challengerShare).toBeLessThan(0.1);
  expect(last.clicks / baseline.clicks).toBeGreaterThan(1 - 0.125 / 2);
});

test.each([
  [1, 49],
  [3, 0.2],
  [40, 900],
])('samples of Beta(%f, %f) have its mean and variance', (alpha, beta) => {
  let drawCount = 0;
  const samples = Array.from({ length: 20_000 }, () =>
    sampleBeta(alpha, beta, () => hashInteger(++drawCount) / 2 ** 32),
  );
  const mean = alpha / (alpha + beta);
  const getAverage = (values) => values.reduce((sum, value) => sum + value) / values.length;
  expect(getAverage(samples) / mean).toBeCloseTo(1, 1);
  const variance = (mean * (1 - mean)) / (alpha + beta + 1);
  expect(getAverage(samples.map((sample) => (sample - mean) ** 2)) / variance).toBeCloseTo(1, 1);
});

test('sequential user ids are split by weight, and independently in two runs', () => {
  const variants = [{ id: 'a' }, { id: 'b', weight: 3 }];
  const users = Array.from({ length: 40_000 }, (_, index) => `u${index}`);
  const groups = Object.groupBy(users, (user) =>
    ['run1', 'run2'].map((run) => assignVariant({ experiment: { id: 'e', run, variants } }, user).id).join(''),
  );
  for (const [key, sixteenths] of Object.entries({ aa: 1, ab: 3, ba: 3, bb: 9 })) {
    expect(groups[key].length / users.length).toBeCloseTo(sixteenths / 16, 2);
  }
});
