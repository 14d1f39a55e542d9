import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DirectEdgeBuilder } from '../../../../shared/algorithms/ranker/direct-edges.ts';
import { CHANNEL, WEIGHTS } from '../../../../shared/algorithms/ranker/edges.ts';
import { buildInteractionIndex } from '../../../../shared/algorithms/ranker/interaction-index.ts';
import { DISLIKED } from '../../../../shared/dataset/interactions.ts';
import { SAME_STEP } from '../../../../shared/dataset/sequences.ts';
import { computePrefixSums } from '../../../../shared/math/csr-matrix.ts';

const ITEM_COUNT = 6;
const historyLists = fc.array(
  fc.array(fc.record({ item: fc.nat(ITEM_COUNT - 1), flags: fc.constantFrom(0, 0, SAME_STEP, DISLIKED) }), {
    minLength: 1,
    maxLength: 40,
    size: 'max',
  }),
  { minLength: 1, maxLength: 4 },
);

function toSequences(histories) {
  const events = histories.flat();
  return {
    item: Int32Array.from(events, ({ item }) => item),
    flags: Uint8Array.from(events, ({ flags }) => flags),
    time: new Float64Array(events.length),
    strength: new Float32Array(events.length).fill(1),
    userOffsets: computePrefixSums(Int32Array.of(0, ...histories.map(({ length }) => length))),
    itemCount: ITEM_COUNT,
    isOrdered: true,
  };
}

/** Sums `getTerm(steps from the source to the target)` over one user's pairs of liked events. */
function sumTransitions(history, source, target, getTerm) {
  let step = 0;
  const events = history.map((event) => ({ ...event, step: event.flags & SAME_STEP ? step : ++step }));
  const getWeight = (event) => events.filter(({ step }) => step === event.step).length ** -0.5;
  const findLikes = (item) => events.filter((event) => event.item === item && !(event.flags & DISLIKED));
  const centers = findLikes(source).slice(-8);
  return centers
    .flatMap((center) =>
      findLikes(target)
        .filter(({ step }) => Math.abs(step - center.step) <= 24)
        .map((event) => (getWeight(center) * getWeight(event) * getTerm(event.step - center.step)) / centers.length),
    )
    .reduce((sum, term) => sum + term, 0);
}

const getLaterTerm = (distance) => (distance < 0 ? 0 : 0.15 * (distance === 0 ? 2 : 0.85 ** (distance - 1)));
const TERMS = {
  next: (distance) => (distance > 0 ? 0.6 * 0.4 ** (distance - 1) : 0),
  later: getLaterTerm,
  earlier: (distance) => getLaterTerm(-distance),
};

test('the sequence channels match their formulas', async () => {
  let edgeCount = 0;
  const property = fc.property(historyLists, (histories) => {
    const sequences = toSequences(histories);
    const index = buildInteractionIndex(sequences);
    const builder = new DirectEdgeBuilder(sequences, index, { neighbours: 10, minSupport: 1 });
    for (let source = 0; source < ITEM_COUNT; source++) {
      const { index: targets, codes } = builder.buildRow(source);
      edgeCount += targets.length;
      for (const [edge, target] of targets.entries()) {
        const scale = index.userCounts[source] ** -0.75 * index.userCounts[target] ** -0.25;
        for (const [name, getTerm] of Object.entries(TERMS)) {
          const expected = histories.reduce(
            (sum, history) => sum + scale * sumTransitions(history, source, target, getTerm),
            0,
          );
          const actual = WEIGHTS[codes[CHANNEL[name] * targets.length + edge]];
          expect(Math.abs(actual - expected), name).toBeLessThanOrEqual(0.0626 * expected + 2e-9);
        }
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
  expect(edgeCount).toBeGreaterThan(100);
});
