import * as z from 'zod/mini';
import { parseJsonExactly } from '../../domain/catalog/exact-json.ts';
import { isJsonObject } from '../../domain/catalog/item.ts';
import { InputError } from '../../domain/errors.ts';
import { validate } from '../../domain/validate.ts';
import type { Runtime } from '../../services/runtime.ts';
import { createJsonResponse, type HttpResponse } from '../http.ts';
import { parseBody } from '../input.ts';
import { createProblemResponse, type Problem } from '../problem.ts';
import type { RouteHandler } from '../route.ts';
import { PERSONALIZE_ENDPOINTS } from './endpoints.ts';

type OperationName = keyof typeof PERSONALIZE_ENDPOINTS;

const EXCEPTIONS_BY_STATUS: Record<number, string> = {
  404: 'ResourceNotFoundException',
  409: 'ResourceInUseException',
  500: 'InternalServerException',
  503: 'ServiceUnavailableException',
};

/** Formats an error as the restJson1 protocol does: the SDK throws the class that the header names. */
function formatError(error: unknown): HttpResponse {
  const { status, detail }: Problem = JSON.parse(createProblemResponse(error).body);
  const response = createJsonResponse(status, { message: detail });
  response.headers['x-amzn-errortype'] = EXCEPTIONS_BY_STATUS[status] ?? 'InvalidInputException';
  return response;
}

/** Defines the route of one operation. `handle` returns the response's body, or nothing for an empty one. */
export function defineOperation<Input extends z.ZodMiniType>(
  name: OperationName,
  schema: Input,
  handle: (runtime: Runtime, input: z.output<Input>) => Promise<object | undefined>,
): RouteHandler {
  return {
    ...PERSONALIZE_ENDPOINTS[name],
    async respond({ runtime, request }) {
      const input = validate(schema, parseBody(await request.bytes()), 'body');
      return createJsonResponse(200, (await handle(runtime, input)) ?? {});
    },
    formatError,
  };
}

/** Defines a route that rejects every call of an operation. */
export function defineUnsupportedOperation(name: OperationName, reason: string): RouteHandler {
  return defineOperation(name, z.unknown(), () =>
    Promise.reject(new InputError(`${name} is not supported: ${reason}`)),
  );
}

/** A field that cannot be honored. It may be absent or empty, which asks for nothing. */
export function createUnsupportedField(advice: string): z.ZodMiniOptional {
  const isEmpty = (value: unknown): boolean =>
    value == null || (typeof value === 'object' ? Object.keys(value).length === 0 : value === '');
  return z.optional(z.unknown().check(z.refine(isEmpty, `is not supported: ${advice}`)));
}

/** Parses a `properties` field, which is a string that holds a JSON object. */
export function parseProperties(text = '{}'): Record<string, unknown> {
  try {
    const { attributes } = parseJsonExactly(`{"attributes":${text}}`) as { attributes: unknown };
    if (isJsonObject(attributes)) return attributes;
  } catch (error) {
    if (error instanceof InputError)
      throw new InputError(error.message.replace('attributes', 'properties'), 'properties');
  }
  throw new InputError('properties must be a string that holds a JSON object', 'properties');
}

/** Returns the user id of a session. A short number could equal another person's user id, so it gets a prefix. */
export function getSessionUser(sessionId: string): string {
  return /^\d{1,9}$/.test(sessionId) ? `session:${sessionId}` : sessionId;
}
