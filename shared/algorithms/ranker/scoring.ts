import { FEATURE_COUNT, REPEAT_COUNT_FEATURE, STATISTIC_OFFSET } from './features.ts';
import { STATISTIC } from './item-statistics.ts';
import { type NetworkParameters, RankingNetwork } from './network.ts';
import { RELEVANCE_FEATURE } from './sum-layout.ts';

/** The coefficients of the linear fallback. Its features are base-2 logarithms. */
export interface LinearWeights {
  relevance: number;
  popularity: number;
  repeat: number;
}

/** What training chose. */
export interface RankerParameters {
  isOrdered: boolean;
  /** The median time between a user's consecutive steps, in milliseconds. */
  typicalGap: number;
  /** The gain of `ContentPrior.rareSource`. */
  contentGain: number;
  /** Used where `network` is absent. */
  linear: LinearWeights;
  /** Absent if there were too few cases to train it, or if validation showed no gain. */
  network?: NetworkParameters;
}

/** Returns a logit for each of the `count` rows of `features`, which are multiples of `featureUnit`, by default 1. */
export type Scorer = RankingNetwork['computeScores'];

/** Whether training saw repeats, so that the scorer can tell which items of a history are needed again. */
export function hasLearnedRepeats({ linear, network }: RankerParameters): boolean {
  return network ? network.features.columns.includes(REPEAT_COUNT_FEATURE) : linear.repeat > 0;
}

/** Whether the scorer uses more than popularity. */
export function isPersonalized({ linear, network }: Pick<RankerParameters, 'linear' | 'network'>): boolean {
  return network !== undefined || linear.relevance > 0;
}

/** Returns the scorer of `network` or, without one, of `linear`. */
export function createScorer({ linear, network }: Pick<RankerParameters, 'linear' | 'network'>): Scorer {
  if (network) {
    let model: RankingNetwork | undefined;
    return (features, count, context, featureUnit) => {
      if (!model || model.maxRowCount < count) model = new RankingNetwork(network, FEATURE_COUNT, 2 * count);
      return model.computeScores(features, count, context, featureUnit);
    };
  }
  return (features, count, _context, featureUnit = 1) => {
    const scores = new Float64Array(count);
    for (let row = 0, offset = 0; row < count; row++, offset += FEATURE_COUNT) {
      scores[row] =
        featureUnit *
        (linear.relevance * features[offset + RELEVANCE_FEATURE] +
          linear.popularity * features[offset + STATISTIC_OFFSET + STATISTIC.popularity] +
          linear.repeat * features[offset + REPEAT_COUNT_FEATURE]);
    }
    return scores;
  };
}
