export type Interval = [low: number, high: number];

const Z_95 = 1.96;

/** Returns the arithmetic mean, or 0 for no values. */
export function computeMean(values: ArrayLike<number>): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index];
  return values.length ? sum / values.length : 0;
}

/** Returns the 95% confidence interval of the mean (normal approximation), clamped to [`lowerBound`, 1]. */
export function computeConfidenceInterval(values: number[], lowerBound = 0): Interval {
  if (values.length < 2) return [lowerBound, 1];
  const mean = computeMean(values);
  const margin = Z_95 * Math.sqrt(computeMean(values.map((value) => (value - mean) ** 2)) / (values.length - 1));
  return [Math.max(lowerBound, mean - margin), Math.min(1, mean + margin)];
}

/** Returns the largest of `values` and `lowerBound`. A typed array's `reduce` is slower than this loop. */
export function computeMaximum(values: Float64Array, lowerBound: number): number {
  let maximum = lowerBound;
  for (let index = 0; index < values.length; index++) if (values[index] > maximum) maximum = values[index];
  return maximum;
}

/** Whether any two of `values` differ. */
export function hasDistinctValues(values: Float32Array | Float64Array): boolean {
  for (let index = 1; index < values.length; index++) if (values[index] !== values[0]) return true;
  return false;
}
