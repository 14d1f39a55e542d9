import type { InteractionIndex } from './interaction-index.ts';
import type { TrainingSequences } from './steps.ts';

const MAX_DISTANCE = 24;

/** The values that assembly/direct-edges/transitions.ts declares. */
export const TRANSITION_LIMITS = {
  MAX_DISTANCE,
  /** Bounds the scan around one event where steps are large. */
  MAX_WINDOW_EVENTS: 100,
  /** Only a user's newest events of the source item are scanned. */
  MAX_OCCURRENCES: 8,
};

/** Returns a geometric weight. They sum to 1 over the positive distances. Distance 0 has `sameStepShare` of distance 1. */
function computeDecayWeight(distance: number, decay: number, sameStepShare: number): number {
  return distance < 0 ? 0 : (1 - decay) * (distance === 0 ? sameStepShare : decay ** (distance - 1));
}

/** Returns the terms of `next`, `later` and `earlier`, and 0, for a target that is `distance` after the source. */
function computeTransitionTerms(distance: number): number[] {
  return [
    computeDecayWeight(distance, 0.4, 0),
    computeDecayWeight(distance, 0.85, 2),
    computeDecayWeight(-distance, 0.85, 2),
    0,
  ];
}

/** Returns the arrays that assembly/direct-edges/transitions.ts imports. Without an order, the large ones are empty. */
export function getTransitionLayout(
  { isOrdered, itemCount, item, userOffsets }: TrainingSequences,
  { firstEvents, eventIndices, positions, stepWeights }: InteractionIndex,
) {
  const distances = Array.from({ length: 2 * MAX_DISTANCE + 1 }, (_, index) => index - MAX_DISTANCE);
  const unused = new Int32Array();
  return {
    transitionTerms: Float32Array.from(distances.flatMap(computeTransitionTerms)),
    transitionSums: [Float32Array, isOrdered ? 4 * itemCount : 0],
    eventItems: isOrdered ? item : unused,
    eventIndices: isOrdered ? eventIndices : unused,
    userOffsets,
    firstEvents,
    positions,
    stepWeights,
  } as const;
}
