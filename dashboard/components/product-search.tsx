import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { fetchSearchPage, toListedProducts } from '../catalog-search.ts';
import { useDebouncedValue, useQuery } from '../hooks.ts';
import { SearchBox } from './controls.tsx';
import { ItemRow } from './items.tsx';
import { QueryView } from './states.tsx';

/** A search box whose matches are the products that lists can contain. Selecting one clears the search. */
export function ProductSearch({ label, onSelect }: { label: string; onSelect(id: string): void }): JSX.Element {
  const [text, setText] = useState('');
  const search = useDebouncedValue(text);
  const matches = useQuery(async () => toListedProducts((await fetchSearchPage(search)).items), [search]);
  const container = useRef<HTMLDivElement>(null);
  // The matches can be below the viewport, or behind a sticky bar.
  useEffect(() => {
    if (text) container.current?.scrollIntoView({ block: 'nearest' });
  }, [matches.value]);
  const selectProduct = (id: string): void => {
    setText('');
    onSelect(id);
  };
  return (
    <div class="product-search" ref={container}>
      <SearchBox label={label} text={text} onInput={setText} />
      {text.trim() && search.trim() && (
        <QueryView query={matches}>
          {(products) => (
            <ul class="rows" aria-label="Matching products">
              {products.map((product) => (
                <li key={product.id}>
                  <ItemRow item={product} onSelect={selectProduct} />
                </li>
              ))}
              {products.length === 0 && !matches.pending && (
                <li class="hint">No product matches. Hidden and sold-out products are left out.</li>
              )}
            </ul>
          )}
        </QueryView>
      )}
    </div>
  );
}
