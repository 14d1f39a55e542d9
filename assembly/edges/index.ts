import { DirectRow } from '../direct-row';
import { importArray, Pointer } from '../pointer';
import { addToTotals, clearTotals, selectTopItems, totals } from '../sparse-accumulator';
import { neighborRows } from '../top-neighbors';
import {
  channelCount,
  encodeSignedWeight,
  encodeWeight,
  INDIRECT_CHANNEL,
  RIDGE_CHANNEL,
  roundWeight,
  SIGNED_WEIGHTS,
  WEIGHTS,
} from '../weight-codes';
import { clearCosines, getCosineRow, MAX_REGRESSORS, solveRidge } from './ridge-solver';
import { getDirectRow, prefetchDirectRows } from './row-cache';

// The module of shared/algorithms/ranker/edge-builder.ts, which supplies every declared value and imported array.

export { getDirectRow };

declare const MAX_INTERMEDIATES: i32;
declare const INDIRECT_RELEVANCE: f32;
declare const ridgeRelevance: f32;
declare const ridgePenalty: f32;
declare const minRowLength: i32;
const userCounts = importArray<i32>('userCounts');
const inverseNorm = importArray<f32>('inverseNorm');
/** A copy of the source's row, since reading another row can evict it. */
const sourceRow = changetype<DirectRow>(importArray<u8>('sourceRow'));
const sourceCodes = importArray<u8>('sourceCodes');
/** The result of `buildRow`: the `index`, `score` and `codes` of an `EdgeRow`, back to back. */
const output = importArray<i32>('output');
/** By item: 1 + its position among the regressors of the current row, or 0. */
const regressorSlots = importArray<u8>('regressorSlots');
/** By item: the sum over the paths of two edges. It is valid only for the targets of `sourceRow`. */
const directPathSums = importArray<f32>('directPathSums');

const headPositions = changetype<Pointer<i32>>(memory.data(4 * MAX_REGRESSORS, 16));
const headRanks = changetype<Pointer<i32>>(memory.data(4 * MAX_REGRESSORS, 16));

function addDirectPaths(targets: Pointer<i32>, scores: Pointer<f32>, count: i32, weight: f32): void {
  const sums = directPathSums;
  for (let edge = 0; edge < count; edge++) sums[targets[edge]] += weight * scores[edge];
}

function copyCosines(targets: Pointer<i32>, cosines: Pointer<f32>, count: i32, cosineRow: Pointer<f32>): void {
  const slots = regressorSlots;
  const bySlot = cosineRow.viewFrom<f32>(-1);
  for (let edge = 0; edge < count; edge++) bySlot[slots[targets[edge]]] = cosines[edge];
}

function copyHeadCosines(codes: Pointer<u8>, headCount: i32, cosineRow: Pointer<f32>): void {
  const weights = WEIGHTS;
  for (let head = 0; head < headCount; head++) cosineRow[headPositions[head]] = weights[codes[headRanks[head]]];
}

/**
 * Reads the rows of the first `size` targets of `sourceRow`, so that no user is read again. Their cosines fill the
 * solver's matrix. The products of the scores along paths of two edges go to `totals` if `isExtended`, and otherwise to
 * `directPathSums`.
 */
function readNeighborRows(size: i32, isExtended: bool): void {
  const targets = sourceRow.targets;
  prefetchDirectRows(targets, size, MAX_INTERMEDIATES);
  clearTotals();
  clearCosines(size);
  for (let edge = 0; edge < sourceRow.length; edge++) directPathSums[targets[edge]] = 0;
  for (let position = 0; position < size; position++) regressorSlots[targets[position]] = u8(position + 1);
  for (let position = 0, headCount = 0; position < size; position++) {
    const row = getDirectRow(targets[position]);
    if (position < MAX_INTERMEDIATES) {
      if (isExtended) addToTotals(row.targets, row.scores, row.length, sourceRow.scores[position]);
      else addDirectPaths(row.targets, row.scores, row.length, sourceRow.scores[position]);
    }
    if (row.headSize === 0) {
      copyCosines(row.targets, row.cosines, row.length, getCosineRow(position));
      continue;
    }
    // The cosine with an item outside the head comes from that item's row, which is more likely to hold it.
    copyHeadCosines(row.headCosines, headCount, getCosineRow(position));
    headPositions[headCount] = position;
    headRanks[headCount++] = row.popularityRank;
  }
  for (let position = 0; position < size; position++) regressorSlots[targets[position]] = 0;
}

/** Writes the best targets of paths that are not yet in the row to `neighborRows`, and returns their number. */
function selectIndirectTargets(source: i32): i32 {
  for (let edge = 0; edge < sourceRow.length; edge++) {
    const target = sourceRow.targets[edge];
    directPathSums[target] = totals[target];
    totals[target] = 0;
  }
  totals[source] = 0;
  return selectTopItems(minRowLength - sourceRow.length);
}

/** Regresses `source` on its first `size` targets, which discounts those that are redundant with each other. */
function writeRidgeChannel(source: i32, size: i32, codes: Pointer<u8>): void {
  const solution = solveRidge(sourceRow.cosines, size, ridgePenalty);
  for (let edge = 0; edge < size; edge++) {
    // The regression predicts the source from the target. The factor converts it to the opposite direction.
    const target = sourceRow.targets[edge];
    const root = sqrt(sqrt(f32(userCounts[target]) / f32(userCounts[source])));
    codes[edge] = encodeSignedWeight((solution[edge] * root * root * root * inverseNorm[target]) / inverseNorm[source]);
  }
}

/**
 * Writes the row of `source` to `output`, and returns its length. With `hasSourceCodes`, `sourceCodes` replaces the codes
 * of its direct row.
 */
export function buildRow(source: i32, hasSourceCodes: bool): i32 {
  const cachedRow = getDirectRow(source);
  const directCount = cachedRow.length;
  if (directCount === 0) return 0;
  const byteCount = cachedRow.headCosines.getAddress(0) - changetype<usize>(cachedRow);
  memory.copy(changetype<usize>(sourceRow), changetype<usize>(cachedRow), byteCount);
  if (hasSourceCodes) sourceRow.codes.copyFrom(sourceCodes, channelCount * directCount);
  const size = min(directCount, MAX_REGRESSORS);
  const isExtended = directCount < minRowLength;
  readNeighborRows(size, isExtended);
  const length = directCount + (isExtended ? selectIndirectTargets(source) : 0);

  const scores = output.viewFrom<f32>(length);
  const codes = output.viewFrom<u8>(2 * length);
  output.copyFrom(sourceRow.targets, directCount);
  output.viewFrom<i32>(directCount).copyFrom(neighborRows, length - directCount);
  codes.clear(channelCount * length);
  for (let channel = 0; channel < channelCount; channel++) {
    codes.viewFrom<u8>(channel * length).copyFrom(sourceRow.codes.viewFrom<u8>(channel * directCount), directCount);
  }
  writeRidgeChannel(source, size, codes.viewFrom<u8>(RIDGE_CHANNEL * length));
  for (let edge = 0; edge < length; edge++) {
    const ridge = max<f32>(0, SIGNED_WEIGHTS[codes[RIDGE_CHANNEL * length + edge]]);
    const pathSum = edge < directCount ? directPathSums[output[edge]] : totals[output[edge]];
    const directScore = edge < directCount ? sourceRow.scores[edge] : 0;
    codes[INDIRECT_CHANNEL * length + edge] = encodeWeight(pathSum);
    scores[edge] = roundWeight(directScore + INDIRECT_RELEVANCE * pathSum + ridgeRelevance * ridge);
  }
  return length;
}
