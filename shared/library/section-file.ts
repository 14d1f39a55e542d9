import { crc32 } from 'node:zlib';
import { InputError } from '../domain/errors.ts';

// The container of a saved model: a header, tagged sections and a checksum. docs/storage.md describes the format.

const MAGIC = Buffer.from('alsoliked model\n');
const FORMAT_VERSION = 1;
const VERSION_OFFSET = MAGIC.length;
const LENGTH_OFFSET = VERSION_OFFSET + 4;
export const HEADER_BYTES = LENGTH_OFFSET + 4;
const SECTION_HEADER_BYTES = 8;
const CHECKSUM_BYTES = 4;
/** Tags ascend within a file, so this bounds the number of sections. */
const MAX_TAG = 0xffff;
/** The most that Node's `readFile` returns. */
const MAX_FILE_BYTES = 2 ** 31 - 1;

/** Payloads by tag. */
export type Sections = Map<number, Uint8Array>;

export function createCorruptModelError(reason: string): InputError {
  return new InputError(`The saved model is corrupt (${reason}): restore it from a copy, or train it again`, 'model');
}

export function viewAsBuffer({ buffer, byteOffset, byteLength }: ArrayBufferView): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

/** Returns `values` as little-endian 32-bit integers. */
function encodeIntegers(...values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  for (const [index, value] of values.entries()) bytes.writeUInt32LE(value, 4 * index);
  return bytes;
}

function countBytes(chunks: Uint8Array[]): number {
  return chunks.reduce((sum, { length }) => sum + length, 0);
}

/** Returns the bytes of the file in chunks, which include the chunks of each payload themselves. */
export function encodeSections(sections: Map<number, Uint8Array[]>): Uint8Array[] {
  const fileLength = sections
    .values()
    .reduce((sum, payload) => sum + SECTION_HEADER_BYTES + countBytes(payload), HEADER_BYTES + CHECKSUM_BYTES);
  if (fileLength > MAX_FILE_BYTES) {
    throw new InputError(
      `The saved model would take ${fileLength} bytes, over the limit of 2 GiB: reduce the methods or neighbours setting`,
      'model',
    );
  }
  const chunks: Uint8Array[] = [MAGIC, encodeIntegers(FORMAT_VERSION, fileLength)];
  for (const [tag, payload] of [...sections].sort(([tagA], [tagB]) => tagA - tagB)) {
    chunks.push(encodeIntegers(tag, countBytes(payload)));
    for (const chunk of payload) if (chunk.length > 0) chunks.push(chunk);
  }
  return [...chunks, encodeIntegers(chunks.reduce((checksum, chunk) => crc32(chunk, checksum), 0))];
}

/** Rejects a foreign, newer or truncated file from its first `HEADER_BYTES`, so that the rest need not be read. */
export function validateHeader(header: Buffer, fileLength: number): void {
  if (!MAGIC.equals(header.subarray(0, MAGIC.length))) {
    throw new InputError('Not a saved model: expected the output of "alsoliked train" or model.serialize()', 'model');
  }
  if (fileLength < HEADER_BYTES + CHECKSUM_BYTES) throw createCorruptModelError(`truncated to ${fileLength} bytes`);
  const version = header.readUInt32LE(VERSION_OFFSET);
  if (version !== FORMAT_VERSION) {
    throw new InputError(
      `The saved model has format version ${version}, and this release reads version ${FORMAT_VERSION}: upgrade alsoliked, or train the model again`,
      'model',
    );
  }
  const expectedLength = header.readUInt32LE(LENGTH_OFFSET);
  if (fileLength !== expectedLength) {
    const change = fileLength < expectedLength ? 'truncated' : 'extended';
    throw createCorruptModelError(`${change} to ${fileLength} bytes, expected ${expectedLength}`);
  }
}

/** Returns views of `bytes`. */
export function decodeSections(bytes: Uint8Array): Sections {
  const file = viewAsBuffer(bytes);
  validateHeader(file, file.length);
  const end = file.length - CHECKSUM_BYTES;
  if (crc32(file.subarray(0, end)) !== file.readUInt32LE(end)) throw createCorruptModelError('checksum mismatch');
  const sections: Sections = new Map();
  for (let offset = HEADER_BYTES, previousTag = 0; offset < end;) {
    const start = offset + SECTION_HEADER_BYTES;
    const tag = file.readUInt32LE(offset);
    const length = start <= end ? file.readUInt32LE(offset + 4) : 0;
    if (start + length > end || tag <= previousTag || tag > MAX_TAG) {
      throw createCorruptModelError(`invalid section header at offset ${offset}`);
    }
    sections.set(tag, file.subarray(start, start + length));
    [offset, previousTag] = [start + length, tag];
  }
  return sections;
}
