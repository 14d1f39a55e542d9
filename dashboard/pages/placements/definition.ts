import { DEFAULT_LENGTH } from '../../../shared/domain/list-queries.ts';
import {
  type ListDefinition,
  omitServiceFields,
  type Placement,
  toCanonicalJson,
  type Variant,
} from '../../../shared/domain/placements/placement.ts';

export interface DefinitionProps {
  definition: ListDefinition;
  onChange(definition: ListDefinition): void;
}

interface ListTypeInfo {
  name: string;
  description: string;
  /** The input without which the list is empty. */
  requires?: 'user' | 'item';
}

const LIST_TYPE_INFO: Record<string, ListTypeInfo> = {
  recommendations: {
    name: 'Recommended for you',
    description: 'Chosen from what each shopper viewed and bought. New visitors get popular products.',
  },
  'similar-items': { name: 'Similar products', description: 'Alternatives to the product in view.', requires: 'item' },
  'bought-together': {
    name: 'Bought together',
    description: 'What goes with the product in view, or with the cart.',
    requires: 'item',
  },
  popular: { name: 'Popular', description: 'What most shoppers like.' },
  trending: { name: 'Trending', description: 'What rose most in the last days.' },
  'new-arrivals': { name: 'New arrivals', description: 'The newest products in the catalog.' },
  'buy-again': { name: 'Buy again', description: 'What the shopper bought and may need again.', requires: 'user' },
  'recently-viewed': { name: 'Recently viewed', description: 'What the shopper opened last.', requires: 'user' },
  rerank: {
    name: 'Your own list, reordered',
    description: 'Products that your page supplies, best first for each shopper.',
  },
};

export const LIST_TYPE_NAMES = Object.fromEntries(
  Object.entries(LIST_TYPE_INFO).map(([type, { name }]) => [type, name]),
);

export function getListTypeInfo(type: string): ListTypeInfo {
  return LIST_TYPE_INFO[type] ?? { name: type, description: '' };
}

/** The values by which a variant cancels a setting of its placement, since omitting the key would inherit it. */
const NEUTRAL_FIELDS = { pins: [], promotions: [], rotation: true, exploration: { share: 0 } };
const NEUTRAL_PARAMETERS = { filter: [], boost: [], n: DEFAULT_LENGTH };

export function isEqual(first: unknown, second: unknown): boolean {
  return toCanonicalJson(first) === toCanonicalJson(second);
}

/** Whether the list type `type` takes the parameter `name`. */
export function acceptsParameter(type: string, name: string): boolean {
  if (name === 'method') return type === 'recommendations';
  if (name === 'days' || name === 'type') return type === 'popular';
  return type !== 'rerank' || (name !== 'excludeSeen' && name !== 'maxPerCategory');
}

/** Sets `type`, and drops the parameters that it does not take. */
export function setListType(definition: ListDefinition, type: string): ListDefinition {
  const parameters = Object.entries(definition.parameters ?? {}).filter(([name]) => acceptsParameter(type, name));
  return { ...definition, type, parameters: Object.fromEntries(parameters) };
}

/** Returns what the variant at `variantIndex` shows, or the placement's own list if there is no such variant. */
export function getDefinition({ id, revision, experiment, ...base }: Placement, variantIndex: number): ListDefinition {
  const variant = experiment?.variants[variantIndex];
  if (!variant) return base;
  const { id: _id, weight: _weight, type = base.type, parameters, ...overrides } = variant;
  const inherited = setListType(base, type);
  return { ...inherited, ...overrides, parameters: { ...inherited.parameters, ...parameters } };
}

function findOverrides(base: object, edited: object, neutral: Record<string, unknown>): object {
  const baseValues: Record<string, unknown> = { ...base };
  const entries = Object.entries({ ...neutral, ...edited }).map(
    ([key, value]) => [key, value ?? neutral[key]] as const,
  );
  return Object.fromEntries(entries.filter(([key, value]) => !isEqual(value, baseValues[key] ?? neutral[key])));
}

/** The inverse of `getDefinition`. A variant stores only what differs from its placement. */
export function setDefinition(placement: Placement, variantIndex: number, definition: ListDefinition): Placement {
  const { id, revision, experiment } = placement;
  const variant = experiment?.variants[variantIndex];
  if (!experiment || !variant) return { id, revision, ...definition, experiment };
  const { parameters = {}, ...fields } = definition;
  const parameterOverrides = findOverrides(placement.parameters ?? {}, parameters, NEUTRAL_PARAMETERS);
  const updated: Variant = {
    id: variant.id,
    weight: variant.weight,
    ...findOverrides(placement, fields, NEUTRAL_FIELDS),
    ...(Object.keys(parameterOverrides).length > 0 && { parameters: { ...parameterOverrides } }),
  };
  return { ...placement, experiment: { ...experiment, variants: experiment.variants.with(variantIndex, updated) } };
}

const FIELD_LABELS: Record<string, string> = {
  type: 'kind of list',
  n: 'number of products',
  filter: 'filters',
  boost: 'boosts',
  excludeSeen: 'products left out',
  maxPerCategory: 'limit per category',
  fill: 'filling up',
};

/** Returns the labels of the fields and parameters that differ between `before` and `after`. */
export function listChanges(before: ListDefinition, after: ListDefinition): string[] {
  const [beforeValues, afterValues] = [before, after].map((definition) => {
    const { parameters, ...fields } = omitServiceFields({ id: '', ...definition });
    const values = { ...fields, ...parameters, type: [fields.type, parameters?.type] };
    return findOverrides({}, values, { ...NEUTRAL_FIELDS, ...NEUTRAL_PARAMETERS }) as Record<string, unknown>;
  });
  return Object.keys({ ...beforeValues, ...afterValues })
    .filter((key) => !isEqual(beforeValues[key], afterValues[key]))
    .map((key) => FIELD_LABELS[key] ?? key);
}

/** Describes the variant at `variantIndex` by how it differs from its placement. */
export function describeVariant(placement: Placement, variantIndex: number): string {
  const definition = getDefinition(placement, variantIndex);
  const changes = listChanges(setListType(getDefinition(placement, -1), definition.type), definition);
  const { name } = getListTypeInfo(definition.type);
  return changes.length > 0 ? `${name}, with its own ${changes.join(', ')}` : name;
}
