import { CONTEXT_COUNT, FEATURE_COUNT } from '../algorithms/ranker/features.ts';
import { getWeightCount, type Standardizer } from '../algorithms/ranker/network.ts';
import type { RankerParameters } from '../algorithms/ranker/scoring.ts';

/** Increment it whenever a channel, a statistic, a feature or the network's shape changes. */
const RANKER_VERSION = 1;

// The format is a sequence of little-endian 32-bit floats:
//   version, isOrdered, typicalGap, contentGain, linear.relevance, linear.popularity, linear.repeat, hasNetwork
// and, with a network, the feature standardizer, the context standardizer and the weights. A standardizer is its
// column count, then `columns`, `minimum`, `maximum`, `mean` and `inverseDeviation`.

function flattenStandardizer({ columns, minimum, maximum, mean, inverseDeviation }: Standardizer): number[] {
  return [columns.length, ...columns, ...minimum, ...maximum, ...mean, ...inverseDeviation];
}

/** Serializes the ranker's parameters, in at most 32 kB. */
export function encodeRanker({ isOrdered, typicalGap, contentGain, linear, network }: RankerParameters): Uint8Array {
  const header = [
    RANKER_VERSION,
    Number(isOrdered),
    typicalGap,
    contentGain,
    linear.relevance,
    linear.popularity,
    linear.repeat,
  ];
  const values = network
    ? [
        ...header,
        1,
        ...flattenStandardizer(network.features),
        ...flattenStandardizer(network.context),
        ...network.weights,
      ]
    : [...header, 0];
  const view = new DataView(new ArrayBuffer(4 * values.length));
  for (const [index, value] of values.entries()) view.setFloat32(4 * index, value, true);
  return new Uint8Array(view.buffer);
}

/** Throws a `RangeError` if `bytes` is truncated, is inconsistent, or has another version. */
export function decodeRanker(bytes: Uint8Array): RankerParameters {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  let position = 0;
  const readFloats = (length: number): Float32Array =>
    Float32Array.from({ length }, () => view.getFloat32(4 * position++, true));
  const readStandardizer = (maxColumns: number): Standardizer => {
    const [length] = readFloats(1);
    if (!(length <= maxColumns)) throw new RangeError(`Ranker has ${length} columns: expected at most ${maxColumns}`);
    const columns = Int32Array.from(readFloats(length));
    const [minimum, maximum, mean, inverseDeviation] = Array.from({ length: 4 }, () => readFloats(length));
    return { columns, minimum, maximum, mean, inverseDeviation };
  };
  const [version, isOrdered, typicalGap, contentGain, relevance, popularity, repeat, hasNetwork] = readFloats(8);
  if (version !== RANKER_VERSION)
    throw new RangeError(`Unsupported ranker version ${version}: expected ${RANKER_VERSION}`);
  const parameters: RankerParameters = {
    isOrdered: isOrdered === 1,
    typicalGap,
    contentGain,
    linear: { relevance, popularity, repeat },
  };
  if (hasNetwork) {
    const features = readStandardizer(FEATURE_COUNT);
    const context = readStandardizer(CONTEXT_COUNT);
    const weights = readFloats(getWeightCount(features.columns.length, context.columns.length));
    parameters.network = { features, context, weights };
  }
  if (4 * position !== bytes.length) throw new RangeError(`Ranker has ${bytes.length} bytes: expected ${4 * position}`);
  return parameters;
}
