import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildContentFeatures } from '../../../../shared/algorithms/content/features.ts';
import { splitFrequentFeatures } from '../../../../shared/algorithms/content/frequent-features.ts';
import { Catalog } from '../../../../shared/domain/catalog/catalog.ts';
import { fit } from '../../../../shared/index.ts';
import { transpose } from '../../../../shared/math/csr-matrix.ts';

const getSimilarItems = (items, id, settings = {}) =>
  fit([], settings, { items }).similarItems(id, { fill: false, n: 100 });
const getSimilarIds = (items, id, settings?) => getSimilarItems(items, id, settings).map((result) => result.id);
const assignIds = (entries) => entries.map((entry, id) => ({ id, ...entry }));

test('with a catalog and no events, scores are the cosines of plain TF-IDF vectors', async () => {
  const words = fc.uniqueArray(fc.constantFrom('red', 'tea', 'pot', 'mug', 'big', 'old'), { minLength: 1 });
  const entry = fc.record({ words, categories: fc.uniqueArray(fc.constantFrom('x', 'y', 'z')) });
  const property = fc.property(fc.array(entry, { minLength: 2, maxLength: 25 }), (entries) => {
    const vectors = entries.map((one) => {
      const weights = Object.entries({ words: 1, categories: 1.5 }).flatMap(([field, weight]) =>
        one[field].map((term) => {
          const idf = Math.log(1 + entries.length / entries.filter((other) => other[field].includes(term)).length);
          return [term, (weight * idf ** 0.75) / one[field].length ** 0.25];
        }),
      );
      const length = Math.hypot(...weights.map(([, weight]) => weight));
      return new Map<string, number>(weights.map(([term, weight]) => [term, weight / length]));
    });
    const cosines = vectors.map((other) =>
      [...vectors[0]].reduce((sum, [term, weight]) => sum + weight * (other.get(term) ?? 0), 0),
    );
    const results = getSimilarItems(
      assignIds(entries.map(({ words, categories }) => ({ title: words.join(' '), categories }))),
      0,
    );
    expect(results).toHaveLength(cosines.filter((cosine) => cosine > 0).length - 1);
    for (const { id, score, source } of results) {
      expect(source).toBe('content');
      expect(Math.abs(score / cosines[Number(id)] - 1)).toBeLessThan(2 ** -8);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ['Crème Brûlée', 'CREME pot', 'Teapot'],
  ['Красный чайник', 'ЧАЙНИК синий', 'Зелёная кружка'],
  ['红色茶壶', '蓝色大茶壶', '咖啡杯'],
  ['スーパーマリオ', 'ﾏﾘｵカート', 'ゼルダの伝説'],
  ['เสื้อสีแดง', 'เสื้อยืด', 'กางเกง'],
  ['लाल किताब', 'नीली किताब', 'कुत्ता'],
  ['__proto__ constructor', 'constructor', 'toString'],
])('%s is like %s and not like %s', (...titles) => {
  expect(getSimilarIds(assignIds(titles.map((title) => ({ title }))), 0)).toEqual(['1']);
});

test.each([
  ['prices', [20, 300, 22, 5, 28, 2000]],
  ['years', [1994, 2020, 1995, 1950, 1999, 1931]],
  ['numbers sent as text', ['20.00', '300', '22.50', '5', '28', '2000']],
  ['negative numbers', [-20, 30, -18, 0, -12, 5]],
])('near %s are similar', (_, values) => {
  const items = assignIds(values.map((value) => ({ categories: ['all'], attributes: { value } })));
  expect(getSimilarIds(items, 0).slice(0, 2)).toEqual(['2', '4']);
});

test('a short value matches whole and under its own name, a description by its words, and data never', () => {
  const items = [
    { id: 'a', attributes: { author: 'Ann Lee', about: 'a long tale of whales at sea' }, data: { url: 'same' } },
    { id: 'author', attributes: { author: 'ann lee' } },
    { id: 'about', attributes: { about: 'whales, dolphins and other big swimmers' } },
    { id: 'namesake', attributes: { author: 'Ann Smith', editor: 'Ann Lee' } },
    { id: 'data', data: { url: 'same' } },
  ];
  expect(getSimilarIds(items, 'a')).toEqual(['author', 'about']);
});

test('a category path also matches the categories above it', () => {
  const paths = ['Clothes > Shirts > Tees', 'Clothes > Shoes', 'Clothes > Shirts > Polos', 'Garden > Tees'];
  expect(getSimilarIds(assignIds(paths.map((path) => ({ categories: [path] }))), 0)).toEqual(['2', '1']);
});

test('a product has the features of its variants, which are not listed', () => {
  const items = [
    { id: 'shirt-s', parent: 'shirt', title: 'Linen shirt S' },
    { id: 'shirt-m', parent: 'shirt', title: 'Linen shirt M' },
    { id: 'dress', title: 'Linen dress' },
  ];
  expect(getSimilarIds(items, 'shirt-s')).toEqual(['dress']);
  expect(getSimilarIds(items, 'dress')).toEqual(['shirt']);
});

test('a category that every item has makes neighbours: at most 30, or `neighbours`, with ties by id', () => {
  const items = Array.from({ length: 40 }, (_, index) => ({ id: 10 + index, categories: ['all'] }));
  expect(getSimilarIds(items.slice(0, 2), 10, { minSupport: 5 })).toEqual(['11']);
  expect(getSimilarIds(items, 10)).toHaveLength(30);
  expect(getSimilarIds(items, 11, { neighbours: 3 })).toEqual(['10', '12', '13']);
});

test('an item that nobody has touched can be recommended', () => {
  const items = assignIds([{ title: 'Green tea' }, { title: 'Jasmine tea' }, { title: 'Spade' }]);
  const model = fit([{ user: 'u', item: 0 }], {}, { items });
  expect(model.recommend('u', { fill: false })).toMatchObject([{ id: '1', source: 'content', because: ['0'] }]);
});

test('features that most of a large catalog has cost a bounded number of pairs, and still count', () => {
  const items = Array.from({ length: 40_000 }, (_, index) => ({
    id: `${index}`,
    title: `pair${index >> 1}`,
    categories: ['all', `half${index % 2}`, `third${index % 3}`],
  }));
  const catalog = new Catalog(items);
  const { rowOffsets } = transpose(splitFrequentFeatures(buildContentFeatures(catalog.products(), catalog)));
  expect(
    rowOffsets.slice(1).reduce((pairs, end, index) => pairs + (end - rowOffsets[index]) ** 2, 0),
  ).toBeLessThanOrEqual(3e8);

  const model = fit([], {}, { items });
  const scores = [0, 12_000, 39_996].map((id) => {
    const [twin, ...others] = model.similarItems(id, { fill: false });
    expect(twin.id).toBe(`${id + 1}`);
    expect(others.map((other) => Number(other.id) % 6)).toEqual(Array(9).fill(0));
    return twin.score;
  });
  const [title, all, half, third] = [20_000, 1, 2, 3].map(
    (rarity, index) => Math.log(1 + rarity) ** 1.5 * (index ? 1.5 ** 2 / Math.sqrt(3) : 1),
  );
  for (const score of scores) expect(score).toBeCloseTo((title + all) / (title + all + half + third), 2);
});
