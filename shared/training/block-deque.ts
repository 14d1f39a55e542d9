import type { ListKind } from '../algorithms/model-rows.ts';
import type { Dataset } from '../dataset/dataset.ts';
import type { PackedLists, PackedTables } from './packed-lists.ts';
import { countRows, getModelRowRanges, ROWS_PER_BLOCK, type RowBlock, splitIntoBlocks } from './row-blocks.ts';

type ProgressListener = (fraction: number) => void;

/**
 * A deque of the blocks of a model, with the `edges` lists first. The main thread takes from the front and workers from
 * the back, since each thread that builds edges fills its own cache of co-occurrences.
 */
export class BlockDeque {
  /** Complete once every `drainBlocks` call has resolved. */
  readonly tables: PackedTables = new Map();
  private readonly blocks: RowBlock[];
  private readonly rowCount: number;
  private readonly onRows: ProgressListener | undefined;
  private builtRowCount = 0;

  /** Without `listKinds`, it has every list. */
  constructor(dataset: Dataset, listKinds: readonly ListKind[] | undefined, onRows: ProgressListener | undefined) {
    const [itemRange, userRange] = getModelRowRanges(dataset);
    const otherKinds = itemRange.listKinds.filter((listKind) => listKind !== 'edges');
    const ranges = [{ ...itemRange, listKinds: ['edges'] }, { ...itemRange, listKinds: otherKinds }, userRange]
      .map((range) => ({ ...range, listKinds: range.listKinds.filter((kind) => listKinds?.includes(kind) ?? true) }))
      .filter((range) => range.listKinds.length > 0);
    this.blocks = [...splitIntoBlocks(...ranges)];
    this.rowCount = countRows(ranges);
    this.onRows = onRows;
  }

  /** Builds blocks from one end until the deque is empty. */
  async drainBlocks(end: 'front' | 'back', buildBlock: (block: RowBlock) => Promise<PackedLists[]>): Promise<void> {
    while (this.blocks.length > 0) {
      const block = (end === 'front' ? this.blocks.shift() : this.blocks.pop()) as RowBlock;
      for (const [index, lists] of (await buildBlock(block)).entries())
        this.tables.getOrInsert(block.listKinds[index], [])[block.start / ROWS_PER_BLOCK] = lists;
      this.builtRowCount += block.end - block.start;
      this.onRows?.(this.builtRowCount / this.rowCount);
    }
  }

  /** Returns `job`, which the caller must await later. If it rejects, no further block is built. */
  clearOnFailure<Result>(job: Promise<Result>): Promise<Result> {
    job.catch(() => this.blocks.splice(0));
    return job;
  }
}
