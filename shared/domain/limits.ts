/** The limits on user input. docs/limits.md explains each. */
export const LIMITS = {
  idBytes: 256,
  viaBytes: 64,
  /** Events, items or connections in one request. */
  batch: 1000,
  bodyBytes: 4_000_000,
  listLength: 200,
  /** Results that one chain of cursors can serve. */
  pagingDepth: 1000,
  /** The parts of an export that can be read concurrently. */
  exportSegments: 4,
  /** Values of one repeated query parameter. */
  repeatedParameter: 500,
  futureMs: 86_400_000,
  /** The number of a user's newest distinct event times that count, for each `EventClass`. */
  viewInstants: 5000,
  engagementInstants: 5000,
  feedbackInstants: 50_000,
  /** The number and the age of a user's newest impressions that a request reads. */
  recentImpressions: 200,
  recentImpressionDays: 14,
  /** Placements that no longer exist, and that the report keeps. */
  reportedDeletedPlacements: 1000,
  /** Pairs of a placement and a product whose impressions and clicks exploration knows. */
  itemStatistics: 100_000,
  /** Each of a stored item's `title`, `categories`, `attributes` and `data`, as JSON. */
  itemFieldBytes: 16_000,
  /** Links followed from a variant to its product. */
  parentDepth: 4,
  /** The largest factor of a boost. Its reciprocal is the smallest. */
  boostFactor: 1000,
  placements: 200,
  /** All placements together, as JSON. */
  placementCharacters: 1_000_000,
  /** Placements in one list request. */
  pagePlacements: 20,
  /** Promotions of one placement. */
  promotions: 20,
  /** Variants of one experiment. */
  variants: 10,
  /** Ended experiment runs that are kept. */
  endedRuns: 500,
  dataDepth: 16,
  /** Users whose histories one social request may read. */
  socialReads: 50,
  socialDepth: 3,
  /** Events, impressions or context items in one request of a page. */
  publicBatch: 20,
  /** Lists in one request of a page. */
  publicLists: 10,
  /** The longest validity of a signed user id. */
  signatureDays: 31,
} as const;

/** Milliseconds per minute. */
export const MINUTE_MS = 60_000;
/** Milliseconds per day. */
export const DAY_MS = 86_400_000;
