import type { JSX } from 'preact';
import type { ListDefinition, Placement } from '../../../shared/domain/placements/placement.ts';
import { api, fetchResultList, fetchSampleUsers } from '../../api.ts';
import { Card } from '../../components/card.tsx';
import { Select } from '../../components/controls.tsx';
import { InputField } from '../../components/fields.tsx';
import { ItemRow } from '../../components/items.tsx';
import { ProductSearch } from '../../components/product-search.tsx';
import { Results } from '../../components/results.tsx';
import { EmptyState } from '../../components/states.tsx';
import { useDebouncedValue, useQuery } from '../../hooks.ts';
import { type Route, setQueryParameters } from '../../route.ts';
import { useItems, useModelQuery } from '../../service.ts';
import { isIncomplete } from './conditions.tsx';
import { getDefinition, getListTypeInfo } from './definition.ts';
import { describeError } from './errors.ts';

/** Omits the conditions that are still being typed, so that the preview stays in view meanwhile. */
function omitIncompleteRules({ parameters = {}, promotions, ...fields }: ListDefinition): ListDefinition {
  const [filter, boost] = [parameters.filter, parameters.boost].map((rules) =>
    rules?.filter((rule) => !isIncomplete(rule)),
  );
  return {
    ...fields,
    parameters: { ...parameters, filter, boost },
    promotions: promotions?.filter((rule) => !rule.filter.some(isIncomplete)),
  };
}

/** Asks the service, since the assignment depends on the user's stored id and on the run that saving would start. */
function useAssignedVariant(placement: Placement, user: string): string | undefined {
  const request = useDebouncedValue(user && placement.experiment ? JSON.stringify({ placement, user, n: 1 }) : '');
  return useQuery(async () => (request ? api.previewList(JSON.parse(request)) : undefined), [request]).value?.variant;
}

/** Shows the list of the unsaved `placement`, for the `user`, `item`, `day` and `variant` in the page's query. */
export function Preview({ placement, query }: { placement: Placement } & Pick<Route, 'query'>): JSX.Element {
  const [user, selectedItem, day, selectedVariant] = ['user', 'item', 'day', 'variant'].map(
    (name) => query.get(name) ?? '',
  );
  const { value: sampleUsers = [] } = useModelQuery(fetchSampleUsers, []);
  const { value: popularIds = [] } = useModelQuery(async () => (await api.popular()).items.map(({ id }) => id), []);
  const variants = placement.experiment?.variants ?? [];
  const hasVariant = selectedVariant !== '' && Number(selectedVariant) in variants;
  const assignedId = useAssignedVariant(placement, hasVariant ? '' : user);
  const variantIndex = hasVariant ? Number(selectedVariant) : variants.findIndex(({ id }) => id === assignedId);
  const definition = omitIncompleteRules(getDefinition(placement, variantIndex));
  const { requires } = getListTypeInfo(definition.type);
  const needsItem = requires === 'item' || JSON.stringify(definition).includes('$item.');
  const item = selectedItem || (needsItem ? popularIds[0] : undefined);
  const getItem = useItems(item ? [item] : []);
  const request = useDebouncedValue(
    JSON.stringify({
      placement: { ...definition, id: placement.id || 'new' },
      user: user || undefined,
      item: item ? [item] : undefined,
      candidate: definition.type === 'rerank' ? popularIds : undefined,
      at: day ? new Date(`${day}T12:00`) : undefined,
    }),
  );
  const list = useModelQuery(async () => {
    const response = api.previewList(JSON.parse(request));
    return { ...(await response), ...(await fetchResultList(response)) };
  }, [request]);
  const { error, unknownAttributes = [] } = list.value ?? {};
  const selectNextUser = (): void =>
    setQueryParameters({ user: sampleUsers[(sampleUsers.indexOf(user) + 1) % sampleUsers.length] });
  const variantChoices = Object.fromEntries(variants.map(({ id }, index) => [index, id]));
  return (
    <Card
      title="Preview"
      hint="Includes unsaved changes"
      aside={variantIndex >= 0 && <bdi class="tag busy">{variants[variantIndex].id}</bdi>}
    >
      <div class="fields">
        <InputField
          label="Shopper"
          placeholder="A new visitor"
          value={user}
          suggestions={sampleUsers}
          onInput={(text) => setQueryParameters({ user: text })}
        />
        <button type="button" aria-disabled={sampleUsers.length === 0} onClick={selectNextUser}>
          Pick one for me
        </button>
        <InputField label="Date" type="date" value={day} onInput={(text) => setQueryParameters({ day: text })} />
        {variants.length > 0 && (
          <Select
            label="Variant"
            choices={{ ...variantChoices, '': 'As assigned' }}
            value={hasVariant ? selectedVariant : ''}
            onChange={(variant) => setQueryParameters({ variant })}
          />
        )}
      </div>
      <ProductSearch label="Choose the product in view" onSelect={(id) => setQueryParameters({ item: id })} />
      {item && (
        <div class="item-in-view">
          <ItemRow item={getItem(item)} detail="The product in view" />
          {selectedItem && (
            <button
              type="button"
              class="remove"
              aria-label="Remove the product in view"
              onClick={() => setQueryParameters({ item: '' })}
            >
              ×
            </button>
          )}
        </div>
      )}
      {unknownAttributes.length > 0 && (
        <p class="notice warning">No product has the attribute {unknownAttributes.join(', ')}.</p>
      )}
      <Results
        query={{ ...list, error: describeError(list.error) }}
        numbered
        empty={
          <EmptyState title="The list is empty">
            {requires === 'user' && !user
              ? 'This kind of list needs a shopper. Choose one above.'
              : (error ?? 'No product fits. Loosen the filters, or try another shopper or product.')}
          </EmptyState>
        }
      />
    </Card>
  );
}
