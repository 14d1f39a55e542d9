import { type NeighborList, NO_NEIGHBORS } from '../../math/neighbor-list.ts';

/**
 * The weights on an edge from a source item to a target item. The numbers are part of the stored format. A model of
 * unordered events has only the channels before `next`.
 */
export const CHANNEL = {
  /** Degree-normalized random walk through the common users (RP3beta; Paudel et al., 2016). */
  walk: 0,
  /** Cosine, with each user weighted by 1 / √degree. */
  cosine: 1,
  /** Signed coefficient of a ridge regression of the source on its neighbors (a local EASE; Steck, 2019). */
  ridge: 2,
  /** Sum over the paths of two edges. */
  indirect: 3,
  /** Number of common users, divided by `SUPPORT_SCALE`. It is 0 on an edge that only `indirect` supports. */
  support: 4,
  /** The target follows the source within a few steps. */
  next: 5,
  /** The target follows the source within about 20 steps, or shares a step with it. */
  later: 6,
  /** `later`, reversed. */
  earlier: 7,
} as const;

const SUPPORT_SCALE = 4096;

/** Returns the number of bytes per edge in `EdgeRow.codes`. */
export function getChannelCount(isOrdered: boolean): number {
  return isOrdered ? CHANNEL.earlier + 1 : CHANNEL.next;
}

/**
 * The outgoing edges of one item: direct edges by descending selection weight, then those of two hops. `score` is the
 * relevance, by which candidates are retrieved: a fixed mixture of `walk`, the sequence channels, `ridge` and `indirect`.
 */
export interface EdgeRow extends NeighborList {
  /** One byte per channel and edge: channel c of edge e is at c × `index.length` + e. */
  codes: Uint8Array;
}

export const EMPTY_EDGE_ROW: EdgeRow = { ...NO_NEIGHBORS, codes: new Uint8Array() };

// A code is a minifloat with 3 mantissa bits: 8 codes per power of 2, and a relative error of at most 6.25%.
const floatScratch = new Float32Array(1);
const bitScratch = new Int32Array(floatScratch.buffer);
const MANTISSA_SHIFT = 20;
/** Code 255 is 4. Code 1 is about 1e-9. */
const UNSIGNED_BIAS = (129 << 3) - 255;
/** Magnitude 127 is 1. Magnitude 1 is about 2e-5. */
const SIGNED_BIAS = (127 << 3) - 127;

function decodeMagnitude(code: number, bias: number): number {
  bitScratch[0] = (code + bias) << MANTISSA_SHIFT;
  return code === 0 ? 0 : floatScratch[0];
}

/** The value of each code of a non-negative weight. */
export const WEIGHTS = Float32Array.from({ length: 256 }, (_, code) => decodeMagnitude(code, UNSIGNED_BIAS));
/** The value of each code of a weight of either sign. The top bit is the sign. */
export const SIGNED_WEIGHTS = Float32Array.from(
  { length: 256 },
  (_, code) => (code & 128 ? -1 : 1) * decodeMagnitude(code & 127, SIGNED_BIAS),
);

/** The arrays that assembly/weight-codes.ts imports. */
export const CODE_TABLES = { WEIGHTS, SIGNED_WEIGHTS };
/** The values that it declares. */
export const CODE_FORMAT = {
  MANTISSA_SHIFT,
  UNSIGNED_BIAS,
  SIGNED_BIAS,
  SUPPORT_SCALE,
  ...Object.fromEntries(Object.entries(CHANNEL).map(([name, channel]) => [`${name.toUpperCase()}_CHANNEL`, channel])),
};
