import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fit } from '../../../../shared/index.ts';

const repeatBasket = (count, basket) => Array(count).fill(basket);
const getIds = (results) => results.map(({ id }) => id);

function getBoughtTogether(baskets, cart, settings = {}) {
  const lines = baskets.flatMap((items, order) => items.map((item) => ({ order, item })));
  return fit(lines, settings).boughtTogether(cart, { fill: false });
}

test('every pair with enough baskets is listed, with exact support, confidence and lift', async () => {
  const basket = fc.uniqueArray(fc.constantFrom(...'abcdef'), { minLength: 1 });
  const shop = fc.array(basket, { minLength: 1, maxLength: 400, size: 'max' });
  const property = fc.property(shop, fc.integer({ min: 1, max: 4 }), (baskets, minSupport) => {
    const countBaskets = (...items) => baskets.filter((one) => items.every((item) => one.includes(item))).length;
    const results = getBoughtTogether(baskets, 'a', { minSupport });
    expect(getIds(results).sort()).toEqual([...'bcdef'].filter((id) => countBaskets('a', id) >= minSupport));
    for (const { id, support, confidence, lift } of results) {
      expect(support).toBe(countBaskets('a', id) / baskets.length);
      expect(confidence).toBe(countBaskets('a', id) / countBaskets('a'));
      expect(lift).toBeCloseTo(confidence / (countBaskets(id) / baskets.length), 12);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('an associated item ranks above a best-seller and above a low-support pair', () => {
  const baskets = [
    ...repeatBasket(15, ['tent', 'pegs', 'bag']),
    ...repeatBasket(2, ['tent', 'kazoo', 'bag']),
    ...repeatBasket(33, ['tent', 'bag']),
    ...repeatBasket(45, ['pegs', 'bag']),
    ...repeatBasket(900, ['milk', 'bag']),
  ];
  const results = getBoughtTogether(baskets, 'tent');
  expect(results[0].id).toBe('pegs');
  const findTopItem = (metric) => results.toSorted((a, b) => b[metric] - a[metric])[0].id;
  expect([findTopItem('confidence'), findTopItem('lift')]).toEqual(['bag', 'kazoo']);
  expect(getIds(getBoughtTogether(baskets, 'tent', { neighbours: 1 }))).toEqual(['pegs']);
});

test('an item that is in every basket still gets a list', () => {
  const results = getBoughtTogether([...repeatBasket(3, ['bag', 'tea']), ...repeatBasket(2, ['bag', 'cake'])], 'bag');
  expect(results).toMatchObject([
    { id: 'tea', lift: 1 },
    { id: 'cake', lift: 1 },
  ]);
});

test('small orders weigh more than large ones', () => {
  const pallet = Array.from({ length: 100 }, (_, line) => `line${line}`);
  expect(
    getBoughtTogether([...repeatBasket(5, ['pot', ...pallet]), ...repeatBasket(4, ['pot', 'saucer'])], 'pot')[0].id,
  ).toBe('saucer');
});

test('a cart gets what goes with all of it first, and none of its own items', () => {
  const pairs = [
    ['gin', 'tonic'],
    ['gin', 'lime'],
    ['tonic', 'lime'],
    ['gin', 'olives'],
    ['olives', 'bread'],
  ];
  const baskets = pairs.flatMap((pair) => repeatBasket(5, pair));
  expect(getIds(getBoughtTogether(baskets, ['gin', 'tonic']))).toEqual(['lime', 'olives']);
});

test('an order of over 5,000 products is no basket', () => {
  const stock = Array.from({ length: 5000 }, (_, line) => `line${line}`);
  const baskets = [...repeatBasket(2, ['pot', ...stock]), ...repeatBasket(2, ['pot', 'saucer'])];
  expect(getBoughtTogether(baskets, 'pot')).toMatchObject([{ id: 'saucer', support: 1 }]);
});
