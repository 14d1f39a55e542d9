import { type CsrMatrix, getDegree } from '../../math/csr-matrix.ts';
import { hashInteger } from '../../math/hash.ts';

/** The rater count at which an item's embedding is shrunk by half. */
const DEGREE_SHRINKAGE = 20;
const ITERATIONS = 5;

/** Returns a deterministic pseudorandom number in [-1, 1). */
export function getSeededNoise(seed: number): number {
  return hashInteger(seed + 1) / 2 ** 31 - 1;
}

/** Returns a · b. */
export function computeDotProduct(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index] * b[index];
  return sum;
}

function addScaled(target: Float32Array, source: Float32Array, scale: number): void {
  for (let index = 0; index < target.length; index++) target[index] += scale * source[index];
}

/** Projects four orthonormal vectors out of `residual`, in two passes instead of eight. */
function projectOutFour(residual: Float32Array, [a, b, c, d]: Float32Array[]): void {
  let [alongA, alongB, alongC, alongD] = [0, 0, 0, 0];
  for (let index = 0; index < residual.length; index++) {
    const value = residual[index];
    alongA += value * a[index];
    alongB += value * b[index];
    alongC += value * c[index];
    alongD += value * d[index];
  }
  for (let index = 0; index < residual.length; index++)
    residual[index] -= alongA * a[index] + alongB * b[index] + (alongC * c[index] + alongD * d[index]);
}

/** Subtracts from `residual` its projection onto the orthonormal `basis`. */
export function projectOutBasis(residual: Float32Array, basis: Float32Array[]): void {
  let next = 0;
  for (; next + 4 <= basis.length; next += 4) projectOutFour(residual, basis.slice(next, next + 4));
  for (const vector of basis.slice(next)) addScaled(residual, vector, -computeDotProduct(residual, vector));
}

/** Gram-Schmidt orthonormalization, in place. Drops linearly dependent vectors. */
function orthonormalize(vectors: Float32Array[]): Float32Array[] {
  const basis: Float32Array[] = [];
  for (const vector of vectors) {
    const initialSquaredNorm = computeDotProduct(vector, vector);
    projectOutBasis(vector, basis);
    const squaredNorm = computeDotProduct(vector, vector);
    if (squaredNorm <= initialSquaredNorm * 1e-8) continue;
    addScaled(vector, vector, 1 / Math.sqrt(squaredNorm) - 1);
    basis.push(vector);
  }
  return basis;
}

/** Returns diag(`scale`) × the matrix's sparsity pattern × `values`. */
function multiplyScaled(
  { rowCount, rowOffsets, columnIndices }: CsrMatrix,
  values: Float32Array,
  scale: Float32Array,
): Float32Array {
  const sums = new Float32Array(rowCount);
  for (let row = 0; row < rowCount; row++) {
    let sum = 0;
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++) sum += values[columnIndices[entry]];
    sums[row] = sum * scale[row];
  }
  return sums;
}

/** A value for each row that has entries, and 0 for the others. */
function mapDegrees(matrix: CsrMatrix, value: (degree: number, row: number) => number): Float32Array {
  return new Float32Array(matrix.rowCount).map((_, row) =>
    getDegree(matrix, row) ? value(getDegree(matrix, row), row) : 0,
  );
}

/**
 * Returns up to `count` orthonormal vectors over the items, from the sparsity pattern alone: a constant, log
 * popularity, and the leading eigenvectors of the item-user-item random walk, by subspace iteration. They inform the
 * prior of an item with few ratings.
 */
export function computeSpectralEmbedding(byUser: CsrMatrix, byItem: CsrMatrix, count: number): Float32Array[] {
  const userScale = mapDegrees(byUser, (items) => 1 / items);
  const itemScale = mapDegrees(byItem, (raters) => 1 / (raters + DEGREE_SHRINKAGE));
  const fixedVectors = [mapDegrees(byItem, () => 1), mapDegrees(byItem, Math.log1p)].slice(0, count);
  let embedding = Array.from({ length: count - fixedVectors.length }, (_, dimension) =>
    mapDegrees(byItem, (_raters, item) => getSeededNoise(item * count + dimension)),
  );
  const fixedBasis = orthonormalize(fixedVectors);
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    const smoothed = embedding.map((vector) =>
      multiplyScaled(byItem, multiplyScaled(byUser, vector, userScale), itemScale),
    );
    embedding = orthonormalize([...fixedBasis, ...smoothed]).slice(fixedBasis.length);
  }
  return [...fixedBasis, ...embedding];
}
