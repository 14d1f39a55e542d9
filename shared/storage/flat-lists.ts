import { getListTag } from '../algorithms/list-tags.ts';
import type { NeighborList } from '../math/neighbor-list.ts';
import type { ListName, Lists } from './list-codec.ts';

/**
 * A row's lists in one array: for each, its tag, its length and the lengths of `extra` and `codes`, then its indices,
 * scores, extras and codes. Separate typed arrays would take more heap than their contents, and slow down garbage
 * collection.
 */
export type FlatLists = Int32Array;

const HEADER_LENGTH = 4;

/** Returns the number of 32-bit words that a list takes, with its header. */
function countWords(length: number, extraLength = 0, codeLength = 0): number {
  return HEADER_LENGTH + 2 * length + extraLength + Math.ceil(codeLength / 4);
}

export function flattenLists(lists: Lists): FlatLists {
  const entries = Object.entries(lists).flatMap(([name, list]) => (list ? [[name, list] as const] : []));
  const flat = new Int32Array(
    entries.reduce(
      (sum, [, { index, extra, codes }]) => sum + countWords(index.length, extra?.length, codes?.length),
      0,
    ),
  );
  const floats = new Float32Array(flat.buffer);
  const bytes = new Uint8Array(flat.buffer);
  let offset = 0;
  for (const [name, { index, score, extra = [], codes = [] }] of entries) {
    flat.set([getListTag(name), index.length, extra.length, codes.length], offset);
    const start = offset + HEADER_LENGTH;
    flat.set(index, start);
    floats.set(score, start + index.length);
    floats.set(extra, start + 2 * index.length);
    bytes.set(codes, 4 * (start + 2 * index.length + extra.length));
    offset += countWords(index.length, extra.length, codes.length);
  }
  return flat;
}

/** Returns views of the named lists that `flat` contains. */
export function selectLists(flat: FlatLists, names: readonly ListName[]): Lists {
  const tags = names.map(getListTag);
  const lists: Lists = {};
  for (
    let offset = 0;
    offset < flat.length;
    offset += countWords(flat[offset + 1], flat[offset + 2], flat[offset + 3])
  ) {
    const name = names[tags.indexOf(flat[offset])];
    if (!name) continue;
    const { buffer } = flat;
    const [length, extraLength, codeLength] = [flat[offset + 1], flat[offset + 2], flat[offset + 3]];
    const start = offset + HEADER_LENGTH;
    const list: NeighborList = {
      index: new Int32Array(buffer, 4 * start, length),
      score: new Float32Array(buffer, 4 * (start + length), length),
    };
    if (extraLength) list.extra = new Float32Array(buffer, 4 * (start + 2 * length), extraLength);
    if (codeLength) list.codes = new Uint8Array(buffer, 4 * (start + 2 * length + extraLength), codeLength);
    lists[name] = list;
  }
  return lists;
}
