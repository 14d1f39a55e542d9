import type * as z from 'zod/mini';
import { parseJsonExactly } from '../domain/catalog/exact-json.ts';
import { InputError } from '../domain/errors.ts';
import { checkBodySize } from './payload-limits.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Parses the JSON of the input `field`, or throws an InputError that names it. */
export function parseJson(json: Uint8Array | string, field: string): unknown {
  try {
    return parseJsonExactly(typeof json === 'string' ? json : utf8.decode(json));
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${field} must be JSON in UTF-8: ${(error as Error).message}`, field);
  }
}

export function parseBody(body: Uint8Array): unknown {
  if (body.length === 0) return {};
  checkBodySize(body.length);
  return parseJson(body, 'body');
}

function getSchemaType(schema: z.core.$ZodType): string {
  const { def } = schema._zod;
  return def.type === 'optional' ? getSchemaType((def as z.core.$ZodOptionalDef).innerType) : def.type;
}

function coerceParameter(text: string, type: string): unknown {
  if (type === 'number' && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (type === 'boolean' && (text === 'true' || text === 'false')) return text === 'true';
  return text;
}

/** Converts each parameter to the type that the schema declares for it. A repeated parameter is an array. */
export function parseQuery(query: URLSearchParams, { shape }: z.ZodMiniObject): unknown {
  const values: Record<string, unknown> = {};
  for (const [name, text] of query) {
    if (!Object.hasOwn(shape, name)) {
      const knownNames = Object.keys(shape).join(', ') || 'none';
      throw new InputError(
        `${name.slice(0, 60)} is not a parameter of this route, which takes: ${knownNames}`,
        name.slice(0, 60),
      );
    }
    const type = getSchemaType(shape[name]);
    if (type === 'array') values[name] = [...((values[name] ?? []) as string[]), text];
    else if (name in values) throw new InputError(`${name} may be given only once`, name);
    else values[name] = coerceParameter(text, type);
  }
  return values;
}
