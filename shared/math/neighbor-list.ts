/** One row's neighbors, most important first. */
export interface NeighborList {
  /** Indices into the model's item (or user) ids. In a stored model, index order is not id order. */
  index: Int32Array;
  score: Float32Array;
  /** Additional values, whose layout the algorithm defines. */
  extra?: Float32Array;
  /** The same for one-byte values. A list has `extra` or `codes`, not both. */
  codes?: Uint8Array;
}

export const NO_NEIGHBORS: NeighborList = { index: new Int32Array(), score: new Float32Array() };

/** Builds one list for each of `rows`. A row's list never depends on the other rows in the call. */
export type RowBuilder = (rows: Int32Array) => NeighborList[];

/** Rounds `scores` in place to bfloat16 (the top 16 bits of a float32), which halves their stored size. */
export function roundToBfloat16(scores: Float32Array): void {
  const bits = new Uint32Array(scores.buffer, scores.byteOffset, scores.length);
  for (let position = 0; position < bits.length; position++) bits[position] = (bits[position] + 0x8000) & 0xffff0000;
}

/** A ranked list of ids, rather than of indices. */
export interface Ranking {
  ids: string[];
  score: Float32Array;
}

export const NO_RANKING: Ranking = { ids: [], score: new Float32Array() };

/** Resolves a list's indices to `ids`. */
export function toRanking({ index, score }: NeighborList, ids: readonly string[]): Ranking {
  return { ids: Array.from(index, (neighbor) => ids[neighbor]), score };
}

/** Whether `list` has neither neighbors nor `extra` values. */
export function isEmptyList(list: NeighborList): boolean {
  return list.index.length === 0 && !list.extra?.length;
}
