import { availableParallelism } from 'node:os';
import type { Tuning } from '../../shared/algorithms/item-knn/tuning.ts';
import { hasRanker } from '../../shared/algorithms/ranker/item-tables.ts';
import type { ServingContext } from '../../shared/algorithms/serving-context.ts';
import { createDataset, type Dataset } from '../../shared/dataset/dataset.ts';
import {
  buildNextStepCases,
  buildSessionCases,
  buildTestCases,
  type TestCase,
} from '../../shared/dataset/evaluation-cases.ts';
import { Catalog } from '../../shared/domain/catalog/catalog.ts';
import { InputError } from '../../shared/domain/errors.ts';
import { DEFAULT_METHOD } from '../../shared/domain/list-queries.ts';
import type { Method } from '../../shared/domain/settings.ts';
import { computeRepeatShare, createMostOrderedSystem, describeRepeats } from '../../shared/evaluation/repeats.ts';
import { compareSystems, type Report } from '../../shared/evaluation/report.ts';
import { createExternalSystem, createPipelineSystem } from '../../shared/evaluation/systems.ts';
import { readLists } from '../../shared/io/index.ts';
import { buildModelTables } from '../../shared/training/build-model-tables.ts';
import { createInMemoryContext, type InMemoryOptions } from '../../shared/training/in-memory-model.ts';
import { unpackLists } from '../../shared/training/packed-lists.ts';
import type { TrainedModel } from '../../shared/training/train-model.ts';
import { createReadOptions, printRowProgress, printTrainingProgress } from '../file-model.ts';
import { formatCount, printNotice } from '../output.ts';
import type { EvaluationData, SplitFlags } from './read-split.ts';

/** The flags of `evaluate` for lists. */
export interface RankingFlags extends SplitFlags {
  k?: number;
  fill: boolean;
  method?: Method;
  againstColumns?: string;
  threads?: number;
}

/** The output of `evaluate --json`. */
export interface RankingReport extends Report {
  /** The measure, or the method if it is not item-based. */
  name: string;
  split: EvaluationData['split'];
  /** Test users with no training history. */
  newUsers: number;
  /** Whether items that a user has seen may be listed and count as hits. */
  countsRepeats: boolean;
  /** The share of the training purchases, after each user's first order, that repeat an earlier one. */
  repeatShare?: number;
  tuning?: Pick<Tuning, 'description' | 'validation'>;
}

type PrebuiltModel = TrainedModel & Pick<InMemoryOptions, 'builtLists'>;

/** Trains item-based scoring on `dataset`, and builds the lists that it sums. */
async function buildItemBasedModel(
  dataset: Dataset,
  catalog: Catalog | undefined,
  threadCount: number,
): Promise<PrebuiltModel> {
  const kind = hasRanker(dataset) ? 'edges' : 'similar';
  const { parameters, tables } = await buildModelTables(dataset, {
    algorithms: ['itemKnn'],
    listKinds: [kind],
    catalog,
    threadCount,
    onProgress: printTrainingProgress,
    onRows: printRowProgress,
  });
  return { dataset, parameters, builtLists: { [kind]: tables.get(kind)?.flatMap(unpackLists) } };
}

function buildCases({ train: { interactions }, test, split }: EvaluationData, countsRepeats: boolean): TestCase[] {
  if (split.kind === 'sessions') return buildSessionCases(interactions, test);
  if (split.kind === 'leave-one-out' || split.kind === 'last-basket') {
    return buildNextStepCases(interactions, test, countsRepeats);
  }
  const at = split.cutAt === undefined ? undefined : Date.parse(split.cutAt);
  return buildTestCases(interactions, test, countsRepeats).map((testCase) => ({ ...testCase, at }));
}

/** Compares the configured recommender with the baselines on the held-out interactions. */
export async function evaluateRanking(data: EvaluationData, flags: RankingFlags): Promise<RankingReport> {
  const { train, split, catalog, connections, getActivity } = data;
  const defaultLength = split.kind === 'leave-one-out' || split.kind === 'last-basket' ? 10 : 20;
  const { k = defaultLength, fill, method = DEFAULT_METHOD, threads = availableParallelism() } = flags;
  const countsRepeats = flags.repeats === true || split.kind === 'sessions' || split.kind === 'last-basket';
  const listOptions = { n: k, excludeSeen: countsRepeats ? 'none' : 'all' } as const;
  const cases = buildCases(data, countsRepeats);
  if (cases.length === 0) {
    const reason = countsRepeats ? 'no held-out like follows an earlier event' : 'no held-out like is new to its user';
    throw new InputError(`Nothing to test on: ${reason}`);
  }
  const lists =
    flags.against === undefined
      ? undefined
      : await readLists(flags.against, flags.againstColumns, createReadOptions(flags));
  const missingListCount = lists ? cases.filter(({ id }) => !lists.has(id)).length : 0;
  if (missingListCount > 0)
    printNotice(
      `${flags.against} has no list for ${formatCount(missingListCount)} of ${formatCount(cases.length)} test users`,
    );

  // Without a catalog, `catalogOnly: true` would empty every list.
  const ignoreCatalog = (context: ServingContext): ServingContext => ({
    ...context,
    catalog: new Catalog(),
    settings: { ...context.settings, catalogOnly: false },
  });
  const isItemBased = method === 'item-based';
  const model: PrebuiltModel = isItemBased
    ? await buildItemBasedModel(train, catalog, threads)
    : { dataset: train, parameters: {} };
  const cosine = createDataset(train, { ...train.settings, measure: 'cosine', methods: ['item-based', 'content'] });
  const createContext = ({ builtLists, ...trained }: PrebuiltModel): ServingContext => {
    const context = createInMemoryContext(trained, { catalog, connections, getActivity, builtLists });
    return catalog || !builtLists ? context : ignoreCatalog(context);
  };
  const context = createContext(model);
  const cosineContext = createContext(await buildItemBasedModel(cosine, catalog, threads));
  const popular = createPipelineSystem(ignoreCatalog(cosineContext), 'popular', listOptions);
  const hasHistories = split.kind !== 'sessions';
  const report = compareSystems(
    createPipelineSystem(context, 'recommendations', { ...listOptions, method, fill }),
    {
      popular,
      cosine: createPipelineSystem(cosineContext, 'recommendations', { ...listOptions, fill }),
      mostOrdered: countsRepeats && hasHistories ? createMostOrderedSystem(train.interactions, popular) : undefined,
      against: lists && createExternalSystem(train.interactions, lists, countsRepeats, catalog?.getProductId),
    },
    { cases, k, itemCount: train.interactions.items.length },
  );

  const repeatShare = computeRepeatShare(train.interactions);
  const tuning = model.parameters.itemKnn?.tuning;
  return {
    ...report,
    verdict: [report.verdict, describeRepeats(repeatShare)].filter(Boolean).join(' '),
    countsRepeats,
    repeatShare,
    name: isItemBased ? train.settings.measure : method,
    split,
    newUsers: cases.filter(({ user }) => user < 0).length,
    tuning: tuning && { description: tuning.description, validation: tuning.validation },
  };
}
