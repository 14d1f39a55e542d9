import { importArray } from '../pointer';
import { candidateRows, selectCandidates } from '../top-neighbors';
import {
  columnCount,
  columnEntries,
  columnOffsets,
  isCounted,
  isSinglePrecision,
  rowCount,
  setCounted,
  sums,
} from './columns';
import { addDenseColumns } from './dense-columns';
import { keepSupportedRows, neighborScales, scoreAllRows, scoreListedRows } from './scores';
import { addSparseColumns } from './sparse-columns';

// The module of shared/similarity/vector-strategy.ts, which supplies every declared value and imported array.

export { encodeDenseColumns } from './dense-columns';

declare const neighborCount: i32;
declare const hasDenseColumns: bool;
const rowsByLabel = importArray<i32>('rowsByLabel');
const labelsByRow = importArray<i32>('labelsByRow');
/** By row: its scale as the current row, and as a neighbor. */
const rowScales = importArray<f64>('rowScales');
const unorderedScales = importArray<f64>('unorderedScales');

/** Scoring a listed row costs about as much as scanning this many rows. */
const SCANNED_ROWS_PER_TERM = 4;

function selectRowNeighbors<Sum>(label: i32, degree: i32, work: i32, rowScale: f64): i32 {
  if (work >= rowCount / SCANNED_ROWS_PER_TERM) {
    addSparseColumns<Sum>(hasDenseColumns ? addDenseColumns(degree) : degree, false);
    sums.viewFrom<Sum>(0)[label] = <Sum>0;
    scoreAllRows<Sum>(rowScale);
    return selectCandidates(rowCount, neighborCount, null, rowsByLabel);
  }
  addSparseColumns<Sum>(degree, true);
  sums.viewFrom<Sum>(0)[label] = <Sum>0;
  const count = isCounted ? keepSupportedRows<Sum>(work) : work;
  candidateRows.setVector(count, i32x4.splat(label));
  scoreListedRows<Sum>(count, rowScale);
  return selectCandidates(count, neighborCount, candidateRows, rowsByLabel);
}

/**
 * Selects the neighbors of `row`, whose `degree` entries are in `rowColumns` and `rowFactors`, and returns their number.
 * `work` is the sum of those columns' degrees, or `rowCount` if that is less. Without `countsOverlaps`, it ignores `minOverlap`.
 */
export function buildList(row: i32, degree: i32, work: i32, countsOverlaps: bool): i32 {
  setCounted(countsOverlaps);
  return isSinglePrecision
    ? selectRowNeighbors<f32>(labelsByRow[row], degree, work, rowScales[row])
    : selectRowNeighbors<f64>(labelsByRow[row], degree, work, rowScales[row]);
}

/** Fills `labelsByRow` and `neighborScales`, and replaces the rows in `columnEntries` with labels. Call it once, first. */
export function assignLabels(): void {
  const labels = labelsByRow;
  const entries = columnEntries;
  for (let label = 0; label < rowCount; label++) {
    labels[rowsByLabel[label]] = label;
    neighborScales[label] = unorderedScales[rowsByLabel[label]];
  }
  for (let entry = 0, end = columnOffsets[columnCount]; entry < end; entry++) entries[entry] = labels[entries[entry]];
}
