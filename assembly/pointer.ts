/** An array in linear memory. Indices are not checked. */
@unmanaged
@final
export class Pointer<T> {
  @inline
  @operator('[]')
  get(index: i32): T {
    return load<T>(this.getAddress(index));
  }

  @inline
  @operator('[]=')
  set(index: i32, value: T): void {
    store<T>(this.getAddress(index), value);
  }

  @inline
  getAddress(index: i32): usize {
    return changetype<usize>(this) + (usize(index) << alignof<T>());
  }

  /** Returns the array of `Element` values that starts at `index`. */
  @inline
  viewFrom<Element>(index: i32): Pointer<Element> {
    return changetype<Pointer<Element>>(this.getAddress(index));
  }

  /** Returns the 16 bytes from `index`. */
  @inline
  getVector(index: i32): v128 {
    return v128.load(this.getAddress(index));
  }

  @inline
  setVector(index: i32, vector: v128): void {
    v128.store(this.getAddress(index), vector);
  }

  /** Returns the value at `index` in every lane. */
  @inline
  getSplat(index: i32): v128 {
    return v128.load_splat<T>(this.getAddress(index));
  }

  /** Sets the first `count` values to 0. */
  @inline
  clear(count: i32): void {
    memory.fill(this.getAddress(0), 0, usize(count) << alignof<T>());
  }

  /** Sets the first `count` values to those of `source`, which may overlap them. */
  @inline
  copyFrom(source: Pointer<T>, count: i32): void {
    memory.copy(this.getAddress(0), source.getAddress(0), usize(count) << alignof<T>());
  }
}

const CACHE_LINE_BYTES = 64;
/** Receives the values that `prefetchBytes` loads, so that no compiler removes the loads. */
const PREFETCH_ADDRESS = memory.data(4);

/** Loads from each cache line from `start` to `last`, inclusive. The loads are independent, so their misses overlap. */
export function prefetchBytes(start: usize, last: usize): void {
  let checksum = load<i32>(last);
  for (let address = start; address < last; address += 4 * CACHE_LINE_BYTES) {
    checksum ^=
      load<i32>(address) ^
      load<i32>(min(last, address + CACHE_LINE_BYTES)) ^
      load<i32>(min(last, address + 2 * CACHE_LINE_BYTES)) ^
      load<i32>(min(last, address + 3 * CACHE_LINE_BYTES));
  }
  store<i32>(PREFETCH_ADDRESS, checksum);
}

/** `name` is the address of `byteCount` bytes of UTF-16. */
declare function getArrayAddress(name: usize, byteCount: i32): usize;

/** Returns the array that the caller of `instantiateWasm` allocated as `name`. */
export function importArray<T>(name: string): Pointer<T> {
  return changetype<Pointer<T>>(getArrayAddress(changetype<usize>(name), 2 * name.length));
}
