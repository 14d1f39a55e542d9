import type { ContentPrior } from '../../algorithms/ranker/content-prior.ts';
import type { FeatureExtractor, PreparedRequest } from '../../algorithms/ranker/features.ts';
import type { Scorer } from '../../algorithms/ranker/scoring.ts';
import type { ArrayArena } from '../../math/array-arena.ts';
import type { Random } from '../../math/random.ts';

/** Examples hold features in 16-bit fixed point, with this value per unit. */
export const FEATURE_UNIT = 1 / 512;
/** Negatives are sampled in strata. The stratum that starts at rank r has 1 + r / `STRATUM_GROWTH` candidates. */
const STRATUM_GROWTH = 8;
const MAX_STRATUM_SIZE = 12;
/** Bounds the rows of a case with many targets. */
const MAX_POSITIVES = 32;

/** The candidates of one held-out case. */
export interface RankingExample {
  context: Float32Array;
  /** By row: the item. */
  items: Int32Array;
  /** By row, for an example that may be validated on and whose sources have content. */
  contentPrior?: ContentPrior;
  /** `FEATURE_COUNT` values per row. */
  features: Int16Array;
  /** By row: the relevance label, which is 0 for a negative. */
  labels: Float32Array;
  /** By row: the number of candidates that the row represents. */
  multiplicities: Float32Array;
}

/** Returns the logit of each row of `example`. */
export function scoreExample(scorer: Scorer, { features, labels, context }: RankingExample): Float64Array {
  return scorer(features, labels.length, context, FEATURE_UNIT);
}

/**
 * Returns the example for the request that `extractor` last prepared, or undefined if no target is a candidate. With
 * `random`, negatives are sampled, more densely at the top of the retrieval order; without it, all are kept.
 */
export function createExample(
  extractor: FeatureExtractor,
  { items, referenceCount, context }: PreparedRequest,
  targets: ReadonlyMap<number, number>,
  arena: ArrayArena,
  random?: Random,
): RankingExample | undefined {
  const positives = [...targets.keys()]
    .map((item) => extractor.findCandidate(item))
    .filter((candidate) => candidate >= 0);
  if (positives.length === 0) return undefined;
  positives.sort((a, b) => a - b);
  const rows: number[] = [];
  const sizes: number[] = [];
  /** Samples the stratum at index `start` of `count` candidates, and returns the index of the sample. */
  const sampleStratum = (start: number, count: number, maxSize: number): number => {
    const size = random ? Math.min(maxSize, count - start) : 1;
    sizes.push(size);
    return start + (random && size > 1 ? Math.floor(random() * size) : 0);
  };
  const positiveSize = Math.ceil(positives.length / MAX_POSITIVES);
  for (let start = 0; start < positives.length; start += sizes[sizes.length - 1])
    rows.push(positives[sampleStratum(start, positives.length, positiveSize)]);
  const positiveRowCount = rows.length;
  /** Samples the negatives among the candidates [`first`, `end`). */
  const sampleNegatives = (first: number, end: number): void => {
    const skipped = positives.filter((candidate) => candidate >= first && candidate < end);
    const count = end - first - skipped.length;
    for (let start = 0, skippedCount = 0; start < count; start += sizes[sizes.length - 1]) {
      const index = sampleStratum(start, count, Math.min(MAX_STRATUM_SIZE, 1 + Math.floor(start / STRATUM_GROWTH)));
      while (skippedCount < skipped.length && skipped[skippedCount] <= first + index + skippedCount) skippedCount++;
      rows.push(first + index + skippedCount);
    }
  };
  sampleNegatives(0, referenceCount);
  sampleNegatives(referenceCount, items.length);

  const features = extractor.computeQuantizedFeatures(rows, FEATURE_UNIT);
  const example = {
    context: arena.allocateArray(Float32Array, context.length),
    items: arena.allocateArray(Int32Array, rows.length),
    features: arena.allocateArray(Int16Array, features.length),
    labels: arena.allocateArray(Float32Array, rows.length),
    multiplicities: arena.allocateArray(Float32Array, rows.length),
  };
  example.context.set(context);
  example.features.set(features);
  for (let row = 0; row < rows.length; row++) {
    example.items[row] = items[rows[row]];
    example.multiplicities[row] = sizes[row];
    if (row < positiveRowCount) example.labels[row] = (targets.get(items[rows[row]]) ?? 0) * sizes[row];
  }
  return example;
}
