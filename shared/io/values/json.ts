/** A number beyond the safe integer range stays text, since a double would round it. */
export function parseNumberLiteral(literal: string): number | string {
  const value = Number(literal);
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && !/e/i.test(literal) ? literal : value;
}

function reviveNumber(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === 'number' && context?.source ? parseNumberLiteral(context.source) : value;
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text, /[:,[]\s*-?(\d{17}|9\d{15})|^\s*-?\d{16}/.test(text) ? reviveNumber : undefined);
  } catch {
    return undefined;
  }
}
