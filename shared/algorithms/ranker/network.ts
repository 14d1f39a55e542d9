import { instantiateWasm, roundUpToLanes } from '../../math/wasm-instance.ts';

export const HIDDEN_COUNT = 24;
/** Scales the standardized context, so that it modulates the network more slowly than the other weights learn. */
const CONTEXT_GAIN = 0.15;

/** Selects the columns that varied in training, clamps each to its training range, and standardizes it. */
export interface Standardizer {
  columns: Int32Array;
  minimum: Float32Array;
  maximum: Float32Array;
  mean: Float32Array;
  inverseDeviation: Float32Array;
}

export interface NetworkParameters {
  features: Standardizer;
  context: Standardizer;
  /** W, row-major by input; then M, with one row per context column and a last row of constants. */
  weights: Float32Array;
}

/** Returns the length of `NetworkParameters.weights`. */
export function getWeightCount(featureCount: number, contextCount: number): number {
  const inputCount = roundUpToLanes(featureCount);
  return inputCount * HIDDEN_COUNT + (contextCount + 1) * (2 * HIDDEN_COUNT + inputCount);
}

/** Instantiates assembly/network, for up to `maxRowCount` rows of `stride` features. */
function instantiateNetwork({ features, context, weights }: NetworkParameters, stride: number, maxRowCount: number) {
  const rowCount = roundUpToLanes(maxRowCount);
  const inputCount = roundUpToLanes(features.columns.length);
  const contextCount = roundUpToLanes(context.columns.length + 1);
  const modulation = [Float32Array, 2 * HIDDEN_COUNT + inputCount] as const;
  const byWeight = [Float32Array, getWeightCount(inputCount, contextCount - 1)] as const;
  const byRow = [Float32Array, rowCount] as const;
  // The arrays of `features` are followed by zeros, so each padded input is 0.
  const layout = {
    ...features,
    weights: byWeight,
    gradients: byWeight,
    firstMoments: byWeight,
    secondMoments: byWeight,
    context: [Float32Array, contextCount],
    modulation,
    modulationGradient: modulation,
    features: [Float32Array, rowCount * stride],
    inputs: [Float32Array, rowCount * inputCount],
    hidden: [Float32Array, rowCount * HIDDEN_COUNT],
    scores: byRow,
    labels: byRow,
    multiplicities: byRow,
  } as const;
  const instance = instantiateWasm('network', layout, { HIDDEN_COUNT, inputCount, contextCount });
  instance.arrays.weights.set(weights);
  return instance;
}

/** The candidates of a request, with 16-bit features. `RankingExample` describes the fields. */
export interface LabeledCandidates {
  context: Float32Array;
  features: Int16Array;
  labels: Float32Array;
  multiplicities: Float32Array;
}

/**
 * A perceptron with one hidden layer and a linear skip connection, conditioned on the request in the manner of FiLM
 * (Perez et al., 2018). For candidate features x and request features c:
 *
 *     (bias, outputWeights, skipWeights) = (c, 1) · M
 *     score = outputWeights · relu(x · W + bias) + skipWeights · x
 */
export class RankingNetwork {
  /** A working copy of `parameters.weights`, which training updates in place. */
  readonly weights: Float32Array;
  /** The sum over the calls of `addGradients` since the last `applyGradients`. */
  readonly gradients: Float32Array;
  readonly maxRowCount: number;
  private readonly stride: number;
  private readonly contextStandardizer: Standardizer;
  private readonly wasm: ReturnType<typeof instantiateNetwork>;
  private readonly quantizedFeatures: Int16Array;

  /** Each call takes up to `maxRowCount` candidates, each of `stride` features. */
  constructor(parameters: NetworkParameters, stride: number, maxRowCount: number) {
    this.maxRowCount = maxRowCount;
    this.stride = stride;
    this.contextStandardizer = parameters.context;
    this.wasm = instantiateNetwork(parameters, stride, maxRowCount);
    const { weights, gradients, features } = this.wasm.arrays;
    this.weights = weights.subarray(0, parameters.weights.length);
    this.gradients = gradients.subarray(0, parameters.weights.length);
    this.quantizedFeatures = new Int16Array(features.buffer, features.byteOffset, features.length);
  }

  /** Returns the scores of the first `count` rows of `features`, which are multiples of `featureUnit`. */
  computeScores(
    features: Float32Array | Int16Array,
    count: number,
    context: Float32Array,
    featureUnit = 1,
  ): Float64Array {
    const { exports, arrays } = this.wasm;
    arrays.features.set(features.subarray(0, count * this.stride));
    exports.loadFeatures(count, this.stride, featureUnit);
    this.loadContext(context);
    exports.runForward(count);
    return new Float64Array(arrays.scores.subarray(0, count));
  }

  /** Adds the gradient of the listwise loss to `gradients`. `featureUnit` is the value of a feature of 1. */
  addGradients({ context, features, labels, multiplicities }: LabeledCandidates, featureUnit: number): void {
    const { exports, arrays } = this.wasm;
    this.quantizedFeatures.set(features);
    arrays.labels.set(labels);
    arrays.multiplicities.set(multiplicities);
    exports.loadQuantizedFeatures(labels.length, this.stride, featureUnit);
    this.loadContext(context);
    exports.runForward(labels.length);
    exports.convertToLossGradients(labels.length);
    exports.runBackward(labels.length);
  }

  /** Takes one step of AdamW against `gradients`, and resets them to 0. */
  applyGradients(learningRate: number, weightDecay: number): void {
    this.wasm.exports.applyGradients(this.weights.length, learningRate, weightDecay);
  }

  private loadContext(values: Float32Array): void {
    const { columns, minimum, maximum, mean, inverseDeviation } = this.contextStandardizer;
    const { context } = this.wasm.arrays;
    for (let index = 0; index < columns.length; index++) {
      const value = Math.min(Math.max(values[columns[index]], minimum[index]), maximum[index]);
      context[index] = CONTEXT_GAIN * (value - mean[index]) * inverseDeviation[index];
    }
    context[columns.length] = 1;
  }
}
