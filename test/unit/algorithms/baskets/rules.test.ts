import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { mineRules } from '../../../../shared/algorithms/baskets/rules.ts';
import { buildDataset } from '../../../../shared/dataset/dataset.ts';
import { toEventLog } from '../../../../shared/dataset/event-log.ts';
import { resolveSettings } from '../../../../shared/domain/settings.ts';

const formatRule = (rule) => `${rule.if.join('+')}>${rule.then}`;

function computeReferenceRules(baskets, { support, confidence, maxSize }) {
  const countBaskets = (items) => baskets.filter((basket) => items.every((item) => basket.includes(item))).length;
  const items = [...new Set<string>(baskets.flat())].sort();
  const sets = Array.from({ length: 2 ** items.length }, (_, bits) => items.filter((_, index) => (bits >> index) & 1));
  const rules = new Map();
  for (const set of sets.filter(({ length }) => length >= 2 && length <= maxSize)) {
    const jointCount = countBaskets(set);
    for (const then of set) {
      const others = set.filter((item) => item !== then);
      // Percentages, so that the thresholds are compared in whole numbers.
      if (jointCount * 100 < support * baskets.length || jointCount * 100 < confidence * countBaskets(others)) continue;
      const ruleConfidence = jointCount / countBaskets(others);
      const lift = expect.closeTo(ruleConfidence / (countBaskets([then]) / baskets.length), 9);
      rules.set(`${others.join('+')}>${then}`, [jointCount / baskets.length, ruleConfidence, lift]);
    }
  }
  return rules;
}

test('the rules are those of trying every item set, by lift, whatever the order of the lines', async () => {
  const basket = fc.uniqueArray(fc.constantFrom(...'abcdefgh'), { minLength: 1 });
  const limits = fc.record({
    support: fc.integer({ min: 1, max: 40 }),
    confidence: fc.integer({ min: 0, max: 10 }).map((tenths) => tenths * 10),
    maxSize: fc.constantFrom(2, 3, 4, Infinity),
  });
  const property = fc.property(fc.array(basket, { maxLength: 50, size: 'max' }), limits, (baskets, percent) => {
    const fractions = { ...percent, support: percent.support / 100, confidence: percent.confidence / 100 };
    const lines = baskets.flatMap((items, order) =>
      items.map((item) => ({ order: `${order}`, item, type: 'purchase' })),
    );
    const mine = (events) => mineRules(buildDataset(toEventLog(events), resolveSettings(), 0), fractions);
    const rules = mine(lines);
    const expected = computeReferenceRules(baskets, percent);
    expect(rules).toHaveLength(expected.size);
    expect(
      Object.fromEntries(rules.map((rule) => [formatRule(rule), [rule.support, rule.confidence, rule.lift]])),
    ).toEqual(Object.fromEntries(expected));
    expect(rules.map(({ lift }) => lift)).toEqual(rules.map(({ lift }) => lift).sort((a, b) => b - a));
    expect(mine([...lines, ...lines].reverse())).toEqual(rules);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
