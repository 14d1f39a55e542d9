import { importArray, Pointer } from '../pointer';
import { addToTotals, clearTotals, totals } from '../sparse-accumulator';
import { multiplyAdd } from '../vectors';
import { getSource, Source } from './sources';

// The module of shared/algorithms/ranker/feature-kernel.ts, which supplies every declared value and imported array.

export { selectTopItems } from '../sparse-accumulator';

// The sums of a candidate are in groups of four lanes. Group 0 has the relevance, in lane 0, and the content sums. The
// sums of each other group read the same channel of an edge.
declare const groupCount: i32;
const groupChannels = importArray<i32>('groupChannels');
/** By group and code: the term of each lane, before its weight. */
const groupValues = importArray<f32>('groupValues');
/** By lane: an index into `Source.weights`. */
const laneWeightings = importArray<i32>('laneWeightings');
/** By lane: the feature, or `FEATURE_COUNT` for an unused lane. */
const laneFeatures = importArray<i32>('laneFeatures');
const laneCount = 4 * groupCount;
const CODE_COUNT = 256;

declare const FEATURE_COUNT: i32;
declare const SUM_RESOLUTION: f32;
declare const MIN_SUM_SCALE: f32;
const candidates = importArray<i32>('candidates');
/** By item: 1 + its index in `candidates`, or 0. */
const candidateSlots = importArray<i32>('candidateSlots');
/** By candidate and lane. */
const sums = importArray<f32>('sums');
/** By candidate: the weighted sum of its squared content cosines. */
const contentMatches = importArray<f32>('contentMatches');
/** By lane: the largest sum among the reference candidates. */
const largestSums = importArray<f32>('largestSums');
// Scratch arrays, with a value for each entry of the longest list.
const hitEdges = importArray<i32>('hitEdges');
const hitOffsets = importArray<i32>('hitOffsets');
const squaredScores = importArray<f32>('squaredScores');
/** The candidates whose features `writeSumFeatures` writes. */
const rows = importArray<i32>('rows');
const features = importArray<f32>('features');

/** Sets `totals` to the weighted sums of the squared content cosines. */
export function accumulateContent(sourceCount: i32): void {
  clearTotals();
  for (let index = 0; index < sourceCount; index++) {
    const source = getSource(index);
    if (source.retrievalWeight === 0) continue;
    for (let entry = 0; entry < source.contentLength; entry++) {
      squaredScores[entry] = source.contentScores[entry] * source.contentScores[entry];
    }
    addToTotals(source.contentTargets, squaredScores, source.contentLength, source.retrievalWeight);
  }
}

/** Sets `totals` to the weighted sums of the edges' relevances. */
export function accumulateRelevance(sourceCount: i32): void {
  clearTotals();
  for (let index = 0; index < sourceCount; index++) {
    const source = getSource(index);
    if (source.retrievalWeight > 0)
      addToTotals(source.targets, source.scores, source.edgeCount, source.retrievalWeight);
  }
}

function getGroupWeights(source: Source, group: i32): v128 {
  const weights = source.weights;
  const weightings = laneWeightings.viewFrom<i32>(4 * group);
  return f32x4(weights[weightings[0]], weights[weightings[1]], weights[weightings[2]], weights[weightings[3]]);
}

/** Lists the edges of `source` that lead to a candidate, with the offset of its sums, and returns their number. */
function findHits(source: Source): i32 {
  const targets = source.targets;
  const slots = candidateSlots;
  const edges = hitEdges;
  const offsets = hitOffsets;
  const stride = laneCount;
  let hitCount = 0;
  for (let edge = 0, end = source.edgeCount; edge < end; edge++) {
    const slot = slots[targets[edge]];
    edges[hitCount] = edge;
    offsets[hitCount] = (slot - 1) * stride;
    hitCount += i32(slot !== 0);
  }
  return hitCount;
}

function addGroupTerms(
  output: Pointer<f32>,
  weights: v128,
  values: Pointer<f32>,
  codes: Pointer<u8>,
  hitCount: i32,
): void {
  const edges = hitEdges;
  const offsets = hitOffsets;
  for (let hit = 0; hit < hitCount; hit++) {
    const offset = offsets[hit];
    output.setVector(
      offset,
      multiplyAdd(output.getVector(offset), weights, values.getVector(4 * i32(codes[edges[hit]]))),
    );
  }
}

function addEdgeSums(source: Source): void {
  const hitCount = findHits(source);
  for (let group = 1; group < groupCount; group++) {
    const weights = getGroupWeights(source, group);
    if (!v128.any_true(weights)) continue;
    const codes = source.codes.viewFrom<u8>(groupChannels[group] * source.length);
    addGroupTerms(
      sums.viewFrom<f32>(4 * group),
      weights,
      groupValues.viewFrom<f32>(4 * CODE_COUNT * group),
      codes,
      hitCount,
    );
  }
}

function addContentSums(source: Source): void {
  const weights = getGroupWeights(source, 0);
  for (let entry = 0; entry < source.contentLength; entry++) {
    const candidate = candidateSlots[source.contentTargets[entry]] - 1;
    if (candidate < 0) continue;
    const term = source.contentScores[entry] * source.contentScores[entry];
    const offset = candidate * laneCount;
    sums.setVector(offset, multiplyAdd(sums.getVector(offset), weights, f32x4.splat(term)));
    contentMatches[candidate] += source.retrievalWeight * term;
  }
}

/** Sets `sums`, `contentMatches` and `largestSums`. Call it after `accumulateRelevance`. */
export function computeSums(sourceCount: i32, candidateCount: i32, referenceCount: i32): void {
  const stride = laneCount;
  sums.clear(candidateCount * stride);
  contentMatches.clear(candidateCount);
  for (let candidate = 0; candidate < candidateCount; candidate++) {
    sums[candidate * stride] = totals[candidates[candidate]];
  }
  for (let index = 0; index < sourceCount; index++) {
    addEdgeSums(getSource(index));
    addContentSums(getSource(index));
  }
  for (let lane = 0; lane < stride; lane += 4) {
    let largest = f32x4.splat(0);
    for (let candidate = 0; candidate < referenceCount; candidate++) {
      largest = f32x4.pmax(largest, sums.getVector(candidate * stride + lane));
    }
    largestSums.setVector(lane, largest);
  }
}

/** Returns sign(x) · `approximateLog`(|x|) for each lane x. */
function compressLanes(values: v128): v128 {
  const bits = f32x4.add(f32x4.splat(1), f32x4.abs(values));
  const exponents = f32x4.convert_i32x4_s(i32x4.sub(i32x4.shr_u(bits, 23), i32x4.splat(127)));
  const fractions = f32x4.mul(
    f32x4.convert_i32x4_s(v128.and(bits, i32x4.splat(0x7fffff))),
    f32x4.splat(1 / f32(1 << 23)),
  );
  const logarithms = multiplyAdd(
    exponents,
    fractions,
    multiplyAdd(f32x4.splat(1.3466), f32x4.splat(-0.3466), fractions),
  );
  return v128.or(logarithms, v128.and(values, i32x4.splat(i32.MIN_VALUE)));
}

/** Sets the first `rowCount` rows of `features` to the normalized sums of `rows`, and their other features to 0. */
export function writeSumFeatures(rowCount: i32): void {
  const stride = laneCount;
  const featureCount = FEATURE_COUNT;
  features.clear(rowCount * featureCount);
  // Group 0 is last, since an unused lane overwrites the first feature of the next row.
  for (let lane = stride - 4; lane >= 0; lane -= 4) {
    const scales = f32x4.div(
      f32x4.splat(SUM_RESOLUTION),
      f32x4.add(largestSums.getVector(lane), f32x4.splat(MIN_SUM_SCALE)),
    );
    const column0 = features.viewFrom<f32>(laneFeatures[lane]);
    const column1 = features.viewFrom<f32>(laneFeatures[lane + 1]);
    const column2 = features.viewFrom<f32>(laneFeatures[lane + 2]);
    const column3 = features.viewFrom<f32>(laneFeatures[lane + 3]);
    for (let row = 0, offset = 0; row < rowCount; row++, offset += featureCount) {
      const values = compressLanes(f32x4.mul(scales, sums.getVector(rows[row] * stride + lane)));
      column0[offset] = f32x4.extract_lane(values, 0);
      column1[offset] = f32x4.extract_lane(values, 1);
      column2[offset] = f32x4.extract_lane(values, 2);
      column3[offset] = f32x4.extract_lane(values, 3);
    }
  }
}

/** Converts the first `count` values of `features`, in place, to 16-bit multiples of `unit`. It rounds toward 0. */
export function quantizeFeatures(count: i32, unit: f32): void {
  const values = features;
  const scale = f32x4.splat(1 / unit);
  for (let index = 0; index < count; index += 8) {
    const low = i32x4.trunc_sat_f32x4_s(f32x4.mul(scale, values.getVector(index)));
    const high = i32x4.trunc_sat_f32x4_s(f32x4.mul(scale, values.getVector(index + 4)));
    values.viewFrom<i16>(0).setVector(index, i16x8.narrow_i32x4_s(low, high));
  }
}
