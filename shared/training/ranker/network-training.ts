import { CONTEXT_COUNT, FEATURE_COUNT } from '../../algorithms/ranker/features.ts';
import {
  getWeightCount,
  HIDDEN_COUNT,
  type NetworkParameters,
  RankingNetwork,
  type Standardizer,
} from '../../algorithms/ranker/network.ts';
import { RELEVANCE_FEATURE } from '../../algorithms/ranker/sum-layout.ts';
import { createRandom, type Random, shuffle } from '../../math/random.ts';
import { roundUpToLanes } from '../../math/wasm-instance.ts';
import { FEATURE_UNIT, type RankingExample } from './examples.ts';

const MAX_EPOCHS = 16;
const MAX_BATCH_SIZE = 32;
const LEARNING_RATE = 0.006;
const WEIGHT_DECAY = 0.1;
/** Batches are smaller where that is needed for this many updates. */
const MIN_UPDATES = 6000;
const PROGRESS_INTERVAL = 1024;
const MAX_STANDARDIZER_EXAMPLES = 2000;
/** Limits the gain of a column that is nearly constant. */
const MIN_DEVIATION = 0.25;

/** Fits a `Standardizer` to row-major matrices with `columnCount` columns, whose entries are multiples of `unit`. */
function fitStandardizer(matrices: (Float32Array | Int16Array)[], columnCount: number, unit = 1): Standardizer {
  const sums = new Float64Array(columnCount);
  const squares = new Float64Array(columnCount);
  const minimum = new Float64Array(columnCount).fill(Number.POSITIVE_INFINITY);
  const maximum = new Float64Array(columnCount).fill(Number.NEGATIVE_INFINITY);
  let rowCount = 0;
  for (const matrix of matrices) {
    for (let index = 0; index < matrix.length; rowCount++) {
      for (let column = 0; column < columnCount; column++) {
        const value = unit * matrix[index++];
        sums[column] += value;
        squares[column] += value * value;
        if (value < minimum[column]) minimum[column] = value;
        if (value > maximum[column]) maximum[column] = value;
      }
    }
  }
  const columns = Int32Array.from(sums.keys().filter((column) => maximum[column] > minimum[column]));
  const getVariance = (column: number): number => squares[column] / rowCount - (sums[column] / rowCount) ** 2;
  return {
    columns,
    minimum: Float32Array.from(columns, (column) => minimum[column]),
    maximum: Float32Array.from(columns, (column) => maximum[column]),
    mean: Float32Array.from(columns, (column) => sums[column] / rowCount),
    inverseDeviation: Float32Array.from(columns, (column) => Math.max(getVariance(column), MIN_DEVIATION ** 2) ** -0.5),
  };
}

/** Starts near the retrieval score: small random hidden units, and a skip weight of 1 on that feature. */
function initializeWeights(weights: Float32Array, features: Standardizer, random: Random): void {
  const inputCount = roundUpToLanes(features.columns.length);
  const range = Math.sqrt(3 / inputCount);
  for (let index = 0; index < inputCount * HIDDEN_COUNT; index++) weights[index] = range * (2 * random() - 1);
  const skipOffset = weights.length - inputCount;
  for (let unit = 0; unit < HIDDEN_COUNT; unit++) weights[skipOffset - HIDDEN_COUNT + unit] = unit % 2 ? 0.05 : -0.05;
  if (features.columns.includes(RELEVANCE_FEATURE))
    weights[skipOffset + features.columns.indexOf(RELEVANCE_FEATURE)] = 1;
}

/**
 * Trains a `RankingNetwork` on `examples`, which must not be empty, for `maxRowVisits` candidate rows or `MAX_EPOCHS`,
 * whichever is less. It is deterministic.
 */
export function trainNetwork(
  examples: readonly RankingExample[],
  maxRowVisits: number,
  onProgress: (fraction: number) => void,
): NetworkParameters {
  const random = createRandom(0);
  const order = shuffle([...examples], random);
  const features = fitStandardizer(
    order.slice(0, MAX_STANDARDIZER_EXAMPLES).map((example) => example.features),
    FEATURE_COUNT,
    FEATURE_UNIT,
  );
  const context = fitStandardizer(
    order.map((example) => example.context),
    CONTEXT_COUNT,
  );
  const weights = new Float32Array(getWeightCount(features.columns.length, context.columns.length));
  initializeWeights(weights, features, random);
  const maxRowCount = examples.reduce((largest, { labels }) => Math.max(largest, labels.length), 0);
  const network = new RankingNetwork({ features, context, weights }, FEATURE_COUNT, maxRowCount);
  const rowCount = examples.reduce((sum, { labels }) => sum + labels.length, 0);
  const visitCount = Math.ceil(order.length * Math.min(MAX_EPOCHS, maxRowVisits / rowCount));
  const batchSize = Math.min(MAX_BATCH_SIZE, Math.ceil(visitCount / MIN_UPDATES));
  for (let visit = 0; visit < visitCount; visit++) {
    if (visit % order.length === 0) shuffle(order, random);
    if (visit % PROGRESS_INTERVAL === 0) onProgress(visit / visitCount);
    network.addGradients(order[visit % order.length], FEATURE_UNIT);
    if ((visit + 1) % batchSize === 0) network.applyGradients(LEARNING_RATE * (1 - visit / visitCount), WEIGHT_DECAY);
  }
  return { features, context, weights: network.weights.slice() };
}
