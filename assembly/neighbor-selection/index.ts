import { candidateRows, selectCandidates } from '../top-neighbors';

// The module of shared/similarity/workspace.ts, for the scores that are computed in JavaScript.

/** Selects the best `limit` of `count` candidates, and returns the number selected. */
export function selectNeighbors(count: i32, limit: i32): i32 {
  return selectCandidates(count, limit, candidateRows, null);
}
