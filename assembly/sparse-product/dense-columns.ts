import { importArray } from '../pointer';
import { addBitColumns, setRowBit } from './bit-columns';
import { addByteColumns } from './byte-columns';
import {
  CODE_SHIFT,
  codeScale,
  columnCount,
  columnEntries,
  columnOffsets,
  hasValues,
  LABEL_MASK,
  rowColumns,
  rowCount,
  rowFactors,
} from './columns';
import { BATCH_PADDING, BATCH_SIZE, batchAddresses, batchCodes, denseColumns, denseStride } from './dense-batch';

// A column that has a large share of the rows is also stored with a byte or a bit for each row, so that one vector
// instruction adds 16 or 128 rows.

/** By column: its position in `denseColumns`, or 0 if it is not dense. */
const densePositions = importArray<i32>('densePositions');

/** Fills `denseColumns`. Call it once. */
export function encodeDenseColumns(): void {
  for (let column = 0; column < columnCount; column++) {
    if (densePositions[column] === 0) continue;
    const address = denseColumns.getAddress(densePositions[column] * denseStride);
    for (let entry = columnOffsets[column], end = columnOffsets[column + 1]; entry < end; entry++) {
      if (hasValues) store<u8>(address + (columnEntries[entry] & LABEL_MASK), columnEntries[entry] >> CODE_SHIFT);
      else setRowBit(address, columnEntries[entry]);
    }
  }
}

function addBatch(length: i32): void {
  for (let padding = 0; padding < BATCH_PADDING; padding++)
    batchAddresses[length + padding] = denseColumns.getAddress(0);
  if (hasValues) addByteColumns(length);
  else addBitColumns(length);
}

function countDenseEntries(degree: i32): f64 {
  let count: f64 = 0;
  for (let entry = 0; entry < degree; entry++) {
    const column = rowColumns[entry];
    count += (columnOffsets[column + 1] - columnOffsets[column]) * i32(densePositions[column] !== 0);
  }
  return count;
}

/** Accumulates the dense ones of the row's `degree` columns, and removes them from the row. Returns the remaining degree. */
export function addDenseColumns(degree: i32): i32 {
  // A batch has a cost for every row, which few entries do not repay.
  if (countDenseEntries(degree) < rowCount / 2) return degree;
  let sparseCount = 0;
  let batchLength = 0;
  for (let entry = 0; entry < degree; entry++) {
    const column = rowColumns[entry];
    const factor = rowFactors[entry];
    const position = densePositions[column];
    rowColumns[sparseCount] = column;
    rowFactors[sparseCount] = factor;
    sparseCount += i32(position === 0);
    batchAddresses[batchLength] = denseColumns.getAddress(position * denseStride);
    batchCodes[batchLength] = u16(f32(factor) * codeScale);
    batchLength += i32(position !== 0);
    if (batchLength < BATCH_SIZE) continue;
    addBatch(batchLength);
    batchLength = 0;
  }
  if (batchLength > 0) addBatch(batchLength);
  return sparseCount;
}
