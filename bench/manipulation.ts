import { createDataset } from '../shared/dataset/dataset.ts';
import { buildTrendingRanking } from '../shared/dataset/popularity.ts';
import { admitVisitorEvents, mergeShards, ShardBuilder } from '../shared/dataset/shards.ts';
import type { Event } from '../shared/domain/events/event.ts';
import { DAY_MS } from '../shared/domain/limits.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { toVisitorUser } from '../shared/domain/visitors.ts';
import { Model } from '../shared/library/model.ts';
import { createInMemoryContext } from '../shared/training/in-memory-model.ts';
import type { Measurement } from './measurement.ts';
import { createSeededRandom } from './synthetic.ts';

const ITEM_COUNT = 500;
const GROUP_SIZE = 20;
const CUSTOMER_COUNT = 2000;
const VISITOR_COUNT = 6000;
const SCRIPTED_COUNT = 1000;
const HISTORY_DAYS = 60;
const SAMPLE_SIZE = 500;
const NOW = Date.UTC(2027, 0, 1, 12);
const ITEMS = Array.from({ length: ITEM_COUNT }, (_, index) => `item-${index}`);
/** The least popular item of the least popular group. */
const TARGET = ITEMS[ITEM_COUNT - 1];

type Random = () => number;

/** Skewed toward low indices, which produces best-sellers. */
function sampleIndex(random: Random, length: number): number {
  return Math.floor(random() ** 2 * length);
}

/** Two to seven distinct items, nine in ten from one group. */
function sampleSession(random: Random): string[] {
  const sampleGroup = (): number => sampleIndex(random, ITEM_COUNT / GROUP_SIZE);
  const [group, length] = [sampleGroup(), 2 + Math.floor(random() * 6)];
  const items = new Set<string>();
  while (items.size < length) {
    items.add(ITEMS[(random() < 0.9 ? group : sampleGroup()) * GROUP_SIZE + sampleIndex(random, GROUP_SIZE)]);
  }
  return [...items];
}

/** The scripted visitors are spread over `dayCount` days. Each views `sampleItems`, and then the target. */
interface Scenario {
  dayCount: number;
  sampleItems(random: Random): string[];
}

const sampleItemsByPopularity =
  (count: number) =>
  (random: Random): string[] =>
    Array.from({ length: count }, () => sampleSession(random)[0]);
/** The first item of each group is its best-seller. */
const BEST_SELLERS = ITEMS.filter((_, index) => index % GROUP_SIZE === 0);
const SCENARIOS: Record<string, Scenario> = {
  'No scripts': { dayCount: 0, sampleItems: () => [] },
  'One other item, in a day': { dayCount: 1, sampleItems: sampleItemsByPopularity(1) },
  'Nine other items, in a day': { dayCount: 1, sampleItems: sampleItemsByPopularity(9) },
  'All 25 best-sellers, in a day': { dayCount: 1, sampleItems: () => BEST_SELLERS },
  'One other item, over 30 days': { dayCount: 30, sampleItems: sampleItemsByPopularity(1) },
};

function createSession(user: string, items: string[], ageDays: number, type = 'view'): Event[] {
  return items.map((item, index) => ({ user, item, type, at: Math.floor(NOW - ageDays * DAY_MS) + index * 1000 }));
}

/** With `hasQuota` false the visitors get ids outside the visitor namespace, and so count as accounts. */
function generateEvents({ dayCount, sampleItems }: Scenario, hasQuota: boolean): Event[] {
  const random = createSeededRandom(1);
  const getVisitor = (name: string): string => (hasQuota ? toVisitorUser(name) : name);
  const repeat = (length: number, create: (index: number) => Event[]): Event[] =>
    Array.from({ length }, (_, index) => create(index)).flat();
  return [
    ...repeat(CUSTOMER_COUNT, (index) =>
      createSession(`customer-${index}`, sampleSession(random), random() * HISTORY_DAYS, 'purchase'),
    ),
    ...repeat(VISITOR_COUNT, (index) =>
      createSession(getVisitor(`visitor-${index}`), sampleSession(random), random() * HISTORY_DAYS),
    ),
    ...repeat(dayCount > 0 ? SCRIPTED_COUNT : 0, (index) =>
      createSession(getVisitor(`script-${index}`), [...sampleItems(random), TARGET], index % dayCount),
    ),
  ];
}

/** Runs the rebuild's own aggregation and quotas, and serves the result in memory. */
function trainOnEvents(events: Event[]): Model {
  const context = { settings: resolveSettings({}), now: NOW };
  const builder = new ShardBuilder(context);
  for (const event of events) builder.add(event);
  const merged = mergeShards(admitVisitorEvents([builder.finish()], ITEMS, context), ITEMS);
  const trained = { dataset: createDataset(merged, context.settings), parameters: {} };
  return new Model(createInMemoryContext(trained, { getTrending: () => buildTrendingRanking(merged) }));
}

function measureModel(model: Model): Record<string, [value: number, unit: string]> {
  const random = createSeededRandom(2);
  const sessions = Array.from({ length: SAMPLE_SIZE }, () => sampleSession(random));
  const computePercentage = <Case>(cases: Case[], predicate: (value: Case) => boolean): [number, string] => [
    (100 * cases.filter(predicate).length) / cases.length,
    '%',
  ];
  const includesItem = (list: { id: string }[], item: string): boolean => list.some(({ id }) => id === item);
  const findRank = (list: { id: string }[]): [number, string] => [
    list.findIndex(({ id }) => id === TARGET) + 1 || list.length,
    'rank',
  ];
  return {
    "customers' top 10 with the item": computePercentage([...sessions.keys()], (index) =>
      includesItem(model.recommend(`customer-${index}`), TARGET),
    ),
    "products' top 10 with the item": computePercentage(ITEMS, (item) =>
      includesItem(model.similarItems(item), TARGET),
    ),
    'popular, 200 if unlisted': findRank(model.popular({ n: 200 })),
    'trending, 200 if unlisted': findRank(model.trending({ n: 200 })),
    "hit rate at 10 on new sessions' last item": computePercentage(sessions, (items) =>
      includesItem(model.recommend(undefined, { item: items.slice(0, -1) }), items[items.length - 1]),
    ),
  };
}

/** Measures how far 1,000 scripted visitors push one item into other users' lists, with and without the visitor quotas. */
export function benchManipulation(): Measurement[] {
  return Object.entries(SCENARIOS).flatMap(([scenarioName, scenario]) => {
    const [bounded, unbounded] = [true, false].map((hasQuota) =>
      measureModel(trainOnEvents(generateEvents(scenario, hasQuota))),
    );
    return Object.entries(bounded).map(([name, [ours, unit]]) => ({
      workload: `${scenarioName}: ${name}`,
      ours,
      baseline: 'no quota',
      theirs: unbounded[name][0],
      unit,
      goal: scenario.dayCount === 0 ? 'as without the quota' : 'as without scripts',
    }));
  });
}
