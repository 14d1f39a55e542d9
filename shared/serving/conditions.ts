import { createCategoryMatcher } from '../domain/catalog/category.ts';
import { InputError, quote } from '../domain/errors.ts';
import { DAY_MS, LIMITS } from '../domain/limits.ts';
import { createTextLookup, type Lookup } from './attribute-index.ts';
import {
  getCategories,
  getLargestNumber,
  getValues,
  isTime,
  type Scalar,
  toNumber,
  toTime,
  type Variant,
} from './attribute-values.ts';

/** A predicate on variants. */
export interface VariantTest {
  /** Equal keys imply equal results. */
  key: string;
  test(variant: Variant): boolean;
  /** One of these finds an item of every variant that passes. Absent if no index applies. */
  lookups?: Lookup[];
}

/** A parsed `name operator operand` expression. */
export interface Condition extends VariantTest {
  name: string;
  operator: string;
  operand: string;
}

interface ValueMatcher {
  matches(value: Scalar): boolean;
  /** One of these finds every value that matches. */
  lookups: Lookup[];
}

/** A factor, and the items that it applies to. A proportional boost has an empty operator and operand. */
export interface Boost extends Condition {
  factor: number;
  /** From 0, for no effect, to 1, for the whole factor. It is 0 unless the variant passes `test`. */
  getStrength(variant: Variant): number;
  /** Only on a proportional boost. Returns a requirement whose `residualFactor` is at most about `maxFactor`. */
  createThreshold?(maxFactor: number): BoostRequirement;
}

/** A test that a candidate must pass to get more than `residualFactor` from a boost. */
export interface BoostRequirement extends VariantTest {
  residualFactor: number;
}

/** What a condition may refer to besides the item that it tests. */
export interface ConditionScope {
  /** The variants of the item that `$item.NAME` refers to. */
  itemInView?: Variant[];
  /** Returns the catalog's largest value of a numeric attribute. */
  getMaxValue?(name: string): number;
}

const CONDITION = /^(.+?)(!=|<=|>=|=|<|>)(.*)$/s;
const ATTRIBUTE_NAME = /^[^=<>]+$/;
const ITEM_PREFIX = '$item.';
const ISO_DATE = /^\d{4}-?\d\d-?\d\d$/;
/** A threshold is rounded down to one of this many steps for each doubling, so that requests share cached selections. */
const THRESHOLD_STEPS = 16;
/** Covers the rounding errors in a computed factor. */
const ROUNDING_MARGIN = 1 + 1e-12;
const COMPARATORS: Record<string, (value: number, bound: number) => boolean> = {
  '<': (value, bound) => value < bound,
  '<=': (value, bound) => value <= bound,
  '>': (value, bound) => value > bound,
  '>=': (value, bound) => value >= bound,
};

/** Returns the lookup of the keys that stand in the relation `operator` to `bound`, once they are rounded. */
function createRangeLookup(
  name: string,
  type: Lookup['type'],
  operator: string,
  bound: number,
  round = (key: number): number => key,
): Lookup {
  function compare(key: number): number {
    const value = round(key);
    if (!Object.hasOwn(COMPARATORS, operator)) return value - bound;
    return COMPARATORS[operator](value, bound) ? 0 : operator.startsWith('<') ? 1 : -1;
  }
  return { name, type, compare };
}

function createValueMatcher(name: string, operator: string, operand: string): ValueMatcher | undefined {
  const type = isTime(name, operand) ? 'time' : 'number';
  // An operand without a time of day stands for the whole UTC day.
  const round = type === 'time' && ISO_DATE.test(operand) ? (time: number) => Math.floor(time / DAY_MS) : Number;
  const convert = (value: Scalar): number => (type === 'time' ? round(toTime(name, value)) : toNumber(value));
  // A bare year would otherwise be parsed as epoch seconds.
  const bound = name === 'createdAt' && /^\d{4}$/.test(operand) ? Number.NaN : convert(operand);
  const rangeLookups = Number.isNaN(bound) ? [] : [createRangeLookup(name, type, operator, bound, round)];
  if (Object.hasOwn(COMPARATORS, operator)) {
    if (Number.isNaN(bound)) return undefined;
    return { matches: (value) => COMPARATORS[operator](convert(value), bound), lookups: rangeLookups };
  }
  if (type === 'time') {
    return {
      matches: (value) => String(value) === operand || convert(value) === bound,
      lookups: [createTextLookup(name, operand), ...rangeLookups],
    };
  }
  const matchesText = name === 'category' ? createCategoryMatcher(operand) : (text: string) => text === operand;
  const texts = new Set(Number.isNaN(bound) ? [operand] : [operand, String(bound)]);
  return {
    matches: (value) => value === bound || matchesText(String(value)),
    lookups: Array.from(texts, (text) => createTextLookup(name, text)),
  };
}

/** Matches against the values of the item in view: `=` needs any of them, and a comparison needs all. */
function createReferenceMatcher(name: string, operator: string, operands: string[]): ValueMatcher {
  const matchers = operands.flatMap((operand) => createValueMatcher(name, operator, operand) ?? []);
  if (!Object.hasOwn(COMPARATORS, operator)) {
    return {
      matches: (value) => matchers.some(({ matches }) => matches(value)),
      lookups: matchers.flatMap(({ lookups }) => lookups),
    };
  }
  return {
    matches: (value) => matchers.length > 0 && matchers.every(({ matches }) => matches(value)),
    lookups: matchers.at(0)?.lookups ?? [],
  };
}

/** Whether a filter or a boost needs an item in view. */
export function refersToItem(text: string): boolean {
  return CONDITION.exec(text)?.[3].trim().startsWith(ITEM_PREFIX) ?? false;
}

/** Parses a filter such as `price<20` or `brand=$item.brand`. Throws an `InputError` for `field` if it is invalid. */
export function parseFilter(text: string, { itemInView }: ConditionScope = {}, field = 'filter'): Condition {
  const match = CONDITION.exec(text);
  if (!match) {
    throw new InputError(`${field} needs a condition such as brand=Acme or price<20, not ${quote(text)}`, field);
  }
  const [name, operator, operand] = [match[1].trim(), match[2], match[3].trim()];
  let operands = [operand];
  let matcher = createValueMatcher(name, operator, operand);
  if (operand.startsWith(ITEM_PREFIX)) {
    const referenceName = operand.slice(ITEM_PREFIX.length);
    if (!referenceName) throw new InputError(`${field} ${quote(text)} needs a name after ${ITEM_PREFIX}`, field);
    if (!itemInView)
      throw new InputError(`${field} ${quote(text)} needs an item in view: add the item parameter`, field);
    operands = [...new Set(itemInView.flatMap((variant) => getValues(variant, referenceName)).map(String))];
    matcher = createReferenceMatcher(name, operator, operands);
  }
  if (!matcher) {
    throw new InputError(
      `${field} ${quote(text)} needs ${name === 'createdAt' ? '' : 'a number or '}a date such as 2027-01-31 after ${operator}`,
      field,
    );
  }
  const { matches, lookups } = matcher;
  // An id that has no entry is in no index, so only a lookup that names it finds it.
  const isIndexed = operator !== '!=' && (name !== 'id' || lookups.every(({ id }) => id !== undefined));
  return {
    name,
    operator,
    operand,
    key: JSON.stringify([name, operator, operands]),
    test: (variant) => getValues(variant, name).some(matches) !== (operator === '!='),
    lookups: isIndexed ? lookups : undefined,
  };
}

function createCategoryTest(category: string): VariantTest {
  const matches = createCategoryMatcher(category);
  return {
    key: JSON.stringify(category),
    test: (variant) => getCategories(variant).some(matches),
    lookups: [createTextLookup('category', category)],
  };
}

/** Returns the disjunction of `tests`. */
export function joinTests(tests: VariantTest[]): VariantTest {
  return {
    key: `[${tests.map(({ key }) => key)}]`,
    test: (variant) => tests.some(({ test }) => test(variant)),
    lookups: tests.every(({ lookups }) => lookups) ? tests.flatMap(({ lookups = [] }) => lookups) : undefined,
  };
}

/** Returns the clauses that must all hold. Several `name=value` on one name mean any of them, as `categories` do. */
export function toClauses(filters: Condition[], categories: string[]): VariantTest[] {
  const groups = Map.groupBy(filters, ({ name, operator }, index) => (operator === '=' ? name : index));
  return [...groups.values(), categories.map(createCategoryTest)].filter(({ length }) => length > 0).map(joinTests);
}

/**
 * Parses a boost such as `2:brand=Acme`, or a proportional one such as `2:margin`, whose factor is 1 at a value of 0
 * and rises linearly to 2 at the catalog's largest value. Throws an `InputError` for `field` if it is invalid.
 */
export function parseBoost(text: string, scope: ConditionScope = {}, field = 'boost'): Boost {
  const colonIndex = text.indexOf(':');
  const factor = colonIndex < 0 ? Number.NaN : toNumber(text.slice(0, colonIndex));
  const maxFactor = LIMITS.boostFactor;
  if (!(factor >= 1 / maxFactor && factor <= maxFactor)) {
    const expected = `a factor from ${1 / maxFactor} to ${maxFactor} and a condition, such as 2:brand=Acme`;
    throw new InputError(`${field} needs ${expected}, not ${quote(text)}`, field);
  }
  const subject = text.slice(colonIndex + 1).trim();
  if (!ATTRIBUTE_NAME.test(subject)) {
    const condition = parseFilter(subject, scope, field);
    return { ...condition, factor, getStrength: (variant) => Number(condition.test(variant)) };
  }
  const maxValue = scope.getMaxValue?.(subject) ?? 0;
  const getStrength = (variant: Variant): number => (maxValue > 0 ? getLargestNumber(variant, subject) / maxValue : 0);
  const createMinimumTest = (minValue: number): VariantTest => ({
    key: JSON.stringify([subject, minValue]),
    test: (variant) => getLargestNumber(variant, subject) > minValue,
    lookups: subject === 'id' ? undefined : [createRangeLookup(subject, 'number', '>', minValue)],
  });
  function createThreshold(maxResidualFactor: number): BoostRequirement {
    const exactValue = (maxValue * (maxResidualFactor - 1)) / (factor - 1);
    const minValue = 2 ** (Math.floor(THRESHOLD_STEPS * Math.log2(exactValue)) / THRESHOLD_STEPS);
    const residualFactor = minValue > 0 ? (1 + ((factor - 1) * minValue) / maxValue) * ROUNDING_MARGIN : 1;
    return { ...createMinimumTest(minValue), residualFactor };
  }
  return {
    name: subject,
    operator: '',
    operand: '',
    ...createMinimumTest(0),
    createThreshold,
    factor,
    getStrength,
  };
}
