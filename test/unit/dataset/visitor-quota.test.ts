import { expect, test } from 'vitest';
import { buildPopularPages } from '../../../shared/dataset/popularity.ts';
import { admitVisitorEvents, mergeShards, ShardBuilder } from '../../../shared/dataset/shards.ts';
import { DAY_MS } from '../../../shared/domain/limits.ts';
import { resolveSettings } from '../../../shared/domain/settings.ts';
import { toVisitorUser } from '../../../shared/domain/visitors.ts';

const context = { settings: resolveSettings({}), now: 100 * DAY_MS };
const CATALOG = Array.from({ length: 40 }, (_, index) => `item-${index}`);
const [FIRST, SECOND] = CATALOG;

/** Returns one list of events for each of `count` users. */
function generateUsers(count, getUser, items, getDay = () => 99) {
  return Array.from({ length: count }, (_, index) =>
    items.map((item) => ({ user: getUser(index), item, type: 'view', at: getDay(index) * DAY_MS })),
  );
}
const generateVisitors = (count, items, getDay?) =>
  generateUsers(count, (index) => toVisitorUser(`${items} ${index}`), items, getDay);
const generateAccounts = (count, items) => generateUsers(count, (index) => `${items} ${index}`, items);

function mergeUsers(users, shardCount = 1) {
  const builders = Array.from({ length: shardCount }, () => new ShardBuilder(context));
  for (const [index, events] of users.entries()) for (const event of events) builders[index % shardCount].add(event);
  return mergeShards(
    admitVisitorEvents(
      builders.map((builder) => builder.finish()),
      CATALOG,
      context,
    ),
    CATALOG,
  );
}

function countUsers(users, item) {
  const [{ ids, score } = { ids: [], score: [] }] = buildPopularPages(mergeUsers(users).interactions);
  return score[ids.indexOf(item)] ?? 0;
}

test('in a day an item gains 3 visitors plus a tenth of its users', () => {
  expect(countUsers([...generateAccounts(50, [FIRST]), ...generateVisitors(1000, [FIRST])], FIRST)).toBe(50 + 3 + 5);
});

test('ids that were created on earlier days share the quota of their last day', () => {
  const users = generateVisitors(50, [SECOND], (index) => index).map(([event]) => [
    event,
    { ...event, item: FIRST, at: 99 * DAY_MS },
  ]);
  expect(countUsers(users, FIRST)).toBe(3);
});

test("in total an item gains its accounts plus one, times the shop's ratio of visitors to accounts", () => {
  const accounts = [...generateAccounts(1, [FIRST]), ...generateAccounts(99, [SECOND])];
  const visitors = generateVisitors(500, [FIRST], (index) => index % 50);
  expect(countUsers([...accounts, ...visitors], FIRST)).toBe(1 + (1 + 1) * 5);
  expect(countUsers(visitors, FIRST)).toBeGreaterThan(400);
});

test('a visitor with over 30 items is not admitted', () => {
  expect([30, 31].map((length) => countUsers(generateVisitors(1, CATALOG.slice(0, length)), FIRST))).toEqual([1, 0]);
});

test('the result does not depend on the number of shards', () => {
  const users = [
    ...generateAccounts(20, [FIRST]),
    ...generateVisitors(100, [FIRST, SECOND], (index) => 90 + (index % 7)),
  ];
  expect(mergeUsers(users, 3)).toEqual(mergeUsers(users));
  expect(mergeUsers(users).events).toBe(220);
});
