import { poolSamples, type SampleSums } from '../../math/confidence-sequence.ts';

/** What the users of one variant did. It is additive over users, and identifies none. */
export interface VariantOutcomes {
  users: number;
  buyers: number;
  /** The positive revenues per user, in logarithmic buckets, so that a cap can be chosen after shards are merged. */
  revenueHistogram: Map<number, SampleSums>;
}

/** The outcomes of one run of an experiment. */
export interface RunOutcomes {
  variants: Map<string, VariantOutcomes>;
  crossoverUsers: number;
  /** Set once the run's records have begun to expire. */
  isFrozen?: boolean;
}

const BUCKETS_PER_DOUBLING = 8;
/** The fraction of the paying users, in all variants together, whose revenue is capped. */
const CAPPED_FRACTION = 0.01;
/** With fewer paying users, the largest revenue is not an outlier. */
const MIN_PAYING_USERS = 20;

/** Creates the outcomes of a variant without users. */
export function createVariantOutcomes(): VariantOutcomes {
  return { users: 0, buyers: 0, revenueHistogram: new Map() };
}

/** Creates the outcomes of a run without users. */
export function createRunOutcomes(): RunOutcomes {
  return { variants: new Map(), crossoverUsers: 0 };
}

function addToBucket({ revenueHistogram }: VariantOutcomes, bucket: number, sums: SampleSums): void {
  const existing = revenueHistogram.get(bucket);
  revenueHistogram.set(bucket, existing ? poolSamples([existing, sums]) : sums);
}

/** Counts one of `outcomes.users` as a buyer with a total of `revenue`. */
export function addBuyer(outcomes: VariantOutcomes, revenue: number): void {
  outcomes.buyers++;
  if (revenue <= 0) return;
  const bucket = Math.ceil(Math.log2(revenue) * BUCKETS_PER_DOUBLING);
  addToBucket(outcomes, bucket, { count: 1, sum: revenue, sumOfSquares: revenue ** 2 });
}

/** Adds `source`, which has other users, to `target`. */
export function addRunOutcomes(target: RunOutcomes, source: RunOutcomes): void {
  target.crossoverUsers += source.crossoverUsers;
  for (const [variant, { users, buyers, revenueHistogram }] of source.variants) {
    const outcomes = target.variants.getOrInsertComputed(variant, createVariantOutcomes);
    outcomes.users += users;
    outcomes.buyers += buyers;
    for (const [bucket, sums] of revenueHistogram) addToBucket(outcomes, bucket, sums);
  }
}

function getBucketLimit(bucket: number): number {
  return 2 ** (bucket / BUCKETS_PER_DOUBLING);
}

/** Returns the winsorization threshold of `variants` together, or undefined if no user's revenue exceeds it. */
export function findRevenueCap(variants: VariantOutcomes[]): number | undefined {
  const descending = variants.flatMap(({ revenueHistogram }) => [...revenueHistogram]).sort(([a], [b]) => b - a);
  const payingUsers = poolSamples(descending.map(([, sums]) => sums)).count;
  if (payingUsers < MIN_PAYING_USERS) return undefined;
  let remainingUsers = Math.ceil(payingUsers * CAPPED_FRACTION);
  for (const [bucket, { count }] of descending) {
    remainingUsers -= count;
    if (remainingUsers < 0) return bucket === descending[0][0] ? undefined : getBucketLimit(bucket);
  }
  return undefined;
}

/** Returns the sample of every user's revenue, limited to `cap`, which is a result of `findRevenueCap`. */
export function getRevenueSample(
  { users, revenueHistogram }: VariantOutcomes,
  cap = Number.POSITIVE_INFINITY,
): SampleSums {
  const buckets = Array.from(revenueHistogram, ([bucket, sums]) =>
    getBucketLimit(bucket) > cap ? { ...sums, sum: sums.count * cap, sumOfSquares: sums.count * cap ** 2 } : sums,
  );
  return { ...poolSamples(buckets), count: users };
}

/** Returns the sample that has 1 for each buyer, and 0 for each other user. */
export function getConversionSample({ users, buyers }: VariantOutcomes): SampleSums {
  return { count: users, sum: buyers, sumOfSquares: buyers };
}
