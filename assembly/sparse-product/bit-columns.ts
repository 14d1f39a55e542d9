import { sums } from './columns';
import { addEight, BATCH_SIZE, batchAddresses, denseStride, partialSums } from './dense-batch';

// A dense column with no values has a bit for each row. Of each 128 rows, row 16 b + i is bit b of byte i. For those
// rows, `partialSums` has bit-sliced counters: 8 vectors, of which plane p holds bit p of every row's count.

const GROUP_SIZE = 8;
const COUNTER_BYTES = 128;

/** Sets the bit of `row` in the column at `address`. */
export function setRowBit(address: usize, row: i32): void {
  const byteAddress = address + ((row >> 7) << 4) + (row & 15);
  store<u8>(byteAddress, i32(load<u8>(byteAddress)) | (1 << ((row >> 4) & 7)));
}

/** Returns the bytes of the planes that counts up to `maxCount` use. */
function getPlaneBytes(maxCount: i32): usize {
  return usize(16 * (32 - clz(maxCount)));
}

function computeCarry(a: v128, b: v128, c: v128): v128 {
  return v128.or(v128.and(a, b), v128.and(v128.xor(a, b), c));
}

function computeParity(a: v128, b: v128, c: v128): v128 {
  return v128.xor(v128.xor(a, b), c);
}

/** Adds eight columns to the counters, with a Harley-Seal tree of carry-save adders. */
function addGroup(first: i32): void {
  const addresses = batchAddresses.viewFrom<usize>(first);
  const planeBytes = getPlaneBytes(min(BATCH_SIZE, first + GROUP_SIZE));
  const end = usize(denseStride);
  for (let offset: usize = 0, planes = partialSums.getAddress(0); offset < end; offset += 16, planes += COUNTER_BYTES) {
    const a = v128.load(load<usize>(addresses.getAddress(0), 0) + offset);
    const b = v128.load(load<usize>(addresses.getAddress(0), 4) + offset);
    const c = v128.load(load<usize>(addresses.getAddress(0), 8) + offset);
    const d = v128.load(load<usize>(addresses.getAddress(0), 12) + offset);
    const e = v128.load(load<usize>(addresses.getAddress(0), 16) + offset);
    const f = v128.load(load<usize>(addresses.getAddress(0), 20) + offset);
    const g = v128.load(load<usize>(addresses.getAddress(0), 24) + offset);
    const h = v128.load(load<usize>(addresses.getAddress(0), 28) + offset);
    const ones = v128.load(planes);
    const twos = v128.load(planes, 16);
    const fours = v128.load(planes, 32);
    const onesAB = computeParity(a, b, ones);
    const onesCD = computeParity(c, d, onesAB);
    const onesEF = computeParity(e, f, onesCD);
    const twosAB = computeCarry(a, b, ones);
    const twosCD = computeCarry(c, d, onesAB);
    const twosEF = computeCarry(e, f, onesCD);
    const twosGH = computeCarry(g, h, onesEF);
    const twosABCD = computeParity(twosAB, twosCD, twos);
    const foursABCD = computeCarry(twosAB, twosCD, twos);
    const foursEFGH = computeCarry(twosEF, twosGH, twosABCD);
    v128.store(planes, computeParity(g, h, onesEF));
    v128.store(planes, computeParity(twosEF, twosGH, twosABCD), 16);
    v128.store(planes, computeParity(foursABCD, foursEFGH, fours), 32);
    let carry = computeCarry(foursABCD, foursEFGH, fours);
    for (let plane = planes + 48; plane < planes + planeBytes; plane += 16) {
      const bits = v128.load(plane);
      v128.store(plane, v128.xor(bits, carry));
      carry = v128.and(bits, carry);
    }
  }
}

/** Doubles `counts`, and adds bit `bit` of each byte of `plane`. */
function appendBit(counts: v128, plane: v128, bit: i32): v128 {
  return i8x16.add(i8x16.add(counts, counts), v128.and(i16x8.shr_u(plane, bit), i8x16.splat(1)));
}

function addSixteen(address: usize, counts: v128): void {
  addEight(address, i16x8.extend_low_i8x16_u(counts), f32x4.splat(1));
  addEight(address + 32, i16x8.extend_high_i8x16_u(counts), f32x4.splat(1));
}

/** Adds the bits of the batch's `length` columns to `sums`. */
export function addBitColumns(length: i32): void {
  for (let first = 0; first < length; first += GROUP_SIZE) addGroup(first);
  const planeBytes = getPlaneBytes(length);
  const end = partialSums.getAddress(8 * denseStride);
  for (
    let planes = partialSums.getAddress(0), output = sums.getAddress(0);
    planes < end;
    planes += COUNTER_BYTES, output += 512
  ) {
    let a = i32x4.splat(0);
    let b = i32x4.splat(0);
    let c = i32x4.splat(0);
    let d = i32x4.splat(0);
    let e = i32x4.splat(0);
    let f = i32x4.splat(0);
    let g = i32x4.splat(0);
    let h = i32x4.splat(0);
    for (let address = planes + planeBytes - 16; address >= planes; address -= 16) {
      const plane = v128.load(address);
      v128.store(address, i32x4.splat(0));
      a = appendBit(a, plane, 0);
      b = appendBit(b, plane, 1);
      c = appendBit(c, plane, 2);
      d = appendBit(d, plane, 3);
      e = appendBit(e, plane, 4);
      f = appendBit(f, plane, 5);
      g = appendBit(g, plane, 6);
      h = appendBit(h, plane, 7);
    }
    addSixteen(output, a);
    addSixteen(output + 64, b);
    addSixteen(output + 128, c);
    addSixteen(output + 192, d);
    addSixteen(output + 256, e);
    addSixteen(output + 320, f);
    addSixteen(output + 384, g);
    addSixteen(output + 448, h);
  }
}
