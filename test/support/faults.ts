import { setTimeout as sleep } from 'node:timers/promises';
import { createServiceError } from './dynamodb-proxy.ts';

/**
 * Runs `work` as if its process died at DynamoDB call `fatalCallIndex`: that call and all later ones have no effect,
 * except that half of a batch is written. False when `work` finished first.
 */
export async function runUntilKilled(service, fatalCallIndex: number, work: () => Promise<unknown>): Promise<boolean> {
  const inFlight = [];
  let callCount = 0;
  service.intercept = (call, proceed) => {
    const callIndex = callCount++;
    if (callIndex < fatalCallIndex) return inFlight[inFlight.push(proceed()) - 1];
    if (callIndex === fatalCallIndex && call.name === 'BatchWrite') {
      const [[table, writes]] = Object.entries(call.input.RequestItems);
      if (writes.length > 1) inFlight.push(proceed({ RequestItems: { [table]: writes.slice(writes.length >> 1) } }));
    }
    // Not retryable, so the work ends at once.
    throw createServiceError('ProcessKilled');
  };
  await work().catch((error) => {
    if (callCount <= fatalCallIndex) throw error;
  });
  // Calls that were already on the wire must arrive before the interceptor is removed.
  await sleep(20);
  await Promise.allSettled(inFlight);
  service.intercept = undefined;
  return callCount > fatalCallIndex;
}

/** Delays every call that matches until `release` is called. `reached` resolves at the first one. */
export function holdCalls(service, matches: (call) => boolean) {
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  const { promise: reached, resolve: markReached } = Promise.withResolvers<void>();
  service.intercept = async (call, proceed) => {
    if (!matches(call)) return proceed();
    markReached();
    await released;
    return proceed();
  };
  return { reached, release };
}

export const writesItemRow = ({ name, input }) => name === 'Put' && /^\di/.test(input.Item.pk);
