import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getChannelCount } from '../../../../shared/algorithms/ranker/edges.ts';
import { FEATURE_COUNT, FeatureExtractor } from '../../../../shared/algorithms/ranker/features.ts';
import { STATISTIC_COUNT } from '../../../../shared/algorithms/ranker/item-statistics.ts';
import { EDGE_SUM_OFFSET, EDGE_SUMS } from '../../../../shared/algorithms/ranker/sum-layout.ts';
import { DISLIKED } from '../../../../shared/dataset/interactions.ts';
import { createRange } from '../../../../shared/math/csr-matrix.ts';
import { createRandom, shuffle } from '../../../../shared/math/random.ts';

const statistics = {
  codes: new Uint8Array(20 * STATISTIC_COUNT).fill(30),
  popularItems: new Int32Array(),
  newestTime: 0,
};

/** Returns a request for items 0 to `historyLength` - 1, and their rows. Scores take `scoreCount` exact values. */
function generateRequest({ seed, itemCount, historyLength, scoreCount }, isOrdered) {
  const random = createRandom(seed);
  const rows = Array.from({ length: historyLength }, () => {
    const index = shuffle(createRange(0, itemCount), random).slice(0, 150 * random());
    const score = Float32Array.from(index, () => (1 + Math.floor(scoreCount * random())) / 4096);
    const codes = Uint8Array.from({ length: index.length * getChannelCount(isOrdered) }, () => 256 * random());
    return { edges: { index, score, codes } };
  });
  const item = createRange(0, historyLength);
  const history = {
    item,
    time: Float64Array.from(item, (index) => 600_000 * index),
    strength: new Float32Array(historyLength).fill(1),
    flags: new Uint8Array(historyLength),
  };
  return { request: { history, itemCount, at: 600_000 * historyLength, isHistoryInModel: true }, rows };
}

const requests = fc.record({
  seed: fc.nat(),
  itemCount: fc.integer({ min: 8, max: 600 }),
  historyLength: fc.constantFrom(1, 2, 4, 8),
  scoreCount: fc.constantFrom(1, 3, 4096),
});

test('retrieves the 200 most relevant items outside the history, with ties in order of first use', async () => {
  const extractor = new FeatureExtractor(statistics, false);
  const property = fc.property(requests, (options) => {
    const { request, rows } = generateRequest(options, false);
    const totals = new Map();
    for (const { edges } of rows.toReversed()) {
      for (const [edge, item] of edges.index.entries()) totals.set(item, (totals.get(item) ?? 0) + edges.score[edge]);
    }
    const expected = [...totals].filter(([item]) => item >= rows.length).sort((a, b) => b[1] - a[1]);
    const { items } = extractor.prepare(request, (item) => rows[item]);
    expect([...items]).toEqual(expected.slice(0, 200).map(([item]) => item));
  });
  await fc.assert(property, { seed: 1 });
});

test.each([true, false])('the edge sums match their formula, with isOrdered %s', async (isOrdered) => {
  const extractor = new FeatureExtractor(statistics, isOrdered);
  const property = fc.property(requests, (options) => {
    const { request, rows } = generateRequest(options, isOrdered);
    request.history.flags[0] = options.seed % 2 ? DISLIKED : 0;
    const { items, referenceCount, sources } = extractor.prepare({ ...request, items: [0, 7] }, (item) => rows[item]);
    const features = extractor.computeFeatures(createRange(0, items.length));
    for (const [sumIndex, [weighting, channel, values]] of EDGE_SUMS.entries()) {
      const sums = Array.from(items, (item) =>
        sources.reduce((sum, { edges: { index, codes }, weights }) => {
          const code = index.includes(item) ? codes[channel * index.length + index.indexOf(item)] : undefined;
          return code === undefined ? sum : sum + weights[weighting] * values[code];
        }, 0),
      );
      const scale = 32 / (Math.max(0, ...sums.slice(0, referenceCount)) + 2 ** -14);
      const errors = sums.map((sum, row) => {
        const expected = Math.sign(sum) * Math.log2(1 + scale * Math.abs(sum));
        return Math.abs(features[row * FEATURE_COUNT + EDGE_SUM_OFFSET + sumIndex] - expected);
      });
      expect(Math.max(...errors)).toBeLessThan(0.01);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
