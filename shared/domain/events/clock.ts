/** The maximum lead of a timestamp over the system clock. A larger lead means that the clock was set back. */
const MAX_LEAD_MS = 5000;

/**
 * Creates a clock whose timestamps increase by at least 1 ms a call, so that identical events stay distinct.
 * In a burst that reaches `MAX_LEAD_MS`, timestamps repeat and never decrease.
 */
export function createMonotonicClock(): () => number {
  let last = 0;
  return () => {
    const now = Date.now();
    last = last - now > MAX_LEAD_MS ? now : Math.min(Math.max(now, last + 1), now + MAX_LEAD_MS);
    return last;
  };
}

/** Creates a generator of increasing `sequence` values: epoch microseconds, or 1 more than the previous value. */
export function createSequenceGenerator(): () => number {
  let last = 0;
  return () => {
    last = Math.max(Date.now() * 1000, last + 1);
    return last;
  };
}
