import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { NAMED_MEASURES } from '../../../shared/domain/settings.ts';
import { fit } from '../../../shared/index.ts';
import { hashInteger } from '../../../shared/math/hash.ts';

const getSimilarItems = (model, item, n = 20) =>
  model.similarItems(item, { n, fill: false }).map(({ id, score }) => [id, score]);

test('a user under minUserSupport has no effect on the lists', async () => {
  const event = fc.record({ user: fc.nat(11), item: fc.nat(9), rating: fc.integer({ min: 1, max: 5 }) });
  const property = fc.property(
    fc.array(event, { minLength: 30, maxLength: 90 }),
    fc.constantFrom(...NAMED_MEASURES),
    fc.constantFrom(2, 4, '30%', '45%'),
    fc.integer({ min: 1, max: 3 }),
    (events, measure, minUserSupport, minSupport) => {
      const getItemSet = (some) => new Set(some.map(({ item }) => item));
      const items = getItemSet(events);
      const minItemCount = Number(minUserSupport) || (Number.parseInt(minUserSupport, 10) * items.size) / 100;
      const kept = events.filter(
        ({ user }) => getItemSet(events.filter((other) => other.user === user)).size >= minItemCount,
      );
      const settings = { measure, minSupport, neighbours: 4 };
      const [model, expected] = [fit(events, { ...settings, minUserSupport }), fit(kept, settings)];
      for (const item of items) expect(getSimilarItems(model, item)).toEqual(getSimilarItems(expected, item));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

describe('with a user who has touched every item', () => {
  const ITEMS = 12_000;
  const shop = Array.from({ length: 30_000 }, (_, index) => ({
    user: index % 3000,
    item: Math.floor(ITEMS * (hashInteger(index) / 2 ** 32) ** 2),
  }));
  const generateCrawlEvents = (user) => Array.from({ length: ITEMS }, (_, item) => ({ user, item }));
  const events = [...shop, ...generateCrawlEvents('crawler'), ...generateCrawlEvents('twin').slice(1000)];
  const SAMPLE = [0, 7, 500, 9000, ITEMS - 1];

  test.each(['cosine', 'jaccard'])('%s lists are still exact', (measure) => {
    const crawled = [...shop, ...generateCrawlEvents('crawler')];
    const model = fit(crawled, { measure, minSupport: 1, neighbours: 20 });
    const usersByItem = Array.from({ length: ITEMS }, () => new Set());
    for (const { user, item } of crawled) usersByItem[item].add(user);
    for (const item of SAMPLE) {
      const itemUsers = usersByItem[item];
      const scores = usersByItem.map((otherUsers, other) => {
        const overlapCount = [...otherUsers].filter((user) => itemUsers.has(user)).length;
        const divisor =
          measure === 'cosine'
            ? Math.sqrt(itemUsers.size * otherUsers.size)
            : itemUsers.size + otherUsers.size - overlapCount;
        return [String(other), other === item ? 0 : Math.fround(overlapCount / divisor)];
      });
      scores.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
      expect(getSimilarItems(model, item)).toEqual(
        scores.slice(0, 20).map(([id, score]) => [id, expect.closeTo(score, 6)]),
      );
    }
  });

  test.each(NAMED_MEASURES)('every %s score that is listed includes that user', (measure) => {
    const rated = events.map((event, index) => ({ ...event, rating: 1 + (hashInteger(~index) % 5) }));
    const model = fit(rated, { measure, neighbours: 3 });
    for (const item of SAMPLE.slice(0, 4)) {
      const list = getSimilarItems(model, item);
      expect(list).toHaveLength(3);
      for (const [other, score] of list) expect(score).toBeCloseTo(model.compareItems(item, other), 6);
    }
  });

  test('auto learns nothing from that user', () => {
    const model = fit(events, { minSupport: 1 });
    const known = new Set(shop.map(({ item }) => item));
    const onlyCrawled = generateCrawlEvents('crawler').find(({ item }) => !known.has(item)).item;
    expect(getSimilarItems(model, onlyCrawled)).toEqual([]);
    expect(getSimilarItems(model, 0)).toHaveLength(20);
    expect(model.compareItems(0, 7)).toBe(fit(shop, { minSupport: 1 }).compareItems(0, 7));
  });
});

test('users who have only the best-sellers are still found similar', () => {
  const generateBuyers = (name, count, ...items) =>
    Array.from({ length: count }, (_, index) => items.map((item) => ({ user: `${name}${index}`, item }))).flat();
  const events = [
    ...generateBuyers('a', 11_000, 'tea'),
    ...generateBuyers('b', 11_000, 'milk'),
    ...generateBuyers('both', 4, 'tea', 'milk'),
  ];
  const similarUsers = fit(events, { measure: 'cosine' }).similarUsers('both0');
  expect(similarUsers.map(({ id }) => id)).toEqual(['both1', 'both2', 'both3']);
});
