import type { AwsCall, AwsResponse } from '../test/support/aws/aws-endpoint.ts';
import type { LocalAws } from '../test/support/aws/deployment.ts';
import type { LocalFunction } from '../test/support/aws/lambda.ts';

/** What some work would be billed for. */
export interface Usage {
  readUnits: number;
  /** The part of `readUnits` of scans and queries of the Ratings table. */
  scanUnits: number;
  writeUnits: number;
  invocations: number;
  gbSeconds: number;
  logBytes: number;
  objectWrites: number;
  objectReads: number;
  /** Written to S3. */
  objectBytes: number;
}

/** The assumed duration of a call to DynamoDB or S3. */
const CALL_MS = 5;
/** A function with less memory gets that fraction of a core. */
const MB_PER_CORE = 1769;
const READS = /Get|Query|Scan/;
const UNMETERED = /^(?!dynamodb)|DescribeTable/;

/** Creates the usage of no work. */
export function createUsage(): Usage {
  const objects = { objectWrites: 0, objectReads: 0, objectBytes: 0 };
  return { readUnits: 0, scanUnits: 0, writeUnits: 0, invocations: 0, gbSeconds: 0, logBytes: 0, ...objects };
}

function getConsumedUnits({ input }: AwsCall, { body }: AwsResponse): number {
  const consumed: { CapacityUnits: number }[] = [JSON.parse(body.toString()).ConsumedCapacity ?? []].flat();
  // An empty read and a rejected write are billed the minimum capacity.
  const minUnits = input.ConsistentRead === false ? 0.5 : 1;
  return Math.max(
    minUnits,
    consumed.reduce((sum, { CapacityUnits }) => sum + CapacityUnits, 0),
  );
}

/**
 * Records the consumed capacity of every call that the functions make during `workload`. A duration is the CPU time
 * on the function's share of a core, plus `CALL_MS` for each call that overlaps no other. That leaves out the
 * local database's time, but a busy machine still raises it. `scanRatings` replaces the Scans of the Ratings table.
 */
export async function measureUsage(
  aws: LocalAws,
  workload: () => Promise<unknown>,
  usage = createUsage(),
  scanRatings?: (call: AwsCall) => AwsResponse,
): Promise<Usage> {
  const functions = Object.values(aws.functions);
  const addDuration = ({ properties }: LocalFunction, ms: number): void => {
    usage.gbSeconds += (ms / 1000) * (properties.MemorySize / 1024);
  };
  for (const lambda of functions) {
    lambda.logs.length = 0;
    lambda.onInvoked = (_, { cpuMs, initCpuMs = 0 }) => {
      usage.invocations++;
      addDuration(lambda, Math.ceil(cpuMs * Math.max(1, MB_PER_CORE / lambda.properties.MemorySize) + initCpuMs));
    };
  }
  async function meterCall(call: AwsCall, proceed: (call: AwsCall) => Promise<AwsResponse>): Promise<AwsResponse> {
    if (call.action.startsWith('s3:')) {
      usage[call.method === 'PUT' ? 'objectWrites' : 'objectReads']++;
      usage.objectBytes += call.body.length;
    }
    if (UNMETERED.test(call.action)) return proceed(call);
    if (scanRatings && call.action === 'dynamodb:Scan' && call.input.TableName === aws.tables.ratings)
      return scanRatings(call);
    const body = Buffer.from(JSON.stringify({ ...call.input, ReturnConsumedCapacity: 'TOTAL' }));
    const response = await proceed({ ...call, body });
    const units = getConsumedUnits(call, response);
    usage[READS.test(call.action) ? 'readUnits' : 'writeUnits'] += units;
    if (/Scan|Query/.test(call.action) && call.input.TableName === aws.tables.ratings) usage.scanUnits += units;
    return response;
  }
  let pendingCallCount = 0;
  aws.intercept = (call, proceed) => {
    const caller = functions.find(({ id }) => id === call.caller);
    if (pendingCallCount++ === 0 && caller) addDuration(caller, CALL_MS);
    return meterCall(call, proceed).finally(() => pendingCallCount--);
  };
  await workload();
  aws.intercept = undefined;
  for (const lambda of functions) {
    lambda.onInvoked = undefined;
    usage.logBytes += lambda.logs.reduce((sum, line) => sum + JSON.stringify(line).length, 0);
  }
  return usage;
}
