import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY_MS } from '../../../../shared/domain/limits.ts';
import { encodeRecommendationId } from '../../../../shared/domain/recommendation-id.ts';
import { buildPlacementReport } from '../../../../shared/evaluation/online/placement-report.ts';
import { mergeTraffic } from '../../../../shared/evaluation/online/traffic.ts';
import { TrafficBuilder } from '../../../../shared/evaluation/online/traffic-builder.ts';

const PLACEMENTS = ['cart', 'home'];
const getProductId = (item) => item[0];

function reduceRecords(events, impressions = []) {
  const builder = new TrafficBuilder({
    settings: { attributionWindowDays: 7 },
    now: 0,
    getProductId,
    experimentRuns: [],
  });
  for (const event of events) builder.addEvent(event);
  for (const impression of impressions) builder.addImpression(impression);
  return builder.finish();
}

test('shards of users give the revenue of a search over every pair of a click and a purchase', async () => {
  const common = {
    user: fc.constantFrom('u1', 'u2', 'u3'),
    item: fc.constantFrom('A', 'A1', 'A2', 'B'),
    at: fc.nat(20).map((day) => day * DAY_MS),
  };
  const click = fc.record({ ...common, placement: fc.constantFrom(...PLACEMENTS) });
  const line = fc.record({
    ...common,
    price: fc.nat(50),
    quantity: fc.integer({ min: 1, max: 3 }),
    returned: fc.nat(4),
  });
  const property = fc.property(
    fc.array(click, { size: 'medium' }),
    fc.array(line, { size: 'medium' }),
    (clicks, lines) => {
      const expected = { cart: 0, home: 0 };
      for (const { user, item, at, price, quantity, returned } of lines) {
        const last = clicks
          .filter(
            (other) =>
              other.user === user && other.item[0] === item[0] && other.at <= at && at - other.at <= 7 * DAY_MS,
          )
          .toSorted((a, b) => a.at - b.at)
          .at(-1);
        if (last) expected[last.placement] += price * Math.max(0, quantity - returned);
      }
      const events = [
        ...clicks.map((entry, sequence) => ({
          ...entry,
          type: 'view',
          sequence,
          recommendationId: encodeRecommendationId(entry),
        })),
        ...lines.flatMap((entry, index) => {
          const purchase = { ...entry, type: 'purchase', order: `o${index}` };
          return [purchase, { ...purchase, price: undefined, quantity: -entry.returned, at: 30 * DAY_MS }];
        }),
      ].reverse();
      const selectUsers = (...users) => users.flatMap((id) => events.filter(({ user }) => user === id));
      const { days } = mergeTraffic([reduceRecords(selectUsers('u1', 'u3')), reduceRecords(selectUsers('u2'))]);
      const { placements } = buildPlacementReport(days, PLACEMENTS, {});
      expect(Object.fromEntries(placements.map(({ id, revenue }) => [id, revenue]))).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a list that is reported in parts, or at two times, counts once', () => {
  const impression = { user: 'u1', recommendationId: encodeRecommendationId({ placement: 'home' }) };
  const { days, items } = reduceRecords(
    [],
    [
      { ...impression, items: ['A1', 'B'], at: DAY_MS },
      { ...impression, items: ['A2'], at: 0 },
    ],
  );
  expect([...days.get('home')]).toMatchObject([[0, { impressions: 1 }]]);
  expect(Object.fromEntries(items.get('home'))).toMatchObject({ A: { impressions: 1 }, B: { impressions: 1 } });
});

test("a guest's line that carries a recommendationId is credited, and other guests' lines are not", () => {
  const line = { item: 'A', type: 'purchase', price: 5, at: 0 };
  const recommendationId = encodeRecommendationId({ placement: 'home' });
  const { days } = reduceRecords([
    { ...line, order: 'o1', recommendationId },
    { ...line, order: 'o2' },
  ]);
  expect(days.get('home').get(0)).toMatchObject({ clicks: 1, orders: 1, revenue: 5 });
});
