import { deflateSync, inflateSync } from 'node:zlib';

const FORMAT = 1;
/** Leaves room for the key and the other attributes in DynamoDB's 400 KB. */
export const CHUNK_BYTES = 350_000;

/** A format byte, then zlib, whose checksum detects corruption. */
export function pack(content: Uint8Array | string, format = FORMAT): Buffer {
  return Buffer.concat([Uint8Array.of(format), deflateSync(content)]);
}

/** Throws unless the format byte is from 1 to `maxFormat`. */
export function unpack(bytes: Uint8Array, maxFormat = FORMAT): Buffer {
  if (!(bytes[0] >= 1 && bytes[0] <= maxFormat)) throw new Error(`format ${bytes[0]} is unknown to this release`);
  return inflateSync(bytes.subarray(1));
}

export function packJson(value: unknown): Buffer {
  return pack(JSON.stringify(value));
}

export function unpackJson<Value>(bytes: Uint8Array): Value {
  return JSON.parse(unpack(bytes).toString());
}

export function toChunks(bytes: Uint8Array, chunkBytes = CHUNK_BYTES): Uint8Array[] {
  const chunkCount = Math.ceil(bytes.length / chunkBytes);
  return Array.from({ length: chunkCount }, (_, index) => bytes.subarray(index * chunkBytes, (index + 1) * chunkBytes));
}
