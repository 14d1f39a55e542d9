import { useRef } from 'preact/hooks';
import { api, fetchItems, getProductId, type ItemDetails } from './api.ts';
import type { QueryState } from './hooks.ts';
import { type Route, setQueryParameters } from './route.ts';
import { useModelQuery } from './service.ts';

const PAGE_SIZE = 30;

interface SearchResults {
  items: ItemDetails[];
  total?: number;
  /** Absent on the last page. */
  cursor?: string;
}

export async function fetchSearchPage(search: string, cursor?: string): Promise<SearchResults> {
  if (search.trim() === '') return { items: [] };
  const page = await api.getItems({ search, n: PAGE_SIZE, cursor });
  const ids = page.items.map(({ id }) => id);
  return { items: ids.map(await fetchItems(ids)), total: page.total, cursor: page.cursor };
}

interface CatalogSearch {
  results: QueryState<SearchResults>;
  /** Absent when every match is loaded. */
  loadNextPage?(): void;
}

/** Loads the first `pages` pages of matches. The page count is a query parameter, so Back restores the same list. */
export function useCatalogSearch(search: string, query: Route['query']): CatalogSearch {
  const pageCount = Number(query.get('pages')) || 1;
  const cache = useRef({ search, pages: [] as SearchResults[] });
  if (cache.current.search !== search) cache.current = { search, pages: [] };
  const { pages } = cache.current;
  const results = useModelQuery(async () => {
    for (let index = pages.length; index < pageCount && (index === 0 || pages[index - 1].cursor); index++) {
      pages[index] = await fetchSearchPage(search, pages[index - 1]?.cursor);
    }
    return { ...pages.at(-1), items: pages.flatMap(({ items }) => items) };
  }, [search, pageCount]);
  const loadNextPage = (): void => setQueryParameters({ pages: String(pages.length + 1) });
  return { results, loadNextPage: results.value?.cursor ? loadNextPage : undefined };
}

/** Returns one item per listed product: its own entry if that is in `matches`, or else its best-matching variant. */
export function toListedProducts(matches: ItemDetails[]): ItemDetails[] {
  const listed = matches.filter(({ listing }) => listing?.listed);
  return [...Map.groupBy(listed, getProductId)].map(
    ([id, items]) => items.find((item) => item.id === id) ?? { ...items[0], id, title: items[0].listing?.title },
  );
}
