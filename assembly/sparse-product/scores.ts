import { importArray, Pointer } from '../pointer';
import { candidateRows, candidateScores } from '../top-neighbors';
import { isCounted, overlaps, rowCount, sums } from './columns';
import { terms } from './sparse-columns';

// Turns the accumulator into `candidateScores`, in float64 arithmetic. `candidateRows` holds labels here.

/** The minimum of `overlaps`, if `isCounted`. */
declare const minOverlap: i32;
/** The minimum of a float32 sum. */
declare const minSum: f32;
/** Whether a score is sum / (row scale + neighbor scale − sum), and not the product of the three. */
declare const isJaccard: bool;
/** By label. */
export const neighborScales = importArray<f64>('neighborScales');

/** Returns the scores of two rows, as the low two lanes of a float32 vector. */
function computeScorePair(totals: v128, ownScales: v128, scales: v128, isRatio: bool): v128 {
  return f32x4.demote_f64x2_zero(
    isRatio
      ? f64x2.div(totals, f64x2.sub(f64x2.add(ownScales, scales), totals))
      : f64x2.mul(f64x2.mul(totals, ownScales), scales),
  );
}

function joinLowHalves(low: v128, high: v128): v128 {
  return v128.shuffle<u64>(low, high, 0, 2);
}

function loadPair(values: Pointer<f64>, first: i32, second: i32): v128 {
  return v128.load64_lane(values.getAddress(second), v128.load64_zero(values.getAddress(first)), 1);
}

/** Returns `values[row]`, and clears it. */
function takeValue<Value>(values: Pointer<Value>, row: i32): Value {
  const value = values[row];
  values[row] = <Value>0;
  return value;
}

/** Scores every row in label order, and clears its sum. */
export function scoreAllRows<Sum>(rowScale: f64): void {
  const ownScales = f64x2.splat(rowScale);
  const minSums = f32x4.splat(minSum);
  const isRatio = isJaccard;
  const zero = i32x4.splat(0);
  let input = sums.getAddress(0);
  let scales = neighborScales.getAddress(0);
  const end = candidateScores.getAddress(rowCount);
  for (
    let output = candidateScores.getAddress(0);
    output < end;
    output += 16, scales += 32, input += 4 * sizeof<Sum>()
  ) {
    const totals = v128.load(input);
    const low = sizeof<Sum>() === 4 ? f64x2.promote_low_f32x4(totals) : totals;
    const high = sizeof<Sum>() === 4 ? f64x2.promote_low_f32x4(v128.load64_zero(input, 8)) : v128.load(input, 16);
    v128.store(input, zero);
    if (sizeof<Sum>() === 8) v128.store(input, zero, 16);
    const scores = joinLowHalves(
      computeScorePair(low, ownScales, v128.load(scales), isRatio),
      computeScorePair(high, ownScales, v128.load(scales, 16), isRatio),
    );
    v128.store(output, sizeof<Sum>() === 4 ? v128.and(scores, f32x4.ge(totals, minSums)) : scores);
  }
  if (!isCounted) return;
  const bound = i32x4.splat(minOverlap - 1);
  for (let output = candidateScores.getAddress(0), counts = overlaps.getAddress(0); output < end; output += 16) {
    const overlap = i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(v128.load32_zero(counts)));
    store<i32>(counts, 0);
    counts += 4;
    v128.store(output, v128.and(v128.load(output), i32x4.gt_s(overlap, bound)));
  }
}

/** Scores the first `count` `candidateRows`, and clears their sums. A repeated row therefore scores 0. */
export function scoreListedRows<Sum>(count: i32, rowScale: f64): void {
  const ownScales = f64x2.splat(rowScale);
  const minSums = f32x4.splat(minSum);
  const isRatio = isJaccard;
  const scales = neighborScales;
  const totals = sums.viewFrom<Sum>(0);
  const end = candidateRows.getAddress(count);
  let output = candidateScores.getAddress(0);
  for (let rows = candidateRows.getAddress(0); rows < end; rows += 16, output += 16) {
    const a = load<i32>(rows);
    const b = load<i32>(rows, 4);
    const c = load<i32>(rows, 8);
    const d = load<i32>(rows, 12);
    let low = v128.splat<Sum>(takeValue<Sum>(totals, a));
    low = v128.replace_lane<Sum>(low, 1, takeValue<Sum>(totals, b));
    let high = v128.splat<Sum>(takeValue<Sum>(totals, c));
    high = v128.replace_lane<Sum>(high, 1, takeValue<Sum>(totals, d));
    const scores = joinLowHalves(
      computeScorePair(
        sizeof<Sum>() === 4 ? f64x2.promote_low_f32x4(low) : low,
        ownScales,
        loadPair(scales, a, b),
        isRatio,
      ),
      computeScorePair(
        sizeof<Sum>() === 4 ? f64x2.promote_low_f32x4(high) : high,
        ownScales,
        loadPair(scales, c, d),
        isRatio,
      ),
    );
    v128.store(output, sizeof<Sum>() === 4 ? v128.and(scores, f32x4.ge(joinLowHalves(low, high), minSums)) : scores);
  }
}

/**
 * Keeps in `candidateRows` one of each of its first `count` rows that has `minOverlap`, and returns their number. It clears
 * `overlaps`, and the sums of the other rows.
 */
export function keepSupportedRows<Sum>(count: i32): i32 {
  const rows = candidateRows;
  const counts = overlaps;
  const totals = sums.viewFrom<Sum>(0);
  const keptTotals = terms.viewFrom<Sum>(0);
  const bound = minOverlap;
  let keptCount = 0;
  for (let position = 0; position < count; position++) {
    const row = rows[position];
    rows[keptCount] = row;
    keptTotals[keptCount] = takeValue<Sum>(totals, row);
    keptCount += i32(i32(takeValue<u8>(counts, row)) >= bound);
  }
  for (let position = 0; position < keptCount; position++) totals[rows[position]] = keptTotals[position];
  return keptCount;
}
