import { CHANNEL, getChannelCount, SIGNED_WEIGHTS, WEIGHTS } from './edges.ts';
import { isWeightingUsed, WEIGHTING, WEIGHTING_COUNT } from './sources.ts';

// The features that are sums over the sources of a request. Their order is part of the stored format.

const ONES = WEIGHTS.map(() => 1);
const ROOTS = WEIGHTS.map(Math.sqrt);
const SQUARES = WEIGHTS.map((weight) => weight ** 2);
const SIGNED_ROOTS = SIGNED_WEIGHTS.map((weight) => Math.sign(weight) * Math.sqrt(Math.abs(weight)));
const SIGNED_SQUARES = SIGNED_WEIGHTS.map((weight) => weight * Math.abs(weight));
/** A sum of these approximates the largest weight. */
const FOURTH_POWERS = WEIGHTS.map((weight) => (4 * weight) ** 4);

/** The feature Σ over sources of `weights[weighting]` × `values[the edge's code in channel]`. */
type EdgeSum = readonly [weighting: number, channel: number, values: Float32Array];

export const EDGE_SUMS: readonly EdgeSum[] = [
  [WEIGHTING.uniform, CHANNEL.walk, WEIGHTS],
  [WEIGHTING.uniform, CHANNEL.walk, ROOTS],
  [WEIGHTING.uniform, CHANNEL.cosine, WEIGHTS],
  [WEIGHTING.uniform, CHANNEL.cosine, SQUARES],
  [WEIGHTING.uniform, CHANNEL.ridge, SIGNED_WEIGHTS],
  [WEIGHTING.uniform, CHANNEL.ridge, SIGNED_SQUARES],
  [WEIGHTING.uniform, CHANNEL.indirect, WEIGHTS],
  [WEIGHTING.uniform, CHANNEL.walk, ONES],
  [WEIGHTING.evidence, CHANNEL.ridge, SIGNED_WEIGHTS],
  [WEIGHTING.evidence, CHANNEL.walk, WEIGHTS],
  [WEIGHTING.recent, CHANNEL.ridge, SIGNED_WEIGHTS],
  [WEIGHTING.recent, CHANNEL.later, WEIGHTS],
  [WEIGHTING.disliked, CHANNEL.cosine, WEIGHTS],
  [WEIGHTING.slow, CHANNEL.next, WEIGHTS],
  [WEIGHTING.slow, CHANNEL.later, ROOTS],
  [WEIGHTING.slow, CHANNEL.earlier, WEIGHTS],
  [WEIGHTING.slow, CHANNEL.cosine, WEIGHTS],
  [WEIGHTING.slow, CHANNEL.indirect, WEIGHTS],
  [WEIGHTING.fast, CHANNEL.next, ROOTS],
  [WEIGHTING.fast, CHANNEL.later, WEIGHTS],
  [WEIGHTING.fast, CHANNEL.earlier, ROOTS],
  [WEIGHTING.fast, CHANNEL.walk, WEIGHTS],
  [WEIGHTING.fast, CHANNEL.indirect, ROOTS],
  [WEIGHTING.last, CHANNEL.next, WEIGHTS],
  [WEIGHTING.last, CHANNEL.later, WEIGHTS],
  [WEIGHTING.last, CHANNEL.earlier, WEIGHTS],
  [WEIGHTING.last, CHANNEL.cosine, WEIGHTS],
  [WEIGHTING.last, CHANNEL.indirect, WEIGHTS],
  [WEIGHTING.last, CHANNEL.support, WEIGHTS],
  [WEIGHTING.previous, CHANNEL.next, WEIGHTS],
  [WEIGHTING.previous, CHANNEL.later, WEIGHTS],
  [WEIGHTING.unordered, CHANNEL.ridge, SIGNED_ROOTS],
  [WEIGHTING.unordered, CHANNEL.cosine, FOURTH_POWERS],
  [WEIGHTING.unordered, CHANNEL.support, WEIGHTS],
  [WEIGHTING.rare, CHANNEL.ridge, SIGNED_WEIGHTS],
  [WEIGHTING.rare, CHANNEL.cosine, WEIGHTS],
  [WEIGHTING.rare, CHANNEL.indirect, ROOTS],
  [WEIGHTING.isolated, CHANNEL.ridge, SIGNED_WEIGHTS],
  [WEIGHTING.isolated, CHANNEL.cosine, WEIGHTS],
  [WEIGHTING.isolated, CHANNEL.indirect, WEIGHTS],
];
/** The weightings under which squared content cosines are summed. There must be three. */
const CONTENT_SUMS = [WEIGHTING.uniform, WEIGHTING.recent, WEIGHTING.last];

/** The retrieval score, normalized like every sum. */
export const RELEVANCE_FEATURE = 0;
export const EDGE_SUM_OFFSET = 1;
const CONTENT_SUM_OFFSET = EDGE_SUM_OFFSET + EDGE_SUMS.length;
export const SUM_COUNT = CONTENT_SUM_OFFSET + CONTENT_SUMS.length;

const LANES_PER_GROUP = 4;
/** The index of a weight that is always 0. */
const NO_WEIGHTING = WEIGHTING_COUNT;

/**
 * Assigns the sums that can be nonzero to the lanes of vectors, and returns the arrays by which assembly/features reads
 * them. Unused lanes have the feature `featureCount`.
 */
export function createSumLayout(isOrdered: boolean, featureCount: number) {
  const edgeSums = EDGE_SUMS.map(([weighting, channel, values], index) => ({
    weighting,
    channel,
    values,
    feature: EDGE_SUM_OFFSET + index,
  })).filter(({ weighting, channel }) => isWeightingUsed(weighting, isOrdered) && channel < getChannelCount(isOrdered));
  // A group is skipped if all its weights are 0, so the rarest weighting is last.
  edgeSums.sort((a, b) => Number(a.weighting === WEIGHTING.disliked) - Number(b.weighting === WEIGHTING.disliked));
  const groups = [...Map.groupBy(edgeSums, ({ channel }) => channel).values()].flatMap((sums) =>
    Array.from({ length: Math.ceil(sums.length / LANES_PER_GROUP) }, () => sums.splice(0, LANES_PER_GROUP)),
  );
  const laneCount = LANES_PER_GROUP * (1 + groups.length);
  const layout = {
    groupChannels: Int32Array.of(0, ...groups.map(([{ channel }]) => channel)),
    groupValues: new Float32Array(laneCount * WEIGHTS.length),
    laneWeightings: new Int32Array(laneCount).fill(NO_WEIGHTING),
    laneFeatures: new Int32Array(laneCount).fill(featureCount),
  };
  layout.laneWeightings.set(CONTENT_SUMS, 1);
  layout.laneFeatures.set([RELEVANCE_FEATURE, ...CONTENT_SUMS.keys().map((index) => CONTENT_SUM_OFFSET + index)]);
  for (const [index, group] of groups.entries()) {
    const firstLane = LANES_PER_GROUP * (1 + index);
    for (const [lane, { weighting, values, feature }] of group.entries()) {
      layout.laneWeightings[firstLane + lane] = weighting;
      layout.laneFeatures[firstLane + lane] = feature;
      for (let code = 0; code < values.length; code++) {
        layout.groupValues[firstLane * values.length + LANES_PER_GROUP * code + lane] = values[code];
      }
    }
  }
  return layout;
}
