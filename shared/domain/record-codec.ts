/** Converts between a value in memory and its stored JSON form. */
export interface Codec<Value> {
  encode(value: Value): unknown;
  decode(stored: unknown): Value;
}

/** The stored name of every property, with a codec where the property is itself a record. */
export type StoredFields<Value> = {
  [Property in keyof Required<Value>]: string | [storedName: string, codec: Codec<NonNullable<Value[Property]>>];
};

/**
 * Creates a codec with explicit stored names, so that renaming a property does not change the stored format, and
 * adding one does not compile until it has a stored name. Undefined properties are omitted in both directions.
 */
export function createRecordCodec<Value extends object>(fields: StoredFields<Value>): Codec<Value> {
  const mappings = Object.entries(fields as Record<string, string | [string, Codec<unknown>]>).map(
    ([property, field]) => {
      const [storedName, codec] = typeof field === 'string' ? [field] : field;
      return { property, storedName, codec };
    },
  );
  function convert(source: unknown, direction: keyof Codec<Value>): Record<string, unknown> {
    const target: Record<string, unknown> = {};
    for (const { property, storedName, codec } of mappings) {
      const [from, to] = direction === 'encode' ? [property, storedName] : [storedName, property];
      const value = (source as Record<string, unknown>)[from];
      if (value !== undefined) target[to] = codec ? codec[direction](value) : value;
    }
    return target;
  }
  return { encode: (value) => convert(value, 'encode'), decode: (stored) => convert(stored, 'decode') as Value };
}

export function createArrayCodec<Element>({ encode, decode }: Codec<Element>): Codec<Element[]> {
  return { encode: (elements) => elements.map(encode), decode: (stored) => (stored as unknown[]).map(decode) };
}
