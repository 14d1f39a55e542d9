import type { ListKind } from '../algorithms/model-rows.ts';
import type { ItemStatistics } from '../algorithms/ranker/item-statistics.ts';
import { buildItemStatistics } from '../algorithms/ranker/item-tables.ts';
import {
  ALGORITHM_NAMES,
  type AlgorithmName,
  createRowBuilders,
  getAlgorithmMetadata,
  selectAlgorithmsToTrain,
} from '../algorithms/registry.ts';
import type { ServingParameters } from '../algorithms/serving-context.ts';
import type { Dataset } from '../dataset/dataset.ts';
import { type NeighborList, NO_NEIGHBORS } from '../math/neighbor-list.ts';
import { getPackedList, type PackedLists } from './packed-lists.ts';
import { type TrainedModel, type TrainingOptions, trainModel } from './train-model.ts';

/** Supplies an in-memory model with its parameters and lists. */
export interface ModelProvider {
  /** Trains those of `algorithms` that are untrained, and returns the parameters of all trained ones. */
  train(algorithms: readonly AlgorithmName[]): ServingParameters;
  /** Returns one list for each row index; an empty one for -1. */
  getLists(listKind: ListKind, rows: Int32Array): NeighborList[];
  buildItemStatistics(): ItemStatistics | undefined;
}

export interface OnDemandOptions extends TrainingOptions {
  /** For some list kinds, the list of every row. */
  builtLists?: Partial<Record<ListKind, NeighborList[]>>;
}

/** Builds and caches only the requested rows, and trains only the algorithms that those rows need. */
export function createOnDemandProvider(
  initial: TrainedModel,
  { builtLists = {}, ...options }: OnDemandOptions,
): ModelProvider {
  const { dataset } = initial;
  let { parameters } = initial;
  let getBuilder = createRowBuilders(dataset, parameters);
  const trainedAlgorithms = new Set<AlgorithmName>();
  const listCaches = new Map<ListKind, Map<number, NeighborList>>();

  function train(requested: readonly AlgorithmName[]): ServingParameters {
    const algorithms = requested.filter((name) => !trainedAlgorithms.has(name));
    if (algorithms.length > 0) {
      const previous = parameters;
      parameters = trainModel(dataset, { ...options, algorithms, resumeFrom: previous }).parameters;
      for (const name of algorithms) trainedAlgorithms.add(name);
      if (ALGORITHM_NAMES.some((name) => parameters[name] !== previous[name]))
        getBuilder = createRowBuilders(dataset, parameters);
    }
    return getAlgorithmMetadata(parameters);
  }

  function getLists(listKind: ListKind, rows: Int32Array): NeighborList[] {
    const lists = builtLists[listKind];
    if (lists) return Array.from(rows, (row) => lists[row] ?? NO_NEIGHBORS);
    const cache = listCaches.getOrInsertComputed(listKind, () => new Map());
    const missingRows = Int32Array.from(new Set(rows.filter((row) => row >= 0 && !cache.has(row))));
    if (missingRows.length > 0) {
      train(selectAlgorithmsToTrain([listKind]));
      for (const [index, list] of getBuilder(listKind)(missingRows).entries()) cache.set(missingRows[index], list);
    }
    return Array.from(rows, (row) => cache.get(row) ?? NO_NEIGHBORS);
  }

  const { edges } = builtLists;
  return { train, getLists, buildItemStatistics: () => buildItemStatistics(dataset, edges && ((item) => edges[item])) };
}

/** Every row of a model. A list kind that is absent is empty in every row. */
export type ListTables = Map<ListKind, PackedLists>;

/** Serves rows that are already built, and never trains. */
export function createPrebuiltProvider(
  dataset: Dataset,
  parameters: ServingParameters,
  tables: ListTables,
): ModelProvider {
  function getList(listKind: ListKind, row: number): NeighborList {
    const table = tables.get(listKind);
    return table && row >= 0 ? getPackedList(table, row) : NO_NEIGHBORS;
  }
  return {
    train: () => parameters,
    getLists: (listKind, rows) => Array.from(rows, (row) => getList(listKind, row)),
    buildItemStatistics: () => buildItemStatistics(dataset, (item) => getList('edges', item)),
  };
}
