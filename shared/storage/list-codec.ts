import { getListTag, LIST_TAGS } from '../algorithms/list-tags.ts';
import type { ListKind } from '../algorithms/model-rows.ts';
import { IdIndex } from '../math/id-index.ts';
import type { NeighborList } from '../math/neighbor-list.ts';
import { pack, unpack } from './packing.ts';

/** An algorithm's list kind, or `ranking` for a popular page or the trending list. */
export type ListName = ListKind;
export type Lists = Partial<Record<ListName, NeighborList>>;

export interface NamedList {
  name: ListName;
  list: NeighborList;
  /** The ids that the list's indices refer to. */
  ids: readonly string[];
}

const LIST_NAMES_BY_TAG = new Map(Object.entries(LIST_TAGS).map(([name, tag]) => [tag, name]));

const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$/;
const UUID_BYTES = 16;
/** A sentinel length: no id is empty. */
const UUID_MARKER = 0;
/** A sentinel float width: the values are varints. */
const VARINT_WIDTH = 0;
/** A sentinel float width: the values are a list's `codes`. */
const CODE_WIDTH = 1;
/** The float width of values that are exact in bfloat16. */
const HALF_WIDTH = 2;
/** The format byte of lists that store differences between consecutive values, and short references to repeated ids. */
const DELTA_FORMAT = 2;

class ByteWriter {
  private bytes = Buffer.allocUnsafe(8192);
  private length = 0;

  private reserve(byteCount: number): void {
    if (this.length + byteCount > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes], (this.length + byteCount) * 2);
  }

  writeVarint(value: number): void {
    this.reserve(5);
    let rest = value;
    for (; rest > 127; rest >>>= 7) this.bytes[this.length++] = (rest & 127) | 128;
    this.bytes[this.length++] = rest;
  }

  writeId(id: string): void {
    const isUuid = id.length === 36 && UUID.test(id);
    this.writeVarint(isUuid ? UUID_MARKER : Buffer.byteLength(id));
    this.reserve(id.length * 3);
    this.length += isUuid
      ? this.bytes.write(id.replaceAll('-', ''), this.length, 'hex')
      : this.bytes.write(id, this.length);
  }

  /** Uses the narrowest lossless encoding. Whole floats are written one byte plane at a time, which compresses better. */
  writeNumbers(values: Float32Array): void {
    const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
    const areIntegers = values.every((value) => value >>> 0 === value);
    const width = areIntegers ? VARINT_WIDTH : bits.every((value) => (value & 0xffff) === 0) ? HALF_WIDTH : 4;
    this.writeVarint(values.length);
    this.writeVarint(width);
    if (areIntegers) for (const value of values) this.writeVarint(value);
    else if (width === HALF_WIDTH) this.writeHalfDeltas(bits);
    else this.writeBytePlanes(bits);
  }

  /** Scores descend slowly, so most zigzag-encoded differences of their top 16 bits are small. */
  private writeHalfDeltas(bits: Uint32Array): void {
    for (let index = 0, previous = 0; index < bits.length; previous = bits[index++] >>> 16) {
      const decrease = previous - (bits[index] >>> 16);
      this.writeVarint((decrease << 1) ^ (decrease >> 31));
    }
  }

  private writeBytePlanes(bits: Uint32Array): void {
    this.reserve(bits.byteLength);
    for (let shift = 24; shift >= 0; shift -= 8) {
      for (let index = 0; index < bits.length; index++) this.bytes[this.length++] = bits[index] >>> shift;
    }
  }

  writeCodes(codes: Uint8Array): void {
    this.writeVarint(codes.length);
    this.writeVarint(CODE_WIDTH);
    this.reserve(codes.length);
    for (let index = 0, previous = 0; index < codes.length; previous = codes[index++])
      this.bytes[this.length++] = codes[index] - previous;
  }

  finish(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}

class ByteReader {
  private offset = 0;
  private readonly bytes: Buffer;
  readonly hasDeltas: boolean;

  constructor(packed: Uint8Array) {
    this.bytes = unpack(packed, DELTA_FORMAT);
    this.hasDeltas = packed[0] === DELTA_FORMAT;
  }

  get isAtEnd(): boolean {
    return this.offset >= this.bytes.length;
  }

  readVarint(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.bytes.readUInt8(this.offset++);
      value |= (byte & 127) << shift;
      if (byte < 128) return value >>> 0;
    }
  }

  readId(): string {
    const length = this.readVarint();
    const start = this.offset;
    this.offset += length === UUID_MARKER ? UUID_BYTES : length;
    if (length !== UUID_MARKER) return this.bytes.toString('utf8', start, this.offset);
    const hex = this.bytes.toString('hex', start, this.offset);
    return [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20)].join('-');
  }

  /** Reads the values that follow a list's references. */
  readPayload(): Pick<NeighborList, 'extra' | 'codes'> {
    const [length, width] = [this.readVarint(), this.readVarint()];
    if (length === 0) return {};
    if (width !== CODE_WIDTH) return { extra: this.readNumbers(length, width) };
    this.offset += length;
    const codes = new Uint8Array(this.bytes.subarray(this.offset - length, this.offset));
    if (this.hasDeltas) for (let index = 1; index < length; index++) codes[index] += codes[index - 1];
    return { codes };
  }

  readNumbers(length: number, width: number): Float32Array {
    const values = new Float32Array(length);
    const bits = new Uint32Array(values.buffer);
    if (width === VARINT_WIDTH) for (let index = 0; index < values.length; index++) values[index] = this.readVarint();
    else if (width === HALF_WIDTH && this.hasDeltas) this.readHalfDeltas(bits);
    else this.readBytePlanes(bits, width);
    return values;
  }

  private readHalfDeltas(bits: Uint32Array): void {
    for (let index = 0, half = 0; index < bits.length; index++) {
      const zigzag = this.readVarint();
      half -= (zigzag >>> 1) ^ -(zigzag & 1);
      bits[index] = half << 16;
    }
  }

  private readBytePlanes(bits: Uint32Array, width: number): void {
    for (let plane = 0; plane < width; plane++) {
      for (let index = 0; index < bits.length; index++) bits[index] |= this.bytes[this.offset++] << (24 - 8 * plane);
    }
  }
}

const NO_IDS = new IdIndex();

/**
 * Encodes lists with a table of their distinct ids. The table omits `commonIds`, which the reader already
 * has. docs/storage.md describes the format.
 */
export function encodeLists(lists: NamedList[], commonIds = NO_IDS): Buffer {
  const writer = new ByteWriter();
  const ownIds: string[] = [];
  const usedPositions = new Map<string, number>();
  function getReference(id: string): number {
    const usedCount = usedPositions.size;
    const position = usedPositions.getOrInsert(id, usedCount);
    if (position < usedCount) return 1 + position;
    const commonIndex = commonIds.indexOf(id);
    if (commonIndex >= 0) return 1 + usedCount + commonIndex;
    ownIds.push(id);
    return 0;
  }
  const references = lists.map(({ list, ids }) => list.index.map((index) => getReference(ids[index])));
  writer.writeVarint(ownIds.length);
  for (const id of ownIds) writer.writeId(id);
  for (const [listIndex, { name, list }] of lists.entries()) {
    writer.writeVarint(getListTag(name));
    writer.writeNumbers(list.score);
    for (const reference of references[listIndex]) writer.writeVarint(reference);
    if (list.codes) writer.writeCodes(list.codes);
    else writer.writeNumbers(list.extra ?? new Float32Array());
  }
  return pack(writer.finish(), DELTA_FORMAT);
}

/** The decoded indices refer to `table`, which starts with the `commonCount` common ids. New ids are added to it. */
export function decodeLists(bytes: Uint8Array, table: IdIndex, commonCount = 0): Lists {
  const reader = new ByteReader(bytes);
  const indices = Array.from({ length: reader.readVarint() }, () => table.add(reader.readId()));
  let usedOwnCount = 0;
  const usedIndices: number[] = [];
  function resolveReference(reference: number): number {
    const usedCount = usedIndices.length;
    if (reference > 0 && reference <= usedCount) return usedIndices[reference - 1];
    const index = reference === 0 ? indices[usedOwnCount++] : reference - 1 - usedCount;
    usedIndices.push(index);
    return index;
  }
  function resolveFormat1Reference(reference: number): number {
    if (reference === 0) return indices[usedOwnCount++];
    return reference <= commonCount ? reference - 1 : indices[reference - 1 - commonCount];
  }
  const resolve = reader.hasDeltas ? resolveReference : resolveFormat1Reference;
  const lists: Lists = {};
  while (!reader.isAtEnd) {
    const name = LIST_NAMES_BY_TAG.get(reader.readVarint());
    const score = reader.readNumbers(reader.readVarint(), reader.readVarint());
    const index = new Int32Array(score.length);
    for (let rank = 0; rank < index.length; rank++) index[rank] = resolve(reader.readVarint());
    const payload = reader.readPayload();
    // A list that a later release added is skipped.
    if (name) lists[name] = { index, score, ...payload };
  }
  return lists;
}
