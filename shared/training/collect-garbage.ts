import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { memoize } from '../math/memoize.ts';

const getCollector = memoize((): (() => void) => {
  setFlagsFromString('--expose-gc');
  return runInNewContext('gc');
});

/**
 * Runs a full garbage collection. V8 schedules its own by the heap limit, which does not count typed arrays, so
 * without this the arrays of one phase would still be allocated during the next.
 */
export function collectGarbage(): void {
  getCollector()();
}
