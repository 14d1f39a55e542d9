import type { TypedArrayType } from './array-arena.ts';
import { readWasmBinary, type WasmModuleName } from './wasm-binary.ts';

type NumberArray = Uint8Array | Int32Array | Float32Array | Float64Array;

/** The arrays of an instance, by name: values to copy, or the type and the length of an array of zeros. */
type ArrayLayout = Record<string, NumberArray | readonly [TypedArrayType<NumberArray>, number]>;

export interface WasmInstance<Layout extends ArrayLayout> {
  exports: Record<string, (...numbers: number[]) => number>;
  /** Views of the instance's memory. */
  arrays: {
    [Name in keyof Layout]: Layout[Name] extends readonly [TypedArrayType<infer Values>, number]
      ? Values
      : Layout[Name];
  };
}

const PAGE_BYTES = 65_536;
/** A module's static data is below this address. */
const FIRST_ADDRESS = PAGE_BYTES;
/** Each array starts on a cache line, and is followed by at least this many zero bytes. */
const PADDING_BYTES = 64;

/** Returns the smallest multiple of 4, the number of 32-bit lanes of a vector, that is at least `count`. */
export function roundUpToLanes(count: number): number {
  return 4 * Math.ceil(count / 4);
}

const compiledModules = new Map<WasmModuleName, WebAssembly.Module>();

/**
 * Instantiates a module of `assembly`, whose `declare` statements receive `values`, and whose `importArray` calls
 * receive the arrays of `layout`, by name. The memory never grows, so the views stay valid. A page of it is resident only once it is used.
 */
export function instantiateWasm<const Layout extends ArrayLayout>(
  name: WasmModuleName,
  layout: Layout,
  values: Record<string, number | ((...numbers: number[]) => void)>,
): WasmInstance<Layout> {
  let endAddress = FIRST_ADDRESS;
  const allocations = Object.entries(layout).map(([arrayName, entry]) => {
    const contents = ArrayBuffer.isView(entry) ? entry : undefined;
    const [Type, length] = ArrayBuffer.isView(entry)
      ? [entry.constructor as TypedArrayType<NumberArray>, entry.length]
      : entry;
    const address = endAddress;
    endAddress += PADDING_BYTES * (1 + Math.ceil((length * Type.BYTES_PER_ELEMENT) / PADDING_BYTES));
    return { arrayName, contents, Type, length, address };
  });
  const memory = new WebAssembly.Memory({ initial: Math.ceil(endAddress / PAGE_BYTES) });
  const arrays: Record<string, NumberArray> = {};
  for (const { arrayName, contents, Type, length, address } of allocations) {
    arrays[arrayName] = new Type(memory.buffer, address, length);
    if (contents) arrays[arrayName].set(contents);
  }
  const getArrayAddress = (nameAddress: number, byteCount: number): number =>
    arrays[Buffer.from(memory.buffer, nameAddress, byteCount).toString('utf16le')].byteOffset;
  const imports = { ...values, memory, getArrayAddress };
  const module = compiledModules.getOrInsertComputed(name, () => new WebAssembly.Module(readWasmBinary(name)));
  // The compiler gives each source file its own namespace of imports.
  const namespaces = Object.fromEntries(WebAssembly.Module.imports(module).map((entry) => [entry.module, imports]));
  return { exports: new WebAssembly.Instance(module, namespaces).exports, arrays } as WasmInstance<Layout>;
}
