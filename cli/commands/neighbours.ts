import { availableParallelism } from 'node:os';
import { buildDataset } from '../../shared/dataset/dataset.ts';
import { toCsv } from '../../shared/io/formats/spreadsheet.ts';
import { createRange } from '../../shared/math/csr-matrix.ts';
import type { InMemoryContext } from '../../shared/training/in-memory-model.ts';
import { type BuiltBlock, type RowBlock, splitIntoBlocks } from '../../shared/training/row-blocks.ts';
import { buildInBlocks } from '../../shared/training/workers/build-blocks.ts';
import { createModelCommand, type FileData, type FileModelFlags, loadContext, readFileData } from '../file-model.ts';
import { formatCount, printNotice, printProgress, printResult } from '../output.ts';
import { parseCount } from '../parsers.ts';
import { writeOutput } from '../write-out.ts';

/** An id occurs on hundreds of lines, so each is escaped once. */
async function* formatCsv(blocks: BuiltBlock[], ids: string[]): AsyncGenerator<string> {
  const cells = ids.map((id) => `${toCsv([[id]]).slice(0, -1)},`);
  yield toCsv([['item', 'neighbour', 'score']]);
  for (const { block, lists } of blocks) {
    yield lists[0]
      .map(({ index, score }, row) => {
        const lines = new Array<string>(index.length);
        for (let rank = 0; rank < index.length; rank++)
          lines[rank] = `${cells[block.start + row]}${cells[index[rank]]}${score[rank]}\n`;
        return lines.join('');
      })
      .join('');
  }
}

interface Flags extends FileModelFlags {
  out?: string;
  threads?: number;
}

interface NeighborTable {
  ids: string[];
  blocks: BuiltBlock[];
}

/** The `similar` lists require no trained parameter. */
async function computeNeighbors({ log, settings, catalog }: FileData, threadCount: number): Promise<NeighborTable> {
  const dataset = buildDataset(log, settings, Date.now(), catalog);
  const ids = dataset.interactions.items;
  const blocks: BuiltBlock[] = [];
  for await (const built of buildInBlocks({ dataset, parameters: {} }, splitItemRows(ids), threadCount)) {
    blocks.push(built);
    printProgress(() => `Found the neighbours of ${formatCount(built.block.end)} of ${formatCount(ids.length)} items`);
  }
  return { ids, blocks };
}

function getSavedNeighbors({ dataset, model }: InMemoryContext): NeighborTable {
  const ids = dataset.interactions.items;
  const blocks = Array.from(splitItemRows(ids), (block) => ({
    block,
    lists: [model.provider.getLists('similar', createRange(block.start, block.end))],
  }));
  return { ids, blocks };
}

function splitItemRows(ids: string[]): Iterable<RowBlock> {
  return splitIntoBlocks({ listKinds: ['similar'], start: 0, end: ids.length });
}

export const neighboursCommand = createModelCommand('neighbours', "write every item's neighbours as CSV")
  .option('--out <file>', 'where to write them (default: standard output, or nowhere with --json)')
  .option('--threads <count>', 'threads to compute on (default: one per core)', parseCount)
  .action(async (file: string | undefined, flags: Flags) => {
    const startTime = performance.now();
    const input = await (file === undefined ? loadContext(file, flags) : readFileData(file, flags));
    const readEndTime = performance.now();
    const { ids, blocks } =
      'log' in input
        ? await computeNeighbors(input, flags.threads ?? availableParallelism())
        : getSavedNeighbors(input);
    const seconds = { read: (readEndTime - startTime) / 1000, compute: (performance.now() - readEndTime) / 1000 };

    if (flags.out !== undefined || !flags.json) await writeOutput(formatCsv(blocks, ids), flags.out);
    const summary = `${formatCount(ids.length)} items: read in ${seconds.read.toFixed(2)} s, computed in ${seconds.compute.toFixed(2)} s`;
    if (flags.json) printResult(flags, { items: ids.length, seconds }, () => summary);
    else printNotice(summary);
  });
