import { expect, test } from 'vitest';
import { aggregateEvents, aggregateHistory } from '../../../shared/dataset/aggregate-events.ts';
import { toEventLog, UNDATED } from '../../../shared/dataset/event-log.ts';
import { DISLIKED, PURCHASED } from '../../../shared/dataset/interactions.ts';
import { getEventSequence, getUserSequences, SAME_STEP, VIEWED } from '../../../shared/dataset/sequences.ts';
import { mergeShards, ShardBuilder } from '../../../shared/dataset/shards.ts';
import { resolveSettings } from '../../../shared/domain/settings.ts';

const context = { settings: resolveSettings(), now: 1000, getProductId: (id) => id.split('/')[0] };

function listEvents(events) {
  const history = aggregateHistory(
    events.map((event) => ({ user: 'ann', type: 'like', ...event })),
    context,
  );
  const { item, time, flags } = getEventSequence(history);
  return Array.from(item, (index, event) => [history.items[index], time[event], flags[event]]);
}

test('keeps repeats, maps variants to products, and orders equal times by sequence and then by row', () => {
  const events = [
    { item: 'C', at: 2, sequence: 1 },
    { item: 'B', at: 2 },
    { item: 'A/red', at: 2 },
    { item: 'A/blue', at: 1, type: 'view' },
  ];
  expect(listEvents(events)).toEqual([
    ['A', 1, VIEWED],
    ['B', 2, 0],
    ['A', 2, 0],
    ['C', 2, 0],
  ]);
});

test('an order is one step with one event for each product', () => {
  const lines = ['B', 'A/red', 'A/blue'].map((item) => ({ item, type: 'purchase', order: 'o1', at: 5 }));
  expect(listEvents([...lines, { item: 'A', type: 'purchase', order: 'o2', at: 5 }])).toEqual([
    ['A', 5, PURCHASED],
    ['B', 5, PURCHASED | SAME_STEP],
    ['A', 5, PURCHASED],
  ]);
});

test('omits undone, refunded and superseded events, and marks the events of a disliked item', () => {
  const events = [
    { item: 'undone', at: 1 },
    { item: 'undone', at: 2, type: 'undo' },
    { item: 'kept', at: 3, type: 'purchase', order: 'o1' },
    { item: 'kept', at: 4, type: 'purchase', order: 'o2' },
    { item: 'kept', at: 5, type: 'purchase', order: 'o2', quantity: -1 },
    { item: 'rated', at: 6, type: 'rating', rating: 5 },
    { item: 'rated', at: 7, type: 'rating', rating: 1 },
  ];
  expect(listEvents(events)).toEqual([
    ['kept', 3, PURCHASED],
    ['rated', 7, DISLIKED],
  ]);
});

test('undated events are one step before the dated ones, in id order', () => {
  const undated = [{ item: 'B' }, { item: 'A' }, { item: 'B' }];
  const expected = [
    ['A', UNDATED, 0],
    ['B', UNDATED, SAME_STEP],
  ];
  expect(listEvents(undated)).toEqual(expected);
  expect(listEvents([{ item: 'A', at: 1 }, ...undated])).toEqual([...expected, ['A', 1, 0]]);
});

test('merged shards have the sequences of one aggregation, also if a shard has no times', () => {
  const eventsByShard = [
    [
      { user: 'cy', item: 'B', type: 'view', at: 2 },
      { user: 'cy', item: 'D', type: 'purchase', at: 1 },
      { user: 'ann', item: 'B', type: 'like', at: 3 },
    ],
    ['C', 'A'].map((item) => ({ user: 'bob', item, type: 'like' })),
  ];
  const shards = eventsByShard.map((events) => {
    const builder = new ShardBuilder(context);
    for (const event of events) builder.add(event);
    return builder.finish();
  });
  const expected = getUserSequences(aggregateEvents(toEventLog(eventsByShard.flat()), context).interactions);
  expect([...expected.item]).toEqual([1, 0, 2, 3, 1]);
  expect(getUserSequences(mergeShards(shards, []).interactions)).toEqual(expected);
});
