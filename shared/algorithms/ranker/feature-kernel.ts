import { type NeighborList, NO_NEIGHBORS } from '../../math/neighbor-list.ts';
import { getAccumulatorLayout } from '../../math/selection-layout.ts';
import { instantiateWasm } from '../../math/wasm-instance.ts';
import { getChannelCount } from './edges.ts';
import { getSourceLimit } from './history.ts';
import { type Source, WEIGHTING_COUNT } from './sources.ts';
import { createSumLayout } from './sum-layout.ts';

/** A sum x becomes sign(x) · log2(1 + `SUM_RESOLUTION` · |x| / the largest sum among the reference candidates). */
const SUM_RESOLUTION = 32;
export const MIN_SUM_SCALE = 2 ** -14;
/** The fields of `Source` in assembly/features/sources.ts, which its weights and a weight of 0 follow. */
const SOURCE_FIELD_COUNT = 9;
const SOURCE_STRIDE = SOURCE_FIELD_COUNT + WEIGHTING_COUNT + 1;
/** Room for the lists of many usual requests, so that few are copied twice, and few processes replace their kernel. */
const MIN_ENTRY_COUNT = 200_000;

/** The sizes of a request. */
export interface RequestSize {
  /** The exclusive upper bound of the item indices. */
  itemCount: number;
  /** An upper bound. */
  candidateCount: number;
  /** The entries of the lists of all sources. */
  entryCount: number;
}

function instantiateFeatures(isOrdered: boolean, featureCount: number, capacity: RequestSize) {
  const { itemCount, candidateCount, entryCount } = capacity;
  const sumLayout = createSumLayout(isOrdered, featureCount);
  const laneCount = sumLayout.laneFeatures.length;
  const layout = {
    ...getAccumulatorLayout(itemCount),
    ...sumLayout,
    sources: [Int32Array, getSourceLimit(isOrdered) * SOURCE_STRIDE],
    entryItems: [Int32Array, entryCount],
    entryScores: [Float32Array, entryCount],
    entryCodes: [Uint8Array, entryCount * getChannelCount(isOrdered)],
    hitEdges: [Int32Array, entryCount],
    hitOffsets: [Int32Array, entryCount],
    squaredScores: [Float32Array, entryCount],
    candidateSlots: [Int32Array, itemCount],
    candidates: [Int32Array, candidateCount],
    contentMatches: [Float32Array, candidateCount],
    sums: [Float32Array, candidateCount * laneCount],
    largestSums: [Float32Array, laneCount],
    rows: [Int32Array, candidateCount],
    features: [Float32Array, candidateCount * featureCount],
  } as const;
  return instantiateWasm('features', layout, {
    SOURCE_STRIDE,
    SUM_RESOLUTION,
    MIN_SUM_SCALE,
    FEATURE_COUNT: featureCount,
    groupCount: sumLayout.groupChannels.length,
  });
}

type FeatureInstance = ReturnType<typeof instantiateFeatures>;

/** An instance of assembly/features, which describes its functions and arrays. It holds one request at a time. */
export class FeatureKernel {
  readonly exports: FeatureInstance['exports'];
  readonly arrays: FeatureInstance['arrays'];
  private readonly capacity: RequestSize;
  private readonly channelCount: number;
  private readonly sourceFloats: Float32Array;
  /** The lists that earlier requests copied. Consecutive requests of a user share nearly all of them. */
  private startsByList = new WeakMap<NeighborList, number>();
  private usedEntryCount = 0;

  /** It has room for twice `size`. */
  constructor(isOrdered: boolean, featureCount: number, size: RequestSize) {
    this.capacity = {
      itemCount: 2 * size.itemCount,
      candidateCount: 2 * size.candidateCount,
      entryCount: 2 * Math.max(size.entryCount, MIN_ENTRY_COUNT),
    };
    this.channelCount = getChannelCount(isOrdered);
    ({ exports: this.exports, arrays: this.arrays } = instantiateFeatures(isOrdered, featureCount, this.capacity));
    const { buffer, byteOffset, length } = this.arrays.sources;
    this.sourceFloats = new Float32Array(buffer, byteOffset, length);
  }

  hasCapacity({ itemCount, candidateCount, entryCount }: RequestSize): boolean {
    const { capacity } = this;
    return (
      itemCount <= capacity.itemCount && candidateCount <= capacity.candidateCount && entryCount <= capacity.entryCount
    );
  }

  /** Copies the `weights` of `sources`, which only the sums read, to the instance. */
  loadWeights(sources: readonly Source[]): void {
    const { sourceFloats } = this;
    for (let index = 0; index < sources.length; index++) {
      const { weights } = sources[index];
      const start = index * SOURCE_STRIDE + SOURCE_FIELD_COUNT;
      for (let weighting = 0; weighting < WEIGHTING_COUNT; weighting++)
        sourceFloats[start + weighting] = weights[weighting];
    }
  }

  /** Copies `sources`, except for their `weights`, to the instance, with those of their lists that it lacks. */
  loadSources(sources: readonly Source[], entryCount: number): void {
    const { sourceFloats, channelCount } = this;
    const { sources: fields, entryItems, entryScores, entryCodes } = this.arrays;
    const [itemAddress, scoreAddress, codeAddress] = [
      entryItems.byteOffset,
      entryScores.byteOffset,
      entryCodes.byteOffset,
    ];
    if (this.usedEntryCount + entryCount > this.capacity.entryCount) {
      this.startsByList = new WeakMap();
      this.usedEntryCount = 0;
    }
    let field = 0;
    for (const { edges, edgeCount, content = NO_NEIGHBORS, retrievalWeight } of sources) {
      const start = this.loadList(edges);
      const contentStart = this.loadList(content);
      fields[field++] = edges.index.length;
      fields[field++] = edges.codes ? edgeCount : 0;
      fields[field++] = content.index.length;
      fields[field++] = itemAddress + 4 * start;
      fields[field++] = scoreAddress + 4 * start;
      fields[field++] = itemAddress + 4 * contentStart;
      fields[field++] = scoreAddress + 4 * contentStart;
      fields[field++] = codeAddress + channelCount * start;
      sourceFloats[field] = retrievalWeight;
      field += SOURCE_STRIDE - SOURCE_FIELD_COUNT + 1;
    }
  }

  /** Returns the first entry of the instance's copy of `list`. */
  private loadList(list: NeighborList): number {
    if (list.index.length === 0) return 0;
    let start = this.startsByList.get(list);
    if (start !== undefined) return start;
    const { entryItems, entryScores, entryCodes } = this.arrays;
    start = this.usedEntryCount;
    this.usedEntryCount += list.index.length;
    this.startsByList.set(list, start);
    entryItems.set(list.index, start);
    entryScores.set(list.score, start);
    if (list.codes) entryCodes.set(list.codes, this.channelCount * start);
    return start;
  }
}
