import type { ComponentChildren, JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { api, type ItemDetails } from '../api.ts';
import { toListedProducts, useCatalogSearch } from '../catalog-search.ts';
import { Card, Heading } from '../components/card.tsx';
import { LoadMoreButton, MethodSelect, SearchBox } from '../components/controls.tsx';
import { formatCategories, Thumbnail } from '../components/items.tsx';
import { Results } from '../components/results.tsx';
import { EmptyState, QueryView } from '../components/states.tsx';
import { getTitle } from '../format.ts';
import { useDebouncedValue } from '../hooks.ts';
import { type Route, setQueryParameters } from '../route.ts';
import { useItems, useListQuery, useService } from '../service.ts';

const POPULAR_PRODUCT_COUNT = 36;
/** The selection is sent in the query string, whose length is limited. Past this count the oldest id is removed. */
const MAX_SELECTED_ITEMS = 30;

interface SelectionProps {
  selectedIds: string[];
  toggleItem(id: string): void;
}

function ProductGrid({ items, selectedIds, toggleItem }: { items: ItemDetails[] } & SelectionProps): JSX.Element {
  if (items.length === 0) return <EmptyState title="No products found" />;
  return (
    <div class="products">
      {items.map((item) => (
        <button
          key={item.id}
          type="button"
          class="product"
          aria-pressed={selectedIds.includes(item.id)}
          onClick={() => toggleItem(item.id)}
        >
          <Thumbnail item={item} />
          <bdi class="title">{getTitle(item)}</bdi>
          <span class="detail">{formatCategories(item)}</span>
        </button>
      ))}
    </div>
  );
}

function ProductPicker({
  query,
  children,
  ...selection
}: SelectionProps & Pick<Route, 'query'> & { children: ComponentChildren }): JSX.Element {
  const text = query.get('q') ?? '';
  const search = useDebouncedValue(text);
  const { results: matches, loadNextPage } = useCatalogSearch(search, query);
  const popular = useListQuery(() => api.popular({ n: POPULAR_PRODUCT_COUNT }), []);
  return (
    <section class="product-picker" aria-label="Products">
      <div class="actions">
        <SearchBox label="Search the catalog" text={text} onInput={(q) => setQueryParameters({ q, pages: '' })} />
        {children}
      </div>
      {search.trim() ? (
        <QueryView query={matches}>
          {({ items }) => <ProductGrid items={toListedProducts(items)} {...selection} />}
        </QueryView>
      ) : (
        <QueryView query={popular}>
          {({ results, getItem }) => <ProductGrid items={results.map(({ id }) => getItem(id))} {...selection} />}
        </QueryView>
      )}
      <LoadMoreButton onClick={loadNextPage} />
    </section>
  );
}

function SelectedItems({ selectedIds, toggleItem }: SelectionProps): JSX.Element {
  const getItem = useItems(selectedIds);
  return (
    <ul class="chips" aria-label="Picks">
      {selectedIds.map(getItem).map((item) => (
        <li key={item.id}>
          <button
            type="button"
            class="chip"
            aria-label={`Remove ${getTitle(item)}`}
            onClick={() => toggleItem(item.id)}
          >
            <Thumbnail item={item} />
            <bdi>{getTitle(item)}</bdi>×
          </button>
        </li>
      ))}
    </ul>
  );
}

/** Sends the selected ids as `item=` in each request, so nothing is stored. */
export function Play({ query }: Pick<Route, 'query'>): JSX.Element {
  const methods = useService().status.settings.methods.filter((name) => name === 'item-based' || name === 'content');
  const method = methods.find((name) => name === query.get('method')) ?? methods[0];
  const selectedIds = [...new Set(query.getAll('item'))];
  const toggleItem = (id: string): void => {
    const otherIds = selectedIds.filter((selectedId) => selectedId !== id);
    setQueryParameters({ item: selectedIds.includes(id) ? otherIds : [...otherIds, id].slice(-MAX_SELECTED_ITEMS) });
  };
  const panel = useRef<HTMLDivElement>(null);
  // The activated button is about to be unmounted, which would reset the keyboard focus.
  const toggleItemInPanel = (id: string): void => {
    panel.current?.focus({ preventScroll: true });
    toggleItem(id);
  };
  const hasSelection = selectedIds.length > 0;
  const list = useListQuery(
    () => (hasSelection ? api.recommendations({ item: selectedIds, method }) : api.popular()),
    [selectedIds, method],
  );
  return (
    <>
      <Heading title="Play">
        Be a new visitor: pick what you like and watch the list follow. Nothing is recorded.
      </Heading>
      <div class="play">
        <div class="panel" ref={panel} tabIndex={-1}>
          <Card
            title="Recommended for you"
            hint={
              <span role="status">
                {hasSelection ? `From ${selectedIds.length} picked` : 'Popular items, until you pick one'}
              </span>
            }
            aside={
              <button type="button" aria-disabled={!hasSelection} onClick={() => setQueryParameters({ item: [] })}>
                Start over
              </button>
            }
          >
            {hasSelection && <SelectedItems selectedIds={selectedIds} toggleItem={toggleItemInPanel} />}
            <Results
              query={list}
              source={method === 'content' ? 'content' : 'collaborative'}
              onSelect={toggleItemInPanel}
              empty={<EmptyState title="Nothing to recommend yet">Import some events and rebuild.</EmptyState>}
            />
          </Card>
        </div>
        <ProductPicker query={query} selectedIds={selectedIds} toggleItem={toggleItem}>
          {methods.length > 1 && (
            <MethodSelect
              label="Method"
              methods={methods}
              selected={method}
              onChange={(value) => setQueryParameters({ method: value })}
            />
          )}
        </ProductPicker>
      </div>
    </>
  );
}
