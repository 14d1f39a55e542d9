import type { Dataset } from '../dataset/dataset.ts';
import type { Catalog } from '../domain/catalog/catalog.ts';
import type { Method } from '../domain/settings.ts';
import type { RowBuilder } from '../math/neighbor-list.ts';
import type { CandidateSet } from './candidates.ts';
import type { Tuning } from './item-knn/tuning.ts';
import type { ListKind } from './model-rows.ts';
import type { RankerParameters } from './ranker/scoring.ts';
import type { ServingContext, ServingParameters, UserProfile } from './serving-context.ts';
import type { Task } from './task.ts';

/** One kind of list that an algorithm stores. */
export interface ListDefinition {
  /** A key of `LIST_TAGS`. */
  kind: ListKind;
  /** Whether each item or each user has one such list. */
  rowType: 'item' | 'user';
  /** What the list's indices refer to. */
  neighborType: 'item' | 'user';
  /** Whether its builder reads the result of `train`. */
  needsTraining?: boolean;
}

/** The result of training under `measure: auto`. */
export interface TrainedRanker {
  tuning: Tuning;
  ranker: RankerParameters;
  /** The memory that each thread may use for caching while it builds rows. */
  cacheBytes: number;
}

/** The arguments of `Algorithm.train`. */
export interface TrainingInput {
  dataset: Dataset;
  catalog?: Catalog;
  /** Trains the ranker of `measure: auto`. It is injected because it depends on the evaluation layer. */
  trainRanker(): TrainedRanker;
}

/** The arguments of `Algorithm.scoreCandidates`. */
export interface ScoringRequest {
  context: ServingContext;
  /** For recommendations, the history includes `queryItems`, as likes. */
  user: UserProfile;
  /** The products that the query names: the session, the item in view or the cart. */
  queryItems: readonly string[];
  /** The time that the list is for, in epoch milliseconds. */
  at: number;
  /** The number of candidates needed if no filter rejects one. A hint: more may be read. */
  candidateCount: number;
  /** Ids that the filter stage rejects, so an algorithm may omit them. */
  excludedIds: ReadonlySet<string>;
}

/**
 * A recommendation algorithm: what it stores, how it trains and builds rows, and how it scores.
 * `Parameters` is plain data, so that it can be sent to a worker thread or serialized.
 */
export interface Algorithm<Parameters = unknown> {
  /** The value of the `method` parameter that selects it. Its rows are built only if the `methods` setting has it. */
  method?: Method;
  lists: readonly ListDefinition[];
  /** Whether scoring reads `UserProfile.friends`. */
  needsFriends?: boolean;
  /** Learns what is shared by all rows. Returns undefined if the data or the settings leave nothing to learn. */
  train?(input: TrainingInput): Parameters | undefined;
  /**
   * The named objects whose typed arrays, with the settings and the ids, determine its rows. A rebuild is skipped
   * when they are unchanged. `getParameters` runs `train`, so call it only if that is cheap.
   */
  getFingerprintInputs?(
    dataset: Dataset,
    getParameters: () => Parameters | undefined,
  ): Record<string, object | undefined>;
  /** The parameters that scoring reads. */
  getMetadata?(parameters: Parameters): ServingParameters;
  /** For each list kind, a factory that is called on first use. It returns undefined if all such lists are empty. */
  createRowBuilders?(dataset: Dataset, parameters?: Parameters): Record<ListKind, () => RowBuilder | undefined>;
  scoreCandidates?(request: ScoringRequest): Task<CandidateSet>;
  /** Returns one rating for each of `items`, within the rating scale. */
  predictRatings?(context: ServingContext, user: UserProfile, items: string[]): Task<number[]>;
}
