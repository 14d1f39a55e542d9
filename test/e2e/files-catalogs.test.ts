import { describe, expect, test } from 'vitest';
import { readItems } from '../../shared/io/index.ts';
import { getFixturePath, listIds } from '../fixtures/files/read.ts';
import { LETTERS } from '../support/command.ts';

function listHidden(entries) {
  return entries.filter(({ hidden }) => hidden).map(({ id }) => id);
}

describe.concurrent('catalog exports', () => {
  const listSimilar = (catalog, ...flags) =>
    listIds('similar', LETTERS, '--items', catalog, '--item', 'A', '--no-fill', '--min-support', 2, ...flags);

  test('WooCommerce: visibility, the current price and attributes', async () => {
    const catalog = getFixturePath('woo-products-visibility.csv');
    expect((await listSimilar(catalog)).slice(0, 2)).toEqual(['C', 'D']);
    expect(await listSimilar(catalog, '--filter', 'price<15')).toEqual(['C']);
    expect(await listSimilar(catalog, '--filter', 'Color=Blue')).toEqual(['D']);
  });

  test('Magento', async () => {
    const catalog = getFixturePath('magento-products.csv');
    const entries = await readItems(catalog, {});
    expect([listHidden(entries), entries[0].categories, entries[3].parent]).toEqual([['B', 'C'], ['Gear > Bags'], 'P']);
    expect(await listSimilar(catalog)).toEqual(['P']);
  });

  test('a Merchant feed', async () => {
    const catalog = getFixturePath('merchant-feed.xml');
    expect(await readItems(catalog, {})).toEqual([
      { id: 'A', title: 'Blue mug', attributes: { price: 9 }, hidden: false },
      { id: 'B', title: 'Old jug', attributes: { price: 12 }, hidden: true },
    ]);
    expect(await listSimilar(catalog)).toEqual(['C', 'D']);
  });

  test("Shopify: 2022's category columns", async () => {
    expect(await listSimilar(getFixturePath('shopify-products-2022.csv'), '--category', 'Top')).toEqual(['c-item']);
  });
});
