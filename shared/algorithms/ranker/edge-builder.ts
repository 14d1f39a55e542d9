import { getAccumulatorLayout } from '../../math/selection-layout.ts';
import { instantiateWasm } from '../../math/wasm-instance.ts';
import {
  DirectEdgeBuilder,
  type DirectRow,
  type EdgeSettings,
  getDirectRowLimits,
  viewDirectRow,
  writeDirectRow,
} from './direct-edges.ts';
import { CODE_FORMAT, CODE_TABLES, type EdgeRow, EMPTY_EDGE_ROW, getChannelCount } from './edges.ts';
import type { InteractionIndex, ItemIndex } from './interaction-index.ts';
import type { TrainingSequences } from './steps.ts';

/** Paths of two edges lead through this many of the most relevant neighbors. */
const MAX_INTERMEDIATES = 30;
/** A row shorter than this share of `neighbours` is extended to it with the targets of those paths. */
const MIN_ROW_SHARE = 0.6;
const INDIRECT_RELEVANCE = 0.5;
const ORDERED_RIDGE_PENALTY = 2;
/** Without an order the ridge weights dominate retrieval, so their variance matters more. */
const UNORDERED_RIDGE_PENALTY = 7;

/** Builds the stored row of any item. A row does not depend on which other rows were built, or in which order. */
export class EdgeBuilder {
  private readonly userCounts: Int32Array;
  private readonly minSupport: number;
  private readonly channelCount: number;
  private readonly writeRow: (source: number, hasSourceCodes: number) => number;
  private readonly getRowAddress: (item: number) => number;
  private readonly sourceCodes: Uint8Array;
  private readonly output: Uint8Array;

  /**
   * It reads no user: `getDirectRow` is called for the source and its leading neighbors. Its results are copied to a
   * cache, which holds their `headCosines` and `maxCacheBytes` more. That size affects only the speed.
   */
  constructor(
    isOrdered: boolean,
    { userCounts, inverseNorm, popularityRank }: ItemIndex,
    settings: EdgeSettings,
    getDirectRow: (item: number) => DirectRow,
    maxCacheBytes: number,
  ) {
    const itemCount = userCounts.length;
    const channelCount = getChannelCount(isOrdered);
    const { maxBytes, headSize } = getDirectRowLimits(isOrdered, itemCount, settings);
    const cacheBytes = Math.ceil(Math.min(maxCacheBytes, itemCount * maxBytes)) + headSize ** 2;
    // The files of assembly/edges describe these arrays and values.
    const layout = {
      ...getAccumulatorLayout(itemCount),
      ...CODE_TABLES,
      userCounts,
      inverseNorm,
      popularityRank,
      regressorSlots: [Uint8Array, itemCount],
      directPathSums: [Float32Array, itemCount],
      rowAddresses: [Int32Array, itemCount],
      sourceRow: [Uint8Array, maxBytes],
      sourceCodes: [Uint8Array, maxBytes],
      output: [Uint8Array, maxBytes],
      cache: [Uint8Array, cacheBytes + maxBytes + headSize],
    } as const;
    const { exports, arrays } = instantiateWasm('edges', layout, {
      ...CODE_FORMAT,
      MAX_INTERMEDIATES,
      INDIRECT_RELEVANCE,
      itemCount,
      channelCount,
      cacheBytes,
      minRowLength: Math.ceil(settings.neighbours * MIN_ROW_SHARE),
      // The share of `ridge` in the relevance. With ordered events, the sequence channels are the better retrievers.
      ridgeRelevance: isOrdered ? 0.25 : 2,
      ridgePenalty: isOrdered ? ORDERED_RIDGE_PENALTY : UNORDERED_RIDGE_PENALTY,
      loadDirectRow: (item, address) => writeDirectRow(getDirectRow(item), this.output.buffer, address, channelCount),
    });
    this.userCounts = userCounts;
    this.minSupport = settings.minSupport;
    this.channelCount = channelCount;
    this.writeRow = exports.buildRow;
    this.getRowAddress = exports.getDirectRow;
    this.sourceCodes = arrays.sourceCodes;
    this.output = arrays.output;
  }

  /** Returns the direct row of `item`, through the cache. The next call of any method may overwrite it. */
  getDirectRow(item: number): DirectRow {
    return viewDirectRow(this.output.buffer, this.getRowAddress(item), this.channelCount);
  }

  /** Only the source's `codes` are read. If each call passes them as `directCodes`, `getDirectRow` may return empty ones. */
  buildRow(source: number, directCodes?: Uint8Array): EdgeRow {
    if (this.userCounts[source] < this.minSupport) return EMPTY_EDGE_ROW;
    if (directCodes) this.sourceCodes.set(directCodes);
    const length = this.writeRow(source, Number(directCodes !== undefined));
    if (length === 0) return EMPTY_EDGE_ROW;
    const { buffer } = this.output.slice(0, (8 + this.channelCount) * length);
    return {
      index: new Int32Array(buffer, 0, length),
      score: new Float32Array(buffer, 4 * length, length),
      codes: new Uint8Array(buffer, 8 * length),
    };
  }
}

/** Creates a builder that computes direct rows on demand. `cacheBytes` bounds their cache, and affects only the speed. */
export function createEdgeBuilder(
  sequences: TrainingSequences,
  index: InteractionIndex,
  settings: EdgeSettings,
  cacheBytes: number,
): EdgeBuilder {
  const directBuilder = new DirectEdgeBuilder(sequences, index, settings);
  const getDirectRow = (item: number): DirectRow => directBuilder.buildTransientRow(item);
  return new EdgeBuilder(sequences.isOrdered, index, settings, getDirectRow, cacheBytes);
}
