/** The subset of JSON Schema that the OpenAPI document uses. */
export interface Schema {
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema | false;
  prefixItems?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

interface Body {
  content?: Record<string, { schema: Schema }>;
}

export interface Field {
  name: string;
  required: boolean;
  description?: string;
  schema: Schema;
}

export interface Operation {
  method: string;
  path: string;
  operationId: string;
  summary: string;
  tags: string[];
  parameters?: Field[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

export function getBodySchema(body: Body | undefined): Schema | undefined {
  return body?.content?.['application/json']?.schema;
}

/** Lists the scalar fields of `schema`. A field of an array's elements is named as in `events[].item`. */
export function listFields({ properties = {}, required = [] }: Schema, prefix = ''): Field[] {
  return Object.entries(properties).flatMap(([name, schema]) =>
    typeof schema.items === 'object' && schema.items.properties
      ? listFields(schema.items, `${prefix}${name}[].`)
      : { name: prefix + name, required: required.includes(name), schema },
  );
}

/** Formats `schema` in TypeScript type syntax. */
export function formatSchema(schema: Schema, indent = ''): string {
  const { type = 'any', anyOf, items, prefixItems, properties, additionalProperties, required = [] } = schema;
  const literals = schema.enum ?? ('const' in schema ? [schema.const] : undefined);
  if (literals) return literals.map((value) => JSON.stringify(value)).join(' | ');
  if (anyOf) return anyOf.map((option) => formatSchema(option, indent)).join(' | ');
  if (prefixItems) return `[${prefixItems.map((element) => formatSchema(element)).join(', ')}]`;
  if (items) {
    const elementType = formatSchema(items, indent);
    return !items.properties && elementType.includes('|') ? `(${elementType})[]` : `${elementType}[]`;
  }
  if (properties) {
    const fieldIndent = `${indent}  `;
    const fields = Object.entries(properties).map(
      ([name, field]) =>
        `${fieldIndent}${name}${required.includes(name) ? '' : '?'}: ${formatSchema(field, fieldIndent)}\n`,
    );
    return `{\n${fields.join('')}${indent}}`;
  }
  return typeof additionalProperties === 'object'
    ? `{ [name]: ${formatSchema(additionalProperties, indent)} }`
    : [type].flat().join(' | ');
}
