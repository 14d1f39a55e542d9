// Names and values on which the construct and the functions must agree.

/** The timeout of the API's functions. API Gateway's own is 30 s. */
export const REQUEST_TIMEOUT_MS = 29_000;
/** The timeout of a refresh. With the default interval, a change is served within 15 minutes. */
export const REFRESH_TIMEOUT_MS = 240_000;

/** The error names that the state machine's retry rules match. Running executions depend on them: never change one. */
export const STEP_ERROR_NAMES = {
  leaseLost: 'Rebuild.LeaseLost',
  damagedData: 'Rebuild.DamagedData',
  invalidInput: 'Rebuild.InvalidInput',
  unavailable: 'Rebuild.Unavailable',
  unexpected: 'Rebuild.Unexpected',
} as const;

// IAM limits what the rebuild and the refresh can write to the partition keys that start with these.
export const FEED_PARTITION_PREFIX = 'changes-';
export const REFRESH_PARTITION_PREFIX = 'refresh-';

export const METRIC_NAMESPACE = 'alsoliked';

/**
 * A state is published as twice the epoch milliseconds, plus 1 while it holds. CloudWatch has no statistic for the
 * latest sample of a period, but here that is the maximum, and its parity is the state.
 */
export type StateMetric = 'RebuildFailedState' | 'ModelPinnedState';
export type MetricName = StateMetric | 'RebuildSucceeded';
