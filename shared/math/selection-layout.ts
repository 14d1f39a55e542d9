/** The vector loops of assembly/top-neighbors.ts write up to this many values past the end of an array. */
const OVERRUN_LENGTH = 64;

/** The output of assembly/top-neighbors.ts. */
export interface SelectedNeighbors {
  neighborRows: Int32Array;
  neighborScores: Float32Array;
}

/** Returns the layout of assembly/top-neighbors.ts, for up to `candidateCount` candidates and `neighborCount` neighbors. */
export function getNeighborSelectionLayout(candidateCount: number, neighborCount: number) {
  const floats = [Float32Array, candidateCount + OVERRUN_LENGTH] as const;
  return {
    candidateRows: [Int32Array, candidateCount + OVERRUN_LENGTH],
    candidateScores: floats,
    neighborRows: [Int32Array, neighborCount],
    neighborScores: [Float32Array, neighborCount],
    groupMaxima: floats,
    sortKeys: [Float64Array, candidateCount + OVERRUN_LENGTH],
  } as const;
}

/** Returns the layout of assembly/sparse-accumulator.ts, for item indices below `itemCount`. */
export function getAccumulatorLayout(itemCount: number) {
  return {
    ...getNeighborSelectionLayout(itemCount, itemCount),
    totals: [Float32Array, itemCount + 1],
    touchedItems: [Int32Array, itemCount + 1],
  } as const;
}
