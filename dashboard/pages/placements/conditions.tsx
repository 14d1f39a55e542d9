import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../../api.ts';
import { Select } from '../../components/controls.tsx';
import { AddButton, InputField, RowList } from '../../components/fields.tsx';

const MAX_SUGGESTION_COUNT = 200;
const CUSTOM_NAME = '=';
const CONDITION = /^(.*?)(?:(!=|<=|>=|=|<|>)(.*))?$/s;
const RELATIVE_SUFFIX = ' $item';
const OPERATORS = {
  '=': 'is',
  '!=': 'is not',
  '<': 'is below',
  '<=': 'is at most',
  '>': 'is above',
  '>=': 'is at least',
  '= $item': 'is the same as the product in view',
  '!= $item': 'differs from the product in view',
  '< $item': 'is below the product in view',
  '> $item': 'is above the product in view',
};
const BOOST_FACTORS = {
  '4': 'Far up (×4)',
  '2': 'Up (×2)',
  '1.25': 'Slightly up (×1.25)',
  '0.5': 'Down (×0.5)',
  '0.25': 'Far down (×0.25)',
};

/** Sample values, by the name that a condition can test. */
export type AttributeValues = Map<string, Set<string>>;

/** Collects attribute names and values from the first page of the catalog. */
export async function fetchAttributeValues(): Promise<AttributeValues> {
  const { items } = await api.export({ kind: 'items' });
  const valuesByName: AttributeValues = new Map([['category', new Set()]]);
  for (const { categories = [], attributes } of items) {
    for (const [name, values] of Object.entries({ category: categories, ...attributes })) {
      const samples = valuesByName.get(name) ?? new Set();
      for (const value of [values].flat()) if (samples.size < MAX_SUGGESTION_COUNT) samples.add(String(value));
      valuesByName.set(name, samples);
    }
  }
  return valuesByName;
}

/** Whether a filter or a boost still lacks its attribute name or its value. */
export function isIncomplete(condition: string): boolean {
  const [, name, operator, operand] = CONDITION.exec(condition) ?? [];
  return /^([\d.]+:)?$/.test(name) || (operator !== undefined && operand.trim() === '');
}

interface ConditionProps {
  condition: string;
  attributes: AttributeValues;
  operators?: Record<string, string>;
  onChange(condition: string): void;
}

function ConditionFields({ condition, attributes, operators = OPERATORS, onChange }: ConditionProps): JSX.Element {
  const [, name, symbol = '', operand = ''] = CONDITION.exec(condition) ?? [];
  const isRelative = operand === `$item.${name}` && Object.hasOwn(operators, symbol + RELATIVE_SUFFIX);
  const operator = isRelative ? symbol + RELATIVE_SUFFIX : symbol;
  const value = isRelative ? '' : operand;
  const [isCustomName, setIsCustomName] = useState(false);
  const updateCondition = (newName: string, newOperator: string, newValue: string): void =>
    onChange(
      newOperator.endsWith(RELATIVE_SUFFIX)
        ? `${newName}${newOperator.replace(RELATIVE_SUFFIX, '')}$item.${newName}`
        : newName + newOperator + (newOperator && newValue),
    );
  const selectName = (selected: string): void => {
    setIsCustomName(selected === CUSTOM_NAME);
    updateCondition(selected === CUSTOM_NAME ? '' : selected, operator, '');
  };
  const names = Object.fromEntries([...attributes.keys()].map((key) => [key, key]));
  const suggestions = [...(attributes.get(name) ?? [])].sort(new Intl.Collator('en', { numeric: true }).compare);
  return (
    <>
      {isCustomName || name === '' ? (
        <InputField
          label="Attribute"
          required
          value={name}
          onInput={(text) => {
            setIsCustomName(true);
            updateCondition(text, operator, value);
          }}
        />
      ) : (
        <Select
          label="Attribute"
          choices={{ ...names, [CUSTOM_NAME]: 'Another…' }}
          value={name}
          onChange={selectName}
        />
      )}
      <Select
        label="Comparison"
        class={isRelative || !operator ? 'field wide' : 'field'}
        choices={operators}
        value={operator}
        onChange={(selected) => updateCondition(name, selected, value)}
      />
      {operator && !isRelative && (
        <InputField
          label="Value"
          required
          value={value}
          suggestions={suggestions}
          onInput={(text) => updateCondition(name, operator, text)}
        />
      )}
    </>
  );
}

interface ConditionListProps {
  conditions: string[];
  attributes: AttributeValues;
  onChange(conditions: string[]): void;
}

export function FilterList(props: ConditionListProps & { noun: string; minRowCount?: number }): JSX.Element {
  const { noun, conditions, attributes, minRowCount, onChange } = props;
  return (
    <>
      <RowList noun={noun} rows={conditions} minRowCount={minRowCount} onChange={onChange}>
        {(condition, update) => <ConditionFields condition={condition} attributes={attributes} onChange={update} />}
      </RowList>
      <AddButton label={`Add a ${noun.toLowerCase()}`} onClick={() => onChange([...conditions, 'category='])} />
    </>
  );
}

export function BoostList({ conditions, attributes, onChange }: ConditionListProps): JSX.Element {
  return (
    <>
      <RowList noun="Boost" rows={conditions} onChange={onChange}>
        {(boost, update) => {
          const [, factor, condition] = /^([^:]*):?(.*)$/s.exec(boost) ?? [];
          return (
            <>
              <Select
                label="Move"
                choices={BOOST_FACTORS}
                value={factor}
                onChange={(value) => update(`${value}:${condition}`)}
              />
              <ConditionFields
                condition={condition}
                attributes={attributes}
                operators={{ ...OPERATORS, '': 'in proportion to its value' }}
                onChange={(value) => update(`${factor}:${value}`)}
              />
            </>
          );
        }}
      </RowList>
      <AddButton label="Add a boost" onClick={() => onChange([...conditions, '2:category='])} />
    </>
  );
}
