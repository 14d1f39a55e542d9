import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { createEmptyModel } from '../../../shared/algorithms/serving-context.ts';
import { runSync } from '../../../shared/algorithms/task.ts';
import { Catalog } from '../../../shared/domain/catalog/catalog.ts';
import { searchCatalog } from '../../../shared/domain/catalog/search.ts';
import { resolveSettings } from '../../../shared/domain/settings.ts';
import { getMaxValue } from '../../../shared/serving/attribute-index.ts';
import { getLargestNumber } from '../../../shared/serving/attribute-values.ts';
import { CatalogView } from '../../../shared/serving/catalog-view.ts';
import { CandidateFilter } from '../../../shared/serving/filter.ts';
import { Paginator } from '../../../shared/serving/paginate.ts';
import { buildList } from '../../../shared/serving/pipeline.ts';
import { BoostRanker, boostScore } from '../../../shared/serving/rank.ts';
import { CategoryCap } from '../../../shared/serving/rules.ts';
import { createSeededRandom } from '../../fixtures/synthetic-events.ts';

const PAGE_LENGTH = 300;
const toDate = (day) => new Date(Date.UTC(2026, 0, 1) + day * 86_400_000).toISOString();

/** With `categoryCount`, every item has one of so few categories, so that a cap leaves pages short. */
function createGenerator(seed, itemCount, categoryCount) {
  const random = createSeededRandom(seed);
  const drawInteger = (count) => Math.floor(random() * count);
  const drawSkewed = (count) => Math.floor(random() ** 3 * count);
  const pick = (...values) => values[drawInteger(values.length)];
  const drawId = () => `i${drawInteger(itemCount * 1.1)}`;
  const drawList = (maxLength, draw) => Array.from({ length: drawInteger(maxLength + 1) }, draw);
  const drawAttributes = () => ({
    brand: `b${drawSkewed(60)}`,
    price: pick(drawInteger(500), drawInteger(500) / 4, `${drawInteger(500)}.0`),
    ...(random() < 0.05 && { margin: drawInteger(50), tags: [drawInteger(5), `t${drawInteger(5)}`] }),
    // Heavy-tailed, so that most items get little of a proportional boost.
    profit: Math.floor(random() ** -1.2),
    ...(random() < 0.1 && { released: toDate(random() * 40) }),
    ...(random() < 0.01 && { id: drawId(), category: 'Men' }),
  });
  const drawEntry = (id) => ({
    id,
    title: `${pick('Red', 'Crème', 'Blue')} ${pick('kettle', 'mug')} ${drawInteger(300)}`,
    ...(random() < 0.15 && { parent: drawId() }),
    ...(random() < 0.9 && { attributes: drawAttributes(), createdAt: toDate(random() * 400) }),
    categories: categoryCount
      ? [
          `Men > c${drawSkewed(categoryCount) + (random() < 0.003 ? drawInteger(40) : 0)}`,
          ...(random() < 0.1 ? [pick('Men', 'Women > c0')] : []),
        ]
      : drawList(2, () => `${pick('Men', 'Women')} > c${drawSkewed(40)}`),
    hidden: random() < 0.1,
  });
  const drawChange = (id = drawId()) =>
    pick(
      ...[{ hidden: true }, { hidden: false }, { attributes: drawAttributes() }, drawEntry(id)],
      ...[{ parent: drawId() }, { parent: null }, { deleted: true }, { removed: true }],
    );
  const drawCondition = () =>
    pick(
      `brand${pick('=', '=', '!=')}b${pick(0, drawInteger(70))}`,
      `price${pick('<', '<=', '>', '>=', '=')}${pick(5, 250, 490, '7.0', '$item.price')}`,
      `${pick('createdAt', 'released')}${pick('<', '<=', '>', '>=', '=')}${toDate(pick(3, 38, 395)).slice(0, pick(10, 24))}`,
      `${pick('brand', 'category')}=$item.${pick('brand', 'category')}`,
      `category=${pick('Men', 'Men > c30', 'c20')}`,
      `tags=${pick(1, 't1')}`,
      `id=${drawId()}`,
    );
  const drawBoost = () =>
    `${pick(0.001, 0.5, 2, 10, 50, 100, 300, 1000)}:${pick(drawCondition(), `id=${drawId()}`, `id=${drawId()}`, 'margin')}`;
  const drawQuery = () => ({
    n: pick(1, 2, 5, 10),
    item: drawId(),
    at: Date.parse(toDate(pick(200, 500))),
    filter: random() < 0.5 ? [] : drawList(2, drawCondition),
    category: random() < 0.9 ? [] : [pick('Women', 'c35', 'Men>c3')],
    boost: drawList(3, drawBoost),
    exclude: drawList(40, drawId),
    maxPerCategory: pick(undefined, undefined, 1),
    fill: pick(true, true, true, false),
  });
  function drawRanking(maxLength, topScore) {
    const ids = [...new Set(Array.from({ length: maxLength }, drawId))];
    const exponent = pick(0, 0.5, 1);
    const getScore = (rank) => (rank > 0.95 * ids.length ? 0 : Math.ceil(topScore / (rank + 1) ** exponent));
    return { ids, score: Float32Array.from(ids.keys(), getScore) };
  }
  const drawProportionalBoost = () => `${pick(0.5, 1.1, 30, 300, 1000, 1000)}:${pick('profit', 'profit', 'price')}`;
  return { pick, drawProportionalBoost, drawId, drawList, drawEntry, drawChange, drawQuery, drawRanking };
}

function createShop(seed, itemCount, categoryCount) {
  const generator = createGenerator(seed, itemCount, categoryCount);
  const catalog = new Catalog(Array.from({ length: itemCount }, (_, index) => generator.drawEntry(`i${index}`)));
  const popular = generator.drawRanking(itemCount, 2000);
  const recent = generator.drawRanking(generator.pick(0, 20, 400), 50);
  const pages = Array.from({ length: Math.ceil(popular.ids.length / PAGE_LENGTH) }, (_, page) => {
    const bounds = [page * PAGE_LENGTH, (page + 1) * PAGE_LENGTH];
    return { ids: popular.ids.slice(...bounds), score: popular.score.slice(...bounds) };
  });
  const model = {
    ...createEmptyModel(),
    metadata: { popularPages: pages.length },
    readPopularPages: (start, end) => pages.slice(start, end),
    readRecentPopular: () => recent,
  };
  const settings = resolveSettings({ catalogOnly: categoryCount > 0 || generator.pick(true, false) });
  const applyChanges = (maxCount) => {
    for (const id of generator.drawList(maxCount, generator.drawId)) catalog.apply({ id, ...generator.drawChange(id) });
  };
  return { ...generator, popular, recent, applyChanges, context: { catalog, model, settings } };
}

/** The reference implementation: every id of every ranking goes through every stage. */
function scanPlainly({ context: { catalog, settings }, popular, recent }, type, query) {
  const view = new CatalogView(catalog, query, settings.catalogOnly);
  const boostedIds = view.boosts
    .filter(({ name, operator, factor }) => name === 'id' && operator === '=' && factor > 1)
    .map(({ operand }) => catalog.getProductId(operand));
  const listPopular = ({ ids, score }, divisor = 1) =>
    ids.map((id, rank) => ({ id, score: score[rank] / divisor, source: 'popular' })).filter(({ score }) => score > 0);
  const { ids: newestIds, times } = catalog.getProductsByAge();
  const retrieved = {
    trending: [],
    popular: listPopular(popular),
    'new-arrivals': newestIds
      .filter((_, rank) => times[rank] <= query.at)
      .map((id, rank) => ({ id, score: 1 / (rank + 1), source: 'catalog' })),
  }[type];
  const dislikedIds = new Set(popular.ids.filter((_, rank) => popular.score[rank] === 0));
  const backfilled = [
    ...listPopular(recent),
    ...listPopular(popular, recent.ids.length > 0 ? popular.score[0] + 1 : 1),
    ...[...catalog.products(), ...dislikedIds]
      .filter((id) => !dislikedIds.has(catalog.getProductId(id)) || boostedIds.includes(catalog.getProductId(id)))
      .map((id) => ({ id, score: 0, source: 'catalog' })),
  ].filter(({ id }) => query.fill || boostedIds.includes(id));

  const filter = new CandidateFilter(catalog, view);
  filter.exclude([query.item, ...query.exclude].map(catalog.getProductId));
  const ranker = new BoostRanker(view.boosts);
  const accepted = [...retrieved, ...backfilled].flatMap((entry) => filter.accept(entry, entry) ?? []);
  const ranked = [...accepted.flatMap((candidate) => ranker.push(candidate)), ...ranker.takeAll()];
  const paginator = new Paginator(query);
  const cap = query.maxPerCategory && new CategoryCap(view, query);
  paginator.append(ranked.filter(({ id }) => !cap || cap.accept(id)));
  return {
    items: paginator.entries.map(({ id, score, boostFactor, source }) => [id, boostScore(score, boostFactor), source]),
    cursor: paginator.getNextCursor(),
  };
}

const drawCappedFields = ({ pick, drawProportionalBoost }) => ({
  n: pick(2, 8, 10),
  maxPerCategory: pick(1, 1, 2),
  ...pick({}, { boost: [] }, { boost: [drawProportionalBoost()] }),
});
const drawProportionalFields = ({ drawList, drawProportionalBoost, drawQuery, pick }) => ({
  boost: [drawProportionalBoost(), ...drawList(1, drawProportionalBoost), ...drawQuery().boost.slice(0, pick(0, 1))],
});

test.each([
  ['any query', 20, 0, () => ({})],
  ['a category cap that leaves pages short', 8, 4, drawCappedFields],
  ['proportional boosts', 8, 0, drawProportionalFields],
])(
  'with %s, indexed lists equal the plain scan while the catalog changes',
  async (_, numRuns, categoryCount, drawFields) => {
    const property = fc.property(fc.noShrink(fc.integer()), (seed) => {
      const shop = createShop(seed, 1200, categoryCount);
      // Queries repeat, so that cached selections are used after changes.
      const queries = Array.from({ length: 12 }, () => [
        shop.pick('popular', 'trending', 'new-arrivals'),
        { ...shop.drawQuery(), ...drawFields(shop) },
      ]);
      for (let round = 0; round < 3; round++) {
        for (const [type, query] of queries) {
          const { items, cursor } = runSync(buildList(shop.context, type, query));
          const actual = { items: items.map(({ id, score, source }) => [id, score, source]), cursor };
          expect(actual, JSON.stringify([type, query])).toEqual(scanPlainly(shop, type, query));
          query.cursor = shop.pick(cursor, undefined);
        }
        shop.applyChanges(shop.pick(10, 400));
        const { catalog } = shop.context;
        const prices = catalog.entries().map((entry) => getLargestNumber([entry], 'price'));
        expect(getMaxValue(catalog, 'price')).toBe(Math.max(...prices));
      }
    });
    await fc.assert(property, { seed: 1, numRuns });
  },
);

test.each([
  ['a rare filter', { filter: ['price=77'] }],
  ['a date filter that matches nothing', { filter: ['createdAt>2030-01-01'] }],
  ['a boost on an unpopular id', { boost: ['1000:id=i9999'] }],
  ['a moderate boost on a rare value', { boost: ['100:price=77'] }],
])('after a stock and a price change, %s tests few of 10,000 items', (_, query) => {
  const { context } = createShop(1, 10_000);
  const serve = () => runSync(buildList(context, 'trending', query));
  serve();
  serve();
  context.catalog.apply({ id: 'i1', hidden: true });
  context.catalog.apply({ id: 'i2', attributes: { price: 77 } });
  const isEligible = vi.spyOn(CatalogView.prototype, 'isEligible');
  const listEntries = vi.spyOn(context.catalog, 'entries');
  serve();
  expect(isEligible.mock.calls.length).toBeLessThan(300);
  expect(listEntries).not.toHaveBeenCalled();
  isEligible.mockRestore();
});

test.each([
  ['a category cap that leaves the page short', { n: 100, maxPerCategory: 1 }, 600],
  ['that cap and a strong boost', { n: 10, maxPerCategory: 1, boost: ['1000:id=i19999'] }, 1500],
  ['a strong proportional boost', { boost: ['1000:profit'] }, 300],
  ['two proportional boosts', { boost: ['40:profit', '40:profit'] }, 300],
])('after a price change, %s visits few of 20,000 items', (_, query, maxCount) => {
  const createItem = (_, index) => ({
    id: `i${index}`,
    categories: [`c${index % 5}`],
    attributes: { profit: index === 15_000 ? 1e6 : 1 + (index % 97) },
  });
  const catalog = new Catalog(Array.from({ length: 20_000 }, createItem));
  const context = { catalog, model: createEmptyModel(), settings: resolveSettings() };
  const serve = () => runSync(buildList(context, 'popular', query));
  serve();
  catalog.apply({ id: 'i2', attributes: { profit: 77 } });
  const getVariants = vi.spyOn(CatalogView.prototype, 'getVariants');
  serve();
  expect(new Set(getVariants.mock.calls.flat()).size).toBeLessThan(maxCount);
  getVariants.mockRestore();
});

test('a search finds what a scan finds, while the catalog changes and grows', async () => {
  const property = fc.property(fc.noShrink(fc.integer()), (seed) => {
    const { context, applyChanges, drawEntry } = createShop(seed, 700);
    const { catalog } = context;
    for (let round = 0; round < 3; round++) {
      for (const query of ['', 'ug', 'e', '7 w', 'ew 10', 'zq', 'creme', 'ettle 12', 'i10 mug', 'new7', 'absent']) {
        const matches = ({ id, title = '', deleted }) =>
          !deleted && query.split(' ').every((term) => `${id} ${title}`.toLowerCase().replace('è', 'e').includes(term));
        const expectedIds = [...catalog.entries()].filter(matches).map(({ id }) => id);
        expect(searchCatalog(catalog, query).toSorted()).toEqual(expectedIds.sort());
      }
      applyChanges(200);
      for (let index = 0; index < 300; index++) catalog.apply(drawEntry(`new${round * 300 + index}`));
    }
  });
  await fc.assert(property, { seed: 2, numRuns: 5 });
});

test('candidates that a boost skipped are listed if the category cap drops all earlier ones', () => {
  const ids = Array.from({ length: 3000 }, (_, index) => `i${1000 + index}`);
  const catalog = new Catalog(ids.map((id, index) => ({ id, categories: [index < 2000 ? 'common' : id] })));
  const context = { catalog, model: createEmptyModel(), settings: resolveSettings() };
  const { items } = runSync(buildList(context, 'popular', { n: 3, maxPerCategory: 1, boost: ['1000:id=i3999'] }));
  expect(items.map(({ id }) => id)).toEqual(['i3999', 'i1000', 'i3000']);
});
