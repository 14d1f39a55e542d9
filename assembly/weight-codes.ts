import { importArray } from './pointer';

// The encoders of the one-byte weights. shared/algorithms/ranker/edges.ts defines the format.

declare const MANTISSA_SHIFT: i32;
declare const UNSIGNED_BIAS: i32;
declare const SIGNED_BIAS: i32;
export declare const SUPPORT_SCALE: f32;
export const WEIGHTS = importArray<f32>('WEIGHTS');
export const SIGNED_WEIGHTS = importArray<f32>('SIGNED_WEIGHTS');
export declare const WALK_CHANNEL: i32;
export declare const COSINE_CHANNEL: i32;
export declare const RIDGE_CHANNEL: i32;
export declare const INDIRECT_CHANNEL: i32;
export declare const SUPPORT_CHANNEL: i32;
export declare const NEXT_CHANNEL: i32;
export declare const LATER_CHANNEL: i32;
export declare const EARLIER_CHANNEL: i32;
export declare const channelCount: i32;

function encodeMagnitude(value: f32, bias: i32, maxCode: i32): u8 {
  const code = ((reinterpret<i32>(value) + (1 << (MANTISSA_SHIFT - 1))) >> MANTISSA_SHIFT) - bias;
  return u8(max(0, min(code, maxCode)));
}

/** Returns the code of a non-negative weight. */
export function encodeWeight(value: f32): u8 {
  return encodeMagnitude(value, UNSIGNED_BIAS, 255);
}

/** Returns the code of a weight of either sign. The top bit is the sign. */
export function encodeSignedWeight(value: f32): u8 {
  return encodeMagnitude(abs(value), SIGNED_BIAS, 127) | (u8(value < 0) << 7);
}

/** Rounds a non-negative weight to the value of its code, which compresses as well as the code does. */
export function roundWeight(value: f32): f32 {
  return WEIGHTS[encodeWeight(value)];
}
