import { getNeighborSelectionLayout } from '../math/selection-layout.ts';
import { instantiateWasm } from '../math/wasm-instance.ts';
import { createAccumulator } from './accumulator.ts';

/** Room for most catalogs, so that a process seldom needs a second workspace. Untouched pages take no memory. */
const MIN_CAPACITY = 1 << 18;

function createWorkspace(capacity: number) {
  const selector = instantiateWasm('neighbor-selection', getNeighborSelectionLayout(capacity, capacity), {});
  const { candidateRows, candidateScores } = selector.arrays;
  return { capacity, selector, accumulator: createAccumulator(candidateRows, candidateScores) };
}

export type Workspace = ReturnType<typeof createWorkspace>;

let current: Workspace | undefined;

/**
 * Returns the scratch arrays that all scalar strategies of a thread share. They carry no result from one row to the next.
 *
 * V8 specializes a closure that is instantiated only once, compiling the arrays' addresses and lengths into its loops;
 * a workspace per kernel loses that. Constants and helpers of those loops belong inside the closures too, because a
 * bundle's top-level bindings are checked at every use.
 */
export function getWorkspace(rowCount: number): Workspace {
  if (!current || current.capacity < rowCount) current = createWorkspace(Math.max(MIN_CAPACITY, rowCount));
  return current;
}
