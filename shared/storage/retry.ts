import { setTimeout as sleep } from 'node:timers/promises';
import { checkDeadline } from './deadline.ts';
import { UnavailableError } from './errors.ts';

// The SDK's own retries are turned off: they draw on one token bucket per client, which parallel calls empty in seconds.

export interface RetryPolicy {
  maxAttempts: number;
  /** No attempt starts later than this after the first. */
  retryTimeoutMs: number;
  attemptTimeoutMs: number;
}

/** A request fails fast with 503, for its caller to retry. A rebuild has no caller, so it waits for an outage to end. */
export const RETRY_POLICIES = {
  request: { maxAttempts: 4, retryTimeoutMs: 20_000, attemptTimeoutMs: 5000 },
  rebuild: { maxAttempts: Number.POSITIVE_INFINITY, retryTimeoutMs: 180_000, attemptTimeoutMs: 60_000 },
} satisfies Record<string, RetryPolicy>;

export type Workload = keyof typeof RETRY_POLICIES;

export interface SendOptions {
  abortSignal?: AbortSignal;
}

const BASE_DELAY_MS = 25;
const MAX_DELAY_MS = 2000;
const TRANSIENT_ERROR_NAME = /Throttl|ThroughputExceeded|LimitExceeded|^TimeoutError$|^RequestTimeout/;
const CLOCK_SKEW_ERROR_NAME = /Signature|RequestTimeTooSkewed|RequestExpired/;
const SYSTEM_ERROR_CODE = /^E(?!RR_)[A-Z_]+$/;

interface SdkError extends Error {
  code?: string;
  $metadata?: { httpStatusCode?: number; clockSkewCorrected?: boolean };
}

function isTransient({
  name,
  code = '',
  $metadata: { httpStatusCode = 0, clockSkewCorrected } = {},
}: SdkError): boolean {
  if (httpStatusCode === 429 || httpStatusCode >= 500) return true;
  // The SDK has adjusted its clock offset, so the next signature will be valid.
  if (clockSkewCorrected && CLOCK_SKEW_ERROR_NAME.test(name)) return true;
  return TRANSIENT_ERROR_NAME.test(name) || SYSTEM_ERROR_CODE.test(code);
}

/** The configuration of an SDK client whose calls go through `sendWithRetries`. */
export function getClientConfig({ attemptTimeoutMs }: RetryPolicy): { maxAttempts: number; requestHandler: object } {
  const timeouts = {
    connectionTimeout: attemptTimeoutMs,
    requestTimeout: attemptTimeoutMs,
    socketTimeout: attemptTimeoutMs,
  };
  return { maxAttempts: 1, requestHandler: { ...timeouts, throwOnRequestTimeout: true } };
}

/** Exponential backoff with full jitter. */
export function backOff(attempt: number): Promise<void> {
  return sleep(Math.random() * Math.min(MAX_DELAY_MS, BASE_DELAY_MS * 2 ** attempt));
}

/**
 * Makes one AWS call within the current deadline, and retries it on throttling, 5xx, timeouts and network errors.
 * Throws UnavailableError when `policy` allows no further attempt.
 */
export async function sendWithRetries<Output>(
  serviceName: string,
  policy: RetryPolicy,
  send: (options: SendOptions) => Promise<Output>,
): Promise<Output> {
  const retryDeadline = Date.now() + policy.retryTimeoutMs;
  for (let attempt = 1; ; await backOff(attempt++)) {
    const abortSignal = checkDeadline();
    try {
      return await send({ abortSignal });
    } catch (cause) {
      abortSignal?.throwIfAborted();
      const error = cause as SdkError;
      if (!isTransient(error)) throw error;
      if (attempt >= policy.maxAttempts || Date.now() >= retryDeadline) {
        const detail = `${error.code ?? error.name} after ${attempt} attempts`;
        throw new UnavailableError(`${serviceName} is throttling or unavailable (${detail})`, { cause });
      }
    }
  }
}
