import { expect, test } from 'vitest';
import { DirectEdgeBuilder } from '../../../../shared/algorithms/ranker/direct-edges.ts';
import { EdgeBuilder } from '../../../../shared/algorithms/ranker/edge-builder.ts';
import { CHANNEL, SIGNED_WEIGHTS, WEIGHTS } from '../../../../shared/algorithms/ranker/edges.ts';
import { buildInteractionIndex } from '../../../../shared/algorithms/ranker/interaction-index.ts';
import { createEdgeRowBuilder } from '../../../../shared/algorithms/ranker/item-tables.ts';
import { getTrainingSequences } from '../../../../shared/algorithms/ranker/steps.ts';
import { buildDataset } from '../../../../shared/dataset/dataset.ts';
import { toEventLog } from '../../../../shared/dataset/event-log.ts';
import { resolveSettings } from '../../../../shared/domain/settings.ts';
import { createRange } from '../../../../shared/math/csr-matrix.ts';
import { generateEvents } from '../../../fixtures/synthetic-events.ts';

const events = generateEvents({ users: 80, each: 8 }).map((event, row) => ({ ...event, at: row }));
const dataset = buildDataset(toEventLog(events), resolveSettings(), Date.now());
const itemIds = dataset.interactions.items;
const items = createRange(0, itemIds.length);

test('a row depends neither on the other rows built nor on the cache size', () => {
  const expected = createEdgeRowBuilder(dataset, 2 ** 30)(items);
  expect(createEdgeRowBuilder(dataset, 20_000)(items.toReversed()).toReversed()).toEqual(expected);
});

test('the cosine channel matches its formula for pairs with minSupport, and is 0 for others', () => {
  const usersByItem = Map.groupBy(events, ({ item }) => item);
  const getUsers = (item) => new Set(usersByItem.get(itemIds[item]).map(({ user }) => user));
  let directCount = 0;
  for (const [source, { index, codes }] of createEdgeRowBuilder(dataset, 2 ** 30)(items).entries()) {
    for (const [edge, target] of index.entries()) {
      const [a, b] = [getUsers(source), getUsers(target)];
      const support = a.intersection(b).size;
      // All users have equally many items, so their weights cancel.
      const expected = support < 2 ? 0 : support / Math.sqrt(a.size * b.size);
      expect(Math.abs(WEIGHTS[codes[CHANNEL.cosine * index.length + edge]] - expected)).toBeLessThanOrEqual(
        0.0625 * expected,
      );
      if (support >= 2) directCount++;
    }
  }
  expect(directCount).toBeGreaterThan(100);
});

test.each([
  ['head items', true],
  ['other items', false],
])('the indirect and ridge channels of %s match their formulas', (_, hasHeadCosines) => {
  const settings = { neighbours: 10, minSupport: 2 };
  const sequences = getTrainingSequences(dataset);
  const index = buildInteractionIndex(sequences);
  const directBuilder = new DirectEdgeBuilder(sequences, index, settings);
  const directRows = Array.from(items, (item) => directBuilder.buildRow(item)).map((row) =>
    hasHeadCosines ? row : { ...row, headCosines: undefined },
  );
  const builder = new EdgeBuilder(
    true,
    index,
    settings,
    (item) => ({ ...directRows[item], codes: new Uint8Array() }),
    0,
  );
  const getValue = (field, a, b) => directRows[a][field][directRows[a].index.indexOf(b)] ?? 0;
  const getCosine = (a, b) =>
    hasHeadCosines
      ? WEIGHTS[directRows[a].headCosines[index.popularityRank[b]]]
      : Math.max(getValue('cosines', a, b), getValue('cosines', b, a));
  let indirectCount = 0;
  for (const source of items) {
    const direct = directRows[source];
    const neighbors = [...direct.index];
    // Jacobi's method for (C + 2 I) w = b, damped so that it converges.
    let solution = neighbors.map(() => 0);
    for (let iteration = 0; iteration < 60; iteration++) {
      const products = neighbors.map((a) =>
        neighbors.reduce((sum, b, edge) => sum + getCosine(a, b) * solution[edge], 0),
      );
      solution = solution.map((weight, edge) => weight + (direct.cosines[edge] - 3 * weight - products[edge]) / 8);
    }
    const { index: targets, codes } = builder.buildRow(source, direct.codes);
    expect(codes.subarray(0, neighbors.length)).toEqual(direct.codes.subarray(0, neighbors.length));
    expect([...targets.subarray(0, neighbors.length)]).toEqual(neighbors);
    indirectCount += targets.length - neighbors.length;
    for (const [edge, target] of targets.entries()) {
      const pathSum = neighbors.reduce(
        (sum, item, first) => sum + direct.score[first] * getValue('score', item, target),
        0,
      );
      const indirect = WEIGHTS[codes[CHANNEL.indirect * targets.length + edge]];
      expect(Math.abs(indirect - pathSum)).toBeLessThanOrEqual(0.0626 * pathSum);
      const { userCounts, inverseNorm } = index;
      const factor = ((userCounts[target] / userCounts[source]) ** 0.75 * inverseNorm[target]) / inverseNorm[source];
      const expected = factor * (solution[edge] ?? 0);
      const ridge = SIGNED_WEIGHTS[codes[CHANNEL.ridge * targets.length + edge]];
      expect(Math.abs(ridge - expected)).toBeLessThan(0.0626 * Math.abs(expected) + 0.003 * factor);
    }
  }
  expect(indirectCount).toBeGreaterThan(0);
});
