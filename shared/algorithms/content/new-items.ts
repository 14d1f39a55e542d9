import type { Catalog } from '../../domain/catalog/catalog.ts';
import type { Settings } from '../../domain/settings.ts';
import { toRanking } from '../../math/neighbor-list.ts';
import { createCosineBuilder, getContentListLength } from './content-neighbors.ts';
import { buildContentFeatures } from './features.ts';
import type { NewItemLists } from './new-item-index.ts';

/** Bounds what every serving process loads. Older new products wait for the next rebuild. */
const MAX_NEW_PRODUCTS = 1000;
/** A product can be among the nearest of an item that is not among its own nearest, so its list is this much longer. */
const LIST_LENGTH_FACTOR = 2;

/** Returns the products that have a title, a category or an attribute, in id order. */
export function listDescribedProducts(catalog: Catalog): string[] {
  const isDescribed = (id: string): boolean =>
    catalog
      .getFamily(id)
      .some(({ title, categories, attributes = {} }) => title || categories?.length || Object.keys(attributes).length);
  return catalog.products().filter(isDescribed);
}

/** Builds the lists of the described products that are not in `knownIds`, against the whole catalog. */
export function buildNewItemLists(catalog: Catalog, knownIds: ReadonlySet<string>, settings: Settings): NewItemLists {
  const listLength = getContentListLength(settings);
  const products = listDescribedProducts(catalog);
  const newRows = [...products.keys()].filter((row) => !knownIds.has(products[row]));
  if (newRows.length === 0) return { listLength, neighborsById: new Map() };
  const ageRanks = new Map(catalog.getProductsByAge().ids.map((id, rank) => [id, rank]));
  const getAgeRank = (row: number): number => ageRanks.get(products[row]) ?? ageRanks.size;
  const rows = Int32Array.from(newRows.sort((a, b) => getAgeRank(a) - getAgeRank(b)).slice(0, MAX_NEW_PRODUCTS)).sort();
  const lists = createCosineBuilder(buildContentFeatures(products, catalog), LIST_LENGTH_FACTOR * listLength)(rows);
  const entries = lists.map((list, index) => [products[rows[index]], toRanking(list, products)] as const);
  return { listLength, neighborsById: new Map(entries) };
}
