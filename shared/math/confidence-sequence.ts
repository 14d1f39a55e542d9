// Two-sided normal-mixture confidence sequences, which invert the mixture sequential probability ratio test (mSPRT).
// Robbins (1970), "Statistical methods related to the law of the iterated logarithm"; Johari, Koomen, Pekelis and
// Walsh (2022), "Always valid inference". With estimated variances they hold asymptotically: Waudby-Smith, Arbour,
// Sinha, Kennedy and Ramdas (2024), "Time-uniform central limit theory and asymptotic confidence sequences".

/** The sufficient statistics of a sample. */
export interface SampleSums {
  count: number;
  sum: number;
  sumOfSquares: number;
}

/** The bounds of an estimate. */
export interface Bounds {
  low: number;
  high: number;
}

/**
 * The standard deviation of the mixture over effects, as a fraction of the mean. Any value keeps the error rate. The
 * test is most sensitive to effects of about this size, and it cannot reject while a sample has few nonzero values.
 */
const RELATIVE_EFFECT_SIZE = 0.2;
/** The normal approximation is not used on smaller samples. */
const MIN_SAMPLE_SIZE = 30;

/** Returns the statistics of the union of `samples`. */
export function poolSamples(samples: SampleSums[]): SampleSums {
  return samples.reduce(
    (pooled, { count, sum, sumOfSquares }) => ({
      count: pooled.count + count,
      sum: pooled.sum + sum,
      sumOfSquares: pooled.sumOfSquares + sumOfSquares,
    }),
    { count: 0, sum: 0, sumOfSquares: 0 },
  );
}

/** Returns 0 for an empty sample. */
export function getSampleMean({ count, sum }: SampleSums): number {
  return count > 0 ? sum / count : 0;
}

function getSampleVariance({ count, sum, sumOfSquares }: SampleSums): number {
  return Math.max(0, (sumOfSquares - sum ** 2 / count) / (count - 1));
}

/** `variance` is that of `estimate`, and `scale` is the mean that effects are relative to. */
function computeInterval(estimate: number, variance: number, scale: number, alpha: number): Bounds | null {
  const varianceRatio = (RELATIVE_EFFECT_SIZE * scale) ** 2 / variance;
  if (!(varianceRatio > 0 && Number.isFinite(varianceRatio))) return null;
  const radius = Math.sqrt(variance * (1 + 1 / varianceRatio) * (Math.log1p(varianceRatio) - 2 * Math.log(alpha)));
  return { low: estimate - radius, high: estimate + radius };
}

/** Bounds the mean of `sample`, which is part of `pooled`, at all sample sizes with probability 1 − `alpha`. */
export function computeMeanInterval(sample: SampleSums, pooled: SampleSums, alpha: number): Bounds | null {
  if (sample.count < MIN_SAMPLE_SIZE) return null;
  const variance = Math.max(getSampleVariance(sample), getSampleVariance(pooled)) / sample.count;
  return computeInterval(getSampleMean(sample), variance, getSampleMean(pooled), alpha);
}

/**
 * Bounds the mean of `first` minus that of `second`. It uses the larger of the pooled and the unpooled variance,
 * because a small sample of skewed values usually underestimates its own.
 */
export function computeDifferenceInterval(first: SampleSums, second: SampleSums, alpha: number): Bounds | null {
  if (Math.min(first.count, second.count) < MIN_SAMPLE_SIZE) return null;
  const pooled = poolSamples([first, second]);
  const variance = Math.max(
    getSampleVariance(pooled) * (1 / first.count + 1 / second.count),
    getSampleVariance(first) / first.count + getSampleVariance(second) / second.count,
  );
  return computeInterval(getSampleMean(first) - getSampleMean(second), variance, getSampleMean(pooled), alpha);
}

/** Tests sequentially, at level `alpha`, whether `count` of `total` trials contradicts the probability `expected`. */
export function isProportionRejected(count: number, total: number, expected: number, alpha: number): boolean {
  const variance = (expected * (1 - expected)) / total;
  const interval = computeInterval(count / total, variance, Math.min(expected, 1 - expected), alpha);
  return interval !== null && (expected < interval.low || expected > interval.high);
}
