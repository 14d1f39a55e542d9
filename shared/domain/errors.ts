/** An error in input that the caller can correct. The message names the field and the fix, and is safe to show as it is. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
  readonly field?: string;

  constructor(message: string, field?: string) {
    super(message);
    this.field = field;
  }
}

/** Quotes a user's value for a message, truncated to 60 characters. */
export function quote(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'an object';
  const text = typeof value === 'string' ? JSON.stringify(value.slice(0, 60)) : String(value);
  return text.length > 60 ? `${text.slice(0, 57)}...` : text;
}
