import * as z from 'zod/mini';
import { convertEach } from '../../domain/convert-each.ts';
import { InputError, quote } from '../../domain/errors.ts';
import { DEFAULT_LENGTH } from '../../domain/list-queries.ts';
import {
  getInterval,
  isActiveAt,
  type ListDefinition,
  type Placement,
  type Schedule,
} from '../../domain/placements/placement.ts';
import { METHODS, type Settings } from '../../domain/settings.ts';
import { validate } from '../../domain/validate.ts';
import { type ConditionScope, parseBoost, parseFilter } from '../conditions.ts';
import { LIST_TYPES, type ListType, type ListTypeName } from '../list-types.ts';
import { applyVariant, getParameterNames } from './variants.ts';

/** Lets `$item.NAME` parse without a request. */
const EMPTY_SCOPE: ConditionScope = { itemInView: [] };
/** Allows for the rounding error of a sum of shares. */
const SHARE_TOLERANCE = 1e-9;

function createFieldError(field: string, problem: string): InputError {
  return new InputError(`${field} ${problem}`, field);
}

/** Runs `check`, and prepends `path` to the field of an `InputError`. */
export function checkNested(path: string, check: () => unknown): void {
  try {
    check();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${path}.${error.message}`, `${path}.${error.field}`);
  }
}

function checkConditions(filter: string[] = [], boost: string[] = []): void {
  for (const [index, text] of filter.entries()) parseFilter(text, EMPTY_SCOPE, `filter[${index}]`);
  for (const [index, text] of boost.entries()) parseBoost(text, EMPTY_SCOPE, `boost[${index}]`);
}

/**
 * Runs the list type's own validation. A method that is off is accepted, because the live model's settings, which
 * decide that, may differ from `settings`.
 */
function checkAgainstSettings({ type, parameters }: ListDefinition, settings: Settings): void {
  const listType = LIST_TYPES[type as ListTypeName] as unknown as ListType;
  listType.validate?.({ ...parameters, user: '' }, { ...settings, methods: [...METHODS] });
}

function checkParameters({ type, parameters = {} }: ListDefinition): void {
  const names = getParameterNames(type);
  const unknownName = Object.keys(parameters).find((name) => !names.includes(name));
  if (unknownName !== undefined) {
    throw createFieldError(unknownName.slice(0, 60), `is not a parameter of ${type}, which takes: ${names.join(', ')}`);
  }
  validate(z.partial(z.looseObject(LIST_TYPES[type as ListTypeName].schema.shape)), parameters, 'parameters');
  checkConditions(parameters.filter, parameters.boost);
}

function checkSchedule(rule: Schedule): void {
  const [start, end] = getInterval(rule);
  if (end <= start) throw createFieldError('endsAt', `must be after startsAt, which is ${rule.startsAt}`);
}

/** Returns the other rules that apply when `rule` starts. Two intervals overlap only if one contains the other's start. */
function findConcurrentRules<Rule extends Schedule>(rule: Rule, rules: Rule[]): Rule[] {
  const [time] = getInterval(rule);
  return rules.filter((other) => other !== rule && isActiveAt(other, time));
}

function checkPins({ pins = [], parameters }: ListDefinition): void {
  const length = parameters?.n ?? DEFAULT_LENGTH;
  convertEach(pins, 'pins', checkSchedule);
  for (const [index, pin] of [...pins.entries()].reverse()) {
    if (pin.position > length) {
      throw createFieldError(`pins[${index}].position`, `must be at most the list's length n, which is ${length}`);
    }
    for (const field of ['position', 'item'] as const) {
      const [conflict] = findConcurrentRules(
        pin,
        pins.filter((other) => other[field] === pin[field]),
      );
      if (!conflict) continue;
      const problem = `is ${quote(pin[field])}, as is that of pins[${pins.indexOf(conflict)}], and their dates overlap`;
      throw createFieldError(`pins[${index}].${field}`, problem);
    }
  }
}

function checkPromotions({ promotions = [], exploration }: ListDefinition): void {
  convertEach(promotions, 'promotions', (promotion) => {
    checkSchedule(promotion);
    checkConditions(promotion.filter);
  });
  for (const [index, promotion] of [...promotions.entries()].reverse()) {
    const rules = [promotion, ...findConcurrentRules(promotion, promotions)];
    const totalShare = rules.reduce((sum, { share }) => sum + share, exploration?.share ?? 0);
    if (totalShare <= 1 + SHARE_TOLERANCE) continue;
    const problem = `brings the shares of concurrent promotions and exploration to ${totalShare.toFixed(2)}, above 1`;
    throw createFieldError(`promotions[${index}].share`, problem);
  }
}

function checkDefinition(definition: ListDefinition, settings?: Settings): void {
  if (!Object.hasOwn(LIST_TYPES, definition.type)) {
    throw createFieldError(
      'type',
      `must be one of ${Object.keys(LIST_TYPES).join(', ')}, not ${quote(definition.type)}`,
    );
  }
  checkNested('parameters', () => {
    checkParameters(definition);
    if (settings) checkAgainstSettings(definition, settings);
  });
  checkPins(definition);
  checkPromotions(definition);
}

/** Throws an `InputError`, which names the field, for a placement that matches its schema but cannot be served. */
export function checkPlacement(placement: Placement, settings?: Settings): void {
  checkDefinition(placement, settings);
  const variants = placement.experiment?.variants ?? [];
  convertEach(variants, 'experiment.variants', (variant) => {
    if (variants.find(({ id }) => id === variant.id) !== variant) {
      throw createFieldError('id', `must be unique, and ${quote(variant.id)} is repeated`);
    }
    checkDefinition(applyVariant(placement, variant), settings);
  });
}
