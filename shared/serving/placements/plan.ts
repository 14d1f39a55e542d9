import * as z from 'zod/mini';
import { InputError } from '../../domain/errors.ts';
import { DEFAULT_LENGTH } from '../../domain/list-queries.ts';
import type { PageContext } from '../../domain/placements/page-query.ts';
import { isActiveAt, type ListDefinition } from '../../domain/placements/placement.ts';
import type { Restriction } from '../catalog-view.ts';
import { refersToItem } from '../conditions.ts';
import { applyListDefaults, LIST_TYPES, type ListType, type ListTypeName } from '../list-types.ts';
import type { PipelineQuery } from '../pipeline.ts';

/** The types whose order is their meaning, or the caller's choice, and which therefore do not rotate by default. */
const UNROTATED_TYPES = ['recently-viewed', 'rerank'];

/** A list definition, resolved for one request. Only the pins and promotions that apply to it remain. */
export interface ListPlan extends Required<Pick<ListDefinition, 'pins' | 'promotions' | 'rotation'>> {
  type: ListTypeName;
  query: PipelineQuery & { n: number; exclude: string[]; items?: string[] };
  /** The request's own conditions, which hold for pins too. */
  restriction: Restriction;
  explorationShare: number;
  /** The new items that exploration may add. Absent for a list that keeps to its own candidates. */
  newItemRestriction?: Restriction;
}

/** Throws `InputError` if the request lacks what the list needs, such as an item in view. */
export function createPlan(definition: ListDefinition, page: PageContext & { at: number }): ListPlan {
  const { parameters = {}, pins = [], promotions = [] } = definition;
  const { user, item: items = [], candidate, at } = page;
  const isAnonymous = user === undefined && items.length === 0;
  const type = (isAnonymous && definition.type === 'recommendations' ? 'popular' : definition.type) as ListTypeName;
  const listType = LIST_TYPES[type] as unknown as ListType<z.ZodMiniObject>;
  const { schema, hasSession, hasCallerCandidates } = listType;
  const isRequired = (name: string): boolean =>
    name in schema.shape && !z.safeParse(schema.shape[name], undefined).success;
  const inputs = { user, item: items.at(-1), items: candidate };
  for (const [name, value] of Object.entries(inputs)) {
    if (value !== undefined || !isRequired(name)) continue;
    const parameter = name === 'items' ? 'candidate' : name;
    throw new InputError(`${parameter} is required by a placement of type ${type}`, parameter);
  }
  const takesItemList = schema.shape.item !== undefined && z.safeParse(schema.shape.item, items).success;
  const isApplicable = (condition: string): boolean => items.length > 0 || !refersToItem(condition);
  const n = page.n ?? parameters.n ?? (hasCallerCandidates ? (candidate?.length ?? 0) : DEFAULT_LENGTH);
  const acceptsNewItems = !hasCallerCandidates && applyListDefaults(listType as ListType, parameters).fill !== false;
  return {
    type,
    query: {
      ...parameters,
      ...inputs,
      ...(takesItemList && { item: items }),
      n,
      at,
      boost: parameters.boost?.filter(isApplicable),
      exclude: [...(parameters.exclude ?? []), ...(page.exclude ?? []), ...(hasSession ? [] : items)],
    },
    restriction: { filter: page.filter, category: page.category },
    pins: pins
      .filter((pin) => isActiveAt(pin, at) && pin.position <= n)
      .filter((pin) => !hasCallerCandidates || candidate?.includes(pin.item)),
    promotions: promotions.filter((promotion) => isActiveAt(promotion, at) && promotion.filter.every(isApplicable)),
    rotation: definition.rotation ?? !UNROTATED_TYPES.includes(type),
    explorationShare: definition.exploration?.share ?? 0,
    newItemRestriction: acceptsNewItems ? { filter: isRequired('item') ? ['category=$item.category'] : [] } : undefined,
  };
}
