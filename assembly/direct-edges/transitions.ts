import { importArray, Pointer } from '../pointer';
import { multiplyAdd } from '../vectors';

// Counts the transitions between one source item and every other. shared/algorithms/ranker/transitions.ts supplies
// every declared value and imported array that is not part of `InteractionIndex`.

declare const MAX_DISTANCE: i32;
declare const MAX_WINDOW_EVENTS: i32;
declare const MAX_OCCURRENCES: i32;
/** The terms of a pair of events, in the lanes of `transitionSums`, by their signed distance + `MAX_DISTANCE`. */
const transitionTerms = importArray<f32>('transitionTerms');
const eventItems = importArray<i32>('eventItems');
const userOffsets = importArray<i32>('userOffsets');

const firstEvents = importArray<i32>('firstEvents');
const eventOffsets = importArray<i32>('eventOffsets');
const eventIndices = importArray<i32>('eventIndices');
const eventUsers = importArray<i32>('eventUsers');
const positions = importArray<i32>('positions');
const stepWeights = importArray<f32>('stepWeights');

/** 4 values for each item: `NEXT`, `LATER`, `EARLIER` and 0. All are 0 between rows. */
export const transitionSums = importArray<f32>('transitionSums');
export const NEXT = 0;
export const LATER = 1;
export const EARLIER = 2;

/** Adds the events from `center`, exclusive, towards `end`, exclusive. `direction` is 1 or -1. */
function scanWindow(center: i32, end: i32, direction: i32, centerWeight: f32): void {
  const sums = transitionSums;
  const items = eventItems;
  const weights = stepWeights;
  const eventPositions = positions;
  const maxDistance = MAX_DISTANCE;
  const terms: Pointer<f32> = transitionTerms.viewFrom<f32>(4 * maxDistance);
  const centerPosition = eventPositions[center];
  for (let event = center + direction; event !== end; event += direction) {
    const distance = eventPositions[event] - centerPosition;
    if (distance * direction > maxDistance) break;
    const offset = 4 * items[event];
    const pairWeight = f32x4.splat(centerWeight * weights[event]);
    sums.setVector(offset, multiplyAdd(sums.getVector(offset), pairWeight, terms.getVector(4 * distance)));
  }
}

/** Adds to `transitionSums`. The scanned events of one user share a total weight of 1. */
export function countTransitions(source: i32): void {
  const last = eventOffsets[source + 1];
  for (let start = eventOffsets[source], end = start; start < last; start = end) {
    const user = eventUsers[start];
    while (end < last && eventUsers[end] === user) end++;
    const count = min(MAX_OCCURRENCES, end - start);
    for (let entry = end - count; entry < end; entry++) {
      const center = eventIndices[entry];
      const centerWeight = stepWeights[center] / f32(count);
      scanWindow(center, max(firstEvents[user], center - MAX_WINDOW_EVENTS) - 1, -1, centerWeight);
      scanWindow(center, min(userOffsets[user + 1], center + MAX_WINDOW_EVENTS + 1), 1, centerWeight);
    }
  }
}
