import type { Accuracy, Tuning } from '../../algorithms/item-knn/tuning.ts';
import { combineScores } from '../../algorithms/ranker/content-prior.ts';
import {
  createScorer,
  hasLearnedRepeats,
  isPersonalized,
  type RankerParameters,
} from '../../algorithms/ranker/scoring.ts';
import { computeMetrics } from '../../evaluation/metrics.ts';
import { computeMean } from '../../math/statistics.ts';
import type { ValidationCase } from './collect-examples.ts';
import { type RankingExample, scoreExample } from './examples.ts';
import { CUTOFF, DEFAULT_WEIGHTS, POPULAR_WEIGHTS, type ScorerChoice } from './model-selection.ts';

/** With fewer validation users, no accuracy is reported. */
const MIN_REPORTED_USERS = 15;

/** Returns the best `CUTOFF` items of `example`, and any that tie with the last. */
function rankExample(example: RankingExample, scores: Float64Array): number[] {
  const minScore = scores.toSorted()[Math.max(0, scores.length - CUTOFF)];
  const rows: number[] = [];
  for (let row = 0; row < scores.length; row++) if (scores[row] >= minScore) rows.push(row);
  // An example has its relevant items first, so ties are broken by item instead of by row.
  rows.sort((a, b) => scores[b] - scores[a] || example.items[a] - example.items[b]);
  return rows.map((row) => example.items[row]);
}

function measureAccuracies(cases: ValidationCase[], choices: ScorerChoice[]): Accuracy[] {
  const scorers = choices.map(createScorer);
  const listsByCase = cases.map(({ example }) => {
    if (!example) return [];
    return scorers.map((scorer, index) => {
      const logits = scoreExample(scorer, example);
      return rankExample(example, combineScores(logits, example.contentPrior, choices[index].contentGain));
    });
  });
  return choices.map((_, index) => {
    const { recall, ndcg } = computeMetrics(
      listsByCase.map((lists) => lists[index] ?? []),
      cases,
      CUTOFF,
    );
    return { recall: Number(computeMean(recall).toFixed(4)), ndcg: Number(computeMean(ndcg).toFixed(4)) };
  });
}

/** Returns the accuracy of `choice` and of best-sellers on `cases`, or undefined if they have too few users. */
export function measureValidation(cases: ValidationCase[], choice: ScorerChoice): Tuning['validation'] {
  const users = new Set(cases.map(({ user }) => user)).size;
  if (users < MIN_REPORTED_USERS) return undefined;
  const [accuracy, popular] = measureAccuracies(cases, [choice, { linear: POPULAR_WEIGHTS, contentGain: 0 }]);
  return { ...accuracy, users, k: CUTOFF, popular };
}

/** Returns the `description` of a `Tuning`, which `status` shows. */
export function describeRanker(ranker: RankerParameters, hasContent: boolean): string {
  if (!isPersonalized(ranker)) return 'the most popular items, since no personalized ranking was clearly better';
  const signals = new Intl.ListFormat('en').format([
    'co-occurrence',
    ...(ranker.isOrdered ? ['the order of events'] : []),
    ...(hasLearnedRepeats(ranker) ? ['repeats'] : []),
    ...(hasContent ? ['content'] : []),
    'popularity',
  ]);
  if (ranker.network) return `a learned ranker over ${signals}`;
  const reason =
    ranker.linear === DEFAULT_WEIGHTS ? 'the default for too little data to choose' : 'chosen on validation';
  return `a weighted sum of ${signals}, ${reason}`;
}
