import type { JSX } from 'preact';
import { api, fetchItems, getProductId, type ItemDetails, type Listing } from '../../api.ts';
import { Card } from '../../components/card.tsx';
import { Thumbnail } from '../../components/items.tsx';
import { Results } from '../../components/results.tsx';
import { EmptyState, ErrorAlert, QueryView } from '../../components/states.tsx';
import { formatQuantity, getTitle } from '../../format.ts';
import { useMutation } from '../../hooks.ts';
import { buildLink } from '../../route.ts';
import { useListQuery, useModelQuery, useService } from '../../service.ts';

const UNLISTED_DESCRIPTIONS: Record<NonNullable<Listing['reason']>, string> = {
  deleted: 'it was deleted from the catalog',
  hidden: 'it is hidden',
  'hidden-manually': 'it was hidden by hand',
  'hidden-by-feed': 'an imported catalog marks it as sold out or unpublished, or no longer has it',
  'all-variants-hidden': 'all of its variants are sold out, hidden or deleted',
  'product-hidden': 'its product is hidden or deleted',
  'not-in-catalog': 'it is not in the catalog',
};

interface ItemWithProduct {
  item: ItemDetails;
  /** The same as `item`, unless that is a variant. */
  product: ItemDetails;
}

async function fetchItemWithProduct(id: string): Promise<ItemWithProduct> {
  const item = (await fetchItems([id]))(id);
  const productId = getProductId(item);
  return { item, product: productId === id ? item : (await fetchItems([productId]))(productId) };
}

function describeListing({ item, product }: ItemWithProduct): string {
  const [itemReason, productReason] = [item, product].map(
    ({ listing }) => listing?.reason && UNLISTED_DESCRIPTIONS[listing.reason],
  );
  if (item === product) {
    if (!item.listing?.listed) return `Not listed: ${itemReason}.`;
    return itemReason ? `Listed by its id alone, if it has events: ${itemReason}.` : 'Listed: it can appear in lists.';
  }
  if (!product.listing?.listed) return `Not listed, because its product is not: ${productReason}.`;
  return itemReason
    ? `This variant is not available: ${itemReason}. Its product is still listed, through its other variants.`
    : 'Listed as its product: lists show products, and a variant’s events count for its product.';
}

function ItemHeader({ item, product, onChange }: ItemWithProduct & { onChange(): void }): JSX.Element {
  const { id, hidden, listing, categories = [], attributes = {} } = item;
  const { pending, error, mutate } = useMutation(onChange);
  const labels = [
    ...categories,
    ...Object.entries(attributes).map(([name, value]) => `${name}: ${[value].flat().join(', ')}`),
  ];
  const isDeleted = listing?.reason === 'deleted';
  return (
    <>
      <header class="entity-header">
        <Thumbnail item={item} />
        <div class="text-block">
          <h1>
            <bdi>{getTitle(item)}</bdi>
          </h1>
          <p class="labels">
            <code>{id}</code>
            {labels.map((label) => (
              <bdi key={label} class="tag">
                {label}
              </bdi>
            ))}
            {product !== item && (
              <a href={buildLink('explore', { item: product.id })}>A variant of {getTitle(product)}</a>
            )}
          </p>
        </div>
        <div class="actions">
          <a class="button" href={buildLink('play', { item: product.id })}>
            Play from here
          </a>
          {!isDeleted && (
            <button
              type="button"
              aria-disabled={pending}
              onClick={() => mutate(() => api.putItems({ items: [{ id, hidden: !hidden }] }))}
            >
              {hidden ? 'Show again' : 'Hide'}
            </button>
          )}
        </div>
      </header>
      <ErrorAlert error={error} />
      <p class={listing?.reason ? 'notice warning' : 'notice success'} role="status">
        {describeListing({ item, product })}
        {hidden && ' The model still learns from its events.'}
      </p>
    </>
  );
}

function ContentNeighbors({ id }: { id: string }): JSX.Element {
  const neighbors = useListQuery(() => api.recommendations({ item: [id], method: 'content', fill: false }), []);
  const empty = (
    <EmptyState title="Nothing is alike">This needs a title, categories or attributes in the catalog.</EmptyState>
  );
  return (
    <Card title="Alike by content" hint="From the catalog alone">
      <Results query={neighbors} source="content" showReasons={false} empty={empty} />
    </Card>
  );
}

export function ItemView({ id }: { id: string }): JSX.Element {
  const { model, settings } = useService().status;
  const details = useModelQuery(() => fetchItemWithProduct(id), []);
  const similar = useListQuery(() => api.similarItems({ item: id }), []);
  const together = useListQuery(() => api.boughtTogether({ item: [id] }), []);
  const hasContentMethod = settings.methods.includes('content');
  const noPairsHint = model?.baskets
    ? `A pair needs ${formatQuantity(settings.minSupport, 'order')} in common.`
    : 'The model has no orders. Give purchases an order id.';
  return (
    <>
      <QueryView query={details}>{(value) => <ItemHeader {...value} onChange={details.reload} />}</QueryView>
      <div class={hasContentMethod ? 'columns three' : 'columns two'}>
        <Card title="Similar items" hint="Liked by the same people">
          <Results query={similar} showReasons={false} empty={<EmptyState title="No similar items yet" />} />
        </Card>
        <Card title="Bought together" hint="Found in the same orders">
          <Results query={together} empty={<EmptyState title="Nothing is bought with it">{noPairsHint}</EmptyState>} />
        </Card>
        {hasContentMethod && <ContentNeighbors id={id} />}
      </div>
    </>
  );
}
