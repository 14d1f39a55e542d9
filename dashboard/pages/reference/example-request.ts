import { encodeRecommendationId } from '../../../shared/domain/recommendation-id.ts';
import { getBodySchema, type Operation, type Schema } from './schema.ts';

/** Placeholder ids, so that a pasted write or delete changes no real record. */
const EXAMPLE_VALUES: Record<string, string> = {
  user: 'example-user',
  friend: 'example-friend',
  from: 'example-visitor',
  into: 'example-user',
  order: 'example-order',
  type: 'view',
  title: 'Example item',
  placement: 'example-placement',
  experiment: 'example-experiment',
  variant: 'example-variant',
  recommendationId: encodeRecommendationId({ placement: 'example-placement' }),
};
/** Optional fields without which an example would be rejected or would have no effect. */
const INCLUDED_FIELDS = ['user', 'item', 'events', 'type', 'title'];

function buildExampleValue(name: string, schema: Schema, itemId: string): unknown {
  const { items, properties, required = [] } = schema;
  if (items) return [buildExampleValue(name, items, itemId)];
  if (!properties) return EXAMPLE_VALUES[name] ?? itemId;
  if (name === 'placement' || name === 'placements') return { id: EXAMPLE_VALUES.placement, type: 'popular' };
  return Object.fromEntries(
    Object.entries(properties)
      .filter(([field]) => required.includes(field) || INCLUDED_FIELDS.includes(field))
      .map(([field, fieldSchema]) => [field, buildExampleValue(field, fieldSchema, itemId)]),
  );
}

function quoteShellArgument(argument: string): string {
  return `'${argument.replaceAll("'", "'\\''")}'`;
}

export interface ExampleContext {
  baseUrl: string;
  /** Set for a deployed stack, whose requests need a SigV4 signature. */
  region?: string;
  /** An existing item, used in examples that only read. */
  itemId?: string;
}

export function buildCurlCommand(operation: Operation, { baseUrl, region, itemId }: ExampleContext): string {
  const { method, path, tags, parameters = [], requestBody } = operation;
  const exampleItemId = (method === 'get' && itemId) || 'example-item';
  const query = new URLSearchParams(
    parameters
      .filter(({ name, required }) => required || INCLUDED_FIELDS.includes(name))
      .map(({ name, schema }) => [name, String(buildExampleValue(name, schema, exampleItemId))]),
  ).toString();
  const methodOption = method === 'get' ? '' : `-X ${method.toUpperCase()} `;
  const lines = [`curl ${methodOption}${quoteShellArgument(`${baseUrl}${path}${query && `?${query}`}`)}`];
  if (tags.includes('me')) lines.push('-H "authorization: Bearer $JWT"');
  else if (region) {
    lines.push(
      `--aws-sigv4 "aws:amz:${region}:execute-api" --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY"`,
      '-H "x-amz-security-token: $AWS_SESSION_TOKEN"',
    );
  }
  const bodySchema = getBodySchema(requestBody);
  if (bodySchema) {
    const body = JSON.stringify(buildExampleValue('', bodySchema, exampleItemId));
    lines.push(`-H 'content-type: application/json'`, `-d ${quoteShellArgument(body)}`);
  }
  return lines.join(' \\\n  ');
}
