import { setImmediate } from 'node:timers/promises';
import type { TrainedRanker } from '../algorithms/algorithm.ts';
import type { ListKind } from '../algorithms/model-rows.ts';
import { hasRanker } from '../algorithms/ranker/item-tables.ts';
import type { AlgorithmParameters } from '../algorithms/registry.ts';
import type { Dataset } from '../dataset/dataset.ts';
import { memoize } from '../math/memoize.ts';
import { BlockDeque } from './block-deque.ts';
import { type PackedTables, packLists } from './packed-lists.ts';
import { MAX_CACHE_BYTES } from './ranker/budget.ts';
import { createBlockBuilder } from './row-blocks.ts';
import { type TrainingOptions, trainModel } from './train-model.ts';
import { MAX_QUEUED_BLOCKS, ModelWorker, shouldStartWorkers } from './workers/model-worker.ts';
import { startRankerTraining } from './workers/ranker-training.ts';
import { copyToSharedMemory } from './workers/shared-memory.ts';

/** With fewer interactions, the rows take less time than a worker takes to start. */
const MIN_CONCURRENT_INTERACTIONS = 20_000;
/** Stands in for the ranker while it is trained: the row builders read no other field. */
const PENDING_RANKER = { cacheBytes: MAX_CACHE_BYTES } as TrainedRanker;

export interface ModelTablesOptions extends Pick<TrainingOptions, 'algorithms' | 'catalog' | 'onProgress'> {
  /** The lists to build. `algorithms` must have those that they need. Default: all. */
  listKinds?: readonly ListKind[];
  threadCount: number;
  /** Called after each block of rows, with the completed fraction. */
  onRows?: (fraction: number) => void;
}

export interface ModelTables {
  parameters: AlgorithmParameters;
  tables: PackedTables;
}

/**
 * Trains the algorithms and builds every row in memory. The threads first share the ranker's folds. No row depends on
 * what the ranker learns, so one thread then fits it while the others build rows. The result does not depend on
 * `threadCount`.
 */
export async function buildModelTables(
  dataset: Dataset,
  { threadCount, listKinds, onRows, ...options }: ModelTablesOptions,
): Promise<ModelTables> {
  await using resources = new AsyncDisposableStack();
  const deque = new BlockDeque(dataset, listKinds, onRows);
  const getSharedDataset = memoize(() => copyToSharedMemory(dataset));
  function startWorker(parameters: AlgorithmParameters): ModelWorker {
    return resources.use(new ModelWorker({ dataset: getSharedDataset(), parameters }));
  }
  const workerResults: Promise<unknown>[] = [];
  function assignBlocks(worker: ModelWorker): void {
    const drainBlocks = (): Promise<void> => deque.drainBlocks('back', (block) => worker.buildBlock(block));
    workerResults.push(deque.clearOnFailure(Promise.all(Array.from({ length: MAX_QUEUED_BLOCKS }, drainBlocks))));
  }
  /** A worker that collected folds has only the parameters of content similarity. */
  function reassignWorker(worker: ModelWorker): void {
    worker.updateModel({ parameters: getSharedParameters() });
    assignBlocks(worker);
  }

  const trainsRanker = hasRanker(dataset) && (options.algorithms?.includes('itemKnn') ?? true);
  const isConcurrent =
    trainsRanker && threadCount > 1 && dataset.interactions.flags.length >= MIN_CONCURRENT_INTERACTIONS;
  // The ranker reads content similarity.
  const contentModel = trainModel(dataset, { ...options, algorithms: trainsRanker ? ['contentBased'] : [] });
  const concurrent = isConcurrent
    ? await startRankerTraining(contentModel, { threadCount, startWorker, onProgress: options.onProgress })
    : undefined;
  const resumeFrom = { ...contentModel.parameters, ...(concurrent && { itemKnn: PENDING_RANKER }) };
  const model = trainModel(dataset, { ...options, resumeFrom });
  const getSharedParameters = memoize(() => copyToSharedMemory(model.parameters));

  async function buildOnMainThread(): Promise<void> {
    const buildBlock = createBlockBuilder(model);
    const startTime = performance.now();
    concurrent?.idleWorkers.forEach(reassignWorker);
    let unusedThreadCount = threadCount - 1 - (concurrent ? 1 + concurrent.idleWorkers.length : 0);
    await deque.drainBlocks('front', async (block) => {
      for (; unusedThreadCount > 0 && shouldStartWorkers(dataset, performance.now() - startTime); unusedThreadCount--)
        assignBlocks(startWorker(getSharedParameters()));
      // Yields to the event loop, which delivers the workers' results.
      await setImmediate();
      return buildBlock(block).lists.map(packLists);
    });
  }

  async function awaitRanker(): Promise<TrainedRanker | undefined> {
    if (!concurrent) return model.parameters.itemKnn;
    const ranker = await deque.clearOnFailure(concurrent.ranker);
    reassignWorker(concurrent.rankerWorker);
    return ranker;
  }

  const [itemKnn] = await Promise.all([awaitRanker(), buildOnMainThread()]);
  await Promise.all(workerResults);
  return { parameters: { ...model.parameters, itemKnn }, tables: deque.tables };
}
