import type { Dataset } from '../dataset/dataset.ts';
import type { Method } from '../domain/settings.ts';
import { NO_NEIGHBORS, type RowBuilder } from '../math/neighbor-list.ts';
import type { Algorithm, ListDefinition, TrainingInput } from './algorithm.ts';
import { basketCooccurrence } from './basket-cooccurrence.ts';
import { contentBased } from './content-based.ts';
import { itemKnn } from './item-knn.ts';
import { getListTag } from './list-tags.ts';
import { matrixFactorization } from './matrix-factorization.ts';
import type { ListKind } from './model-rows.ts';
import type { ServingParameters } from './serving-context.ts';
import { slopeOne } from './slope-one.ts';
import { social } from './social.ts';
import { userKnn } from './user-knn.ts';

/** To add an algorithm, add one line here. */
const REGISTRY = {
  itemKnn,
  basketCooccurrence,
  contentBased,
  matrixFactorization,
  slopeOne,
  userKnn,
  social,
};

export type AlgorithmName = keyof typeof REGISTRY;

/** The result of each algorithm's `train`. Plain data; absent for an algorithm that is untrained or learned nothing. */
export type AlgorithmParameters = {
  [Name in AlgorithmName]?: (typeof REGISTRY)[Name] extends { train(input: TrainingInput): infer Parameters }
    ? Parameters
    : never;
};

const ALGORITHMS: Record<AlgorithmName, Algorithm> = REGISTRY;

/** The keys of the registry, in its order. */
export const ALGORITHM_NAMES = Object.keys(ALGORITHMS) as AlgorithmName[];

/** The lists of all algorithms, in tag order. */
export const LIST_DEFINITIONS = ALGORITHM_NAMES.flatMap((algorithm) =>
  ALGORITHMS[algorithm].lists.map((list): ListDefinition & { algorithm: AlgorithmName } => ({ ...list, algorithm })),
).sort((a, b) => getListTag(a.kind) - getListTag(b.kind));

/** The list kinds of an item's row, in tag order. */
export const ITEM_LIST_KINDS = LIST_DEFINITIONS.filter(({ rowType }) => rowType === 'item').map(({ kind }) => kind);
/** The list kinds of a user's row, in tag order. */
export const USER_LIST_KINDS = LIST_DEFINITIONS.filter(({ rowType }) => rowType === 'user').map(({ kind }) => kind);

/** Throws if no algorithm declares `kind`. */
export function getListDefinition(kind: ListKind): (typeof LIST_DEFINITIONS)[number] {
  const definition = LIST_DEFINITIONS.find((list) => list.kind === kind);
  if (!definition) throw new Error(`No registered algorithm declares the list kind "${kind}"`);
  return definition;
}

/** Returns the algorithm that the `method` parameter selects. */
export function getAlgorithm(method: Method): Algorithm {
  const name = ALGORITHM_NAMES.find((name) => ALGORITHMS[name].method === method);
  if (!name) throw new Error(`No registered algorithm implements the method "${method}"`);
  return ALGORITHMS[name];
}

/** Returns the algorithms that must be trained before lists of `kinds` can be built. */
export function selectAlgorithmsToTrain(kinds: readonly ListKind[]): AlgorithmName[] {
  const lists = kinds.map(getListDefinition).filter(({ needsTraining }) => needsTraining);
  return [...new Set(lists.map(({ algorithm }) => algorithm))];
}

/** Trains one algorithm. The result has only the key `name`, or no key if there was nothing to learn. */
export function trainAlgorithm(name: AlgorithmName, input: TrainingInput): AlgorithmParameters {
  const parameters = ALGORITHMS[name].train?.(input);
  return parameters === undefined ? {} : { [name]: parameters };
}

/** Merges the fingerprint inputs of all algorithms. `getParameters` is called only for those that hash parameters. */
export function getFingerprintInputs(
  dataset: Dataset,
  getParameters: (name: AlgorithmName) => AlgorithmParameters,
): Record<string, object | undefined> {
  const inputs = ALGORITHM_NAMES.map((name) =>
    ALGORITHMS[name].getFingerprintInputs?.(dataset, () => getParameters(name)[name]),
  );
  return Object.assign({}, ...inputs);
}

/** Merges the metadata of all trained algorithms. */
export function getAlgorithmMetadata(parameters: AlgorithmParameters): ServingParameters {
  const trainedNames = ALGORITHM_NAMES.filter((name) => parameters[name] !== undefined);
  return Object.assign({}, ...trainedNames.map((name) => ALGORITHMS[name].getMetadata?.(parameters[name])));
}

const buildEmptyLists: RowBuilder = (rows) => Array.from(rows, () => NO_NEIGHBORS);

/**
 * Returns a lookup of the builder of each list kind, which is created on first use. A list is empty if its method is
 * not in the `methods` setting, or if it needs parameters that `parameters` lacks.
 */
export function createRowBuilders(dataset: Dataset, parameters: AlgorithmParameters): (kind: ListKind) => RowBuilder {
  const factoriesByAlgorithm = new Map<AlgorithmName, Record<ListKind, () => RowBuilder | undefined> | undefined>();
  const builders = new Map<ListKind, RowBuilder>();
  function createBuilder(kind: ListKind): RowBuilder {
    const name = getListDefinition(kind).algorithm;
    const algorithm = ALGORITHMS[name];
    if (algorithm.method && !dataset.settings.methods.includes(algorithm.method)) return buildEmptyLists;
    const factories = factoriesByAlgorithm.getOrInsertComputed(name, () =>
      algorithm.createRowBuilders?.(dataset, parameters[name]),
    );
    return factories?.[kind]() ?? buildEmptyLists;
  }
  return (kind) => builders.getOrInsertComputed(kind, createBuilder);
}
