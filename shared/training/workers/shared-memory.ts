/** Deep-copies plain data with its typed arrays in shared memory, so that all threads read one copy. */
export function copyToSharedMemory<Data>(data: Data): Data {
  if (ArrayBuffer.isView(data)) {
    const buffer = new SharedArrayBuffer(data.byteLength);
    new Uint8Array(buffer).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
    return Reflect.construct(data.constructor, [buffer]);
  }
  if (typeof data !== 'object' || data === null || Object.getPrototypeOf(data) !== Object.prototype) return data;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, copyToSharedMemory(value)])) as Data;
}
