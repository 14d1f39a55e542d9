import { describe, expect, test, vi } from 'vitest';
import { getPairMetrics } from '../../../../shared/algorithms/baskets/rule-metrics.ts';
import { STATISTIC_COUNT } from '../../../../shared/algorithms/ranker/item-statistics.ts';
import { buildItemStatistics } from '../../../../shared/algorithms/ranker/item-tables.ts';
import { createRowBuilders } from '../../../../shared/algorithms/registry.ts';
import { ANY_TYPE } from '../../../../shared/dataset/activity.ts';
import { createDataset } from '../../../../shared/dataset/dataset.ts';
import { rankByActivity } from '../../../../shared/dataset/popularity-window.ts';
import { admitVisitorEvents, mergeShards, ShardBuilder } from '../../../../shared/dataset/shards.ts';
import { countDataset } from '../../../../shared/dataset/summary.ts';
import { DAY_MS } from '../../../../shared/domain/limits.ts';
import { resolveSettings } from '../../../../shared/domain/settings.ts';
import { toVisitorUser } from '../../../../shared/domain/visitors.ts';
import { createRange } from '../../../../shared/math/csr-matrix.ts';
import { loadPartitionDataset } from '../../../../shared/training/partitioned/partition-dataset.ts';
import { buildUserRows } from '../../../../shared/training/partitioned/partition-rows.ts';
import { trainModel } from '../../../../shared/training/train-model.ts';
import { createSeededRandom } from '../../../fixtures/synthetic-events.ts';
import { buildPartitionedModel } from '../../../support/partitioned-model.ts';

// Forced collections change no result, and would take most of the time.
vi.mock('../../../../shared/training/collect-garbage.ts');

const NOW = Date.UTC(2025, 0, 1);
const SHARD_COUNT = 5;

/** Users of one genre each. Only the first shard has ratings, and every `visitorStride`-th user is a visitor. */
function createHistory(settingsInput = {}, userCount = 600, visitorStride = 20) {
  const context = { settings: resolveSettings({ neighbours: 20, ...settingsInput }), now: NOW };
  const random = createSeededRandom(3);
  const builders = Array.from({ length: SHARD_COUNT }, () => new ShardBuilder(context));
  for (let index = 0; index < userCount; index++) {
    const isVisitor = index % visitorStride === 1;
    const user = isVisitor ? toVisitorUser(`visitor-${index}`) : `user-${index}`;
    const genre = Math.floor(random() * 4);
    for (let event = Math.floor(2 + random() * 14); event > 0; event--) {
      const item = `item-${genre}-${Math.floor(random() ** 3 * 60)}`;
      const at = NOW - Math.floor(random() * 400 * DAY_MS);
      let fields: object = { type: 'view' };
      if (!isVisitor && random() < 0.4) fields = { type: 'purchase', order: `order-${index}` };
      else if (index % SHARD_COUNT === 0) fields = { type: 'rating', rating: 1 + Math.floor(random() * 5) };
      builders[index % SHARD_COUNT].add({ user, item, at, ...fields });
    }
  }
  const shards = builders.map((builder) => builder.finish());
  const whole = mergeShards(admitVisitorEvents(shards, [], context), []);
  return { context, shards, whole, dataset: createDataset(whole, context.settings) };
}

/** Sums in another order may differ in the last bits. */
function toComparable({ index, score, extra, codes }) {
  return {
    index: [...index],
    score: Array.from(score, (value) => value.toPrecision(5)),
    extra: [...(extra ?? [])],
    codes: [...(codes ?? [])],
  };
}

function buildWholeLists(dataset, parameters, kind) {
  return createRowBuilders(dataset, parameters)(kind)(createRange(0, dataset.interactions.items.length));
}

test.each([
  { measure: 'auto' },
  { measure: 'cosine', minUserSupport: '2%' },
  { measure: 'jaccard' },
  { measure: 'pearson' },
])('partitions that hold all their users give the rows of the whole dataset, with %j', async (settings) => {
  const { context, shards, dataset } = createHistory(settings, 200);
  const { plan, lists, parameters, statistics } = await buildPartitionedModel(shards, context, {
    partitionItemCount: 25,
  });
  expect(statistics).toEqual(buildItemStatistics(dataset));
  expect(plan.partitions.length).toBeGreaterThan(5);
  for (const kind of ['similar', 'edges', 'together', 'slope']) {
    const expected = buildWholeLists(dataset, parameters, kind);
    expect(
      expected.some(({ index }) => index.length > 0),
      kind,
    ).toBe(kind !== 'edges' || settings.measure === 'auto');
    expect(lists[kind].map(toComparable), kind).toEqual(expected.map(toComparable));
  }
});

describe('with a budget of a sixth of the events', async () => {
  const { context, shards, whole, dataset } = createHistory();
  const limits = { sampleEventCount: 1100, partitionEventCount: 900, activityValueCount: 3000 };
  const model = await buildPartitionedModel(shards, context, limits);
  const { plan, lists, store, sample, eventCounts } = model;
  const { counts: userCounts } = plan.totals.users;
  const isRare = (_, item) => userCounts[item] <= 20 && plan.totals.baskets.counts[item] <= 20;

  test('no step holds more than its budget', async () => {
    expect(whole.events).toBeGreaterThan(5 * limits.partitionEventCount);
    expect(sample.interactions.sequences.item.length).toBeLessThan(1.2 * limits.sampleEventCount);
    for (const members of plan.partitions) {
      const { interactions } = await loadPartitionDataset(store, plan, members);
      expect(interactions.sequences.item.length).toBeLessThan(limits.partitionEventCount);
    }
  });

  test('the counts and the statistics cover every user', () => {
    expect(model.datasetCounts).toEqual(countDataset(dataset));
    expect(eventCounts).toMatchObject({ events: whole.events, recent: whole.recent, earlier: whole.earlier });
    const getPopularity = ({ codes }) => codes.filter((_, index) => index % STATISTIC_COUNT === 0);
    expect(getPopularity(model.statistics)).toEqual(getPopularity(buildItemStatistics(dataset)));
  });

  test('an item with at most 20 users keeps its exact neighbors', () => {
    for (const kind of ['similar', 'together']) {
      const expected = buildWholeLists(dataset, {}, kind).filter(isRare);
      expect(expected.length).toBeGreaterThan(100);
      expect(lists[kind].filter(isRare).map(toComparable), kind).toEqual(expected.map(toComparable));
    }
  });

  test('a sampled item keeps neighbors of its genre, and estimates within range', () => {
    const item = userCounts.indexOf(Math.max(...userCounts));
    const { index, score } = lists.similar[item];
    expect(toComparable(lists.similar[item])).not.toEqual(toComparable(buildWholeLists(dataset, {}, 'similar')[item]));
    expect(index.length).toBeGreaterThan(10);
    expect(new Set(Array.from(index, (neighbor) => plan.items[neighbor].split('-')[1])).size).toBe(1);
    expect(Math.max(...score)).toBeLessThanOrEqual(1);
    const confidences = lists.together.flatMap((list) =>
      Array.from(list.index, (_, position) => getPairMetrics(list, position).confidence),
    );
    expect(Math.max(...confidences)).toBeLessThanOrEqual(1);
  });

  test('a rare item that the sample has no rating of gets a posterior', () => {
    const hasPosterior = (list) => list.extra !== undefined;
    const [inSample, inWhole] = [sample, dataset].map((data) =>
      buildWholeLists(data, trainModel(data, { algorithms: ['matrixFactorization'] }).parameters, 'predict').map(
        hasPosterior,
      ),
    );
    expect(inSample.filter(isRare)).not.toEqual(inWhole.filter(isRare));
    expect(lists.predict.map(hasPosterior).filter(isRare)).toEqual(inWhole.filter(isRare));
  });

  test('rounded activity is smaller, and exact for the usual windows', () => {
    const [rounded, exact] = [eventCounts.activity.get(ANY_TYPE), whole.activity.get(ANY_TYPE)];
    expect(rounded.triples.length).toBeLessThan(0.7 * exact.triples.length);
    for (const days of [1, 7, 30, 90, 365, Number.POSITIVE_INFINITY]) {
      expect(rankByActivity(rounded, days, exact.newestDay)).toEqual(rankByActivity(exact, days, exact.newestDay));
    }
    expect(rankByActivity(rounded, 45, exact.newestDay)).toEqual(rankByActivity(exact, 60, exact.newestDay));
  });

  test('every training user gets one row, with their own items and neighbors from outside their block', async () => {
    const ratedByUser = new Map();
    let outsideCount = 0;
    for (let block = 0; block < plan.blockCount; block++) {
      for await (const {
        rows,
        lists: [peers, rated],
        users,
      } of buildUserRows(store, plan, sample.interactions, block)) {
        for (const [position, row] of rows.entries()) {
          expect(ratedByUser.has(users[row])).toBe(false);
          ratedByUser.set(users[row], toComparable(rated[position]));
          outsideCount += peers[position].index.filter((peer) => !rows.includes(peer)).length;
        }
      }
    }
    const { users } = dataset.interactions;
    const expected = createRowBuilders(dataset, {})('rated')(createRange(0, users.length));
    expect(ratedByUser).toEqual(new Map(users.map((user, row) => [user, toComparable(expected[row])])));
    expect(outsideCount).toBeGreaterThan(users.length);
  });
});

test('visitors beyond the budget are sampled, and still counted as events', async () => {
  const { context, shards, whole, dataset } = createHistory({ measure: 'cosine' }, 400, 2);
  const { datasetCounts, eventCounts } = await buildPartitionedModel(shards, context, { sampleEventCount: 1000 });
  expect(eventCounts.events).toBe(whole.events);
  expect(datasetCounts.userCount).toBeGreaterThan(220);
  expect(datasetCounts.userCount).toBeLessThan(countDataset(dataset).userCount - 50);
});
