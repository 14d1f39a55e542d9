import * as z from 'zod/mini';
import packageJson from '../../package.json' with { type: 'json' };
import { hasBody } from './endpoint.ts';
import { problemSchema } from './problem.ts';
import type { Route } from './route.ts';

function convertToJsonSchema(schema: z.ZodMiniType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...jsonSchema } = z.toJSONSchema(schema, { io: 'input' });
  return jsonSchema;
}

function describeInput(route: Route): object {
  const schema = convertToJsonSchema(route.request);
  const properties = Object.entries(schema.properties ?? {});
  if (properties.length === 0) return {};
  if (hasBody(route)) return { requestBody: { required: true, content: { 'application/json': { schema } } } };
  return {
    parameters: properties.map(([name, property]) => ({
      name,
      in: 'query',
      required: schema.required?.includes(name) ?? false,
      description: route.parameters?.[name],
      schema: property,
    })),
  };
}

function describeOperation(operationId: string, route: Route): object {
  const { grant, description, response, status = 200 } = route;
  return {
    operationId,
    summary: description,
    tags: [grant],
    security: [{ [grant === 'me' ? 'jwt' : 'iam']: [] }],
    ...describeInput(route),
    responses: {
      [status]: { description: 'Success', content: { 'application/json': { schema: convertToJsonSchema(response) } } },
      default: { $ref: '#/components/responses/problem' },
    },
  };
}

/** Builds the OpenAPI 3.1 document of `routes`, whose keys become the operation ids. */
export function buildOpenApiDocument(routes: Record<string, Route>): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, route] of Object.entries(routes)) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: describeOperation(name, route) };
  }
  const problem = {
    description: 'What failed, and how to correct it. Retry a 429 or a 503 with backoff',
    content: { 'application/problem+json': { schema: convertToJsonSchema(problemSchema) } },
  };
  const iam = { type: 'apiKey', in: 'header', name: 'Authorization', description: 'AWS SigV4, service execute-api' };
  const { name: title, version } = packageJson;
  return {
    openapi: '3.1.0',
    info: { title, version, description: "A route's tag is the grant that it needs." },
    paths,
    components: {
      responses: { problem },
      securitySchemes: { iam, jwt: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' } },
    },
  };
}
