import type { ListKind } from '../algorithms/model-rows.ts';
import type { NeighborList } from '../math/neighbor-list.ts';

/**
 * Consecutive rows' lists in CSR layout. A worker message costs time for each object in it, and copies the whole
 * buffer behind each view.
 */
export interface PackedLists {
  /** Row r has the entries of `index` and `score` from `offsets[r]` up to `offsets[r + 1]`. */
  offsets: Int32Array;
  index: Int32Array;
  score: Float32Array;
  extraOffsets: Int32Array;
  extra: Float32Array;
  codeOffsets: Int32Array;
  codes: Uint8Array;
}

/** Every row of a model: for each list kind, its consecutive blocks of rows. */
export type PackedTables = Map<ListKind, PackedLists[]>;

export function packLists(lists: readonly NeighborList[]): PackedLists {
  const offsets = new Int32Array(lists.length + 1);
  const extraOffsets = new Int32Array(lists.length + 1);
  const codeOffsets = new Int32Array(lists.length + 1);
  for (const [row, { index, extra, codes }] of lists.entries()) {
    offsets[row + 1] = offsets[row] + index.length;
    extraOffsets[row + 1] = extraOffsets[row] + (extra?.length ?? 0);
    codeOffsets[row + 1] = codeOffsets[row] + (codes?.length ?? 0);
  }
  const index = new Int32Array(offsets[lists.length]);
  const score = new Float32Array(index.length);
  const extra = new Float32Array(extraOffsets[lists.length]);
  const codes = new Uint8Array(codeOffsets[lists.length]);
  for (const [row, list] of lists.entries()) {
    index.set(list.index, offsets[row]);
    score.set(list.score, offsets[row]);
    if (list.extra) extra.set(list.extra, extraOffsets[row]);
    if (list.codes) codes.set(list.codes, codeOffsets[row]);
  }
  return { offsets, index, score, extraOffsets, extra, codeOffsets, codes };
}

/** Returns views of the packed arrays. Empty `extra` and `codes` are omitted. */
export function getPackedList(packed: PackedLists, row: number): NeighborList {
  const { offsets, index, score, extraOffsets, extra, codeOffsets, codes } = packed;
  const list: NeighborList = {
    index: index.subarray(offsets[row], offsets[row + 1]),
    score: score.subarray(offsets[row], offsets[row + 1]),
  };
  if (extraOffsets[row] < extraOffsets[row + 1]) list.extra = extra.subarray(extraOffsets[row], extraOffsets[row + 1]);
  if (codeOffsets[row] < codeOffsets[row + 1]) list.codes = codes.subarray(codeOffsets[row], codeOffsets[row + 1]);
  return list;
}

export function unpackLists(packed: PackedLists): NeighborList[] {
  return Array.from({ length: packed.offsets.length - 1 }, (_, row) => getPackedList(packed, row));
}
