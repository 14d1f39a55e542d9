import type { Settings } from '../../domain/settings.ts';
import { getNeighborSelectionLayout } from '../../math/selection-layout.ts';
import { instantiateWasm } from '../../math/wasm-instance.ts';
import { CODE_FORMAT, CODE_TABLES, type EdgeRow, EMPTY_EDGE_ROW, getChannelCount } from './edges.ts';
import type { InteractionIndex } from './interaction-index.ts';
import type { TrainingSequences } from './steps.ts';
import { getTransitionLayout, TRANSITION_LIMITS } from './transitions.ts';

export type EdgeSettings = Pick<Settings, 'neighbours' | 'minSupport'>;

/** The cosines among this many most popular items are kept in full, since their rows omit the most. */
const HEAD_SIZE = 4096;
/** Sequence channels select other targets than co-occurrence does, so ordered data gets longer rows. */
const ORDERED_ROW_FACTOR = 1.5;
// `walk` is Σ over common users of degree(user)^−0.9, divided by degree(source)^0.75 × degree(target)^0.25.
const USER_EXPONENT = 0.9;
const SOURCE_EXPONENT = 0.75;
const TARGET_EXPONENT = 0.25;
// Targets are selected with a larger exponent of their degree, which keeps specific neighbors in the row.
const ORDERED_SELECTION_EXPONENT = 0.3;
const UNORDERED_SELECTION_EXPONENT = 0.45;
/** The fields before the arrays in assembly/direct-row.ts: `popularityRank`, `length` and `headSize`. */
const HEADER_BYTES = 12;

export interface DirectRow extends EdgeRow {
  /** The `cosine` channel before rounding, since the ridge regression amplifies errors in it. */
  cosines: Float32Array;
  /** For a head item, the cosine code of each head item, by popularity rank. */
  headCosines: Uint8Array | undefined;
}

const EMPTY_DIRECT_ROW: DirectRow = { ...EMPTY_EDGE_ROW, cosines: new Float32Array(), headCosines: undefined };

/** Returns the largest sizes of the rows of a model. `maxBytes` excludes `headCosines`. */
export function getDirectRowLimits(isOrdered: boolean, itemCount: number, { neighbours }: EdgeSettings) {
  const maxLength = Math.min(itemCount, Math.ceil(neighbours * (isOrdered ? ORDERED_ROW_FACTOR : 1)));
  const maxBytes = HEADER_BYTES + maxLength * (12 + getChannelCount(isOrdered)) + 4;
  return { maxLength, maxBytes, headSize: Math.min(HEAD_SIZE, itemCount) };
}

/** Returns views of the row that is at `address` of `buffer`, in the layout of assembly/direct-row.ts. */
export function viewDirectRow(buffer: ArrayBufferLike, address: number, channelCount: number): DirectRow {
  const header = new Int32Array(buffer, address, 3);
  const [length, headSize] = [header[1], header[2]];
  const start = address + HEADER_BYTES;
  return {
    index: new Int32Array(buffer, start, length),
    cosines: new Float32Array(buffer, start + 4 * length, length),
    score: new Float32Array(buffer, start + 8 * length, length),
    codes: new Uint8Array(buffer, start + 12 * length, channelCount * length),
    headCosines: headSize > 0 ? new Uint8Array(buffer, start + (12 + channelCount) * length, headSize) : undefined,
  };
}

/** Copies `row` to `address` of `buffer`, in the layout of assembly/direct-row.ts. */
export function writeDirectRow(row: DirectRow, buffer: ArrayBufferLike, address: number, channelCount: number): void {
  const header = new Int32Array(buffer, address, 3);
  header[1] = row.index.length;
  header[2] = row.headCosines?.length ?? 0;
  const { index, cosines, score, codes, headCosines } = viewDirectRow(buffer, address, channelCount);
  index.set(row.index);
  cosines.set(row.cosines);
  score.set(row.score);
  codes.set(row.codes);
  if (row.headCosines) headCosines?.set(row.headCosines);
}

function computeInversePowers(counts: Int32Array, exponent: number): Float32Array {
  return new Float32Array(counts).map((count) => count && count ** -exponent);
}

/** Instantiates assembly/direct-edges, which describes these arrays and values. */
function instantiateDirectEdges(sequences: TrainingSequences, index: InteractionIndex, settings: EdgeSettings) {
  const { itemCount, isOrdered } = sequences;
  const { likeOffsets, likedItems, eventOffsets, eventUsers, userWeight, userCounts, inverseNorm, popularityRank } =
    index;
  const { maxLength, maxBytes, headSize } = getDirectRowLimits(isOrdered, itemCount, settings);
  const userSums = [Float32Array, 4 * itemCount] as const;
  const transitionLayout = getTransitionLayout(sequences, index);
  const selectionExponent = isOrdered ? ORDERED_SELECTION_EXPONENT : UNORDERED_SELECTION_EXPONENT;
  const layout = {
    ...getNeighborSelectionLayout(itemCount, itemCount),
    ...CODE_TABLES,
    ...transitionLayout,
    likeOffsets,
    likedItems,
    eventOffsets,
    eventUsers,
    userWeight,
    inverseNorm,
    popularityRank,
    walkWeight: userWeight.map((weight) => weight ** (2 * USER_EXPONENT)),
    sourceScale: computeInversePowers(userCounts, SOURCE_EXPONENT),
    targetScale: computeInversePowers(userCounts, TARGET_EXPONENT),
    selectionScale: computeInversePowers(userCounts, selectionExponent),
    userSums,
    candidates: [Int32Array, itemCount + 1],
    candidateUserSums: userSums,
    candidateTransitionSums: transitionLayout.transitionSums,
    row: [Uint8Array, maxBytes + headSize],
  } as const;
  return instantiateWasm('direct-edges', layout, {
    ...CODE_FORMAT,
    ...TRANSITION_LIMITS,
    isOrdered: Number(isOrdered),
    channelCount: getChannelCount(isOrdered),
    itemCount,
    minSupport: settings.minSupport,
    maxDirectCount: maxLength,
    headSize,
  });
}

/** Counts co-occurrences and transitions for one source item at a time (Gustavson's row-wise sparse product). */
export class DirectEdgeBuilder {
  private readonly userCounts: Int32Array;
  private readonly minSupport: number;
  private readonly channelCount: number;
  private readonly wasm: ReturnType<typeof instantiateDirectEdges>;

  /** Replaces the largest arrays of `index` with the builder's own copies, so that the originals can be freed. */
  constructor(sequences: TrainingSequences, index: InteractionIndex, settings: EdgeSettings) {
    this.userCounts = index.userCounts;
    this.minSupport = settings.minSupport;
    this.channelCount = getChannelCount(sequences.isOrdered);
    this.wasm = instantiateDirectEdges(sequences, index, settings);
    const { likedItems, eventUsers, eventIndices, positions, stepWeights } = this.wasm.arrays;
    Object.assign(index, { likedItems, eventUsers, positions, stepWeights }, sequences.isOrdered && { eventIndices });
  }

  /** Returns the row of `source`, by descending selection weight. Its `ridge` and `indirect` channels are 0. */
  buildRow(source: number): DirectRow {
    const { index, score, codes, cosines, headCosines } = this.buildTransientRow(source);
    if (index.length === 0) return EMPTY_DIRECT_ROW;
    return {
      index: index.slice(),
      score: score.slice(),
      codes: codes.slice(),
      cosines: cosines.slice(),
      headCosines: headCosines?.slice(),
    };
  }

  /** Like `buildRow`, but the next call overwrites the result. */
  buildTransientRow(source: number): DirectRow {
    if (this.userCounts[source] < this.minSupport) return EMPTY_DIRECT_ROW;
    const { exports, arrays } = this.wasm;
    exports.buildRow(source);
    return viewDirectRow(arrays.row.buffer, arrays.row.byteOffset, this.channelCount);
  }
}
