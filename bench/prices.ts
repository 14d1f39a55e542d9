import type { Usage } from './meter.ts';

/** US dollars in us-east-1, with no free allowance. docs/cost.md says where they come from. */
export const PRICES = {
  readUnit: 0.125e-6,
  writeUnit: 0.625e-6,
  invocation: 0.2e-6,
  gbSecond: 0.0000133334,
  gatewayRequest: 1e-6,
  /** Taken in, and kept for a month. */
  logGb: 0.5 + 0.03,
  /** For a month, with point-in-time recovery. */
  storedGb: 0.25 + 0.2,
  objectWrite: 5e-6,
  objectRead: 0.4e-6,
  objectGb: 0.023,
  alarm: 0.1,
  metricHour: 0.3 / 730,
  personalizeRequest: { legacy: 55.6e-6, v2: 150e-6 },
};

/** Bytes per billed gigabyte. */
export const GB = 2 ** 30;
/** One line of the gateway's access log, with CloudWatch's 26 bytes on top. */
const ACCESS_LOG_BYTES = 120;

/** Returns the price of `usage` in dollars, without the gateway. */
export function computeCost(usage: Usage): number {
  const { readUnits, writeUnits, invocations, gbSeconds, logBytes } = usage;
  const database = readUnits * PRICES.readUnit + writeUnits * PRICES.writeUnit;
  const compute = invocations * PRICES.invocation + gbSeconds * PRICES.gbSecond + (logBytes / GB) * PRICES.logGb;
  return database + compute + computeBucketCost(usage);
}

/** Returns the price of the calls to S3, and of keeping what they wrote for the three days that it may take to expire. */
export function computeBucketCost({ objectWrites, objectReads, objectBytes }: Usage): number {
  const storage = (objectBytes / GB) * PRICES.objectGb * (3 / 30);
  return objectWrites * PRICES.objectWrite + objectReads * PRICES.objectRead + storage;
}

/** For usage in which each invocation is one request through the gateway. */
export function computeRequestCost(usage: Usage): number {
  return computeCost(usage) / usage.invocations + PRICES.gatewayRequest + (ACCESS_LOG_BYTES / GB) * PRICES.logGb;
}
