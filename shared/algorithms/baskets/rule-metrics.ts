import type { NeighborList } from '../../math/neighbor-list.ts';

export interface RuleMetrics {
  support: number;
  confidence: number;
  lift: number;
}

/**
 * Computes the support, confidence and lift of an association rule (Agrawal, Imieliński and Swami, 1993) from basket
 * counts.
 */
export function computeRuleMetrics(
  basketCount: number,
  antecedentCount: number,
  consequentCount: number,
  jointCount: number,
): RuleMetrics {
  return {
    support: jointCount / basketCount,
    confidence: jointCount / antecedentCount,
    lift: (jointCount * basketCount) / (antecedentCount * consequentCount),
  };
}

/**
 * Returns the metrics of the rule from a bought-together list's item to its neighbor at `position`. The list's `extra`
 * holds the basket count, the antecedent count, and then each neighbor's joint and consequent counts.
 */
export function getPairMetrics({ extra = new Float32Array() }: NeighborList, position: number): RuleMetrics {
  return computeRuleMetrics(extra[0], extra[1], extra[3 + 2 * position], extra[2 + 2 * position]);
}
