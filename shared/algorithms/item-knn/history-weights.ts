import { type Interactions, LIKED } from '../../dataset/interactions.ts';
import { DAY_MS } from '../../domain/limits.ts';
import type { Profile } from './tuning.ts';

function countAbove(sorted: Float64Array, value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return sorted.length - low;
}

/**
 * Returns the weight of each history item's list in a sum, or 0 if it is not liked. Without `profile` it is the
 * strength. Age is relative to the user's newest like.
 */
export function computeHistoryWeights({ flags, strength, at }: Interactions, profile?: Profile): Float64Array {
  const weights = new Float64Array(strength);
  if (!profile) return weights;
  const times = at?.filter((_, pair) => flags[pair] & LIKED).sort();
  return weights.map((weight, pair) => {
    if (weight === 0) return 0;
    let logWeight = profile.strength * Math.log(weight);
    if (at && times) {
      logWeight -= profile.order * Math.log(1 + countAbove(times, at[pair]));
      logWeight -= profile.age * Math.log(1 + (times[times.length - 1] - at[pair]) / DAY_MS);
    }
    return Math.exp(logWeight);
  });
}
