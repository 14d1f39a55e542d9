import { Pointer } from '../pointer';
import { addScaled, addWeightedRows, computeDotProduct, roundUpToLanes } from '../vectors';

// Solves (C + penalty · I) w = b by conjugate gradients, for a cosine matrix C with a unit diagonal. This is one column
// of EASE (Steck, 2019), restricted to the nearest neighbors as in fsSLIM (Ning and Karypis, 2011).

/** The most regressors in one system. It is a multiple of 4. */
export const MAX_REGRESSORS = 64;
/** The penalty keeps the system well conditioned, so few iterations are needed. */
const MAX_ITERATIONS = 3;
/** Each row of `cosines` has an unused value before its first column. */
const STRIDE = MAX_REGRESSORS + 4;

const cosines = changetype<Pointer<f32>>(memory.data(4 * (4 + MAX_REGRESSORS * STRIDE), 16) + 16);
const residual = changetype<Pointer<f32>>(memory.data(4 * MAX_REGRESSORS, 16));
const solution = changetype<Pointer<f32>>(memory.data(4 * MAX_REGRESSORS, 16));
const direction = changetype<Pointer<f32>>(memory.data(4 * MAX_REGRESSORS, 16));
const product = changetype<Pointer<f32>>(memory.data(4 * MAX_REGRESSORS, 16));

/** Sets C to the identity, for `size` regressors. */
export function clearCosines(size: i32): void {
  cosines.clear(roundUpToLanes(size) * STRIDE);
}

/** Returns a row of C to write to. One of C(a, b) and C(b, a) is enough. A write to index -1 is discarded. */
export function getCosineRow(regressor: i32): Pointer<f32> {
  return cosines.viewFrom<f32>(regressor * STRIDE);
}

/** Sets `block`, of 4 × 4 entries, to its elementwise maximum with the transpose of `other`. */
function mergeTransposed(block: Pointer<f32>, other: Pointer<f32>): void {
  const low01 = v128.shuffle<f32>(other.getVector(0), other.getVector(STRIDE), 0, 4, 1, 5);
  const high01 = v128.shuffle<f32>(other.getVector(0), other.getVector(STRIDE), 2, 6, 3, 7);
  const low23 = v128.shuffle<f32>(other.getVector(2 * STRIDE), other.getVector(3 * STRIDE), 0, 4, 1, 5);
  const high23 = v128.shuffle<f32>(other.getVector(2 * STRIDE), other.getVector(3 * STRIDE), 2, 6, 3, 7);
  block.setVector(0, f32x4.pmax(block.getVector(0), v128.shuffle<f64>(low01, low23, 0, 2)));
  block.setVector(STRIDE, f32x4.pmax(block.getVector(STRIDE), v128.shuffle<f64>(low01, low23, 1, 3)));
  block.setVector(2 * STRIDE, f32x4.pmax(block.getVector(2 * STRIDE), v128.shuffle<f64>(high01, high23, 0, 2)));
  block.setVector(3 * STRIDE, f32x4.pmax(block.getVector(3 * STRIDE), v128.shuffle<f64>(high01, high23, 1, 3)));
}

/** Returns w, for the first `size` values of `b`. The next call overwrites it. */
export function solveRidge(b: Pointer<f32>, size: i32, penalty: f32): Pointer<f32> {
  const length = roundUpToLanes(size);
  for (let row = 0; row < length; row += 4) {
    for (let column = 0; column < length; column += 4) {
      mergeTransposed(getCosineRow(row).viewFrom<f32>(column), getCosineRow(column).viewFrom<f32>(row));
    }
  }
  for (let index = 0; index < length; index++) {
    getCosineRow(index)[index] = 1 + penalty;
    residual[index] = index < size ? b[index] : 0;
    direction[index] = residual[index];
    solution[index] = 0;
  }
  let squaredNorm = computeDotProduct(residual, residual, length);
  const tolerance = squaredNorm * 1e-4;
  for (let iteration = 0; iteration < MAX_ITERATIONS && squaredNorm > tolerance; iteration++) {
    product.clear(length);
    addWeightedRows(product, direction, cosines, STRIDE, length, length);
    const stepSize = squaredNorm / computeDotProduct(direction, product, length);
    // C omits the pairs that are in no row, so it need not be positive semidefinite.
    if (!(stepSize > 0 && stepSize < 2 / penalty)) break;
    addScaled(solution, stepSize, direction, length);
    addScaled(residual, -stepSize, product, length);
    const nextSquaredNorm = computeDotProduct(residual, residual, length);
    const momentum = nextSquaredNorm / squaredNorm;
    for (let index = 0; index < length; index++) direction[index] = residual[index] + momentum * direction[index];
    squaredNorm = nextSquaredNorm;
  }
  return solution;
}
