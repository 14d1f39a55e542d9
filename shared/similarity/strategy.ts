import type { CsrMatrix } from '../math/csr-matrix.ts';
import type { NeighborList } from '../math/neighbor-list.ts';
import type { SelectedNeighbors } from '../math/selection-layout.ts';
import type { KernelLimits, Measure } from './measure.ts';

/** A way to find one row's nearest neighbors. Every strategy gives the same list, and they differ only in speed. */
export interface KernelStrategy {
  readonly name: 'scalar' | 'float64' | 'float32' | 'dense-bytes' | 'dense-bits';
  /** `work` is the sum of the degrees of the row's columns, or 0 if one has a high degree. */
  buildList(row: number, work: number): NeighborList;
}

/** What the strategies of one kernel share. */
export interface KernelContext extends KernelLimits {
  matrix: CsrMatrix;
  transposed: CsrMatrix;
  measure: Measure;
  highDegreeThreshold: number;
  /** Copies the first `length` neighbors out of `selected`. */
  copyList(selected: SelectedNeighbors, length: number): NeighborList;
}
