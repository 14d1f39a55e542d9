import { InputError, quote } from '../../domain/errors.ts';
import type { ListDefinition, Placement, Variant } from '../../domain/placements/placement.ts';
import { LIST_TYPES, type ListTypeName } from '../list-types.ts';

/** The parameters that each request supplies, and that a placement therefore cannot set. */
const REQUEST_PARAMETERS = ['user', 'item', 'items', 'at', 'cursor'];

/** Returns the names of the parameters that a placement of `type` may set; none for an unknown type. */
export function getParameterNames(type: string): string[] {
  if (!Object.hasOwn(LIST_TYPES, type)) return [];
  const names = Object.keys(LIST_TYPES[type as ListTypeName].schema.shape);
  // The length of a reranked list is applied after the pipeline.
  return [...new Set(['n', ...names])].filter((name) => !REQUEST_PARAMETERS.includes(name));
}

/**
 * Returns the list that `variant` defines. Its fields replace the placement's, except that `parameters` merge key by
 * key, and inherited parameters that the variant's type does not take are dropped.
 */
export function applyVariant(placement: Placement, variant?: Variant): ListDefinition {
  const { id: _id, revision: _revision, experiment: _experiment, ...definition } = placement;
  if (!variant) return definition;
  const { id: _variantId, weight: _weight, type = placement.type, ...overrides } = variant;
  const names = getParameterNames(type);
  const inherited = Object.entries(placement.parameters ?? {}).filter(([name]) => names.includes(name));
  const parameters = { ...Object.fromEntries(inherited), ...variant.parameters };
  return { ...definition, ...overrides, type, parameters };
}

/** Throws `InputError` if the placement's experiment has no variant `variantId`. */
export function getVariant({ id, experiment }: Placement, variantId: string): Variant {
  const variant = experiment?.variants.find((candidate) => candidate.id === variantId);
  if (!variant) throw new InputError(`variant ${quote(variantId)} is not in placement ${quote(id)}`, 'variant');
  return variant;
}
