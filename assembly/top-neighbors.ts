import { importArray, Pointer } from './pointer';

// Top-k selection. `getNeighborSelectionLayout` in shared/math/selection-layout.ts sizes the arrays.

/** The input of `selectCandidates`: each candidate's score and row index. */
export const candidateScores = importArray<f32>('candidateScores');
export const candidateRows = importArray<i32>('candidateRows');
/** Its output. */
const neighborScores = importArray<i32>('neighborScores');
export const neighborRows = importArray<i32>('neighborRows');

/** The bits of positive floats are ordered as their values, so scores are compared as integers where that is faster. */
const groupMaxima = importArray<i32>('groupMaxima');
/** A score's bits, then the complement of its row index: one comparison orders by score, and then by lower index. */
const sortKeys = importArray<u64>('sortKeys');

/** The scores that one 64-bit mask covers. */
const MASK_LENGTH = 64;
/** With this many groups for each neighbor, about 1.3 candidates for each neighbor reach the threshold. */
const GROUPS_PER_NEIGHBOR: f32 = 2.5;
/** In float32 bits: a probe is at most a factor of 16 under the upper bound, and the search ends within 0.2%. */
const MAX_PROBE_DISTANCE = 4 << 23;
const THRESHOLD_RESOLUTION = 1 << 14;
const MIN_POSITIVE_BITS = 1;

function roundUpToMask(count: i32): i32 {
  return (count + MASK_LENGTH - 1) & -MASK_LENGTH;
}

/** Writes the largest score at each position modulo `groupCount` to `groupMaxima`. Returns the bits of the largest of all. */
function computeGroupMaxima(count: i32, groupCount: i32): i32 {
  const scores = candidateScores;
  const maxima = groupMaxima;
  let largest = i32x4.splat(0);
  for (let group = 0; group < groupCount; group += 16) {
    let a = i32x4.splat(0);
    let b = a;
    let c = a;
    let d = a;
    for (let position = group; position < count; position += groupCount) {
      const address = scores.getAddress(position);
      a = f32x4.pmax(a, v128.load(address));
      b = f32x4.pmax(b, v128.load(address, 16));
      c = f32x4.pmax(c, v128.load(address, 32));
      d = f32x4.pmax(d, v128.load(address, 48));
    }
    maxima.setVector(group, a);
    maxima.setVector(group + 4, b);
    maxima.setVector(group + 8, c);
    maxima.setVector(group + 12, d);
    largest = i32x4.max_s(largest, i32x4.max_s(i32x4.max_s(a, b), i32x4.max_s(c, d)));
  }
  largest = i32x4.max_s(largest, v128.shuffle<i32>(largest, largest, 2, 3, 0, 1));
  return max(i32x4.extract_lane(largest, 0), i32x4.extract_lane(largest, 1));
}

/** Returns the number of groups whose maximum is at least `bits`. */
function countGroupsFrom(bits: i32, groupCount: i32): i32 {
  const bound = i32x4.splat(bits - 1);
  let total = i32x4.splat(0);
  for (
    let address = groupMaxima.getAddress(0), end = groupMaxima.getAddress(groupCount);
    address < end;
    address += 64
  ) {
    const first = i32x4.add(i32x4.gt_s(v128.load(address), bound), i32x4.gt_s(v128.load(address, 16), bound));
    const second = i32x4.add(i32x4.gt_s(v128.load(address, 32), bound), i32x4.gt_s(v128.load(address, 48), bound));
    total = i32x4.sub(total, i32x4.add(first, second));
  }
  total = i32x4.add(total, v128.shuffle<i32>(total, total, 2, 3, 0, 1));
  return i32x4.extract_lane(total, 0) + i32x4.extract_lane(total, 1);
}

/** Returns a positive lower bound of the `limit`-th score: one that the maxima of `limit` groups reach, by bisection. */
function findThreshold(count: i32, limit: i32): f32 {
  const groupCount = min(count, roundUpToMask(i32(GROUPS_PER_NEIGHBOR * f32(limit))));
  let high = computeGroupMaxima(count, groupCount) + 1;
  let low = MIN_POSITIVE_BITS;
  let lowCount = countGroupsFrom(low, groupCount);
  while (lowCount > limit + (limit >> 4) && high - low > THRESHOLD_RESOLUTION) {
    const probe = high - min((high - low) >> 1, MAX_PROBE_DISTANCE);
    const probeCount = countGroupsFrom(probe, groupCount);
    const isReached = probeCount >= limit;
    low = select(probe, low, isReached);
    lowCount = select(probeCount, lowCount, isReached);
    high = select(high, probe, isReached);
  }
  return reinterpret<f32>(low);
}

/** Returns a bit for each of the 16 scores at `address` that is at least `bound`. */
function compareSixteen(address: usize, bound: v128): u64 {
  const first = i16x8.narrow_i32x4_s(f32x4.ge(v128.load(address), bound), f32x4.ge(v128.load(address, 16), bound));
  const second = i16x8.narrow_i32x4_s(f32x4.ge(v128.load(address, 32), bound), f32x4.ge(v128.load(address, 48), bound));
  return u64(i8x16.bitmask(i8x16.narrow_i16x8_s(first, second)));
}

/** Writes the key of each candidate that reaches `threshold` to `sortKeys`, and returns their number. */
function collectKeys(count: i32, threshold: f32, labels: Pointer<i32> | null, rowsByLabel: Pointer<i32> | null): i32 {
  const scores = candidateScores.viewFrom<u32>(0);
  const keys = sortKeys;
  const bound = f32x4.splat(threshold);
  let keyCount = 0;
  for (let start = 0; start < count; start += MASK_LENGTH) {
    const address = scores.getAddress(start);
    let mask =
      compareSixteen(address, bound) |
      (compareSixteen(address + 64, bound) << 16) |
      (compareSixteen(address + 128, bound) << 32) |
      (compareSixteen(address + 192, bound) << 48);
    for (; mask !== 0; mask &= mask - 1) keys[keyCount++] = u64(start) + ctz(mask);
  }
  // In a loop with no unpredictable branch, the cache misses of `rowsByLabel` overlap.
  for (let key = 0; key < keyCount; key++) {
    const position = i32(keys[key]);
    const label = labels ? labels[position] : position;
    keys[key] = (u64(scores[position]) << 32) | u64(u32(~(rowsByLabel ? rowsByLabel[label] : label)));
  }
  return keyCount;
}

/** Quickselect: moves the `limit` largest keys into a prefix of at most `maxLength`, and returns its length. */
function partitionKeys(keyCount: i32, limit: i32, maxLength: i32): i32 {
  const keys = sortKeys;
  let start = 0;
  let end = keyCount;
  for (let random: u32 = 0x9e3779b9; end > maxLength; random = random * 1664525 + 1013904223) {
    const pivotPosition = start + i32((u64(random) * u64(end - start)) >> 32);
    const pivot = keys[pivotPosition];
    keys[pivotPosition] = keys[end - 1];
    let split = start;
    for (let position = start; position < end - 1; position++) {
      const key = keys[position];
      keys[position] = keys[split];
      keys[split] = key;
      split += i32(key > pivot);
    }
    keys[end - 1] = keys[split];
    keys[split] = pivot;
    if (split >= limit) end = split;
    else if (split === limit - 1) end = limit;
    else start = split + 1;
  }
  return end;
}

/**
 * Sorts the even and the odd keys, each in descending order, with Batcher's merge exchange network. It has no
 * data-dependent branch. The keys are compared as float64 values, which have vector minimum and maximum instructions.
 */
function sortLanes(vectorCount: i32): void {
  if (vectorCount < 2) return;
  const first = sortKeys.getAddress(0);
  const byteCount = usize(vectorCount) << 4;
  const topStride = usize(16) << (31 - clz(vectorCount - 1));
  for (let stride = topStride; stride >= 16; stride >>= 1) {
    let phase: usize = 0;
    for (let span = topStride, distance = stride; ; span >>= 1) {
      const lower = first + phase;
      const upper = lower + distance;
      // `offset` takes each multiple of 16 that has the bit `stride` clear.
      for (let offset: usize = 0; offset + phase + distance < byteCount; offset = ((offset | stride) + 16) & ~stride) {
        const a = v128.load(lower + offset);
        const b = v128.load(upper + offset);
        v128.store(lower + offset, f64x2.pmax(a, b));
        v128.store(upper + offset, f64x2.pmin(a, b));
      }
      if (span === stride) break;
      distance = span - stride;
      phase = stride;
    }
  }
}

/** Merges the sorted even and odd keys, which each end with 0, into the first `length` neighbors. */
function mergeLanes(length: i32): void {
  const scores = neighborScores;
  const rows = neighborRows;
  let even = sortKeys.getAddress(0);
  let odd = even + 8;
  for (let rank = 0; rank < length; rank++) {
    const evenKey = load<u64>(even);
    const oddKey = load<u64>(odd);
    const key = select(evenKey, oddKey, evenKey > oddKey);
    const step = usize(evenKey > oddKey) << 4;
    even += step;
    odd += step ^ 16;
    scores[rank] = i32(key >> 32);
    rows[rank] = ~i32(key);
  }
}

/**
 * Writes the `limit` highest positive scores of `count` candidates to the output, in descending order with ties to the
 * lower row index, and returns their number. The row index at a position is `rowsByLabel[labels[position]]`, where
 * null is the identity.
 */
export function selectCandidates(
  count: i32,
  limit: i32,
  labels: Pointer<i32> | null,
  rowsByLabel: Pointer<i32> | null,
): i32 {
  for (let offset = 0; offset < MASK_LENGTH; offset += 4) candidateScores.setVector(count + offset, i32x4.splat(0));
  const maxSortLength = limit + (limit >> 1) + 8;
  const threshold =
    count > limit + (limit >> 2) ? findThreshold(roundUpToMask(count), limit) : reinterpret<f32>(MIN_POSITIVE_BITS);
  const keyCount = partitionKeys(collectKeys(count, threshold, labels, rowsByLabel), limit, maxSortLength);
  sortKeys.setVector(keyCount, i32x4.splat(0));
  sortKeys[keyCount + 2] = 0;
  sortLanes((keyCount + 1) >> 1);
  const length = min(limit, keyCount);
  mergeLanes(length);
  return length;
}
