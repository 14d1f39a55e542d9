import type { TrainedRanker } from '../../algorithms/algorithm.ts';
import type { AlgorithmParameters } from '../../algorithms/registry.ts';
import { countAffordableFolds, MAX_ORDERED_FOLDS } from '../ranker/budget.ts';
import type { FoldExamples } from '../ranker/collect-examples.ts';
import { RankerTrainer } from '../ranker/train-ranker.ts';
import type { TrainedModel, TrainingOptions } from '../train-model.ts';
import type { ModelWorker } from './model-worker.ts';

export interface ConcurrentTrainingOptions extends Pick<TrainingOptions, 'onProgress'> {
  /** At least 2. It includes the calling thread. */
  threadCount: number;
  startWorker(parameters: AlgorithmParameters): ModelWorker;
}

export interface RankerTraining {
  /** The caller must await it. */
  ranker: Promise<TrainedRanker>;
  /** It is busy until `ranker` settles. */
  rankerWorker: ModelWorker;
  /** The other workers that were started. */
  idleWorkers: ModelWorker[];
}

/**
 * Trains the ranker of `model`, whose content similarity must be trained. Each thread collects the examples of one
 * shard of the folds, and the worker of the first shard fits the ranker. Resolves once no other thread is needed.
 */
export async function startRankerTraining(
  { dataset, parameters }: TrainedModel,
  { threadCount, startWorker, onProgress }: ConcurrentTrainingOptions,
): Promise<RankerTraining> {
  // An estimate of the fold count, which needs no pass over the events. A shard without a fold is empty.
  const count = countAffordableFolds(dataset.interactions.flags.length, Math.min(threadCount, MAX_ORDERED_FOLDS));
  const reportProgress = (fraction: number): void => onProgress?.({ algorithm: 'itemKnn', fraction });
  const rankerWorker = startWorker(parameters);
  const otherFolds = Promise.withResolvers<FoldExamples[]>();
  const ranker = rankerWorker.trainRanker({ index: 0, count }, otherFolds.promise, reportProgress);
  const idleWorkers = Array.from({ length: count - 2 }, () => startWorker(parameters));
  const shards = idleWorkers.map((worker, index) => worker.collectFolds({ index: index + 1, count }));
  if (count > 1) {
    const trainer = new RankerTrainer(dataset, parameters, { onProgress: reportProgress });
    shards.push(Promise.try(() => trainer.collectFolds({ index: count - 1, count })));
  }
  otherFolds.resolve(Promise.all(shards).then((folds) => folds.flat()));
  await Promise.race([ranker, otherFolds.promise]);
  return { ranker, rankerWorker, idleWorkers };
}
