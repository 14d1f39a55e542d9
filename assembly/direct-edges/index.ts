import { DirectRow } from '../direct-row';
import { importArray, Pointer } from '../pointer';
import { addTerms } from '../scatter';
import { candidateScores, neighborRows, selectCandidates } from '../top-neighbors';
import {
  COSINE_CHANNEL,
  channelCount,
  EARLIER_CHANNEL,
  encodeWeight,
  LATER_CHANNEL,
  NEXT_CHANNEL,
  roundWeight,
  SUPPORT_CHANNEL,
  SUPPORT_SCALE,
  WALK_CHANNEL,
} from '../weight-codes';
import { countTransitions, EARLIER, LATER, NEXT, transitionSums } from './transitions';

// The module of shared/algorithms/ranker/direct-edges.ts, which supplies every declared value and imported array.

// The arrays of `InteractionIndex`.
const likeOffsets = importArray<i32>('likeOffsets');
const likedItems = importArray<i32>('likedItems');
const eventOffsets = importArray<i32>('eventOffsets');
const eventUsers = importArray<i32>('eventUsers');
const userWeight = importArray<f32>('userWeight');
const inverseNorm = importArray<f32>('inverseNorm');
const popularityRank = importArray<i32>('popularityRank');

/** By user: the term of `walk`. */
const walkWeight = importArray<f32>('walkWeight');
// By item: the factors of `walk` for its source and its target, and the factor by which targets are selected.
const sourceScale = importArray<f32>('sourceScale');
const targetScale = importArray<f32>('targetScale');
const selectionScale = importArray<f32>('selectionScale');
declare const itemCount: i32;
declare const headSize: i32;
declare const minSupport: i32;
declare const maxDirectCount: i32;

/** 4 values for each item: `SUPPORT`, `WALK`, `COSINE` and 0. All are 0 between rows. */
const userSums = importArray<f32>('userSums');
declare const isOrdered: bool;
/** The items with `minSupport`, and their sums by position. */
const candidates = importArray<i32>('candidates');
const candidateUserSums = importArray<f32>('candidateUserSums');
const candidateTransitionSums = importArray<f32>('candidateTransitionSums');

const row = changetype<DirectRow>(importArray<i32>('row'));

const SUPPORT = 0;
const WALK = 1;
const COSINE = 2;

/** From this many terms for each item, listing every item costs less than tracking those that are touched. */
const DENSE_TERMS_PER_ITEM = 4;

function isDenseRow(source: i32): bool {
  let remainingTerms = DENSE_TERMS_PER_ITEM * itemCount;
  for (let entry = eventOffsets[source], end = eventOffsets[source + 1]; entry < end && remainingTerms > 0; entry++) {
    remainingTerms -= likeOffsets[eventUsers[entry] + 1] - likeOffsets[eventUsers[entry]];
  }
  return remainingTerms <= 0;
}

/** Adds to `userSums`, writes each item that may have a user in common with `source` to `candidates`, and returns their number. */
function countCommonUsers(source: i32): i32 {
  const sums = userSums;
  const touched = candidates;
  const likes = likedItems;
  const isDense = isDenseRow(source);
  let count = 0;
  if (isDense) for (const end = itemCount; count < end; count++) touched[count] = count;
  let previousUser = -1;
  for (let entry = eventOffsets[source], lastEntry = eventOffsets[source + 1]; entry < lastEntry; entry++) {
    const user = eventUsers[entry];
    if (user === previousUser) continue;
    previousUser = user;
    const terms = f32x4(1, walkWeight[user], userWeight[user], 0);
    const end = likeOffsets[user + 1];
    let like = likeOffsets[user];
    if (isDense) {
      addTerms<v128, v128>(sums.viewFrom<v128>(0), likes.viewFrom<i32>(like), end - like, terms);
      continue;
    }
    for (; like < end; like++) {
      const target = likes[like];
      const targetSums = sums.viewFrom<f32>(4 * target);
      touched[count] = target;
      count += i32(targetSums.viewFrom<i32>(0)[SUPPORT] === 0);
      targetSums.setVector(0, f32x4.add(targetSums.getVector(0), terms));
    }
  }
  return count;
}

/** Keeps those of the first `touchedCount` `candidates` that have `minSupport`, clears all sums, and returns the number kept. */
function filterCandidates(touchedCount: i32): i32 {
  const items = candidates;
  const sums = userSums;
  const keptSums = candidateUserSums;
  const minSupportBits = reinterpret<i32>(f32(minSupport));
  const hasTransitions = isOrdered;
  let count = 0;
  for (let position = 0; position < touchedCount; position++) {
    const target = items[position];
    const supportBits = sums.viewFrom<i32>(0)[4 * target + SUPPORT];
    items[count] = target;
    keptSums.setVector(4 * count, sums.getVector(4 * target));
    sums.setVector(4 * target, f32x4.splat(0));
    if (hasTransitions) {
      candidateTransitionSums.setVector(4 * count, transitionSums.getVector(4 * target));
      transitionSums.setVector(4 * target, f32x4.splat(0));
    }
    count += i32(supportBits >= minSupportBits);
  }
  return count;
}

function computeMixture(candidate: i32): f32 {
  const walk = candidateUserSums[4 * candidate + WALK];
  if (!isOrdered) return walk;
  const sums = candidateTransitionSums.viewFrom<f32>(4 * candidate);
  return walk + sums[NEXT] + sums[LATER] + 0.5 * sums[EARLIER];
}

function computeCosine(source: i32, candidate: i32): f32 {
  return candidateUserSums[4 * candidate + COSINE] * (inverseNorm[source] * inverseNorm[candidates[candidate]]);
}

function writeHeadCosines(source: i32, candidateCount: i32, output: Pointer<u8>): void {
  output.clear(headSize);
  for (let candidate = 0; candidate < candidateCount; candidate++) {
    const rank = popularityRank[candidates[candidate]];
    if (rank < headSize) output[rank] = encodeWeight(computeCosine(source, candidate));
  }
}

/** Writes the row of `source` to `row`. */
export function buildRow(source: i32): void {
  if (isOrdered) countTransitions(source);
  const touchedCount = countCommonUsers(source);
  userSums[4 * source + SUPPORT] = 0;
  const candidateCount = filterCandidates(touchedCount);
  for (let candidate = 0; candidate < candidateCount; candidate++) {
    candidateScores[candidate] = computeMixture(candidate) * selectionScale[candidates[candidate]];
  }
  const length = selectCandidates(candidateCount, maxDirectCount, null, null);
  row.headSize = popularityRank[source] < headSize ? headSize : 0;
  row.length = length;
  const codes = row.codes;
  codes.clear(channelCount * length);
  for (let edge = 0; edge < length; edge++) {
    const candidate = neighborRows[edge];
    const scale = sourceScale[source] * targetScale[candidates[candidate]];
    const cosine = computeCosine(source, candidate);
    row.targets[edge] = candidates[candidate];
    row.cosines[edge] = cosine;
    row.scores[edge] = roundWeight(computeMixture(candidate) * scale);
    codes[WALK_CHANNEL * length + edge] = encodeWeight(candidateUserSums[4 * candidate + WALK] * scale);
    codes[COSINE_CHANNEL * length + edge] = encodeWeight(cosine);
    codes[SUPPORT_CHANNEL * length + edge] = encodeWeight(candidateUserSums[4 * candidate + SUPPORT] / SUPPORT_SCALE);
    if (!isOrdered) continue;
    const sums = candidateTransitionSums.viewFrom<f32>(4 * candidate);
    codes[NEXT_CHANNEL * length + edge] = encodeWeight(sums[NEXT] * scale);
    codes[LATER_CHANNEL * length + edge] = encodeWeight(sums[LATER] * scale);
    codes[EARLIER_CHANNEL * length + edge] = encodeWeight(sums[EARLIER] * scale);
  }
  if (row.headSize > 0) writeHeadCosines(source, candidateCount, row.headCosines);
}
