const MIN_HIGH_DEGREE = 10_000;
/** The number of pair operations that one column may cost, for each entry of the matrix. */
const MAX_PAIRS_PER_ENTRY = 100;

/** Returns the degree above which pairing all of a column's rows would cost out of proportion to `entryCount`. */
export function getHighDegreeThreshold(entryCount: number): number {
  return Math.max(MIN_HIGH_DEGREE, Math.floor(Math.sqrt(MAX_PAIRS_PER_ENTRY * entryCount)));
}
