import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildCsrFromPairs } from '../../../shared/math/csr-from-pairs.ts';
import { transpose } from '../../../shared/math/csr-matrix.ts';

const toRows = ({ rowCount, rowOffsets, columnIndices }) =>
  Array.from({ length: rowCount }, (_, row) => [...columnIndices.subarray(rowOffsets[row], rowOffsets[row + 1])]);

test('unsorted pairs, with duplicates and keys that share an index, give the matrix and its transpose', async () => {
  const mapping = fc.array(fc.nat(5), { minLength: 8, maxLength: 8 });
  const property = fc.property(fc.array(fc.tuple(fc.nat(7), fc.nat(7))), mapping, mapping, (pairs, ...mappings) => {
    const [rowAxis, columnAxis] = mappings.map((indexByKey, axis) => ({
      keys: Int32Array.from(pairs, (pair) => pair[axis]),
      indexByKey: Int32Array.from(indexByKey),
      size: 6,
    }));
    const indices = [0, 1, 2, 3, 4, 5];
    const hasEntry = (row, column) => pairs.some(([a, b]) => mappings[0][a] === row && mappings[1][b] === column);
    const { matrix, transposed } = buildCsrFromPairs(rowAxis, columnAxis);
    expect(toRows(matrix)).toEqual(indices.map((row) => indices.filter((column) => hasEntry(row, column))));
    expect(toRows(transposed)).toEqual(indices.map((column) => indices.filter((row) => hasEntry(row, column))));
    expect(transposed).toEqual(transpose(matrix));
  });
  await fc.assert(property, { seed: 2, numRuns: 200 });
});
