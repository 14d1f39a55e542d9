import { InputError } from '../errors.ts';

/** A double holds every decimal of up to 15 digits with an exponent of up to two, so other text needs no check. */
const LONG_NUMBER = /[\d.]{16}|\de[+-]?\d{3}/i;
const EXACT_FIELD_PATH = /(^|\.)(data|attributes)([.[]|$)/;
/** `%.17g`, a common way to print a double, gives this many significant digits. */
const MAX_DOUBLE_DIGITS = 17;

function getSignificantDigits(literal: string): string {
  const digits = literal.replace(/e.*|[-.]/gi, '');
  const startIndex = digits.search(/[1-9]/);
  let endIndex = digits.length;
  while (digits[endIndex - 1] === '0') endIndex--;
  return startIndex < 0 ? '' : digits.slice(startIndex, endIndex);
}

function isRounded(value: number, literal: string): boolean {
  if (!Number.isFinite(value)) return true;
  const digits = getSignificantDigits(literal);
  if (digits === getSignificantDigits(String(value))) return false;
  if (Number.isInteger(value) || digits.length > MAX_DOUBLE_DIGITS) return true;
  return digits !== getSignificantDigits(value.toPrecision(digits.length));
}

/** As `JSON.parse`, but throws an InputError for a number within `data` or `attributes` that a double would round. */
export function parseJsonExactly(text: string): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  // The reviver visits children first, so a rounded number's path is built up on the way to the root.
  const roundedPaths = new WeakMap<object, string>();
  return JSON.parse(text, function (this: object, key: string, value: unknown, context?: { source?: string }) {
    const isRoundedNumber = typeof value === 'number' && isRounded(value, context?.source ?? '');
    const childPath = isRoundedNumber ? '' : roundedPaths.get(value as object);
    if (childPath === undefined) return value;
    const path = (Array.isArray(this) ? `[${key}]` : `.${key.slice(0, 60)}`) + childPath;
    if (!roundedPaths.has(this) || EXACT_FIELD_PATH.test(path)) roundedPaths.set(this, path);
    if (key !== '' || !EXACT_FIELD_PATH.test(path)) return value;
    const field = path.replace(/^\.+/, '').slice(0, 200);
    throw new InputError(`${field} is a number that a 64-bit float would round: send it as a string`, field);
  });
}
