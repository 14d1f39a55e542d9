import type { JSX } from 'preact';
import { LIMITS } from '../../../shared/domain/limits.ts';
import { api, fetchSampleUsers, getProductId, type ItemDetails } from '../../api.ts';
import { fetchSearchPage, useCatalogSearch } from '../../catalog-search.ts';
import { Card } from '../../components/card.tsx';
import { LoadMoreButton } from '../../components/controls.tsx';
import { formatCategories, ItemRow, UserChips } from '../../components/items.tsx';
import { Results } from '../../components/results.tsx';
import { EmptyState, QueryView } from '../../components/states.tsx';
import { formatQuantity } from '../../format.ts';
import { useDebouncedValue } from '../../hooks.ts';
import { buildLink, navigate, type Route } from '../../route.ts';
import { useListQuery, useModelQuery } from '../../service.ts';

/** Looks up `text`, as typed and trimmed, as the id or address of a user and as the id of an item with events. */
async function findById(text: string): Promise<{ user?: string; item?: string }> {
  for (const id of new Set([text, text.trim()])) {
    if (new Blob([id]).size > LIMITS.idBytes) continue;
    const [{ events, connections }, neighbors] = await Promise.all([
      api.getUser({ user: id }),
      // An item that is not in the catalog can be detected only by its neighbors.
      api.similarItems({ item: id, n: 1, fill: false }),
    ]);
    const user = events.length + connections.length > 0 ? id : undefined;
    const item = neighbors.items.length > 0 ? id : undefined;
    if (user || item) return { user, item };
  }
  return {};
}

export async function openBestMatch(text: string): Promise<void> {
  const initialHash = location.hash;
  // Errors are ignored here because `SearchMatches` shows the same ones.
  const [match, page] = await Promise.all([findById(text), fetchSearchPage(text)]).catch(() => []);
  const item = match?.item ?? page?.items[0]?.id;
  if (location.hash !== initialHash || !(match?.user || item)) return;
  navigate(buildLink('explore', match?.user ? { user: match.user } : { item }));
}

function describeMatch(item: ItemDetails): string {
  return [item.id, getProductId(item) !== item.id && 'Variant', formatCategories(item)].filter(Boolean).join(' · ');
}

export function SearchMatches({ text, query }: { text: string } & Pick<Route, 'query'>): JSX.Element {
  const search = useDebouncedValue(text);
  const idMatch = useModelQuery(() => findById(search), [search]);
  const { results, loadNextPage } = useCatalogSearch(search, query);
  const total = results.value?.total ?? 0;
  const renderMatches = ({ user, item: itemId }: { user?: string; item?: string }, entries: ItemDetails[]) => {
    const items =
      itemId === undefined || entries.some(({ id }) => id === itemId) ? entries : [{ id: itemId }, ...entries];
    return (
      <>
        {user && <UserChips users={[user]} />}
        <ul class="rows grid-list">
          {items.map((item) => (
            <li key={item.id}>
              <ItemRow item={item} detail={describeMatch(item)} />
            </li>
          ))}
        </ul>
        <LoadMoreButton onClick={loadNextPage} />
        {!user && items.length === 0 && (
          <EmptyState title="Nothing matches">
            A user is found by the whole id or address.{' '}
            <a href={buildLink('explore', { item: search.trim() })}>Open it as an item's id</a>
          </EmptyState>
        )}
      </>
    );
  };
  return (
    <Card
      title="Matches"
      hint="Best match first. Enter opens it"
      aside={total > 0 && <span class="tag">{formatQuantity(total, 'item')}</span>}
    >
      <QueryView query={idMatch}>
        {(match) => <QueryView query={results}>{({ items }) => renderMatches(match, items)}</QueryView>}
      </QueryView>
    </Card>
  );
}

export function Suggestions(): JSX.Element {
  const users = useModelQuery(fetchSampleUsers, []);
  const popular = useListQuery(() => api.popular(), []);
  return (
    <div class="columns two">
      <Card title="Some users" hint="See a history beside what it leads to">
        <QueryView query={users}>
          {(ids) => (ids.length > 0 ? <UserChips users={ids} /> : <EmptyState title="No users yet" />)}
        </QueryView>
      </Card>
      <Card title="Popular items" hint="See what is like an item, and what is bought with it">
        <Results query={popular} source="popular" empty={<EmptyState title="No items yet" />} />
      </Card>
    </div>
  );
}
