import { Pointer } from './pointer';

// Operations on vectors of four 32-bit floats. Each length is a multiple of 4.

/** Returns `sum` + `a` × `b`. The product is rounded, so every processor gives the same result. */
export function multiplyAdd(sum: v128, a: v128, b: v128): v128 {
  return f32x4.add(sum, f32x4.mul(a, b));
}

export function sumLanes(vector: v128): f32 {
  const pairs = f32x4.add(vector, v128.shuffle<f32>(vector, vector, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

/** Returns the smallest multiple of 4 that is at least `count`. */
export function roundUpToLanes(count: i32): i32 {
  return (count + 3) & ~3;
}

export function computeDotProduct(a: Pointer<f32>, b: Pointer<f32>, length: i32): f32 {
  let sums = f32x4.splat(0);
  for (let index = 0; index < length; index += 4) sums = multiplyAdd(sums, a.getVector(index), b.getVector(index));
  return sumLanes(sums);
}

/** Adds `factor` × `values` to `output`. */
export function addScaled(output: Pointer<f32>, factor: f32, values: Pointer<f32>, length: i32): void {
  const factors = f32x4.splat(factor);
  for (let index = 0; index < length; index += 4) {
    output.setVector(index, multiplyAdd(output.getVector(index), factors, values.getVector(index)));
  }
}

/**
 * Adds xᵀ · M to `output`. M has `rowCount` rows, `stride` values apart, of which `columnCount` columns are read.
 */
export function addWeightedRows(
  output: Pointer<f32>,
  x: Pointer<f32>,
  matrix: Pointer<f32>,
  stride: i32,
  rowCount: i32,
  columnCount: i32,
): void {
  for (let row = 0; row < rowCount; row += 4) {
    const x0 = x.getSplat(row);
    const x1 = x.getSplat(row + 1);
    const x2 = x.getSplat(row + 2);
    const x3 = x.getSplat(row + 3);
    const row0 = matrix.viewFrom<f32>(row * stride);
    const row1 = row0.viewFrom<f32>(stride);
    const row2 = row1.viewFrom<f32>(stride);
    const row3 = row2.viewFrom<f32>(stride);
    for (let column = 0; column < columnCount; column += 4) {
      const first = multiplyAdd(f32x4.mul(x0, row0.getVector(column)), x1, row1.getVector(column));
      const second = multiplyAdd(f32x4.mul(x2, row2.getVector(column)), x3, row3.getVector(column));
      output.setVector(column, f32x4.add(output.getVector(column), f32x4.add(first, second)));
    }
  }
}

/**
 * Adds A · B to `output`, which is row-major with `rowCount` rows and `columnCount` columns, a multiple of 8. B is
 * row-major with `innerCount` rows. A(r, k) is `a[r × rowStride + k × innerStride]`, so A may be a transpose. Each block
 * of 4 × 8 sums stays in registers.
 */
export function addProduct(
  output: Pointer<f32>,
  a: Pointer<f32>,
  rowStride: i32,
  innerStride: i32,
  b: Pointer<f32>,
  rowCount: i32,
  innerCount: i32,
  columnCount: i32,
): void {
  for (let row = 0; row < rowCount; row += 4) {
    for (let column = 0; column < columnCount; column += 8) {
      const block = output.viewFrom<f32>(row * columnCount + column);
      let left0 = block.getVector(0);
      let right0 = block.getVector(4);
      let left1 = block.getVector(columnCount);
      let right1 = block.getVector(columnCount + 4);
      let left2 = block.getVector(2 * columnCount);
      let right2 = block.getVector(2 * columnCount + 4);
      let left3 = block.getVector(3 * columnCount);
      let right3 = block.getVector(3 * columnCount + 4);
      let aColumn = a.viewFrom<f32>(row * rowStride);
      let bRow = b.viewFrom<f32>(column);
      for (let remaining = innerCount; remaining > 0; remaining--) {
        const left = bRow.getVector(0);
        const right = bRow.getVector(4);
        let value = aColumn.getSplat(0);
        left0 = multiplyAdd(left0, value, left);
        right0 = multiplyAdd(right0, value, right);
        value = aColumn.getSplat(rowStride);
        left1 = multiplyAdd(left1, value, left);
        right1 = multiplyAdd(right1, value, right);
        value = aColumn.getSplat(2 * rowStride);
        left2 = multiplyAdd(left2, value, left);
        right2 = multiplyAdd(right2, value, right);
        value = aColumn.getSplat(3 * rowStride);
        left3 = multiplyAdd(left3, value, left);
        right3 = multiplyAdd(right3, value, right);
        aColumn = aColumn.viewFrom<f32>(innerStride);
        bRow = bRow.viewFrom<f32>(columnCount);
      }
      block.setVector(0, left0);
      block.setVector(4, right0);
      block.setVector(columnCount, left1);
      block.setVector(columnCount + 4, right1);
      block.setVector(2 * columnCount, left2);
      block.setVector(2 * columnCount + 4, right2);
      block.setVector(3 * columnCount, left3);
      block.setVector(3 * columnCount + 4, right3);
    }
  }
}
