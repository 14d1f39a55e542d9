import { type CsrMatrix, computeKeyOffsets, createRange, getDegree, sortByKey } from '../math/csr-matrix.ts';
import { memoize } from '../math/memoize.ts';
import type { NeighborList } from '../math/neighbor-list.ts';
import { getNeighborSelectionLayout } from '../math/selection-layout.ts';
import { instantiateWasm } from '../math/wasm-instance.ts';
import type { Measure, ScaleFactors, SetSizes } from './measure.ts';
import type { KernelContext, KernelStrategy } from './strategy.ts';
import { findSinglePrecisionCodes, packCodes } from './value-codes.ts';

/** Overlaps are counted in saturating bytes. */
const MAX_COUNTED_OVERLAP = 255;
/** The product of two codes of a dense column must fit a byte. */
const MAX_DENSE_CODE = 15;
/** A column is dense if that takes at most this many bytes for each of its entries. */
const DENSE_BYTES_PER_ENTRY = 16;
/** The number of results of `Math.clz32`. */
const LEADING_ZERO_COUNTS = 33;
const VECTOR_BITS = 128;
/** Terms are accumulated in batches of this length, which fit the L1 cache. */
const TERM_BATCH_LENGTH = 1024;
/** The loops read and write up to this many values past the end of an array. */
const OVERRUN_LENGTH = 16;
/**
 * From this many terms for each row of the matrix, times `minSupport` - 1, the best neighbors seldom lack support. They
 * are then selected without counting overlaps, and again with the counts only if their scores do not imply the support.
 */
const SPECULATION_TERMS_PER_ROW = 8;
/** Exceeds the relative rounding error of a float64 score. */
const ROUNDING_MARGIN = 1 + 2 ** -30;

function findMaxMagnitude(values: Float64Array): number {
  let maxMagnitude = 0;
  for (let entry = 0; entry < values.length; entry++) maxMagnitude = Math.max(maxMagnitude, Math.abs(values[entry]));
  return maxMagnitude;
}

function getMaxDegree(matrix: CsrMatrix): number {
  let maxDegree = 0;
  for (let row = 0; row < matrix.rowCount; row++) maxDegree = Math.max(maxDegree, getDegree(matrix, row));
  return maxDegree;
}

function sortRows(rows: Int32Array, keyCount: number, getKey: (row: number) => number): Int32Array {
  const keys = new Int32Array(rows.length);
  for (let position = 0; position < keys.length; position++) keys[position] = getKey(rows[position]);
  return sortByKey(rows, keys, computeKeyOffsets(keys, keyCount));
}

/**
 * Orders the rows so that those which are accumulated together share cache lines: by descending order of magnitude of
 * the degree, and then by last column, which for content is the most frequent feature.
 */
function orderRowsForLocality(matrix: CsrMatrix): Int32Array {
  const { rowCount, columnCount, rowOffsets, columnIndices } = matrix;
  const getLastColumn = (row: number): number => columnIndices[Math.max(0, rowOffsets[row + 1] - 1)];
  const byLastColumn = sortRows(createRange(0, rowCount), columnCount, getLastColumn);
  return sortRows(byLastColumn, LEADING_ZERO_COUNTS, (row) => Math.clz32(getDegree(matrix, row)));
}

/** Numbers the columns that have at least `minDegree` rows from 1, and gives the others 0. */
function numberDenseColumns(transposed: CsrMatrix, minDegree: number): { positions: Int32Array; count: number } {
  const positions = new Int32Array(transposed.rowCount);
  let count = 0;
  for (let column = 0; column < positions.length; column++) {
    if (getDegree(transposed, column) >= minDegree) positions[column] = ++count;
  }
  return { positions, count };
}

/** Returns the measure's score function if `createVectorStrategy` supports it. */
export function getVectorScore(
  { sums, extra, finalizeScore }: Measure,
  minSupport: number,
): ScaleFactors | SetSizes | undefined {
  if (extra || typeof finalizeScore === 'function' || minSupport > MAX_COUNTED_OVERLAP) return undefined;
  return sums === ('sizes' in finalizeScore ? 'count' : 'product') ? finalizeScore : undefined;
}

/**
 * Creates the strategy that runs assembly/sparse-product, for rows that have no high-degree column. It uses float32
 * sums and dense columns only where they are exact, so its scores equal those of the scalar strategy to the bit.
 */
export function createVectorStrategy(context: KernelContext, score: ScaleFactors | SetSizes): KernelStrategy {
  const { matrix, transposed, measure, neighbours, minSupport } = context;
  const { rowCount, columnCount, rowOffsets, columnIndices } = matrix;
  const isJaccard = 'sizes' in score;
  const [rowScales, neighborScales] = isJaccard ? [score.sizes, score.sizes] : [score.row, score.neighbor];
  const { values, columnWeight } = isJaccard ? {} : { values: matrix.values, columnWeight: measure.columnWeight };
  const maxDegree = getMaxDegree(matrix);
  const codes = columnWeight ? undefined : findSinglePrecisionCodes(values, rowCount, maxDegree);
  const isSumOverlap = codes && !values;
  const allowsDenseColumns = codes && codes.min > 0 && codes.max <= MAX_DENSE_CODE;
  const neighborCount = Math.min(neighbours, rowCount);
  const paddedRowCount = VECTOR_BITS * Math.ceil(rowCount / VECTOR_BITS);
  const denseStride = values ? paddedRowCount : paddedRowCount / 8;
  const dense = allowsDenseColumns ? numberDenseColumns(transposed, denseStride / DENSE_BYTES_PER_ENTRY) : undefined;
  const FloatArray = codes ? Float32Array : Float64Array;
  const { exports, arrays } = instantiateWasm(
    'sparse-product',
    {
      ...getNeighborSelectionLayout(rowCount + TERM_BATCH_LENGTH, neighborCount),
      columnOffsets: transposed.rowOffsets,
      columnEntries: transposed.columnIndices,
      columnValues: [Float64Array, values && !codes ? values.length + OVERRUN_LENGTH : 0],
      rowsByLabel: orderRowsForLocality(matrix),
      labelsByRow: [Int32Array, rowCount],
      rowScales,
      unorderedScales: neighborScales,
      densePositions: dense?.positions ?? [Int32Array, 0],
      denseColumns: [Uint8Array, (1 + (dense?.count ?? 0)) * denseStride],
      partialSums: [Uint8Array, 2 * paddedRowCount],
      neighborScales: [Float64Array, rowCount],
      rowColumns: [Int32Array, maxDegree],
      rowFactors: [Float64Array, maxDegree],
      terms: [FloatArray, rowCount + TERM_BATCH_LENGTH + OVERRUN_LENGTH],
      sums: [FloatArray, paddedRowCount],
      overlaps: [Uint8Array, paddedRowCount],
    },
    {
      rowCount,
      columnCount,
      denseStride,
      termBatchLength: TERM_BATCH_LENGTH,
      neighborCount,
      minOverlap: minSupport,
      minSum: isSumOverlap ? minSupport : Number.NEGATIVE_INFINITY,
      codeScale: codes?.scale ?? 1,
      isJaccard: +isJaccard,
      isSinglePrecision: +!!codes,
      hasValues: +!!values,
      hasDenseColumns: +!!dense?.count,
    },
  );
  exports.assignLabels();
  if (values && codes) packCodes(arrays.columnEntries, transposed.values as Float64Array, codes.scale);
  else if (values) arrays.columnValues.set(transposed.values as Float64Array);
  if (dense?.count) exports.encodeDenseColumns();
  const { rowColumns, rowFactors } = arrays;

  // A nonzero sum implies an overlap of at least 1.
  const needsOverlaps = minSupport > 1 && !isSumOverlap;
  const getMaxValue = memoize(() => (values ? findMaxMagnitude(transposed.values as Float64Array) : 1));

  function getFactor(entry: number): number {
    return (values ? values[entry] : 1) * (columnWeight ? columnWeight[columnIndices[entry]] : 1);
  }

  function selectNeighbors(row: number, work: number, countsOverlaps: boolean): number {
    const start = rowOffsets[row];
    const degree = rowOffsets[row + 1] - start;
    for (let offset = 0; offset < degree; offset++) {
      rowColumns[offset] = columnIndices[start + offset];
      rowFactors[offset] = getFactor(start + offset);
    }
    return exports.buildList(row, degree, Math.min(work, rowCount), +countsOverlaps);
  }

  /** Whether each of the `length` selected neighbors has a score that fewer than `minSupport` terms cannot reach. */
  function isSupportImplied(row: number, length: number): boolean {
    let maxFactor = 0;
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++)
      maxFactor = Math.max(maxFactor, Math.abs(getFactor(entry)));
    const maxSum = (minSupport - 1) * maxFactor * getMaxValue() * ROUNDING_MARGIN;
    for (let position = 0; position < length; position++) {
      const scale = rowScales[row] * neighborScales[arrays.neighborRows[position]];
      if (arrays.neighborScores[position] <= Math.fround(maxSum * scale)) return false;
    }
    return true;
  }

  function buildList(row: number, work: number): NeighborList {
    if (needsOverlaps && !isJaccard && work >= SPECULATION_TERMS_PER_ROW * (minSupport - 1) * rowCount) {
      const length = selectNeighbors(row, work, false);
      if (isSupportImplied(row, length)) return context.copyList(arrays, length);
    }
    return context.copyList(arrays, selectNeighbors(row, work, needsOverlaps));
  }

  if (dense?.count) return { name: values ? 'dense-bytes' : 'dense-bits', buildList };
  return { name: codes ? 'float32' : 'float64', buildList };
}
