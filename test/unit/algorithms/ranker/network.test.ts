import { expect, test } from 'vitest';
import { getWeightCount, HIDDEN_COUNT, RankingNetwork } from '../../../../shared/algorithms/ranker/network.ts';
import { createRange } from '../../../../shared/math/csr-matrix.ts';
import { createRandom } from '../../../../shared/math/random.ts';

function createIdentityStandardizer(length) {
  const createColumn = (value) => new Float32Array(length).fill(value);
  return {
    columns: createRange(0, length),
    minimum: createColumn(-9),
    maximum: createColumn(9),
    mean: createColumn(0),
    inverseDeviation: createColumn(1),
  };
}

const [FEATURE_COUNT, INPUT_COUNT, CONTEXT_COUNT, FEATURE_UNIT] = [5, 8, 4, 1 / 512];
const random = createRandom(1);
const sampleValues = (length) => Float32Array.from({ length }, () => random() - 0.5);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const weights = sampleValues(getWeightCount(FEATURE_COUNT, CONTEXT_COUNT));

function createNetwork(maxRowCount) {
  const [features, context] = [FEATURE_COUNT, CONTEXT_COUNT].map(createIdentityStandardizer);
  return new RankingNetwork({ features, context, weights }, FEATURE_COUNT, maxRowCount);
}

function createExample(rowCount) {
  return {
    context: sampleValues(CONTEXT_COUNT),
    features: Int16Array.from(sampleValues(rowCount * FEATURE_COUNT), (value) => (4 * value) / FEATURE_UNIT),
    labels: Float32Array.from({ length: rowCount }, (_, row) => (row % 3 === 0 ? random() : 0)),
    multiplicities: Float32Array.from({ length: rowCount }, (_, row) => 1 + (row % 4)),
  };
}

function computeReferenceScores(weights, { context, features, labels }) {
  const modulationCount = 2 * HIDDEN_COUNT + INPUT_COUNT;
  const conditions = [...context].map((value) => 0.15 * value).concat(1);
  const modulation = Array.from({ length: modulationCount }, (_, output) =>
    sum(conditions.map((value, row) => value * weights[INPUT_COUNT * HIDDEN_COUNT + row * modulationCount + output])),
  );
  return Array.from(labels, (_, row) => {
    const x = [...features.subarray(row * FEATURE_COUNT, (row + 1) * FEATURE_COUNT)].map(
      (value) => value * FEATURE_UNIT,
    );
    const hidden = Array.from({ length: HIDDEN_COUNT }, (_, unit) =>
      Math.max(0, modulation[unit] + sum(x.map((value, input) => value * weights[input * HIDDEN_COUNT + unit]))),
    );
    return sum([...hidden, ...x].map((value, index) => value * modulation[HIDDEN_COUNT + index]));
  });
}

function computeReferenceLoss(weights, example) {
  const scores = computeReferenceScores(weights, example);
  const logPartition = Math.log(sum(scores.map((score, row) => example.multiplicities[row] * Math.exp(score))));
  return sum(scores.map((score, row) => example.labels[row] * (logPartition - score)));
}

test('the scores match the formula, for any number of rows', () => {
  const network = createNetwork(9);
  for (const example of [9, 1, 4, 6].map(createExample)) {
    const features = Float32Array.from(example.features, (value) => value * FEATURE_UNIT);
    const expected = computeReferenceScores(weights, example).map((score) => expect.closeTo(score, 5));
    expect([...network.computeScores(features, example.labels.length, example.context)]).toEqual(expected);
  }
});

test('the gradients match finite differences of the loss, summed over examples', () => {
  const network = createNetwork(7);
  const examples = [7, 2, 5].map(createExample);
  for (const example of examples) network.addGradients(example, FEATURE_UNIT);
  const computeLoss = (weights) => sum(examples.map((example) => computeReferenceLoss(weights, example)));
  const loss = computeLoss(weights);
  for (const [index, gradient] of network.gradients.entries()) {
    expect((computeLoss([...weights].with(index, weights[index] + 1e-7)) - loss) / 1e-7).toBeCloseTo(gradient, 4);
  }
});

test('the first step decays each weight, and moves it by the learning rate against its gradient', () => {
  const network = createNetwork(7);
  network.addGradients(createExample(7), FEATURE_UNIT);
  const gradients = [...network.gradients];
  network.applyGradients(0.01, 0.5);
  const indices = [...gradients.keys()].filter((index) => Math.abs(gradients[index]) > 1e-3);
  expect(indices.length).toBeGreaterThan(100);
  for (const index of indices) {
    expect(network.weights[index]).toBeCloseTo(0.995 * weights[index] - 0.01 * Math.sign(gradients[index]), 5);
  }
  expect(network.gradients.every((gradient) => gradient === 0)).toBe(true);
});
