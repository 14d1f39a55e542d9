import { findPartitionPoint } from './binary-search.ts';
import { createRange } from './csr-matrix.ts';
import { compareIds } from './id-index.ts';

/** The initial length of a block. A block is split at twice this length. */
const BLOCK_LENGTH = 256;

/** Pairs of a key and an id, as parallel arrays. */
export interface KeyedIds {
  keys: number[];
  ids: string[];
}

/** Returns a negative number for a key below a range, 0 for one in it, and a positive number for one above it. */
export type RangeComparator = (key: number) => number;

/** A sorted multiset of (key, id) pairs. It is stored in blocks, so that an update moves the pairs of one block only. */
export class RangeIndex {
  /** No block is empty. */
  private readonly blocks: KeyedIds[] = [];

  /** No key may be NaN. */
  constructor({ keys, ids }: KeyedIds) {
    const order = [...createRange(0, keys.length)].sort((a, b) => keys[a] - keys[b] || compareIds(ids[a], ids[b]));
    for (let start = 0; start < order.length; start += BLOCK_LENGTH) {
      const pairs = order.slice(start, start + BLOCK_LENGTH);
      this.blocks.push({ keys: pairs.map((pair) => keys[pair]), ids: pairs.map((pair) => ids[pair]) });
    }
  }

  add(key: number, id: string): void {
    const [blockIndex, offset] = this.locatePair(key, id);
    this.blocks[blockIndex] ??= { keys: [], ids: [] };
    const { keys, ids } = this.blocks[blockIndex];
    keys.splice(offset, 0, key);
    ids.splice(offset, 0, id);
    if (keys.length < 2 * BLOCK_LENGTH) return;
    this.blocks.splice(blockIndex + 1, 0, { keys: keys.splice(BLOCK_LENGTH), ids: ids.splice(BLOCK_LENGTH) });
  }

  /** The pair must be present. */
  delete(key: number, id: string): void {
    const [blockIndex, offset] = this.locatePair(key, id);
    const { keys, ids } = this.blocks[blockIndex];
    keys.splice(offset, 1);
    ids.splice(offset, 1);
    if (keys.length === 0) this.blocks.splice(blockIndex, 1);
  }

  /** Returns the ids whose key is in a range, in groups. The caller must not modify a group. */
  findIds(compare: RangeComparator): (readonly string[])[] {
    const groups: string[][] = [];
    let [blockIndex, start] = this.locate((key) => compare(key) < 0);
    for (; blockIndex < this.blocks.length; blockIndex++, start = 0) {
      const { keys, ids } = this.blocks[blockIndex];
      const end = findPartitionPoint(keys.length, (offset) => compare(keys[offset]) <= 0);
      groups.push(end - start === keys.length ? ids : ids.slice(start, end));
      if (end < keys.length) break;
    }
    return groups;
  }

  /** Returns the largest key below infinity, if there is one. */
  getMaxFiniteKey(): number | undefined {
    const isFiniteKey = (key: number): boolean => key < Number.POSITIVE_INFINITY;
    return this.blocks.findLast(({ keys }) => isFiniteKey(keys[0]))?.keys.findLast(isFiniteKey);
  }

  private locatePair(key: number, id: string): [number, number] {
    return this.locate((otherKey, otherId) => otherKey < key || (otherKey === key && otherId < id));
  }

  /** Returns the block and the offset of the first pair for which `isBefore` is false, or the last block's end. */
  private locate(isBefore: (key: number, id: string) => boolean): [number, number] {
    const { blocks } = this;
    if (blocks.length === 0) return [0, 0];
    const testPair = ({ keys, ids }: KeyedIds, offset = keys.length - 1): boolean =>
      isBefore(keys[offset], ids[offset]);
    const blockIndex = findPartitionPoint(blocks.length - 1, (index) => testPair(blocks[index]));
    const block = blocks[blockIndex];
    return [blockIndex, findPartitionPoint(block.keys.length, (offset) => testPair(block, offset))];
  }
}
