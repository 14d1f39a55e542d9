import type { JSX } from 'preact';
import { LIMITS } from '../../../shared/domain/limits.ts';
import { DEFAULT_LENGTH } from '../../../shared/domain/list-queries.ts';
import type { ListDefinition } from '../../../shared/domain/placements/placement.ts';
import { Card } from '../../components/card.tsx';
import { Select } from '../../components/controls.tsx';
import { AddButton, Checkbox, NumberField, PercentField, RowList } from '../../components/fields.tsx';
import { ItemRow } from '../../components/items.tsx';
import { ProductSearch } from '../../components/product-search.tsx';
import { useQuery } from '../../hooks.ts';
import { useItems } from '../../service.ts';
import { type AttributeValues, BoostList, FilterList, fetchAttributeValues } from './conditions.tsx';
import { acceptsParameter, type DefinitionProps, getListTypeInfo, LIST_TYPE_NAMES, setListType } from './definition.ts';
import { ScheduleFields, ScheduleTag } from './schedule.tsx';

const EXCLUDE_SEEN_CHOICES = {
  '': 'The default for this kind of list',
  all: 'All they have seen',
  purchased: 'What they bought',
  none: 'Nothing',
};
const POPULARITY_CHOICES = { '': 'All interest', purchase: 'Sales', view: 'Views' };

function setParameter({ definition, onChange }: DefinitionProps, name: string, value: unknown): void {
  onChange({ ...definition, parameters: { ...definition.parameters, [name]: value } });
}

function ListCard(props: DefinitionProps): JSX.Element {
  const { definition, onChange } = props;
  const { type, parameters = {} } = definition;
  const bindNumber = (name: string) => ({
    min: 1,
    value: parameters[name] as number | undefined,
    onChange: (value: number) => setParameter(props, name, value),
    onClear: () => setParameter(props, name, undefined),
  });
  const bindChoice = (name: string) => ({
    value: String(parameters[name] ?? ''),
    onChange: (value: string) => setParameter(props, name, value || undefined),
  });
  return (
    <Card title="List" hint={getListTypeInfo(type).description}>
      <div class="fields">
        <Select
          label="Kind of list"
          class="field wide"
          choices={LIST_TYPE_NAMES}
          value={type}
          onChange={(value) => onChange(setListType(definition, value))}
        />
        <NumberField
          label="Number of products"
          placeholder={String(DEFAULT_LENGTH)}
          max={LIMITS.listLength}
          {...bindNumber('n')}
        />
        {acceptsParameter(type, 'maxPerCategory') && (
          <NumberField label="Most per category" placeholder="No limit" {...bindNumber('maxPerCategory')} />
        )}
        {acceptsParameter(type, 'excludeSeen') && (
          <Select
            label="Leave out for each shopper"
            class="field wide"
            choices={EXCLUDE_SEEN_CHOICES}
            {...bindChoice('excludeSeen')}
          />
        )}
        {acceptsParameter(type, 'days') && (
          <>
            <Select label="Popular by" choices={POPULARITY_CHOICES} {...bindChoice('type')} />
            <NumberField label="Period, in days" placeholder="All time" {...bindNumber('days')} />
          </>
        )}
      </div>
    </Card>
  );
}

function PinsCard({ definition, onChange }: DefinitionProps): JSX.Element {
  const { pins = [], parameters: { n: length = DEFAULT_LENGTH } = {} } = definition;
  const getItem = useItems(pins.map(({ item }) => item));
  const setPins = (value: ListDefinition['pins']): void => onChange({ ...definition, pins: value });
  const addPin = (item: string): void => {
    let position = 1;
    while (position < length && pins.some((pin) => pin.position === position)) position++;
    setPins([...pins, { item, position }]);
  };
  return (
    <Card title="Pins" hint="Hold a product at a position. Days are optional, and in your time zone.">
      <RowList noun="Pin" rows={pins} onChange={setPins}>
        {(pin, update) => (
          <>
            <ItemRow item={getItem(pin.item)}>
              <ScheduleTag rule={pin} />
            </ItemRow>
            <NumberField
              label="Position"
              min={1}
              max={length}
              value={pin.position}
              onChange={(position) => update({ ...pin, position })}
            />
            <ScheduleFields rule={pin} onChange={update} />
          </>
        )}
      </RowList>
      <ProductSearch label="Find a product to pin" onSelect={addPin} />
    </Card>
  );
}

function PromotionsCard({
  definition,
  onChange,
  attributes,
}: DefinitionProps & { attributes: AttributeValues }): JSX.Element {
  const { promotions = [] } = definition;
  const setPromotions = (value: ListDefinition['promotions']): void => onChange({ ...definition, promotions: value });
  return (
    <Card title="Promotions" hint="Reserve a share of the list for a brand, a category or any other group.">
      <RowList noun="Promotion" rows={promotions} onChange={setPromotions}>
        {(promotion, update) => (
          <>
            <PercentField
              label="Share of list (%)"
              min={1}
              value={promotion.share}
              onChange={(share) => update({ ...promotion, share })}
            />
            <ScheduleFields rule={promotion} onChange={update} />
            <div class="conditions">
              <p class="hint">
                For products where <ScheduleTag rule={promotion} />
              </p>
              <FilterList
                noun="Condition"
                minRowCount={1}
                conditions={promotion.filter}
                attributes={attributes}
                onChange={(filter) => update({ ...promotion, filter })}
              />
            </div>
          </>
        )}
      </RowList>
      <AddButton
        label="Add a promotion"
        onClick={() => setPromotions([...promotions, { filter: ['category='], share: 0.25 }])}
      />
    </Card>
  );
}

function VarietyCard({ definition, onChange }: DefinitionProps): JSX.Element {
  const { rotation = true, exploration } = definition;
  const setExploration = (share: number): void => onChange({ ...definition, exploration: { share } });
  const [isExploring, share] = [exploration !== undefined && exploration.share > 0, exploration?.share];
  return (
    <Card title="Variety">
      <Checkbox
        label="Rotate"
        checked={rotation}
        onChange={(checked) => onChange({ ...definition, rotation: checked })}
      >
        A product that a shopper keeps seeing and ignoring moves down for them.
      </Checkbox>
      <Checkbox label="Explore" checked={isExploring} onChange={(checked) => setExploration(checked ? 0.15 : 0)}>
        Gives new and rarely shown products a chance. Those that get clicks are shown more.
      </Checkbox>
      {isExploring && (
        <div class="fields">
          <PercentField
            label="Share to explore (%)"
            min={1}
            value={share}
            onChange={(value) => value > 0 && setExploration(value)}
          />
        </div>
      )}
    </Card>
  );
}

/** The controls for everything that determines a list. */
export function DefinitionCards(props: DefinitionProps): JSX.Element {
  const { value: attributes = new Map() } = useQuery(fetchAttributeValues, []);
  const { filter = [], boost = [] } = props.definition.parameters ?? {};
  return (
    <>
      <ListCard {...props} />
      <PinsCard {...props} />
      <PromotionsCard {...props} attributes={attributes} />
      <Card
        title="Filters"
        hint="Show only products that meet them all. Several “is” on one attribute mean any of them."
      >
        <FilterList
          noun="Filter"
          conditions={filter}
          attributes={attributes}
          onChange={(value) => setParameter(props, 'filter', value)}
        />
      </Card>
      <Card title="Boosts" hint="Move products up or down, without leaving any out.">
        <BoostList
          conditions={boost}
          attributes={attributes}
          onChange={(value) => setParameter(props, 'boost', value)}
        />
      </Card>
      <VarietyCard {...props} />
    </>
  );
}
