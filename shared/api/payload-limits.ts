import { LIMITS } from '../domain/limits.ts';
import { HttpError } from './http.ts';

/** Lambda's limit on the JSON of a synchronous event or result, less room for the fields around the body. */
const MAX_ESCAPED_BODY_BYTES = 6 * 2 ** 20 - 32 * 2 ** 10;
/** A control character becomes `\u0000`. */
const MAX_ESCAPED_BYTES_PER_CHARACTER = 6;

const ADVICE = {
  request: 'send it in several requests',
  response: 'request fewer items, with a smaller n or fewer ids',
};

/** Throws a 413 if `byteCount` exceeds the limit on a request's body. */
export function checkBodySize(byteCount: number): void {
  if (byteCount > LIMITS.bodyBytes) {
    throw new HttpError(413, `The body is over ${LIMITS.bodyBytes} bytes: ${ADVICE.request}`);
  }
}

/** Throws a 413 if `body` would exceed Lambda's payload limit, where it travels as a JSON string. */
export function checkPayloadSize(direction: keyof typeof ADVICE, body: string): void {
  if (body.length * MAX_ESCAPED_BYTES_PER_CHARACTER < MAX_ESCAPED_BODY_BYTES) return;
  const byteCount = Buffer.byteLength(JSON.stringify(body));
  if (byteCount <= MAX_ESCAPED_BODY_BYTES) return;
  throw new HttpError(
    413,
    `The ${direction} body is ${byteCount} bytes once escaped for Lambda, over the limit of ${MAX_ESCAPED_BODY_BYTES}: ${ADVICE[direction]}`,
  );
}
