import { expect, test } from 'vitest';
import { computeMetrics } from '../../../shared/evaluation/metrics.ts';

const discount = 1 / Math.log2(3);

test.each([
  ['a perfect list', [1, 2], { recall: 1, ndcg: 1, precision: 1, hitRate: 1, mrr: 1 }],
  ['an empty list', [], { recall: 0, ndcg: 0, precision: 0, hitRate: 0 }],
  ['a hit after the cutoff', [7, 8, 1], { recall: 0, ndcg: 0, precision: 0, hitRate: 0 }],
  ['a hit at rank 2', [7, 1], { recall: 0.5, ndcg: discount / (1 + discount), precision: 0.5, hitRate: 1, mrr: 0.5 }],
])('scores %s at k = 2', (_, list, expected) => {
  const metrics = computeMetrics([list], [{ user: 0, relevantItems: [1, 2] }], 2);
  for (const [name, value] of Object.entries(expected)) expect(metrics[name][0], name).toBeCloseTo(value, 12);
});
