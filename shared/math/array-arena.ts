const CHUNK_BYTES = 2 ** 20;
const ALIGNMENT_BYTES = 8;

/** The constructor of a typed array. */
export interface TypedArrayType<Values> {
  new (buffer: ArrayBuffer, byteOffset?: number, length?: number): Values;
  BYTES_PER_ELEMENT: number;
}

/**
 * A bump allocator for many small typed arrays that have one lifetime. A buffer for each would cost more to allocate,
 * to collect and to send to another thread.
 */
export class ArrayArena {
  private chunk = new ArrayBuffer();
  private usedBytes = 0;

  /** Returns `length` zeros. */
  allocateArray<Values>(ArrayType: TypedArrayType<Values>, length: number): Values {
    const byteCount = ALIGNMENT_BYTES * Math.ceil((length * ArrayType.BYTES_PER_ELEMENT) / ALIGNMENT_BYTES);
    if (this.usedBytes + byteCount > this.chunk.byteLength) {
      this.chunk = new ArrayBuffer(Math.max(CHUNK_BYTES, byteCount));
      this.usedBytes = 0;
    }
    const values = new ArrayType(this.chunk, this.usedBytes, length);
    this.usedBytes += byteCount;
    return values;
  }
}
