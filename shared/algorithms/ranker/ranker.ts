import { UNDATED } from '../../dataset/event-log.ts';
import type { EventSequence } from '../../dataset/interactions.ts';
import { DAY_MS, MINUTE_MS } from '../../domain/limits.ts';
import { createRange } from '../../math/csr-matrix.ts';
import { combineScores, computeContentPrior } from './content-prior.ts';
import { FeatureExtractor } from './features.ts';
import type { ItemStatistics } from './item-statistics.ts';
import type { CandidateOptions } from './retrieval.ts';
import { createScorer, type RankerParameters, type Scorer } from './scoring.ts';
import type { RowReader, Source } from './sources.ts';
import { appendSession, roundRequestTime } from './steps.ts';

/** A request this long after the newest training event is a query on historical data. */
const MAX_MODEL_AGE_MS = 90 * DAY_MS;

export interface RankerQuery extends CandidateOptions {
  /** The user's stored events. */
  history: EventSequence;
  /** The items of the current session, oldest first. */
  session: readonly number[];
  at: number;
}

export interface RankedItem {
  item: number;
  /** Its share of the total score of the candidates. */
  score: number;
  /** As `FeatureExtractor.getEvidence` returns them. */
  relevance: number;
  contentMatch: number;
}

/** Retrieves and scores candidates. Keep one for each model: it holds up to 30 bytes of scratch memory per item. */
export class Ranker {
  private readonly parameters: RankerParameters;
  private readonly statistics: ItemStatistics;
  private readonly extractor: FeatureExtractor;
  private readonly scorer: Scorer;

  constructor(parameters: RankerParameters, statistics: ItemStatistics) {
    this.parameters = parameters;
    this.statistics = statistics;
    this.extractor = new FeatureExtractor(statistics, parameters.isOrdered);
    this.scorer = createScorer(parameters);
  }

  /** Returns the candidates, best first, and the history items that they were retrieved from. */
  rankItems(query: RankerQuery, readRow: RowReader): { items: RankedItem[]; sources: Source[] } {
    const { extractor, statistics } = this;
    const at = this.resolveTime(query);
    const history = query.session.length > 0 ? appendSession(query.history, query.session, at) : query.history;
    const isHistoryInModel = query.history.time[0] <= statistics.newestTime;
    const { items, sources, context } = extractor.prepare({ ...query, history, at, isHistoryInModel }, readRow);
    const logits = this.scorer(extractor.computeFeatures(createRange(0, items.length)), items.length, context);
    const scores = combineScores(logits, computeContentPrior(items, sources, statistics), this.parameters.contentGain);
    const totalScore = scores.reduce((sum, score) => sum + score, 0);
    const ranked: RankedItem[] = [];
    for (let candidate = 0; candidate < items.length; candidate++) {
      const { relevance, contentMatch } = extractor.getEvidence(candidate);
      ranked.push({ item: items[candidate], score: scores[candidate] / totalScore, relevance, contentMatch });
    }
    return { items: ranked.sort((a, b) => b.score - a.score), sources };
  }

  /**
   * On historical data the current time says nothing about the user. A session is then placed at the end of the data,
   * and any other list is for the user's next step.
   */
  private resolveTime({ at, history, session }: RankerQuery): number {
    const { newestTime } = this.statistics;
    const isHistorical = at - newestTime > MAX_MODEL_AGE_MS;
    const lastTime = history.time.at(-1) ?? UNDATED;
    if (session.length > 0) {
      const endTime = Math.max(newestTime, lastTime) + (session.length + 1) * MINUTE_MS;
      return roundRequestTime(history, isHistorical ? endTime : at);
    }
    if (!isHistorical) return at;
    return Math.min(at, lastTime === UNDATED ? newestTime : lastTime + this.parameters.typicalGap);
  }
}
