import { expect, test } from 'vitest';
import { STATISTIC, STATISTIC_COUNT, STATISTIC_UNIT } from '../../../../shared/algorithms/ranker/item-statistics.ts';
import { buildItemStatistics, createEdgeRowBuilder } from '../../../../shared/algorithms/ranker/item-tables.ts';
import { buildDataset } from '../../../../shared/dataset/dataset.ts';
import { toEventLog } from '../../../../shared/dataset/event-log.ts';
import { resolveSettings } from '../../../../shared/domain/settings.ts';

// Items a, b and c have the same four users. Item d has three users of its own.
const events = [
  ...['u1', 'u2', 'u3', 'u4'].flatMap((user) => ['a', 'b', 'c'].map((item) => ({ user, item, type: 'like' }))),
  ...['u5', 'u6', 'u7'].map((user) => ({ user, item: 'd', type: 'like' })),
];
const dataset = buildDataset(toEventLog(events), resolveSettings(), 0);

function decodeSum({ codes }, item, statistic) {
  return (2 ** (codes[item * STATISTIC_COUNT + statistic] * STATISTIC_UNIT) - 1) / 64;
}

test('density and inflow match their formulas, and are 0 for an item without edges', () => {
  const statistics = buildItemStatistics(dataset);
  const walk = (4 * 3 ** -0.9) / 4;
  expect(decodeSum(statistics, 0, STATISTIC.density) / 2).toBeCloseTo(1, 1);
  expect(decodeSum(statistics, 0, STATISTIC.inflow) / ((2 * 4 * walk) / 5)).toBeCloseTo(1, 1);
  expect([STATISTIC.density, STATISTIC.inflow].map((statistic) => decodeSum(statistics, 3, statistic))).toEqual([0, 0]);
});

test('finished lists give the same statistics as direct rows', () => {
  const lists = createEdgeRowBuilder(dataset, 2 ** 20)(Int32Array.of(0, 1, 2, 3));
  expect(buildItemStatistics(dataset, (item) => lists[item])).toEqual(buildItemStatistics(dataset));
});
