import { type ActivityTable, NO_ACTIVITY } from '../dataset/activity.ts';
import type { History } from '../dataset/interactions.ts';
import type { Catalog } from '../domain/catalog/catalog.ts';
import type { Impression } from '../domain/events/impression.ts';
import type { Settings } from '../domain/settings.ts';
import { NO_RANKING, type Ranking } from '../math/neighbor-list.ts';
import type { Tuning } from './item-knn/tuning.ts';
import type { ItemRow, ListKind } from './model-rows.ts';
import type { ItemStatistics } from './ranker/item-statistics.ts';
import type { RankerParameters } from './ranker/scoring.ts';
import type { PredictionParameters } from './rating-prediction/context.ts';
import { ServingWorkspace } from './serving-workspace.ts';
import type { MaybePromise } from './task.ts';

/** The trained parameters that requests read. The others are needed only to build rows. */
export interface ServingParameters {
  readonly tuning?: Tuning;
  readonly prediction?: PredictionParameters;
  readonly ranker?: RankerParameters;
}

/** What scoring reads of a model besides its rows and its ranker. Plain JSON. */
export interface ModelMetadata extends Omit<ServingParameters, 'ranker'> {
  readonly hasRatings: boolean;
  /** The number of pages of the popularity ranking. */
  readonly popularPages: number;
}

/** Read access to one model, in memory or in DynamoDB. */
export interface ModelSource {
  readonly metadata: ModelMetadata;
  readonly workspace: ServingWorkspace;
  /** The ids that the indices of item lists refer to. It may grow as rows are read. */
  readonly items: { readonly ids: readonly string[]; indexOf(id: string): number };
  /** Returns one row for each id, with at least its non-empty lists of `kinds`. */
  readItemRows(ids: readonly string[], kinds: readonly ListKind[]): MaybePromise<ItemRow[]>;
  readUserLists(ids: readonly string[], kind: ListKind): MaybePromise<Ranking[]>;
  /** Returns the pages from `startIndex` up to, but not including, `endIndex`. */
  readPopularPages(startIndex: number, endIndex: number): MaybePromise<Ranking[]>;
  readTrending(): MaybePromise<Ranking>;
  /** Returns the ranking of the validated popularity window, which is empty if that window is all time. */
  readRecentPopular(): MaybePromise<Ranking>;
  /** Returns the table of an event type, or of `ANY_TYPE`. */
  readActivity(type: string): MaybePromise<ActivityTable>;
  /** Both return undefined under a named measure, and for a model of format 1. */
  readRanker(): MaybePromise<RankerParameters | undefined>;
  readItemStatistics(): MaybePromise<ItemStatistics | undefined>;
}

/** Creates the model that is served before the first rebuild. */
export function createEmptyModel(): ModelSource {
  return {
    metadata: { hasRatings: false, popularPages: 0 },
    items: { ids: [], indexOf: () => -1 },
    workspace: new ServingWorkspace(),
    readItemRows: (ids) => ids.map(() => ({})),
    readUserLists: (ids) => ids.map(() => NO_RANKING),
    readPopularPages: () => [],
    readTrending: () => NO_RANKING,
    readRecentPopular: () => NO_RANKING,
    readActivity: () => NO_ACTIVITY,
    readRanker: () => undefined,
    readItemStatistics: () => undefined,
  };
}

/** A user's current state, which may be newer than the model. */
export interface UserProfile {
  /** The requested id, or the id that it was merged into. */
  id: string;
  history: History;
  /** The recent ones, newest first. Read only for a request with `withImpressions`. */
  impressions?: Impression[];
  /** In id order. */
  friends: string[];
}

/** All the data that a response is computed from. */
export interface ServingContext {
  settings: Settings;
  catalog: Catalog;
  model: ModelSource;
  /** `friends` may be empty unless `withFriends` is true. */
  readUsers(ids: readonly string[], withFriends: boolean): MaybePromise<UserProfile[]>;
  /** Returns those of the model's users that have since been erased or merged into another. */
  findDeletedUsers(ids: readonly string[]): MaybePromise<ReadonlySet<string>>;
}
