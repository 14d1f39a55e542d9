import { availableParallelism } from 'node:os';
import { ITEM_LIST_KINDS } from '../shared/algorithms/registry.ts';
import { splitIntoBlocks } from '../shared/training/row-blocks.ts';
import { trainModel } from '../shared/training/train-model.ts';
import { buildInBlocks } from '../shared/training/workers/build-blocks.ts';
import { peakMb } from '../test/support/peak-memory.mjs';
import { readDataset } from './dataset.ts';

// Reads a file, trains and builds every item's row with the default settings. Prints its time and peak memory.

const model = trainModel(await readDataset(process.argv[2]));
const blocks = splitIntoBlocks({
  listKinds: [...ITEM_LIST_KINDS],
  start: 0,
  end: model.dataset.interactions.items.length,
});
for await (const _ of buildInBlocks(model, blocks, availableParallelism()));
console.log(JSON.stringify({ seconds: process.uptime(), megabytes: peakMb() }));
