import type { TrainedRanker } from '../algorithms/algorithm.ts';
import {
  ALGORITHM_NAMES,
  type AlgorithmName,
  type AlgorithmParameters,
  trainAlgorithm,
} from '../algorithms/registry.ts';
import type { Dataset } from '../dataset/dataset.ts';
import type { Catalog } from '../domain/catalog/catalog.ts';
import { RankerTrainer, type StoredRanker } from './ranker/train-ranker.ts';

/**
 * Everything that a model's rows share; each row can be built independently from it. It is plain data, so it can be
 * sent to a worker thread or to S3. The settings are in `dataset.settings`.
 */
export interface TrainedModel {
  readonly dataset: Dataset;
  readonly parameters: AlgorithmParameters;
}

export interface TrainingProgress {
  algorithm: AlgorithmName;
  /** The completed fraction of that algorithm's training, from 0 to 1. */
  fraction: number;
}

export interface TrainingOptions {
  /** The algorithms to train. Default: all. `selectAlgorithmsToTrain` finds those that given lists need. */
  algorithms?: readonly AlgorithmName[];
  /** Parameters already trained on this dataset, which are kept and not trained again. */
  resumeFrom?: AlgorithmParameters;
  catalog?: Catalog;
  /** The previous model's ranker, which is reused until the data drifts. */
  previousRanker?: StoredRanker;
  /** The memory of the process, which bounds the ranker's examples and caches. Default: no limit. */
  memoryMb?: number;
  onProgress?: (progress: TrainingProgress) => void;
  /** In epoch milliseconds. It is checked before each algorithm, and at each progress report within one. */
  deadline?: number;
}

export class TrainingDeadlineError extends Error {
  override readonly name = 'TrainingDeadlineError';
}

/**
 * Trains the algorithms, in registry order. Builds no rows.
 *
 * @throws TrainingDeadlineError if `options.deadline` passes.
 */
export function trainModel(dataset: Dataset, options: TrainingOptions = {}): TrainedModel {
  const { algorithms = ALGORITHM_NAMES, catalog, onProgress, deadline = Number.POSITIVE_INFINITY } = options;
  const parameters = { ...options.resumeFrom };
  for (const algorithm of ALGORITHM_NAMES) {
    if (!algorithms.includes(algorithm) || parameters[algorithm]) continue;
    const reportProgress = (fraction: number): void => {
      if (Date.now() > deadline) {
        const time = new Date(deadline).toISOString();
        throw new TrainingDeadlineError(`Training exceeded its deadline of ${time}, in algorithm ${algorithm}`);
      }
      onProgress?.({ algorithm, fraction });
    };
    const input = { dataset, catalog, trainRanker: trainRankerWithContent };
    // Content similarity is a feature of the ranker, so that algorithm is trained first.
    function trainRankerWithContent(): TrainedRanker {
      if (!parameters.contentBased) Object.assign(parameters, trainAlgorithm('contentBased', input));
      const trainer = new RankerTrainer(dataset, parameters, {
        memoryMb: options.memoryMb,
        onProgress: reportProgress,
      });
      return trainer.trainRanker(options.previousRanker);
    }
    reportProgress(0);
    Object.assign(parameters, trainAlgorithm(algorithm, input));
    onProgress?.({ algorithm, fraction: 1 });
  }
  return { dataset, parameters };
}
