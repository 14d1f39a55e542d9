import { setImmediate } from 'node:timers/promises';
import { memoize } from '../../math/memoize.ts';
import { unpackLists } from '../packed-lists.ts';
import { type BuiltBlock, createBlockBuilder, type RowBlock } from '../row-blocks.ts';
import type { TrainedModel } from '../train-model.ts';
import { MAX_QUEUED_BLOCKS, ModelWorker, shouldStartWorkers } from './model-worker.ts';
import { copyToSharedMemory } from './shared-memory.ts';

/** Backpressure: bounds memory when the consumer is slower than the threads. */
const MAX_PENDING_BLOCKS_PER_THREAD = 16;

interface BlockTask {
  isSettled: boolean;
  result: BuiltBlock | Promise<BuiltBlock>;
}

function submitBlock(worker: ModelWorker, block: RowBlock): BlockTask {
  const result = worker.buildBlock(block).then((packed) => ({ block, lists: packed.map(unpackLists) }));
  const task = { isSettled: false, result };
  const markSettled = (): void => {
    task.isSettled = true;
  };
  result.then(markSettled, markSettled);
  return task;
}

/** Builds the blocks on this thread and up to `threadCount` - 1 workers, and yields them in order. */
export async function* buildInBlocks(
  model: TrainedModel,
  blocks: Iterable<RowBlock>,
  threadCount: number,
): AsyncGenerator<BuiltBlock> {
  await using resources = new AsyncDisposableStack();
  const buildBlock = createBlockBuilder(model);
  const tasks: BlockTask[] = [];
  const workers: ModelWorker[] = [];
  const getSharedModel = memoize(() => copyToSharedMemory(model));
  let buildTimeMs = 0;
  for (const block of blocks) {
    while (workers.length < threadCount - 1 && shouldStartWorkers(model.dataset, buildTimeMs)) {
      workers.push(resources.use(new ModelWorker(getSharedModel())));
    }
    const [worker] = workers.sort((a, b) => a.pendingJobCount - b.pendingJobCount);
    const startTime = performance.now();
    const hasCapacity = worker && worker.pendingJobCount < MAX_QUEUED_BLOCKS;
    tasks.push(hasCapacity ? submitBlock(worker, block) : { isSettled: true, result: buildBlock(block) });
    buildTimeMs += performance.now() - startTime;
    // Yields to the event loop, which delivers the workers' results and sends the consumer's requests.
    await setImmediate();
    while (tasks[0]?.isSettled || tasks.length > MAX_PENDING_BLOCKS_PER_THREAD * threadCount)
      yield (tasks.shift() as BlockTask).result;
  }
  for (const { result } of tasks) yield result;
}
