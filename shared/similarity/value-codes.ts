/** A float32 holds every integer up to this. */
const MAX_FLOAT32_INTEGER = 2 ** 24;
/** An entry holds a row's label in this many bits, and a signed code in the others. */
const LABEL_BITS = 24;
const MAX_CODE = 2 ** (31 - LABEL_BITS) - 1;

/** Values as integers: each value × `scale` is an integer code from `min` to `max`. */
export interface ValueCodes {
  scale: number;
  min: number;
  max: number;
}

/** Returns the codes of `values` if all are multiples of 0.5, as ratings are. */
function findIntegerCodes(values: Float64Array | undefined): ValueCodes | undefined {
  if (!values) return { scale: 1, min: 1, max: 1 };
  let min = 2 ** 30 - 1;
  let max = -min;
  let anyBits = 0;
  for (let entry = 0; entry < values.length; entry++) {
    const halves = (2 * values[entry]) | 0;
    if (halves !== 2 * values[entry]) return undefined;
    anyBits |= halves;
    if (halves < min) min = halves;
    if (halves > max) max = halves;
  }
  return anyBits & 1 ? { scale: 2, min, max } : { scale: 1, min: min / 2, max: max / 2 };
}

/**
 * Returns the codes of `values`, which are all 1 if absent, if each fits an entry beside one of `rowCount` labels, and a
 * float32 sum of `maxDegree` products is exact.
 */
export function findSinglePrecisionCodes(
  values: Float64Array | undefined,
  rowCount: number,
  maxDegree: number,
): ValueCodes | undefined {
  const codes = findIntegerCodes(values);
  if (!codes || rowCount > 2 ** LABEL_BITS) return undefined;
  const maxMagnitude = Math.max(-codes.min, codes.max);
  return maxMagnitude <= MAX_CODE && maxDegree * maxMagnitude ** 2 <= MAX_FLOAT32_INTEGER ? codes : undefined;
}

/** Writes the code of each of `values` above the label in `entries`. */
export function packCodes(entries: Int32Array, values: Float64Array, scale: number): void {
  const shift = LABEL_BITS;
  for (let entry = 0; entry < values.length; entry++) entries[entry] |= (values[entry] * scale) << shift;
}
