import type { ListKind } from '../algorithms/model-rows.ts';
import { createRowBuilders, ITEM_LIST_KINDS, USER_LIST_KINDS } from '../algorithms/registry.ts';
import type { Dataset } from '../dataset/dataset.ts';
import { createRange } from '../math/csr-matrix.ts';
import type { NeighborList } from '../math/neighbor-list.ts';
import type { TrainedModel } from './train-model.ts';

/** A range of item rows or of user rows, and the lists to build for each. `end` is exclusive. */
export interface RowBlock {
  listKinds: ListKind[];
  start: number;
  end: number;
}

export interface BuiltBlock {
  block: RowBlock;
  /** `lists[k][r]` is the `block.listKinds[k]` list of row `block.start + r`. */
  lists: NeighborList[][];
}

/** Rows that need not be consecutive. */
export interface BuiltRows {
  listKinds: ListKind[];
  rows: Int32Array;
  /** `lists[k][r]` is the `listKinds[k]` list of row `rows[r]`. */
  lists: NeighborList[][];
}

/** The rows that are built, and then written, together. */
export const ROWS_PER_BLOCK = 256;

/** Returns the ranges that cover every row of a model: the item rows, then the user rows. */
export function getModelRowRanges({ interactions, settings }: Dataset): RowBlock[] {
  const userRowCount = settings.methods.includes('user-based') ? interactions.users.length : 0;
  return [
    { listKinds: [...ITEM_LIST_KINDS], start: 0, end: interactions.items.length },
    { listKinds: [...USER_LIST_KINDS], start: 0, end: userRowCount },
  ];
}

export function countRows(ranges: readonly RowBlock[]): number {
  return ranges.reduce((sum, { start, end }) => sum + end - start, 0);
}

export function* splitIntoBlocks(...ranges: RowBlock[]): Generator<RowBlock> {
  for (const range of ranges) {
    for (let start = range.start; start < range.end; start += ROWS_PER_BLOCK) {
      yield { listKinds: range.listKinds, start, end: Math.min(range.end, start + ROWS_PER_BLOCK) };
    }
  }
}

export function createBlockBuilder({ dataset, parameters }: TrainedModel): (block: RowBlock) => BuiltBlock {
  const getBuilder = createRowBuilders(dataset, parameters);
  return (block) => {
    const rows = createRange(block.start, block.end);
    return { block, lists: block.listKinds.map((listKind) => getBuilder(listKind)(rows)) };
  };
}
