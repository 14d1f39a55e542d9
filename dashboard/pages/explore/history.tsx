import type { JSX } from 'preact';
import type { AnswerOf } from '../../../shared/client/index.ts';
import { fetchItems, getProductId, type ItemLookup } from '../../api.ts';
import { LoadMoreButton } from '../../components/controls.tsx';
import { ItemRow } from '../../components/items.tsx';
import { EmptyState } from '../../components/states.tsx';
import { formatAge, formatNumber, getTitle } from '../../format.ts';
import { type Route, setQueryParameters } from '../../route.ts';

export type StoredEvent = AnswerOf<'getUser'>['events'][number];

export interface ProductHistory {
  /** Products by their newest event, newest first. Each product's events are oldest first. */
  eventsByProduct: Map<string, StoredEvent[]>;
  getItem: ItemLookup;
}

const INITIAL_ROW_COUNT = 10;
const ROW_COUNT_INCREMENT = 50;
/** Event types that replace an earlier rating. */
const RATING_OVERRIDES = ['rating', 'like', 'dislike', 'undo'];

function getTime({ at }: StoredEvent): number {
  return at ? Date.parse(at) : Number.MIN_SAFE_INTEGER;
}

/** Groups events by product, as the model does, so that each id in a result's `because` matches one row. */
export async function groupByProduct(events: StoredEvent[]): Promise<ProductHistory> {
  const getEventItem = await fetchItems(events.map(({ item }) => item));
  // The sort is stable, and the service lists events with equal times oldest first.
  const chronologicalEvents = events.toSorted((first, second) => getTime(first) - getTime(second));
  const eventsByProduct = Map.groupBy(chronologicalEvents.reverse(), ({ item }) => getProductId(getEventItem(item)));
  for (const productEvents of eventsByProduct.values()) productEvents.reverse();
  const getParent = await fetchItems([...eventsByProduct.keys()].filter((id) => !getEventItem(id).listing));
  return { eventsByProduct, getItem: (id) => (getEventItem(id).listing ? getEventItem(id) : getParent(id)) };
}

function describeEvent({ type, quantity = 1, rating }: StoredEvent): string {
  if (type === 'purchase' && quantity < 0) return quantity === -1 ? 'refund' : `refund of ${formatNumber(-quantity)}`;
  if (type === 'purchase' && quantity !== 1) return `purchase of ${formatNumber(quantity)}`;
  return rating === undefined ? type.replaceAll('_', ' ') : `rating ${formatNumber(rating)}`;
}

interface HistoryRowProps {
  product: string;
  events: StoredEvent[];
  getItem: ItemLookup;
}

function HistoryRow({ product, events, getItem }: HistoryRowProps): JSX.Element {
  const item = getItem(product);
  // Each description appears once, in the order of its last occurrence.
  const descriptions = [...new Set(events.map(describeEvent).reverse())].reverse();
  const variantNames = [...new Set(events.map((event) => event.item))]
    .filter((id) => id !== product)
    .map(
      (id) =>
        getTitle(getItem(id))
          .replace(getTitle(item), '')
          .replace(/^[\s,:–-]+/, '') || id,
    );
  const lastTime = events.at(-1)?.at;
  const rating = events.findLast(({ type }) => RATING_OVERRIDES.includes(type))?.rating;
  const variants = variantNames.length > 0 && `variant ${variantNames.join(', ')}`;
  const detail = [descriptions.join(', '), lastTime && formatAge(lastTime), variants];
  return (
    <ItemRow item={item} detail={detail.filter(Boolean).join(' · ')}>
      {rating !== undefined && <span class="tag">★ {formatNumber(rating)}</span>}
    </ItemRow>
  );
}

interface HistoryProps extends ProductHistory, Pick<Route, 'query'> {
  /** Products that any displayed recommendation names as a reason. They are shown however old they are. */
  reasonIds: string[];
  highlightedIds: string[];
}

export function History({ eventsByProduct, getItem, query, reasonIds, highlightedIds }: HistoryProps): JSX.Element {
  if (eventsByProduct.size === 0) {
    return <EmptyState title="No events">An unknown user gets the popular items.</EmptyState>;
  }
  const rowCount = Number(query.get('rows')) || INITIAL_ROW_COUNT;
  const rows = [...eventsByProduct].filter(([product], index) => index < rowCount || reasonIds.includes(product));
  const showMoreRows = (): void => setQueryParameters({ rows: String(rowCount + ROW_COUNT_INCREMENT) });
  return (
    <>
      <ol class="rows">
        {rows.map(([product, events]) => (
          <li key={product} class={highlightedIds.includes(product) ? 'highlighted' : undefined}>
            <HistoryRow product={product} events={events} getItem={getItem} />
          </li>
        ))}
      </ol>
      <LoadMoreButton onClick={rows.length < eventsByProduct.size ? showMoreRows : undefined} />
    </>
  );
}
