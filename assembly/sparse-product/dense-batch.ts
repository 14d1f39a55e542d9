import { importArray, Pointer } from '../pointer';

// The dense columns of the current row that are added together.

/** The bytes of a dense column. */
export declare const denseStride: i32;
/** The dense columns, after one of zeros. */
export const denseColumns = importArray<u8>('denseColumns');
/** The counters of one batch, in the layout of the encoding. All are 0 between batches. */
export const partialSums = importArray<u8>('partialSums');

/** A batch's sum of bits fits 8 bits, and its sum of bytes fits 16. */
export const BATCH_SIZE = 255;
/** A batch is followed by this many columns of zeros. */
export const BATCH_PADDING = 8;
/** For each column: its address, and the current row's code in it. */
export const batchAddresses = changetype<Pointer<usize>>(memory.data(4 * (BATCH_SIZE + BATCH_PADDING), 16));
export const batchCodes = changetype<Pointer<u16>>(memory.data(2 * (BATCH_SIZE + BATCH_PADDING), 16));

function addFour(address: usize, integers: v128, unit: v128): void {
  v128.store(address, f32x4.add(v128.load(address), f32x4.mul(f32x4.convert_i32x4_s(integers), unit)));
}

/** Adds `unit` times each of the eight 16-bit `integers` to the float32 sums at `address`. */
export function addEight(address: usize, integers: v128, unit: v128): void {
  addFour(address, i32x4.extend_low_i16x8_u(integers), unit);
  addFour(address + 16, i32x4.extend_high_i16x8_u(integers), unit);
}
