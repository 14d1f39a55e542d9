import { AsyncLocalStorage } from 'node:async_hooks';
import { UnavailableError } from './errors.ts';

interface Scope {
  controller: AbortController;
  /** In epoch milliseconds. */
  deadline: number;
}

const scopes = new AsyncLocalStorage<Scope | undefined>();

function createDeadlineError(): UnavailableError {
  return new UnavailableError('The request exceeded its deadline');
}

/** Shared, because capturing a stack trace at the end of every scope takes a measurable part of a request. */
const SCOPE_ENDED_ERROR = createDeadlineError();

/**
 * Runs `work` in a scope of its own, and rejects after `timeoutMs`, which may be infinite. Once the result is settled,
 * the scope's AWS calls in flight are aborted and later ones throw. Lambda freezes a process after its response, so
 * work that outlived the response would otherwise resume later and overwrite newer data.
 */
export async function runWithDeadline<Result>(timeoutMs: number, work: () => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const { promise: timeout, reject } = Promise.withResolvers<never>();
  const timer = Number.isFinite(timeoutMs)
    ? setTimeout(() => reject(createDeadlineError()), Math.max(0, timeoutMs))
    : undefined;
  try {
    return await Promise.race([scopes.run({ controller, deadline: Date.now() + timeoutMs }, work), timeout]);
  } finally {
    clearTimeout(timer);
    controller.abort(SCOPE_ENDED_ERROR);
  }
}

/** Starts background work that must outlive the current scope. */
export function runWithoutDeadline<Result>(work: () => Result): Result {
  return scopes.run(undefined, work);
}

/** Throws if the current scope has ended, and otherwise returns the signal that is aborted when it does. */
export function checkDeadline(): AbortSignal | undefined {
  const scope = scopes.getStore();
  // The clock is checked too, because the timer of a process that was frozen may not have fired yet.
  if (scope && Date.now() >= scope.deadline) scope.controller.abort(createDeadlineError());
  scope?.controller.signal.throwIfAborted();
  return scope?.controller.signal;
}
