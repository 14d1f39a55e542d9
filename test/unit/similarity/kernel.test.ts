import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { NAMED_MEASURES } from '../../../shared/domain/settings.ts';
import { createRange } from '../../../shared/math/csr-matrix.ts';
import { hashInteger } from '../../../shared/math/hash.ts';
import { compareRows } from '../../../shared/similarity/compare.ts';
import { createKernel } from '../../../shared/similarity/kernel.ts';
import { createNamedMeasure } from '../../../shared/similarity/measures.ts';

const computeSum = (values) => values.reduce((total, value) => total + value, 0);

/** Rows as maps from column to value. Early rows and early columns are fuller, by `skew`. */
function generateRows({ seed, rows, columns, density, skew }, toValue) {
  let state = seed;
  const random = () => hashInteger(++state) / 2 ** 32;
  return Array.from({ length: rows }, (_, row) => {
    const rowDensity = density * (rows / (1 + ((row * 7919) % rows))) ** skew;
    const entries = Array.from({ length: Math.floor(Math.min(2, rowDensity) * columns + random()) }, () =>
      Math.floor(columns * random() ** (1 + skew)),
    );
    return new Map(entries.sort((a, b) => a - b).map((column) => [column, toValue ? toValue(random()) : 1]));
  });
}

function toCsrMatrix(rows, columns, hasValues) {
  const rowOffsets = new Int32Array(rows.length + 1);
  for (const [position, row] of rows.entries()) rowOffsets[position + 1] = rowOffsets[position] + row.size;
  const column = Int32Array.from(rows.flatMap((row) => [...row.keys()]));
  const value = hasValues ? Float64Array.from(rows.flatMap((row) => [...row.values()])) : undefined;
  return { rowCount: rows.length, columnCount: columns, rowOffsets, columnIndices: column, values: value };
}

function getCommonEntries(a, b) {
  return [...a].filter(([column]) => b.has(column)).map(([column, value]) => [value, b.get(column), column]);
}

const computeNorm = (row) => Math.hypot(...row.values());

/** Each value less the mean, times the count: the mean of the differences is exact where the mean itself is not. */
const computeDeviations = (values) => values.map((value) => computeSum(values.map((other) => value - other)));

const REFERENCE_MEASURES = {
  cosine: (commonEntries, a, b) =>
    computeSum(commonEntries.map(([x, y]) => x * y)) / (computeNorm(a) * computeNorm(b)) || 0,
  jaccard: (commonEntries, a, b) => commonEntries.length / new Set([...a.keys(), ...b.keys()]).size,
  euclidean: (commonEntries) => 1 / (1 + computeSum(commonEntries.map(([x, y]) => (x - y) ** 2))),
  pearson: (commonEntries) => {
    const [xs, ys] = [0, 1].map((side) => computeDeviations(commonEntries.map((pair) => pair[side])));
    return computeSum(xs.map((x, position) => x * ys[position])) / (Math.hypot(...xs) * Math.hypot(...ys)) || 0;
  },
};

const VALUES = {
  ones: undefined,
  stars: (random) => Math.ceil(random * 10) / 2,
  'near 100': (random) => 90 + Math.floor(random * 11),
  signed: (random) => Math.floor(random * 5) - 2,
  'large with tiny variance': (random) => 1e9 + Math.floor(random * 4) / 1000,
  'large beside small': (random) => (random < 0.1 ? 1 : 1e12 - Math.floor(random * 40) / 8),
  constant: () => 0.1,
};

const createShapeArbitrary = (rows, columns, density) =>
  fc.record({
    seed: fc.nat(2 ** 30),
    rows: fc.integer({ min: rows[0], max: rows[1] }),
    columns: fc.integer({ min: columns[0], max: columns[1] }),
    density: fc.constantFrom(...density),
    skew: fc.constantFrom(0, 0.5, 0.9),
  });
const smallShape = createShapeArbitrary([1, 40], [1, 14], [0.1, 0.4, 2]);
const createLimitsArbitrary = (neighbours) =>
  fc.record({ neighbours: fc.integer({ min: 1, max: neighbours }), minSupport: fc.integer({ min: 1, max: 4 }) });

/** The kernel's contract, by sorting every score. */
function buildReferenceList(scores, row, neighbours) {
  const stored = Float32Array.from(scores);
  const index = [...stored.keys()]
    .filter((other) => other !== row && stored[other] > 0)
    .sort((a, b) => stored[b] - stored[a] || a - b)
    .slice(0, neighbours);
  return { index, score: index.map((other) => stored[other]) };
}

const toArrays = ({ index, score }) => ({ index: [...index], score: [...score] });

/** Every pair's similarity matches `plain`, and every row's list is the best of those similarities. */
function expectMatchesReference(reference, rows, matrix, measure, limits) {
  const lists = createKernel(matrix, measure, limits)(createRange(0, rows.length));
  for (const [row, a] of rows.entries()) {
    const scores = rows.map((_, other) => compareRows(matrix, measure, row, other, limits.minSupport));
    const errors = rows.map((b, other) => {
      const commonEntries = getCommonEntries(a, b);
      const expected = commonEntries.length < limits.minSupport ? 0 : reference(commonEntries, a, b);
      return Math.abs(scores[other] - expected) / Math.max(1, Math.abs(expected));
    });
    expect(Math.max(...errors)).toBeLessThan(1e-9);
    expect(toArrays(lists[row])).toEqual(buildReferenceList(scores, row, limits.neighbours));
  }
}

describe.each(NAMED_MEASURES)('%s', (name) => {
  test.each(Object.keys(VALUES))('matches its formula on values that are %s', async (values) => {
    const property = fc.property(smallShape, createLimitsArbitrary(12), (shape, limits) => {
      const rows = generateRows(shape, VALUES[values]);
      const matrix = toCsrMatrix(rows, shape.columns, values !== 'ones');
      expectMatchesReference(REFERENCE_MEASURES[name], rows, matrix, createNamedMeasure(name, matrix), limits);
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

test('a product with column weights and scale factors matches its formula', async () => {
  const exponent = fc.constantFrom(0, 0.4, 1);
  const exponents = fc.record({ user: exponent, source: exponent, target: exponent });
  const property = fc.property(
    smallShape,
    createLimitsArbitrary(12),
    exponents,
    (shape, limits, { user, source, target }) => {
      const rows = generateRows(shape);
      const matrix = toCsrMatrix(rows, shape.columns, false);
      const getWeight = (column) => rows.filter((row) => row.has(column)).length ** -user;
      const getScales = (power) => Float64Array.from(rows, ({ size }) => size && size ** -power);
      const reference = (commonEntries, a, b) =>
        computeSum(commonEntries.map((pair) => getWeight(pair[2]))) / (a.size ** source * b.size ** target);
      expectMatchesReference(
        reference,
        rows,
        matrix,
        {
          sums: 'product',
          columnWeight: Float64Array.from({ length: shape.columns }, (_, column) => getWeight(column)),
          finalizeScore: { row: getScales(source), neighbor: getScales(target) },
        },
        limits,
      );
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 40 });
});

test('a custom measure reads its sums, and keeps an extra number for each neighbour', async () => {
  const measure = {
    sums: 'difference',
    finalizeScore: (pair) => 5 * pair.count + pair.difference,
    extra: (pair) => pair.difference,
  };
  const property = fc.property(smallShape, createLimitsArbitrary(12), (shape, limits) => {
    const rows = generateRows(shape, VALUES.stars);
    const matrix = toCsrMatrix(rows, shape.columns, true);
    const reference = (commonEntries) => computeSum(commonEntries.map(([x, y]) => 5 + x - y));
    expectMatchesReference(reference, rows, matrix, measure, limits);
    const [{ index, extra = [] }] = createKernel(matrix, measure, limits)(Int32Array.of(0));
    expect([...extra]).toEqual(
      [...index].map((other) => computeSum(getCommonEntries(rows[0], rows[other]).map(([x, y]) => x - y))),
    );
  });
  await fc.assert(property, { seed: 3, numRuns: 20 });
});

test.each([2, 255, 256, 300])('a minSupport of %i is exact for overlaps around 255', (minSupport) => {
  const rows = [400, 254, 255, 256, 257, 512, 1].map(
    (degree) => new Map(Array.from({ length: degree }, (_, column) => [column, 1 + ((column + degree) % 5)])),
  );
  // With more rows, the same columns are no longer dense.
  for (const paddedRows of [rows, [...rows, ...Array(130).fill(new Map())]]) {
    const matrix = toCsrMatrix(paddedRows, 512, true);
    const limits = { neighbours: 10, minSupport };
    expectMatchesReference(REFERENCE_MEASURES.cosine, paddedRows, matrix, createNamedMeasure('cosine', matrix), limits);
  }
});

test.each([2, 3])('a row with much work omits a best-scoring neighbour below a minSupport of %i', (minSupport) => {
  const createRow = (degree, getValue) =>
    new Map(Array.from({ length: degree }, (_, column) => [column, getValue(column)]));
  const source = createRow(40, (column) => (column < minSupport - 1 ? 15 : 1));
  const others = Array.from({ length: 20 }, (_, row) =>
    createRow(40, (column) => 1 + (hashInteger(40 * row + column) % 3)),
  );
  const rows = [source, createRow(minSupport - 1, () => 15), ...others];
  const matrix = toCsrMatrix(rows, 40, true);
  const measure = createNamedMeasure('cosine', matrix);
  const [unfiltered] = createKernel(matrix, measure, { neighbours: 1, minSupport: 1 })(Int32Array.of(0));
  expect([...unfiltered.index]).toEqual([1]);
  expectMatchesReference(REFERENCE_MEASURES.cosine, rows, matrix, measure, { neighbours: 3, minSupport });
});

test('selection gives the reference list for any order and any ties of the scores', async () => {
  const patterns = {
    ascending: (row) => 1 + row,
    descending: (row) => 1 / (1 + row),
    equal: () => 1,
    'nearly equal': (row) => 1 + (hashInteger(row) % 1000) * 1e-7,
    periodic: (row) => (row % 64 === 1 ? 1000 : 1) + (row % 7),
    'mostly not positive': (row) => [Number.NaN, -1, 0, 1e-42, row][hashInteger(row) % 5],
    'of every magnitude': (row) => 2 ** ((hashInteger(row) % 280) - 150),
  };
  const property = fc.property(
    fc.integer({ min: 1, max: 3000 }),
    fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 1000 })),
    fc.constantFrom(...Object.values(patterns)),
    (rowCount, neighbours, getScore) => {
      const rows = Array(rowCount).fill(new Map([[0, 1]]));
      const measure = { sums: 'count', finalizeScore: ({ neighbor }) => getScore(neighbor) };
      const [list] = createKernel(toCsrMatrix(rows, 1, false), measure, { neighbours, minSupport: 1 })(
        Int32Array.of(0),
      );
      const scores = rows.map((_, row) => getScore(row));
      expect(toArrays(list)).toEqual(buildReferenceList(scores, 0, neighbours));
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 200 });
});

test('a row with a high-degree column uses the scalar strategy', () => {
  const rows = Array.from({ length: 10_001 }, () => new Map([[0, 1]]));
  const matrix = toCsrMatrix([...rows, new Map([[1, 1]])], 2, false);
  const strategies = [];
  const measure = createNamedMeasure('cosine', matrix);
  createKernel(matrix, measure, { neighbours: 1, minSupport: 1 }, undefined, (name) => strategies.push(name))(
    Int32Array.of(0, rows.length),
  );
  expect(strategies).toEqual(['scalar', 'dense-bits']);
});

test('ratings with no variance have a correlation of exactly 0', () => {
  const rows = [Array(7).fill(0.1), [1, 2, 3, 4, 5, 6, 8]].map((values) => new Map(values.entries()));
  const matrix = toCsrMatrix(rows, 7, true);
  expect(compareRows(matrix, createNamedMeasure('pearson', matrix), 0, 1, 1)).toBe(0);
});

test('a score function that throws does not affect later results', () => {
  const matrix = toCsrMatrix(
    generateRows({ seed: 1, rows: 20, columns: 9, density: 0.5, skew: 0 }, VALUES.stars),
    9,
    true,
  );
  const buildLists = (measure) => createKernel(matrix, measure, { neighbours: 5, minSupport: 1 })(createRange(0, 20));
  const before = buildLists(createNamedMeasure('cosine', matrix));
  const finalizeScore = () => {
    throw new Error('broken');
  };
  expect(() => buildLists({ sums: 'product', finalizeScore })).toThrow('broken');
  expect(buildLists(createNamedMeasure('cosine', matrix))).toEqual(before);
});

describe.each([
  ['sparse, with ratings', createShapeArbitrary([900, 1500], [300, 900], [0.001, 0.004]), 'float32', 'stars'],
  ['dense, with ratings', createShapeArbitrary([30, 300], [10, 900], [0.1, 0.5, 2]), 'dense-bytes', 'stars'],
  ['dense, with signed values', createShapeArbitrary([300, 700], [5, 60], [0.1, 0.5]), 'float32', 'signed'],
  ['dense, with sums beyond float32', createShapeArbitrary([4, 10], [2500, 3000], [2]), 'float64', 'near 100'],
  ['constant, with many ties', createShapeArbitrary([900, 1500], [2, 30], [0.01, 0.05]), 'float64', 'constant'],
  ['sparse, with a long tail', createShapeArbitrary([1500, 3000], [300, 900], [0.001, 0.004]), 'float32'],
  ['sparse, with counts in the hundreds', createShapeArbitrary([1500, 2000], [1500, 2500], [0.002]), 'float32'],
  ['dense', createShapeArbitrary([30, 500], [10, 900], [0.1, 0.5, 2]), 'dense-bits'],
  ['few columns and many ties', createShapeArbitrary([2000, 4000], [2, 70], [0.01, 0.05]), 'dense-bits'],
])('on large matrices that are %s', (_, shapes, expectedStrategy, values = 'ones') => {
  test(`${expectedStrategy} runs, and gives the reference lists for any batch of rows`, async () => {
    const usedStrategies = new Set();
    const referenceStrategies = new Set();
    const property = fc.property(
      shapes,
      createLimitsArbitrary(120),
      values === 'ones' ? fc.constantFrom('cosine', 'jaccard') : fc.constant('cosine'),
      (shape, limits, name) => {
        const matrix = toCsrMatrix(generateRows(shape, VALUES[values]), shape.columns, values !== 'ones');
        const measure = createNamedMeasure(name, matrix);
        const buildAllLists = (kernelMeasure, strategies) =>
          createKernel(matrix, kernelMeasure, limits, undefined, (strategy) => strategies.add(strategy))(
            createRange(0, matrix.rowCount),
          );
        const lists = buildAllLists(measure, usedStrategies);
        // `extra` needs each pair's sums, which only the scalar strategy has.
        const scalarLists = buildAllLists({ ...measure, extra: () => 0 }, referenceStrategies);
        const formatList = ({ index, score }) => `${index} ${new Int32Array(score.slice().buffer)}`;
        expect(lists.map(formatList)).toEqual(scalarLists.map(formatList));
        for (const row of [0, 1, matrix.rowCount - 1]) {
          const scores = lists.map((_, other) => compareRows(matrix, measure, row, other, limits.minSupport));
          const [alone] = createKernel(matrix, measure, limits)(Int32Array.of(row));
          expect(toArrays(alone)).toEqual(buildReferenceList(scores, row, limits.neighbours));
          expect(toArrays(lists[row])).toEqual(toArrays(alone));
        }
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 8 });
    expect([...usedStrategies]).toContain(expectedStrategy);
    expect([...referenceStrategies]).toEqual(['scalar']);
  });
});
