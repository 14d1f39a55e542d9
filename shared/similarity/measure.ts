/** Sums over the columns that a row (a) and a neighbor (b) have in common. One object is reused for every pair. */
export interface PairSums {
  row: number;
  neighbor: number;
  count: number;
  /** Σ a·b·columnWeight with `sums: 'product'`. With `'centered'`, Σ a·b about the means over the common columns. */
  product: number;
  /** Σ a² and Σ b² about those means. Require `sums: 'centered'`. */
  rowSquares: number;
  neighborSquares: number;
  /** Σ (a − b). Needs `sums: 'difference'`. */
  difference: number;
  /** Σ (a − b)². Needs `sums: 'distance'`. */
  distance: number;
}

/** The score function product × row[a] × neighbor[b], for which the kernel has a fast path. */
export interface ScaleFactors {
  row: Float64Array;
  neighbor: Float64Array;
}

/** The score function count / (sizes[a] + sizes[b] − count), the Jaccard index, for which the kernel has a fast path. */
export interface SetSizes {
  sizes: Float64Array;
}

/** A similarity measure: which sums to accumulate, and the function from those sums to a score. */
export interface Measure {
  sums: 'count' | 'product' | 'difference' | 'distance' | 'centered';
  /** How much each column counts in `product`; 1 when absent. */
  columnWeight?: Float64Array;
  finalizeScore: ScaleFactors | SetSizes | ((pair: PairSums) => number);
  /** Computes a second value for each selected neighbor, stored in `NeighborList.extra`. */
  extra?: (pair: PairSums) => number;
}

export interface KernelLimits {
  /** Neighbours to keep per row: those with the highest positive scores, ties to the lower index. */
  neighbours: number;
  /** The minimum number of common columns, inclusive. */
  minSupport: number;
}

/** Creates a `PairSums` of zeros. */
export function createPairSums(): PairSums {
  return { row: 0, neighbor: 0, count: 0, product: 0, rowSquares: 0, neighborSquares: 0, difference: 0, distance: 0 };
}

/** Returns the measure's `finalizeScore` as a function. */
export function getScoreFunction({ finalizeScore }: Measure): (pair: PairSums) => number {
  if (typeof finalizeScore === 'function') return finalizeScore;
  if ('sizes' in finalizeScore) {
    const { sizes } = finalizeScore;
    return ({ count, row, neighbor }) => count / (sizes[row] + sizes[neighbor] - count);
  }
  return ({ product, row, neighbor }) => product * finalizeScore.row[row] * finalizeScore.neighbor[neighbor];
}

/** Returns the measure's `ScaleFactors` if its list needs nothing but the scaled product. */
export function getScaleFactors({ sums, extra, finalizeScore }: Measure): ScaleFactors | undefined {
  return sums === 'product' && !extra && 'neighbor' in finalizeScore ? finalizeScore : undefined;
}
