import { buildUserMatrix, type Dataset } from '../../dataset/dataset.ts';
import { LIKED } from '../../dataset/interactions.ts';
import { InputError } from '../../domain/errors.ts';
import { createRange, getDegree, transpose } from '../../math/csr-matrix.ts';
import { compareIds } from '../../math/id-index.ts';
import { type ItemSets, mineFrequentItemSets } from './item-sets.ts';
import { computeRuleMetrics, type RuleMetrics } from './rule-metrics.ts';
import { selectRows } from './select-rows.ts';

/** An association rule: baskets that contain all of `if` tend to contain `then`. */
export interface Rule extends RuleMetrics {
  /** In id order. */
  if: string[];
  then: string;
}

/** Both thresholds are inclusive. */
export interface RuleLimits {
  support: number;
  confidence: number;
  /** Items in a rule, both sides together. */
  maxSize?: number;
}

const MAX_RULES = 1_000_000;
/** Bounds the memory when ids are long. */
const MAX_ID_CHARACTERS = 100_000_000;

/** Compares by division: `support * baskets` can land just above a whole number that it ought to equal. */
function computeMinCount(support: number, basketCount: number): number {
  let count = Math.max(1, Math.floor(support * basketCount) - 1);
  while (count < basketCount && count / basketCount < support) count++;
  return count;
}

function generateRules(sets: ItemSets, ids: string[], basketCount: number, confidence: number): Rule[] {
  const rules: Rule[] = [];
  let characterCount = 0;

  function addRule(items: number[], consequentIndex: number, antecedentCount: number, jointCount: number): void {
    const antecedent = items.filter((_, index) => index !== consequentIndex).map((item) => ids[item]);
    const metrics = computeRuleMetrics(
      basketCount,
      antecedentCount,
      sets.count[sets.findChild(0, items[consequentIndex])],
      jointCount,
    );
    // biome-ignore lint/suspicious/noThenProperty: `then` is an id, so a rule cannot pass for a promise.
    rules.push({ if: antecedent.sort(), then: ids[items[consequentIndex]], ...metrics });
    for (const item of items) characterCount += ids[item].length;
    if (rules.length <= MAX_RULES && characterCount <= MAX_ID_CHARACTERS) return;
    const advice = 'raise the support or the confidence, or set a maximum size';
    throw new InputError(`Over ${(rules.length - 1).toLocaleString('en-US')} rules hold: ${advice}`, 'support');
  }

  /** `parentSubsets[index]` is `set` without `items[index]`. */
  function visitChildren(set: number, items: number[], parentSubsets: number[]): void {
    for (let child = sets.firstChild[set]; child < sets.endOfChildren[set]; child++) {
      const item = sets.item[child];
      const subsets = parentSubsets.map((subset) => sets.findChild(subset, item));
      subsets.push(set);
      items.push(item);
      for (let index = 0; index < items.length && set !== 0; index++) {
        const antecedentCount = sets.count[subsets[index]];
        if (sets.count[child] / antecedentCount >= confidence)
          addRule(items, index, antecedentCount, sets.count[child]);
      }
      visitChildren(child, items, subsets);
      items.pop();
    }
  }

  visitChildren(0, [], []);
  return rules;
}

function compareRules(a: Rule, b: Rule): number {
  const order = b.lift - a.lift || b.confidence - a.confidence || b.support - a.support || a.if.length - b.if.length;
  if (order) return order;
  const firstDifference = a.if.findIndex((id, index) => id !== b.if[index]);
  return firstDifference < 0 ? compareIds(a.then, b.then) : compareIds(a.if[firstDifference], b.if[firstDifference]);
}

/**
 * Mines every association rule with one consequent, in descending order of lift. If the dataset has no orders, each
 * user's liked items are a basket.
 */
export function mineRules(dataset: Dataset, { support, confidence, maxSize = Infinity }: RuleLimits): Rule[] {
  const orders = dataset.baskets.rowCount > 0 ? dataset.baskets : buildUserMatrix(dataset, LIKED);
  const basketCount = createRange(0, orders.rowCount).filter((order) => getDegree(orders, order) > 0).length;
  const minCount = computeMinCount(support, basketCount);
  const byItem = transpose(orders);
  const frequent = createRange(0, byItem.rowCount)
    .filter((item) => getDegree(byItem, item) >= minCount)
    .sort((a, b) => getDegree(byItem, b) - getDegree(byItem, a));
  const sets = mineFrequentItemSets(transpose(selectRows(byItem, frequent)), minCount, maxSize);
  const ids = Array.from(frequent, (item) => dataset.interactions.items[item]);
  return generateRules(sets, ids, basketCount, confidence).sort(compareRules);
}
