import type { ServingContext } from '../shared/algorithms/serving-context.ts';
import { runSync } from '../shared/algorithms/task.ts';
import { toEventLog } from '../shared/dataset/event-log.ts';
import { Catalog } from '../shared/domain/catalog/catalog.ts';
import type { Item } from '../shared/domain/catalog/item.ts';
import { searchCatalog } from '../shared/domain/catalog/search.ts';
import type { ListQuery } from '../shared/domain/list-queries.ts';
import type { Placement } from '../shared/domain/placements/placement.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { hashInteger } from '../shared/math/hash.ts';
import { buildList } from '../shared/serving/pipeline.ts';
import { buildPage } from '../shared/serving/placements/page.ts';
import { createEventLogContext } from '../shared/training/in-memory-model.ts';
import type { Measurement } from './measurement.ts';
import { generateUuid, Shop } from './shop.ts';
import { readCpuClock, timeInterleaved, type Work } from './timing.ts';

const [SMALL_ITEM_COUNT, LARGE_ITEM_COUNT] = [20_000, 200_000];
const EVENTS_PER_ITEM = 3;
const RARE_ITEM_COUNT = 5;
/** Fewer than a page has items. */
const FEW_CATEGORY_COUNT = 6;
const RUNS = 30;

/** Dates the items, gives them a heavy-tailed `profit`, and gives the last few the brand `rare`. */
function describeItems(items: Item[]): Item[] {
  return items.map((item, index) => ({
    ...item,
    createdAt: new Date(1.7e12 + index * 60_000).toISOString(),
    attributes: {
      ...item.attributes,
      profit: Math.floor(2 ** 32 / (1 + hashInteger(index + 1))),
      ...(index >= items.length - RARE_ITEM_COUNT && { brand: 'rare' }),
    },
  }));
}

function createWorkloads(itemCount: number): Record<string, () => unknown> {
  const shop = new Shop(itemCount, EVENTS_PER_ITEM * itemCount);
  const catalog = new Catalog(describeItems(shop.items));
  const log = toEventLog([...shop.history()].flat());
  const context: ServingContext = createEventLogContext(log, resolveSettings({ measure: 'cosine' }), { catalog });
  const user = generateUuid('user', Math.floor(shop.users / 4));
  const lastId = shop.items[itemCount - 1].id;
  const recommend = (query: ListQuery): unknown => runSync(buildList(context, 'recommendations', { user, ...query }));
  function servePlacement(fields: Partial<Placement>): unknown {
    const placements = [{ id: 'home', type: 'recommendations', ...fields } as Placement];
    return runSync(buildPage(context, { placements, random: Math.random }, { user }));
  }
  // In memory, the content features and the recent ranking are built on first use. A service reads them from the model.
  context.model.readRecentPopular();
  runSync(buildList(context, 'recommendations', { user, method: 'content' }));
  const fewCategories = new Catalog(
    shop.items.map((item, index) => ({ ...item, categories: [`category-${index % FEW_CATEGORY_COUNT}`] })),
  );
  const recommendCapped = (query: ListQuery): unknown =>
    runSync(
      buildList({ ...context, catalog: fewCategories }, 'recommendations', { user, maxPerCategory: 1, ...query }),
    );
  let sequence = 0;
  function search(query: string): unknown {
    // A changed title discards the cached results.
    catalog.apply({ id: shop.items[0].id, title: `${sequence++}` });
    return searchCatalog(catalog, query);
  }
  return {
    Recommendations: () => recommend({}),
    '… with a filter that 5 items meet': () => recommend({ filter: ['brand=rare'] }),
    '… and that is new to the process': () => recommend({ filter: ['brand=rare', `price>-${sequence++}`] }),
    '… or that follows a stock and a price change'() {
      const { id, attributes } = shop.items[sequence++ % 1000];
      catalog.apply({ id, hidden: sequence % 3 === 0, attributes: { ...attributes, price: sequence } });
      return recommend({ filter: ['price>=1e9'] });
    },
    '… with a new date filter that nothing meets': () => recommend({ filter: [`createdAt>${2e12 + sequence++}`] }),
    '… with `1000:id=X` on an unpopular item': () => recommend({ boost: [`1000:id=${lastId}`] }),
    '… with a strong proportional boost': () => recommend({ boost: ['1000:profit'] }),
    '… with a `maxPerCategory` that leaves the page short': () => recommendCapped({}),
    '… and `1000:id=X`': () => recommendCapped({ boost: [`1000:id=${lastId}`] }),
    '… with a promotion of 5 items': () => servePlacement({ promotions: [{ filter: ['brand=rare'], share: 0.3 }] }),
    '… with exploration, in a category': () =>
      servePlacement({ parameters: { category: ['category-7'] }, exploration: { share: 0.2 } }),
    'Item search that finds one title': () => search(shop.items[1000].title ?? ''),
    '… for two letters that no item has': () => search(`z${String.fromCharCode(97 + (sequence++ % 26))}`),
    '… for a letter that most items have, repeated': () => searchCatalog(catalog, 'a'),
  };
}

/** The CPU time of requests in memory, with no database, on a catalog of ten times the size. */
export async function benchGrowth(): Promise<Measurement[]> {
  const [small, large] = [SMALL_ITEM_COUNT, LARGE_ITEM_COUNT].map(createWorkloads);
  const measurements: Measurement[] = [];
  for (const workload of Object.keys(large)) {
    const [ours, theirs] = [large, small].map(
      (workloads): Work =>
        async () =>
          workloads[workload](),
    );
    const baseline = 'a tenth of the items';
    const start = readCpuClock();
    await ours();
    const firstRun = { ours: readCpuClock() - start, theirs: Number.NaN, unit: 'ms' };
    measurements.push({ workload: `${workload}, first time`, baseline, goal: '', ...firstRun });
    measurements.push({
      workload,
      baseline,
      goal: 'level',
      ...(await timeInterleaved(ours, theirs, RUNS, readCpuClock)),
    });
  }
  return measurements;
}
