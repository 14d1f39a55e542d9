import { InputError, quote } from './errors.ts';
import { LIMITS } from './limits.ts';

const utf8 = new TextEncoder();
const NUL_OR_SURROGATE = /[\0\ud800-\udfff]/;

/** Whether `text` is at most `bytes` long in UTF-8. */
export function fitsBytes(text: string, bytes: number): boolean {
  return text.length * 3 <= bytes || (text.length <= bytes && utf8.encode(text).length <= bytes);
}

/** An id as text. A whole number is the same id as its digits. */
export function toId(value: unknown, field: string, maxBytes: number = LIMITS.idBytes): string {
  let reason: string;
  if (typeof value === 'string') {
    if (value === '') reason = 'must not be empty';
    else if (!fitsBytes(value, maxBytes)) reason = `must be at most ${maxBytes} bytes long`;
    else if (!NUL_OR_SURROGATE.test(value)) return value;
    else if (!value.isWellFormed()) reason = 'must be valid Unicode text';
    else if (value.includes('\0')) reason = 'must not contain a NUL character';
    else return value;
  } else if (typeof value === 'number') {
    if (Number.isSafeInteger(value)) return String(value);
    reason = 'is a number that JSON cannot hold exactly as an id: send it as a string';
  } else {
    reason = value === undefined ? 'is required' : `must be a string or a whole number, not ${quote(value)}`;
  }
  throw new InputError(`${field} ${reason}`, field);
}
