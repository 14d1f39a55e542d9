import type { EvaluationCase } from '../dataset/evaluation-cases.ts';

/** The top-k ranking metrics. NDCG follows Järvelin and Kekäläinen (2002), with binary relevance. */
export const METRICS = ['recall', 'ndcg', 'precision', 'hitRate', 'mrr'] as const;
export type Metric = (typeof METRICS)[number];

/** For each metric, one value per case. */
export type PerUserMetrics = Record<Metric, number[]>;

function computeDiscount(position: number): number {
  return 1 / Math.log2(position + 2);
}

/** Returns the discounted cumulative gain of a list that starts with `hitCount` hits. */
function computeIdealDcg(hitCount: number): number {
  let dcg = 0;
  for (let position = 0; position < hitCount; position++) dcg += computeDiscount(position);
  return dcg;
}

/** Scores the first `k` items of each list. Precision divides by `k`, and recall by the number of relevant items. */
export function computeMetrics(lists: number[][], cases: EvaluationCase[], k: number): PerUserMetrics {
  const metrics: PerUserMetrics = { recall: [], ndcg: [], precision: [], hitRate: [], mrr: [] };
  for (const [caseIndex, { relevantItems }] of cases.entries()) {
    const relevantSet = new Set(relevantItems);
    let [hitCount, dcg, reciprocalRank] = [0, 0, 0];
    for (const [position, item] of lists[caseIndex].slice(0, k).entries()) {
      if (item < 0 || !relevantSet.has(item)) continue;
      hitCount++;
      reciprocalRank ||= 1 / (position + 1);
      dcg += computeDiscount(position);
    }
    metrics.recall.push(hitCount / relevantItems.length);
    metrics.ndcg.push(dcg / computeIdealDcg(Math.min(k, relevantItems.length)));
    metrics.precision.push(hitCount / k);
    metrics.hitRate.push(Math.sign(hitCount));
    metrics.mrr.push(reciprocalRank);
  }
  return metrics;
}
