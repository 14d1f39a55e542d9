import { importArray, Pointer } from '../pointer';
import { addProduct, addScaled, addWeightedRows, multiplyAdd, roundUpToLanes, sumLanes } from '../vectors';

// The module of shared/algorithms/ranker/network.ts, which describes the network and supplies every declared value and
// imported array. Matrices are row-major, and are padded with zeros to a multiple of 4 rows and columns.

/** A multiple of 8. */
declare const HIDDEN_COUNT: i32;
declare const inputCount: i32;
declare const contextCount: i32;
const weights = importArray<f32>('weights');
const gradients = importArray<f32>('gradients');
const context = importArray<f32>('context');
const inputs = importArray<f32>('inputs');
const hidden = importArray<f32>('hidden');
/** The result of `runForward`, and the argument of `runBackward`. */
const scores = importArray<f32>('scores');
/** (c, 1) · M for the current request: the biases, the output weights and the skip weights. */
const modulation = importArray<f32>('modulation');
const modulationGradient = importArray<f32>('modulationGradient');
const modulationCount = 2 * HIDDEN_COUNT + inputCount;

// The features of the candidates, in one of two formats, and the arrays of their `Standardizer`.
const features = importArray<f32>('features');
const columns = importArray<i32>('columns');
const minimum = importArray<f32>('minimum');
const maximum = importArray<f32>('maximum');
const mean = importArray<f32>('mean');
const inverseDeviation = importArray<f32>('inverseDeviation');

// By row, as in `RankingExample`.
const labels = importArray<f32>('labels');
const multiplicities = importArray<f32>('multiplicities');

/** Sets `inputs` from `rowCount` rows of `features`, each of `stride` multiples of `unit`. */
export function loadFeatures(rowCount: i32, stride: i32, unit: f32): void {
  for (let row = 0; row < rowCount; row++) {
    const values = features.viewFrom<f32>(row * stride);
    for (let input = 0; input < inputCount; input++) {
      const value = min(max(unit * values[columns[input]], minimum[input]), maximum[input]);
      inputs[row * inputCount + input] = (value - mean[input]) * inverseDeviation[input];
    }
  }
}

/** The same for 16-bit features. They are not clamped. */
export function loadQuantizedFeatures(rowCount: i32, stride: i32, unit: f32): void {
  const outputStride = inputCount;
  for (let input = 0; input < inputCount; input += 4) {
    const column0 = columns[input];
    const column1 = columns[input + 1];
    const column2 = columns[input + 2];
    const column3 = columns[input + 3];
    const scale = f32x4.mul(f32x4.splat(unit), inverseDeviation.getVector(input));
    const offset = f32x4.neg(f32x4.mul(mean.getVector(input), inverseDeviation.getVector(input)));
    let values = features.viewFrom<i16>(0);
    let output = inputs.viewFrom<f32>(input);
    for (let row = 0; row < rowCount; row++) {
      const integers = i32x4(values[column0], values[column1], values[column2], values[column3]);
      output.setVector(0, multiplyAdd(offset, f32x4.convert_i32x4_s(integers), scale));
      values = values.viewFrom<i16>(stride);
      output = output.viewFrom<f32>(outputStride);
    }
  }
}

/** Sets `scores` for the first `rowCount` rows of `inputs`. */
export function runForward(rowCount: i32): void {
  const unitCount = HIDDEN_COUNT;
  const paddedRowCount = roundUpToLanes(rowCount);
  modulation.clear(modulationCount);
  const contextWeights = weights.viewFrom<f32>(inputCount * unitCount);
  addWeightedRows(modulation, context, contextWeights, modulationCount, contextCount, modulationCount);
  for (let unit = 0; unit < unitCount; unit += 4) {
    const biases = modulation.getVector(unit);
    for (let row = 0; row < paddedRowCount; row++) hidden.setVector(row * unitCount + unit, biases);
  }
  addProduct(hidden, inputs, inputCount, 1, weights, paddedRowCount, inputCount, unitCount);
  const outputWeights = modulation.viewFrom<f32>(unitCount);
  const skipWeights = modulation.viewFrom<f32>(2 * unitCount);
  for (let row = 0; row < rowCount; row++) {
    const units = hidden.viewFrom<f32>(row * unitCount);
    const rowInputs = inputs.viewFrom<f32>(row * inputCount);
    let sums = f32x4.splat(0);
    for (let unit = 0; unit < unitCount; unit += 4) {
      const activations = f32x4.pmax(f32x4.splat(0), units.getVector(unit));
      units.setVector(unit, activations);
      sums = multiplyAdd(sums, activations, outputWeights.getVector(unit));
    }
    for (let input = 0, end = inputCount; input < end; input += 4) {
      sums = multiplyAdd(sums, rowInputs.getVector(input), skipWeights.getVector(input));
    }
    scores[row] = sumLanes(sums);
  }
}

/** Backward pass of the last `runForward`: adds Σ `scores[r]` × ∂score(r)/∂weight to `gradients`. */
export function runBackward(rowCount: i32): void {
  const unitCount = HIDDEN_COUNT;
  const upstream = scores;
  for (let unit = 0; unit < unitCount; unit += 4) {
    const outputWeights = modulation.getVector(unitCount + unit);
    let biasGradients = f32x4.splat(0);
    let outputGradients = f32x4.splat(0);
    let units = hidden.viewFrom<f32>(unit);
    for (let row = 0; row < rowCount; row++) {
      const activations = units.getVector(0);
      const isActive = f32x4.gt(activations, f32x4.splat(0));
      const unitGradients = v128.and(isActive, f32x4.mul(upstream.getSplat(row), outputWeights));
      biasGradients = f32x4.add(biasGradients, unitGradients);
      outputGradients = multiplyAdd(outputGradients, upstream.getSplat(row), activations);
      units.setVector(0, unitGradients);
      units = units.viewFrom<f32>(unitCount);
    }
    modulationGradient.setVector(unit, biasGradients);
    modulationGradient.setVector(unitCount + unit, outputGradients);
  }
  const paddedRowCount = roundUpToLanes(rowCount);
  for (let row = rowCount; row < paddedRowCount; row++) upstream[row] = 0;
  const skipGradients = modulationGradient.viewFrom<f32>(2 * unitCount);
  skipGradients.clear(inputCount);
  addWeightedRows(skipGradients, upstream, inputs, inputCount, paddedRowCount, inputCount);
  addProduct(gradients, inputs, 1, inputCount, hidden, inputCount, rowCount, unitCount);
  for (let column = 0; column < contextCount; column++) {
    const output = gradients.viewFrom<f32>(inputCount * unitCount + column * modulationCount);
    addScaled(output, context[column], modulationGradient, modulationCount);
  }
}

/** Returns e to the power of each lane, which must be at most 0, with a relative error under 1e-5 down to e^−30. */
function computeExponentials(exponents: v128): v128 {
  // The lower bound keeps gradients out of the slow subnormal range.
  const binaryExponents = f32x4.mul(f32x4.pmax(exponents, f32x4.splat(-30)), f32x4.splat(Mathf.LOG2E));
  const integers = f32x4.nearest(binaryExponents);
  const x = f32x4.mul(f32x4.sub(binaryExponents, integers), f32x4.splat(Mathf.LN2));
  let series = multiplyAdd(f32x4.splat(1.0 / 24), x, f32x4.splat(1.0 / 120));
  series = multiplyAdd(f32x4.splat(1.0 / 6), x, series);
  series = multiplyAdd(f32x4.splat(0.5), x, series);
  series = multiplyAdd(f32x4.splat(1), x, series);
  series = multiplyAdd(f32x4.splat(1), x, series);
  return i32x4.add(series, i32x4.shl(i32x4.trunc_sat_f32x4_s(integers), 23));
}

/**
 * Replaces `scores` by the gradient of the listwise softmax cross-entropy (ListNet; Cao et al., 2007). Each sampled
 * negative counts by its inverse sampling probability (Bengio and Senécal, 2008).
 */
export function convertToLossGradients(rowCount: i32): void {
  const paddedRowCount = roundUpToLanes(rowCount);
  for (let row = rowCount; row < paddedRowCount; row++) {
    scores[row] = scores[0];
    labels[row] = 0;
    multiplicities[row] = 0;
  }
  let maxima = scores.getVector(0);
  for (let row = 4; row < paddedRowCount; row += 4) maxima = f32x4.pmax(maxima, scores.getVector(row));
  maxima = f32x4.pmax(maxima, v128.shuffle<f32>(maxima, maxima, 2, 3, 0, 1));
  maxima = f32x4.pmax(maxima, v128.shuffle<f32>(maxima, maxima, 1, 0, 3, 2));
  let partitions = f32x4.splat(0);
  let labelSums = f32x4.splat(0);
  for (let row = 0; row < paddedRowCount; row += 4) {
    const terms = f32x4.mul(
      multiplicities.getVector(row),
      computeExponentials(f32x4.sub(scores.getVector(row), maxima)),
    );
    scores.setVector(row, terms);
    partitions = f32x4.add(partitions, terms);
    labelSums = f32x4.add(labelSums, labels.getVector(row));
  }
  const scale = f32x4.splat(sumLanes(labelSums) / sumLanes(partitions));
  for (let row = 0; row < paddedRowCount; row += 4) {
    scores.setVector(row, f32x4.sub(f32x4.mul(scale, scores.getVector(row)), labels.getVector(row)));
  }
}

const FIRST_MOMENT_DECAY: f32 = 0.9;
const SECOND_MOMENT_DECAY: f32 = 0.995;
const firstMoments = importArray<f32>('firstMoments');
const secondMoments = importArray<f32>('secondMoments');
/** Each decay to the power of the number of steps. */
let firstDecayPower = 1.0;
let secondDecayPower = 1.0;

function updateMoments(moments: Pointer<f32>, index: i32, decay: f32, values: v128): v128 {
  const previous = moments.getVector(index);
  const updated = multiplyAdd(previous, f32x4.splat(1 - decay), f32x4.sub(values, previous));
  moments.setVector(index, updated);
  return updated;
}

/** Takes a step of Adam with decoupled weight decay (AdamW; Loshchilov and Hutter, 2019), and clears `gradients`. */
export function applyGradients(weightCount: i32, learningRate: f64, weightDecay: f64): void {
  firstDecayPower *= FIRST_MOMENT_DECAY;
  secondDecayPower *= SECOND_MOMENT_DECAY;
  const stepSize = f32x4.splat(f32((learningRate * sqrt(1 - secondDecayPower)) / (1 - firstDecayPower)));
  const retention = f32x4.splat(f32(1 - learningRate * weightDecay));
  for (let index = 0; index < weightCount; index += 4) {
    const values = gradients.getVector(index);
    // The constants keep the moments of an unused weight out of the slow subnormal range.
    const first = updateMoments(firstMoments, index, FIRST_MOMENT_DECAY, f32x4.add(values, f32x4.splat(1e-20)));
    const second = updateMoments(
      secondMoments,
      index,
      SECOND_MOMENT_DECAY,
      multiplyAdd(f32x4.splat(1e-12), values, values),
    );
    const step = f32x4.div(f32x4.mul(stepSize, first), f32x4.sqrt(second));
    weights.setVector(index, f32x4.sub(f32x4.mul(retention, weights.getVector(index)), step));
  }
  gradients.clear(weightCount);
}
