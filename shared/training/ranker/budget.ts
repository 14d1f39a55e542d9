import type { TrainingSequences } from '../../algorithms/ranker/steps.ts';
import { HELD_OUT_SHARE } from './holdout.ts';

/** The bounds on the time and the memory of training. */
export interface TrainingBudget {
  foldCount: number;
  /** Simulated requests, over all folds. */
  maxCases: number;
  /** Candidate rows that are kept for training. */
  maxTrainingRows: number;
  maxValidationExamples: number;
  /** Candidate rows that the network's training reads, over all epochs. */
  maxRowVisits: number;
  /** The size of each cache of item rows in training. */
  cacheBytes: number;
  /** The size of the one cache that builds the stored rows. It takes over the memory of training's caches. */
  buildCacheBytes: number;
}

const ORDERED_LIMITS = { maxCases: 50_000, maxRowVisits: 4_000_000, rowVisitsPerEvent: 50 };
/** Without an order, a user gives one case in each fold, with many targets. That takes fewer cases and more epochs. */
const UNORDERED_LIMITS = { maxCases: 15_000, maxRowVisits: 5_000_000, rowVisitsPerEvent: 100 };
/** The work and the targets of such a case both grow with its user's events. A fold's cases have about this many at most. */
const MAX_UNORDERED_CASE_EVENTS = 180_000;
/** A row takes about 140 bytes. */
const MAX_TRAINING_ROWS = 1_200_000;
const MAX_VALIDATION_EXAMPLES = 1000;
/** With less memory than this, fewer examples are kept, by the square of the ratio: the runtime's share is fixed. */
const FULL_MEMORY_MB = 1024;
/** Data of this size leaves room for every example in 512 MB, so its model does not depend on the memory. */
const MEMORY_INDEPENDENT_EVENT_COUNT = 100_000;
const CASES_PER_EVENT = 0.3;
/** With fewer events than this, the work per event falls, so that a tiny data set trains in about a second. */
const SMALL_EVENT_COUNT = 25_000;
const MIN_CASES = 600;
const MIN_ROW_VISITS = 100_000;
/** Small data is split several times, for more cases. All folds together index at most this many events. */
const MAX_FOLD_EVENTS = 800_000;
export const MAX_ORDERED_FOLDS = 4;
const MAX_UNORDERED_FOLDS = 3;
/** Under `SMALL_EVENT_COUNT`, the users are few and a fold is cheap. */
const MAX_SMALL_UNORDERED_FOLDS = 8;
const CACHE_MEMORY_SHARE = 0.08;
const BUILD_CACHE_MEMORY_SHARE = 0.2;
export const MAX_CACHE_BYTES = 300 * 2 ** 20;

/** Returns the number of folds, up to `limit`, that fit in `MAX_FOLD_EVENTS`. It is at least 1. */
export function countAffordableFolds(eventCount: number, limit: number): number {
  return Math.max(1, Math.min(limit, Math.floor(MAX_FOLD_EVENTS / eventCount)));
}

function computeFoldCount({ isOrdered, item, userOffsets }: TrainingSequences, caseCount: number): number {
  const eventCount = item.length;
  if (isOrdered) return countAffordableFolds(eventCount, MAX_ORDERED_FOLDS);
  const casesPerFold = Math.min(userOffsets.length - 1, HELD_OUT_SHARE * eventCount);
  const limit = eventCount < SMALL_EVENT_COUNT ? MAX_SMALL_UNORDERED_FOLDS : MAX_UNORDERED_FOLDS;
  return countAffordableFolds(eventCount, Math.min(limit, Math.ceil(caseCount / Math.max(1, casesPerFold))));
}

/** Returns the budget for training on `sequences`, in a process with `memoryMb` of memory. */
export function createBudget(sequences: TrainingSequences, memoryMb: number): TrainingBudget {
  const eventCount = sequences.item.length;
  const { maxCases, maxRowVisits, rowVisitsPerEvent } = sequences.isOrdered ? ORDERED_LIMITS : UNORDERED_LIMITS;
  const memoryShare = Math.min(
    1,
    Math.max((memoryMb / FULL_MEMORY_MB) ** 2, MEMORY_INDEPENDENT_EVENT_COUNT / eventCount),
  );
  const scaledEventCount = eventCount * Math.min(1, Math.sqrt(eventCount / SMALL_EVENT_COUNT));
  const caseCount = Math.min(maxCases, Math.max(MIN_CASES, CASES_PER_EVENT * scaledEventCount));
  const foldCount = computeFoldCount(sequences, caseCount);
  const meanEventCount = eventCount / (sequences.userOffsets.length - 1) || 1;
  const affordableCaseCount = Math.max(MIN_CASES, (foldCount * MAX_UNORDERED_CASE_EVENTS) / meanEventCount);
  return {
    foldCount,
    maxCases: sequences.isOrdered ? caseCount : Math.min(caseCount, affordableCaseCount),
    maxTrainingRows: MAX_TRAINING_ROWS * memoryShare,
    maxValidationExamples: MAX_VALIDATION_EXAMPLES * memoryShare,
    maxRowVisits: Math.min(maxRowVisits, Math.max(MIN_ROW_VISITS, rowVisitsPerEvent * scaledEventCount)),
    cacheBytes: Math.min(MAX_CACHE_BYTES, CACHE_MEMORY_SHARE * memoryMb * 2 ** 20),
    buildCacheBytes: Math.min(MAX_CACHE_BYTES, BUILD_CACHE_MEMORY_SHARE * memoryMb * 2 ** 20),
  };
}
