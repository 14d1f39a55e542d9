import { parentPort } from 'node:worker_threads';
import type { TrainedRanker } from '../../algorithms/algorithm.ts';
import { packLists } from '../packed-lists.ts';
import type { FoldExamples } from '../ranker/collect-examples.ts';
import { RankerTrainer } from '../ranker/train-ranker.ts';
import { type BuiltBlock, createBlockBuilder, type RowBlock } from '../row-blocks.ts';
import type { TrainedModel } from '../train-model.ts';
import type { WorkerRequest, WorkerResponse } from './model-worker.ts';

let model: TrainedModel;
let buildBlock: (block: RowBlock) => BuiltBlock;
/** Completes a `trainRanker` job, which holds its own examples until the other shards' arrive. */
let fitRanker: ((otherFolds: FoldExamples[]) => TrainedRanker) | undefined;

/** Results are copied, not transferred: once a thread has detached any buffer, V8 checks for that at every array access. */
function postResponse(response: WorkerResponse): void {
  parentPort?.postMessage(response);
}

parentPort?.on('message', (request: WorkerRequest) => {
  if ('update' in request) {
    model = { ...model, ...request.update };
    buildBlock = createBlockBuilder(model);
  } else if ('otherFolds' in request) {
    postResponse({ result: fitRanker?.(request.otherFolds) });
    fitRanker = undefined;
  } else if (request.job === 'buildBlock') {
    postResponse({ result: buildBlock(request.block).lists.map(packLists) });
  } else {
    const onProgress = (progress: number): void => postResponse({ progress });
    const trainer = new RankerTrainer(model.dataset, model.parameters, { onProgress });
    const folds = trainer.collectFolds(request.shard);
    if (request.job === 'collectFolds') postResponse({ result: folds });
    else fitRanker = (otherFolds) => trainer.fitRanker([...folds, ...otherFolds]);
  }
});
