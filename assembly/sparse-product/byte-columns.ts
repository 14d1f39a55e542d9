import { codeScale, isCounted, overlaps, sums } from './columns';
import { addEight, batchAddresses, batchCodes, denseStride, partialSums } from './dense-batch';

// A dense column with values has a byte for each row, which holds a code up to 15. For each 16 rows, `partialSums` has
// two vectors of 16-bit sums: of the pairs of adjacent products, and of the odd rows' products alone.

const GROUP_SIZE = 4;

function addGroup(first: i32): void {
  const addressA = batchAddresses[first];
  const addressB = batchAddresses[first + 1];
  const addressC = batchAddresses[first + 2];
  const addressD = batchAddresses[first + 3];
  const codeA = batchCodes.getSplat(first);
  const codeB = batchCodes.getSplat(first + 1);
  const codeC = batchCodes.getSplat(first + 2);
  const codeD = batchCodes.getSplat(first + 3);
  const end = usize(denseStride);
  for (let offset: usize = 0, output = partialSums.getAddress(0); offset < end; offset += 16, output += 32) {
    // No product carries into the next byte, so a 16-bit multiplication computes two.
    const a = i16x8.mul(v128.load(addressA + offset), codeA);
    const b = i16x8.mul(v128.load(addressB + offset), codeB);
    const c = i16x8.mul(v128.load(addressC + offset), codeC);
    const d = i16x8.mul(v128.load(addressD + offset), codeD);
    const pairs = i16x8.add(i16x8.add(a, b), i16x8.add(c, d));
    const odd = i16x8.add(
      i16x8.add(i16x8.shr_u(a, 8), i16x8.shr_u(b, 8)),
      i16x8.add(i16x8.shr_u(c, 8), i16x8.shr_u(d, 8)),
    );
    v128.store(output, i16x8.add(v128.load(output), pairs));
    v128.store(output, i16x8.add(v128.load(output, 16), odd), 16);
  }
  if (!isCounted) return;
  const one = i8x16.splat(1);
  for (let offset: usize = 0, output = overlaps.getAddress(0); offset < end; offset += 16, output += 16) {
    const count = i8x16.add(
      i8x16.add(i8x16.min_u(v128.load(addressA + offset), one), i8x16.min_u(v128.load(addressB + offset), one)),
      i8x16.add(i8x16.min_u(v128.load(addressC + offset), one), i8x16.min_u(v128.load(addressD + offset), one)),
    );
    v128.store(output, i8x16.add_sat_u(v128.load(output), count));
  }
}

/** Adds the products of the batch's `length` columns to `sums`, and their entries to `overlaps`. */
export function addByteColumns(length: i32): void {
  for (let first = 0; first < length; first += GROUP_SIZE) addGroup(first);
  const unit = f32x4.splat(1 / (codeScale * codeScale));
  const end = partialSums.getAddress(2 * denseStride);
  for (let input = partialSums.getAddress(0), output = sums.getAddress(0); input < end; input += 32, output += 64) {
    const odd = v128.load(input, 16);
    const even = i16x8.sub(v128.load(input), i16x8.shl(odd, 8));
    v128.store(input, i32x4.splat(0));
    v128.store(input, i32x4.splat(0), 16);
    addEight(output, v128.shuffle<u16>(even, odd, 0, 8, 1, 9, 2, 10, 3, 11), unit);
    addEight(output + 32, v128.shuffle<u16>(even, odd, 4, 12, 5, 13, 6, 14, 7, 15), unit);
  }
}
