import type { TrainedRanker } from '../../algorithms/algorithm.ts';
import { computeMedianGap, getTrainingSequences, type TrainingSequences } from '../../algorithms/ranker/steps.ts';
import { type AlgorithmParameters, createRowBuilders } from '../../algorithms/registry.ts';
import type { Dataset } from '../../dataset/dataset.ts';
import { createRange } from '../../math/csr-matrix.ts';
import type { RowBuilder } from '../../math/neighbor-list.ts';
import { createBudget, type TrainingBudget } from './budget.ts';
import { collectExamples, type FoldExamples, MIN_TRAINING_EXAMPLES } from './collect-examples.ts';
import { selectScorer } from './model-selection.ts';
import { trainNetwork } from './network-training.ts';
import { describeRanker, measureValidation } from './report.ts';
import { computeDatasetStats, hashTuningInputs, isTuningCurrent } from './reuse.ts';

/** The share of the training time that simulating requests takes. */
const COLLECTION_SHARE = 0.7;

/** What a model stores of a `TrainedRanker`. */
export type StoredRanker = Pick<TrainedRanker, 'tuning' | 'ranker'>;

/** The folds whose index modulo `count` is `index`. */
export interface FoldShard {
  index: number;
  count: number;
}

export interface RankerTrainingOptions {
  /** Default: no limit. */
  memoryMb?: number;
  onProgress?: (fraction: number) => void;
}

/**
 * Trains the ranker of `measure: auto`, deterministically. docs/methods.md describes the method.
 * 1. Hold out events, and simulate a request before each (holdout.ts, collect-examples.ts).
 * 2. Train the network on the candidates of those requests (network-training.ts).
 * 3. Choose the network, a linear scorer or best-sellers, on users who were left out of step 2 (model-selection.ts).
 */
export class RankerTrainer {
  private readonly dataset: Dataset;
  private readonly sequences: TrainingSequences;
  private readonly buildContentLists: RowBuilder | undefined;
  private readonly budget: TrainingBudget;
  private readonly basis: number;
  private readonly onProgress: RankerTrainingOptions['onProgress'];

  /** Content similarity is a feature of the ranker, so `parameters` must have the result of that algorithm. */
  constructor(
    dataset: Dataset,
    parameters: AlgorithmParameters,
    { memoryMb = Number.POSITIVE_INFINITY, onProgress }: RankerTrainingOptions = {},
  ) {
    this.dataset = dataset;
    this.sequences = getTrainingSequences(dataset);
    this.buildContentLists = parameters.contentBased && createRowBuilders(dataset, parameters)('content');
    this.budget = createBudget(this.sequences, memoryMb);
    this.basis = hashTuningInputs(dataset.settings, this.sequences, this.buildContentLists !== undefined);
    this.onProgress = onProgress;
  }

  /** Returns `previous` if it is still current, and otherwise runs every step on this thread. */
  trainRanker(previous?: StoredRanker): TrainedRanker {
    if (previous && isTuningCurrent(previous.tuning, this.basis, this.dataset))
      return { ...previous, cacheBytes: this.budget.buildCacheBytes };
    return this.fitRanker(this.collectFolds({ index: 0, count: 1 }));
  }

  /** Runs step 1 for the folds of `shard`. */
  collectFolds({ index, count }: FoldShard): FoldExamples[] {
    const { budget, buildContentLists } = this;
    const foldIndices = [...createRange(0, budget.foldCount)].filter((foldIndex) => foldIndex % count === index);
    return collectExamples(this.sequences, foldIndices, {
      settings: this.dataset.settings,
      budget,
      buildContentLists,
      onProgress: (fraction) => this.onProgress?.(COLLECTION_SHARE * fraction),
    });
  }

  /** Runs steps 2 and 3. `folds` must be every fold, in any order. */
  fitRanker(folds: readonly FoldExamples[]): TrainedRanker {
    const { sequences, budget, basis } = this;
    const sortedFolds = folds.toSorted((a, b) => a.foldIndex - b.foldIndex);
    const trainingExamples = sortedFolds.flatMap((fold) => fold.trainingExamples);
    const validationCases = sortedFolds.flatMap((fold) => fold.validationCases);
    const onNetworkProgress = (fraction: number): void =>
      this.onProgress?.(COLLECTION_SHARE + (1 - COLLECTION_SHARE) * fraction);
    const network =
      trainingExamples.length >= MIN_TRAINING_EXAMPLES
        ? trainNetwork(trainingExamples, budget.maxRowVisits, onNetworkProgress)
        : undefined;
    const validationExamples = validationCases.flatMap(({ example }) => example ?? []);
    const choice = selectScorer(validationExamples, trainingExamples, network);
    const ranker = { isOrdered: sequences.isOrdered, typicalGap: computeMedianGap(sequences), ...choice };
    const description = describeRanker(ranker, this.buildContentLists !== undefined);
    const { pairs, newest } = computeDatasetStats(this.dataset);
    const validation = measureValidation(validationCases, choice);
    return { tuning: { description, pairs, newest, basis, validation }, ranker, cacheBytes: budget.buildCacheBytes };
  }
}
