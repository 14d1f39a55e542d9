import type { ItemRow, ListKind } from '../algorithms/model-rows.ts';
import type { ItemStatistics } from '../algorithms/ranker/item-statistics.ts';
import type { RankerParameters } from '../algorithms/ranker/scoring.ts';
import { type AlgorithmName, getListDefinition } from '../algorithms/registry.ts';
import type { ModelMetadata, ModelSource, ServingContext } from '../algorithms/serving-context.ts';
import { ServingWorkspace } from '../algorithms/serving-workspace.ts';
import { type Activity, type ActivityTable, countAggregatedActivity, NO_ACTIVITY } from '../dataset/activity.ts';
import { buildDataset, type Dataset } from '../dataset/dataset.ts';
import type { EventLog } from '../dataset/event-log.ts';
import { getHistory, type InteractionMatrix } from '../dataset/interactions.ts';
import { buildPopularPages, buildTrendingRanking, countTrendUsers } from '../dataset/popularity.ts';
import { buildRecentRanking } from '../dataset/popularity-window.ts';
import { Catalog } from '../domain/catalog/catalog.ts';
import type { Connection } from '../domain/connections.ts';
import type { Settings } from '../domain/settings.ts';
import { findSortedIndex } from '../math/id-index.ts';
import { memoize } from '../math/memoize.ts';
import { isEmptyList, NO_RANKING, type Ranking, toRanking } from '../math/neighbor-list.ts';
import { createOnDemandProvider, type ModelProvider, type OnDemandOptions } from './model-providers.ts';
import type { TrainedModel } from './train-model.ts';

/** Serves a provider's rows by id. */
class InMemoryModel implements ModelSource {
  /** Holds the parameters that the provider had at construction, or at the last call of `train`. */
  metadata: ModelMetadata;
  readonly items: ModelSource['items'];
  readonly workspace = new ServingWorkspace();
  readonly provider: ModelProvider;
  readonly readTrending: () => Ranking;
  readonly readRecentPopular: () => Ranking;
  readonly readActivity: (type: string) => ActivityTable;
  readonly getActivity: () => Activity;
  readonly readItemStatistics: () => ItemStatistics | undefined;
  readonly readRanker: () => RankerParameters | undefined;
  private readonly interactions: InteractionMatrix;
  private readonly popularPages: Ranking[];

  constructor(dataset: Dataset, provider: ModelProvider, getTrending: () => Ranking, getActivity: () => Activity) {
    const { interactions } = dataset;
    this.interactions = interactions;
    this.provider = provider;
    this.readTrending = getTrending;
    this.getActivity = getActivity;
    this.readActivity = (type) => getActivity().get(type) ?? NO_ACTIVITY;
    this.readRecentPopular = memoize(() => (interactions.at ? buildRecentRanking(getActivity()) : NO_RANKING));
    this.readItemStatistics = memoize(provider.buildItemStatistics);
    this.readRanker = memoize(() => provider.train(['itemKnn']).ranker);
    const getIndexById = memoize(() => new Map(interactions.items.map((id, index) => [id, index])));
    this.items = { ids: interactions.items, indexOf: (id) => getIndexById().get(id) ?? -1 };
    this.popularPages = buildPopularPages(interactions);
    const hasRatings = interactions.rating !== undefined;
    this.metadata = { ...provider.train([]), hasRatings, popularPages: this.popularPages.length };
  }

  /** Call it before a query that reads these algorithms' parameters from `metadata`. */
  train(algorithms: readonly AlgorithmName[]): void {
    this.metadata = { ...this.metadata, ...this.provider.train(algorithms) };
  }

  readItemRows(ids: readonly string[], listKinds: readonly ListKind[]): ItemRow[] {
    const itemIndices = Int32Array.from(ids.map(this.items.indexOf));
    const rows = ids.map((): ItemRow => ({}));
    for (const listKind of listKinds) {
      for (const [index, list] of this.provider.getLists(listKind, itemIndices).entries()) {
        if (!isEmptyList(list)) rows[index][listKind] = list;
      }
    }
    return rows;
  }

  readUserLists(ids: readonly string[], listKind: ListKind): Ranking[] {
    const userIndices = Int32Array.from(ids, (id) => findSortedIndex(this.interactions.users, id));
    const entryIds = this.interactions[`${getListDefinition(listKind).neighborType}s`];
    return this.provider.getLists(listKind, userIndices).map((list) => toRanking(list, entryIds));
  }

  readPopularPages(startPage: number, endPage: number): Ranking[] {
    return this.popularPages.slice(startPage, endPage);
  }
}

/** What the library and the commands on a file serve from. User histories are those of the dataset. */
export interface InMemoryContext extends ServingContext {
  model: InMemoryModel;
  dataset: Dataset;
  connections: readonly Connection[];
}

export interface InMemoryOptions extends Pick<OnDemandOptions, 'catalog' | 'onProgress' | 'builtLists'> {
  connections?: readonly Connection[];
  getTrending?: () => Ranking;
  getActivity?: () => Activity;
}

export function createProviderContext(
  dataset: Dataset,
  provider: ModelProvider,
  {
    catalog = new Catalog(),
    connections = [],
    getTrending = () => NO_RANKING,
    getActivity = () => new Map(),
  }: InMemoryOptions,
): InMemoryContext {
  const { settings, interactions } = dataset;
  const friendsByUser = new Map<string, Set<string>>();
  for (const { user, friend } of connections) friendsByUser.getOrInsertComputed(user, () => new Set()).add(friend);
  return {
    dataset,
    settings,
    catalog,
    connections,
    model: new InMemoryModel(dataset, provider, getTrending, getActivity),
    readUsers: (ids) =>
      ids.map((id) => ({
        id,
        history: getHistory(interactions, findSortedIndex(interactions.users, id)),
        friends: [...(friendsByUser.get(id) ?? [])].sort(),
      })),
    findDeletedUsers: () => new Set(),
  };
}

/** Serves `model`, building each row on demand. */
export function createInMemoryContext(model: TrainedModel, options: InMemoryOptions = {}): InMemoryContext {
  return createProviderContext(model.dataset, createOnDemandProvider(model, options), options);
}

/** Aggregates the events and trains nothing yet, so that a single query on a large file pays only for what it reads. */
export function createEventLogContext(log: EventLog, settings: Settings, options: InMemoryOptions): InMemoryContext {
  const { catalog } = options;
  const now = Date.now();
  const aggregation = { settings, now, getProductId: catalog?.getProductId };
  const getTrending = memoize(() => buildTrendingRanking(countTrendUsers(log, aggregation)));
  const dataset = buildDataset(log, settings, now, catalog);
  const getActivity = memoize(() => countAggregatedActivity(log, dataset.interactions, aggregation));
  return createInMemoryContext({ dataset, parameters: {} }, { ...options, getTrending, getActivity });
}
