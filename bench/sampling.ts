import { join } from 'node:path';
import { readSplit, type SplitFlags } from '../cli/evaluate/read-split.ts';
import { buildItemStatistics } from '../shared/algorithms/ranker/item-tables.ts';
import { createRowBuilders } from '../shared/algorithms/registry.ts';
import type { Dataset } from '../shared/dataset/dataset.ts';
import { buildSessionCases } from '../shared/dataset/evaluation-cases.ts';
import { mergeInteractions, type Shard, ShardBuilder } from '../shared/dataset/shards.ts';
import { compareSystems } from '../shared/evaluation/report.ts';
import { createPipelineSystem, type System } from '../shared/evaluation/systems.ts';
import { createRange } from '../shared/math/csr-matrix.ts';
import { createInMemoryContext } from '../shared/training/in-memory-model.ts';
import { trainModel } from '../shared/training/train-model.ts';
import { buildPartitionedModel } from '../test/support/partitioned-model.ts';
import type { BenchOptions, Measurement } from './measurement.ts';

// The accuracy that a partitioned rebuild loses. The budget is cut to about the share of the events that 512 MB holds
// of 20 million.

const SAMPLE_SHARE = 0.04;
const PARTITION_SHARE = 0.14;
const SHARD_COUNT = 8;
const MAX_CASES = 10_000;
const LIST_LENGTH = 20;

function splitIntoShards({ interactions, settings }: Dataset): Shard[] {
  const { items } = interactions;
  const mappings = [createRange(0, items.length)];
  return Array.from({ length: SHARD_COUNT }, (_, shard) => {
    const part = mergeInteractions([interactions], items, mappings, (user) => user % SHARD_COUNT === shard);
    const events = (part.sequences?.item ?? part.itemIndices).length;
    return { ...new ShardBuilder({ settings, now: 0 }).finish(), interactions: part, events };
  });
}

/**
 * Compares NDCG on Diginetica with that of the unpartitioned model: of the partitioned one, and of one built from its
 * sample alone. Needs `--data`.
 */
export async function benchSampling({ data }: BenchOptions): Promise<Measurement[]> {
  if (!data) return [];
  const flags: SplitFlags = { test: join(data, 'diginetica/test.csv.gz'), split: 'sessions' };
  const { train, test } = await readSplit(join(data, 'diginetica/train.csv.gz'), flags);
  const allCases = buildSessionCases(train.interactions, test);
  const stride = Math.ceil(allCases.length / MAX_CASES);
  const cases = allCases.filter((_, index) => index % stride === 0);
  const shards = splitIntoShards(train);
  const eventCount = shards.reduce((sum, { events }) => sum + events, 0);
  const { sample, parameters, lists, statistics, plan } = await buildPartitionedModel(
    shards,
    { settings: train.settings, now: 0 },
    { sampleEventCount: SAMPLE_SHARE * eventCount, partitionEventCount: PARTITION_SHARE * eventCount },
  );

  const items = createRange(0, train.interactions.items.length);
  function createSystem(model: typeof parameters, edges: (typeof lists)[string], itemStatistics: typeof statistics) {
    const context = createInMemoryContext({ dataset: train, parameters: model }, { builtLists: { edges } });
    Object.assign(context.model, { readItemStatistics: () => itemStatistics });
    return createPipelineSystem(context, 'recommendations', { n: LIST_LENGTH, excludeSeen: 'none' });
  }
  const createUnpartitionedSystem = (dataset: Dataset, model: typeof parameters) =>
    createSystem(model, createRowBuilders(dataset, model)('edges')(items), buildItemStatistics(dataset));
  const evaluate = (system: System): number =>
    compareSystems(system, {}, { cases, k: LIST_LENGTH, itemCount: items.length }).ndcg;
  const wholeParameters = trainModel(train).parameters;
  const theirs = evaluate(createUnpartitionedSystem(train, wholeParameters));
  const systems = {
    [`${plan.partitions.length} partitions`]: createSystem(parameters, lists.edges, statistics),
    'those rows, with the ranker of the whole history': createSystem(wholeParameters, lists.edges, statistics),
    'the sample alone': createUnpartitionedSystem(sample, parameters),
  };
  return Object.entries(systems).map(([name, system]) => ({
    workload: `diginetica: ${name}`,
    ours: evaluate(system),
    baseline: 'unpartitioned',
    theirs,
    unit: `ndcg@${LIST_LENGTH}`,
    goal: 'about 1x',
  }));
}
