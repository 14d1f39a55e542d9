import { combineScores } from '../../algorithms/ranker/content-prior.ts';
import type { NetworkParameters } from '../../algorithms/ranker/network.ts';
import {
  createScorer,
  type LinearWeights,
  type RankerParameters,
  type Scorer,
} from '../../algorithms/ranker/scoring.ts';
import { computeConfidenceInterval, computeMean } from '../../math/statistics.ts';
import { type RankingExample, scoreExample } from './examples.ts';

/** The list length of the validation metrics. */
export const CUTOFF = 20;
/** Best-sellers, with ties in retrieval order. */
export const POPULAR_WEIGHTS: LinearWeights = { relevance: 0, popularity: 1, repeat: 0 };
/** For data with too few cases to validate on. */
export const DEFAULT_WEIGHTS: LinearWeights = { relevance: 1, popularity: 0.5, repeat: 0 };
/** All weights are exact in 32 bits, so that a serialized model scores identically. */
const LINEAR_GRID = [0, 0.375, 0.625, 0.8125].flatMap((popularity) =>
  [0, 4].map((repeat): LinearWeights => ({ relevance: 1 - popularity, popularity, repeat })),
);
/** The best of `LINEAR_GRID` is chosen on the cases that it is judged on, which overstates its NDCG by about this factor. */
const LINEAR_SELECTION_BIAS = 1.01;
const MIN_VALIDATION_EXAMPLES = 20;
const MAX_SELECTION_EXAMPLES = 1000;
/** The first gain that keeps `MIN_RETAINED_NDCG` of the NDCG without the prior, and the lead over best-sellers, is used. */
const CONTENT_GAINS = [8, 2, 0.5];
const DEFAULT_CONTENT_GAIN = 2;
const MIN_RETAINED_NDCG = 0.98;

/** The fields of `RankerParameters` that validation determines. */
export type ScorerChoice = Pick<RankerParameters, 'linear' | 'network' | 'contentGain'>;

function computeNdcg(scores: Float64Array, { labels, multiplicities }: RankingExample): number {
  const gains: number[] = [];
  let total = 0;
  for (let row = 0; row < labels.length; row++) {
    if (labels[row] === 0) continue;
    gains.push(labels[row]);
    // A tie counts as half of a higher score. The initial value cancels the tie of the row with itself.
    let rank = -0.5;
    for (let other = 0; other < scores.length && rank < CUTOFF; other++) {
      if (scores[other] >= scores[row]) rank += multiplicities[other] * (scores[other] > scores[row] ? 1 : 0.5);
    }
    if (rank < CUTOFF) total += labels[row] / Math.log2(rank + 2);
  }
  gains.sort((a, b) => b - a);
  return total / gains.slice(0, CUTOFF).reduce((sum, gain, rank) => sum + gain / Math.log2(rank + 2), 0);
}

/** Whether the 95% confidence interval of the paired differences `values` − `baseline` is above 0. */
function isSignificantlyBetter(values: number[], baseline: number[]): boolean {
  const [lowerBound] = computeConfidenceInterval(
    values.map((value, index) => value - baseline[index]),
    -1,
  );
  return lowerBound > 0;
}

function selectContentGain(examples: readonly RankingExample[], scorer: Scorer, popularNdcg: number): number {
  if (!examples.some(({ contentPrior }) => contentPrior)) return DEFAULT_CONTENT_GAIN;
  const logits = examples.map((example) => scoreExample(scorer, example));
  const computeMeanNdcg = (gain: number): number =>
    computeMean(
      examples.map((example, index) => computeNdcg(combineScores(logits[index], example.contentPrior, gain), example)),
    );
  const baseline = computeMeanNdcg(0);
  const threshold = Math.max(MIN_RETAINED_NDCG * baseline, Math.min(baseline, popularNdcg));
  return CONTENT_GAINS.find((gain) => computeMeanNdcg(gain) >= threshold) ?? 0;
}

/** Returns the NDCG of each of `examples`, for each of `scorers`. An example is read once, while it is in the CPU's cache. */
function evaluateScorers(scorers: Scorer[], examples: readonly RankingExample[]): number[][] {
  const results = examples.map((example) =>
    scorers.map((scorer) => computeNdcg(scoreExample(scorer, example), example)),
  );
  return scorers.map((_, index) => results.map((ndcgs) => ndcgs[index]));
}

/**
 * Chooses between best-sellers, the linear fallback and `network`. Best-sellers are kept unless another scorer is
 * significantly better. `network` is judged on `validationExamples` only; the linear scorers, which have no
 * trained weights, also on some `trainingExamples`.
 */
export function selectScorer(
  validationExamples: readonly RankingExample[],
  trainingExamples: readonly RankingExample[],
  network: NetworkParameters | undefined,
): ScorerChoice {
  const examples = [...validationExamples, ...trainingExamples].slice(0, MAX_SELECTION_EXAMPLES);
  if (examples.length < MIN_VALIDATION_EXAMPLES) return { linear: DEFAULT_WEIGHTS, contentGain: DEFAULT_CONTENT_GAIN };
  const linearScorers = [POPULAR_WEIGHTS, ...LINEAR_GRID].map((linear) => createScorer({ linear }));
  const [popular, ...grid] = evaluateScorers(linearScorers, examples);
  const gridMeans = grid.map(computeMean);
  const best = gridMeans.indexOf(Math.max(...gridMeans));
  const isLinearAhead = isSignificantlyBetter(grid[best], popular);
  const linear = isLinearAhead ? LINEAR_GRID[best] : POPULAR_WEIGHTS;

  const canValidateNetwork = network !== undefined && validationExamples.length >= MIN_VALIDATION_EXAMPLES;
  const unseenExamples = canValidateNetwork ? examples.slice(0, validationExamples.length) : examples;
  const [popularNdcg, linearNdcg] = [popular, grid[best]].map((values) =>
    computeMean(values.slice(0, unseenExamples.length)),
  );
  let choice: Pick<RankerParameters, 'linear' | 'network'> = { linear };
  if (canValidateNetwork) {
    const [results] = evaluateScorers([createScorer({ linear, network })], unseenExamples);
    const isAheadOfPopular = isLinearAhead || isSignificantlyBetter(results, popular);
    const threshold = Math.max(linearNdcg / LINEAR_SELECTION_BIAS, popularNdcg);
    if (isAheadOfPopular && computeMean(results) > threshold) choice = { linear, network };
  }
  return { ...choice, contentGain: selectContentGain(unseenExamples, createScorer(choice), popularNdcg) };
}
