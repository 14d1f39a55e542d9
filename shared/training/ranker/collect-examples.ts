import { computeContentPrior } from '../../algorithms/ranker/content-prior.ts';
import type { EdgeSettings } from '../../algorithms/ranker/direct-edges.ts';
import { createEdgeBuilder } from '../../algorithms/ranker/edge-builder.ts';
import { FeatureExtractor } from '../../algorithms/ranker/features.ts';
import { buildInteractionIndex, type InteractionIndex } from '../../algorithms/ranker/interaction-index.ts';
import { computeItemStatistics } from '../../algorithms/ranker/item-statistics.ts';
import { addNeighborhoodStatistics } from '../../algorithms/ranker/neighborhood-statistics.ts';
import { cacheRows } from '../../algorithms/ranker/row-cache.ts';
import type { TrainingSequences } from '../../algorithms/ranker/steps.ts';
import type { EvaluationCase } from '../../dataset/evaluation-cases.ts';
import { ArrayArena } from '../../math/array-arena.ts';
import { hashInteger } from '../../math/hash.ts';
import type { NeighborList, RowBuilder } from '../../math/neighbor-list.ts';
import { createRandom } from '../../math/random.ts';
import type { TrainingBudget } from './budget.ts';
import { createExample, type RankingExample } from './examples.ts';
import { createFold } from './holdout.ts';

/** One user in this many is a validation user. */
const VALIDATION_STRIDE = 6;
/** With fewer training examples there is no network, and they all serve to choose a linear scorer. */
export const MIN_TRAINING_EXAMPLES = 300;
/** Below this share of repeated items, items of the history are not candidates in training. */
const MIN_REPEAT_SHARE = 0.001;
const PROGRESS_INTERVAL = 64;

/** A held-out case of a validation user. It has no example if none of its relevant items was retrieved. */
export interface ValidationCase extends EvaluationCase {
  example?: RankingExample;
}

/** The simulated requests of one fold. It is plain data, so it can be sent to another thread. */
export interface FoldExamples {
  foldIndex: number;
  trainingExamples: RankingExample[];
  validationCases: ValidationCase[];
}

export interface CollectionOptions {
  settings: EdgeSettings;
  budget: TrainingBudget;
  /** Content does not depend on events, so training reads the same lists as serving. */
  buildContentLists?: RowBuilder;
  onProgress(fraction: number): void;
}

function hasRepeats({ likeOffsets, eventIndices }: InteractionIndex): boolean {
  return likeOffsets[likeOffsets.length - 1] <= (1 - MIN_REPEAT_SHARE) * eventIndices.length;
}

/**
 * Simulates requests for the held-out events of the folds `foldIndices` of `sequences`, on rows and statistics that are
 * built without those events. The examples of a fold do not depend on which other folds are collected.
 */
export function collectExamples(
  sequences: TrainingSequences,
  foldIndices: readonly number[],
  { settings, budget, buildContentLists, onProgress }: CollectionOptions,
): FoldExamples[] {
  const { isOrdered, itemCount } = sequences;
  const { foldCount, cacheBytes } = budget;
  const maxCases = budget.maxCases / foldCount;
  const maxTrainingRows = budget.maxTrainingRows / foldCount;
  const maxValidationExamples = budget.maxValidationExamples / foldCount;
  const arena = new ArrayArena();
  let getContent: ((item: number) => NeighborList) | undefined;
  return foldIndices.map((foldIndex, completedFoldCount) => {
    const { training, cases } = createFold(sequences, foldIndex, foldCount, maxCases);
    const index = buildInteractionIndex(training);
    const edgeBuilder = createEdgeBuilder(training, index, settings, cacheBytes);
    const statistics = addNeighborhoodStatistics(computeItemStatistics(training, index), (item) =>
      edgeBuilder.getDirectRow(item),
    );
    const getEdges = cacheRows((item) => edgeBuilder.buildRow(item), index.popularityRank, cacheBytes);
    getContent ??=
      buildContentLists &&
      cacheRows((item) => buildContentLists(Int32Array.of(item))[0], index.popularityRank, cacheBytes / 2);
    const extractor = new FeatureExtractor(statistics, isOrdered);
    const canRepeat = isOrdered && hasRepeats(index) ? () => true : undefined;
    const random = createRandom(foldIndex);
    const trainingExamples: RankingExample[] = [];
    const validationCases: ValidationCase[] = [];
    let [caseCount, rowCount, validationExampleCount] = [0, 0, 0];
    for (const { user, targets, ...heldOut } of cases) {
      if (rowCount >= maxTrainingRows) break;
      if (caseCount++ % PROGRESS_INTERVAL === 0) {
        const foldFraction = Math.min(1, Math.max(caseCount / maxCases, rowCount / maxTrainingRows));
        onProgress((completedFoldCount + foldFraction) / foldIndices.length);
      }
      if (targets.size === 0) continue;
      const isValidation =
        hashInteger(user + 1) % VALIDATION_STRIDE === 0 && validationExampleCount < maxValidationExamples;
      const request = extractor.prepare({ ...heldOut, itemCount, canRepeat }, (item) => ({
        edges: getEdges(item),
        content: getContent?.(item),
      }));
      const example = createExample(extractor, request, targets, arena, isValidation ? undefined : random);
      if (isValidation) validationCases.push({ user, relevantItems: [...targets.keys()], example });
      if (!example) continue;
      if (isValidation || trainingExamples.length < MIN_TRAINING_EXAMPLES) {
        example.contentPrior = computeContentPrior(example.items, request.sources, statistics);
      }
      if (isValidation) validationExampleCount++;
      else {
        trainingExamples.push(example);
        rowCount += example.labels.length;
      }
    }
    return { foldIndex, trainingExamples, validationCases };
  });
}
