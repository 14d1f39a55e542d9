import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  ANY_TYPE,
  countActivity,
  countAggregatedActivity,
  countUsersBetween,
  getTriples,
} from '../../../shared/dataset/activity.ts';
import { aggregateEvents } from '../../../shared/dataset/aggregate-events.ts';
import { toEventLog } from '../../../shared/dataset/event-log.ts';
import { DAY_MS } from '../../../shared/domain/limits.ts';
import { resolveSettings } from '../../../shared/domain/settings.ts';

const days = fc.integer({ min: 0, max: 6 });
const eventLists = fc.array(
  fc.record({
    user: fc.constantFrom('a', 'b', 'c', 'd'),
    item: fc.constantFrom('x', 'y', 'z'),
    type: fc.constantFrom('view', 'cart', 'purchase'),
    at: days.map((day) => day * DAY_MS + 1),
  }),
  { maxLength: 60, size: 'max' },
);

test('the activity tables give the distinct users of any range of days', async () => {
  const property = fc.property(eventLists, days, days, (events, firstDay, dayCount) => {
    const lastDay = firstDay + dayCount;
    const activity = countActivity(toEventLog(events), { settings: resolveSettings(), now: 7 * DAY_MS });
    expect(new Set(activity.keys())).toEqual(new Set(events.flatMap(({ type }) => [type, ANY_TYPE])));
    const inRange = events.filter(({ at }) => at >= firstDay * DAY_MS && at < (lastDay + 1) * DAY_MS);
    for (const [type, table] of activity) {
      for (const item of ['x', 'y', 'z']) {
        const matches = inRange.filter((event) => event.item === item && [ANY_TYPE, event.type].includes(type));
        const userCount = countUsersBetween(getTriples(table, table.ids.indexOf(item)), firstDay, lastDay);
        expect(userCount).toBe(new Set(matches.map(({ user }) => user)).size);
      }
    }
  });
  await fc.assert(property, { seed: 1 });
});

test('the activity of aggregated undated events equals that of the events', async () => {
  const pairs = fc.array(fc.record({ user: fc.constantFrom('a', 'b', 'c'), item: fc.constantFrom('x', 'x-red', 'y') }));
  const types = fc.constantFrom('like', 'view', 'purchase', 'dislike', 'undo', 'remove_from_cart');
  const property = fc.property(pairs, types, fc.constantFrom(0, 1), (events, type, weight) => {
    const log = toEventLog(events.map((event) => ({ ...event, type })));
    const context = {
      settings: resolveSettings({ eventWeights: { like: weight, view: weight } }),
      now: DAY_MS,
      getProductId: (item) => item.split('-')[0],
      extraItems: ['w'],
    };
    const { interactions } = aggregateEvents(log, context);
    expect([...countAggregatedActivity(log, interactions, context)]).toEqual([...countActivity(log, context)]);
  });
  await fc.assert(property, { seed: 1 });
});
