import type * as z from 'zod/mini';
import { toId } from '../domain/ids.ts';
import { validate } from '../domain/validate.ts';
import { isVisitorUser } from '../domain/visitors.ts';
import type { Runtime } from '../services/runtime.ts';
import { type Endpoint, hasBody } from './endpoint.ts';
import { createJsonResponse, HttpError, type HttpRequest, type HttpResponse } from './http.ts';
import { parseBody, parseQuery } from './input.ts';
import { createProblemResponse } from './problem.ts';

// The client's published types derive from the routes. Declarations that mention `Runtime` are tagged as internal,
// which omits them from those types, and with them the AWS SDK.

/** What a route declares to callers. OpenAPI and the client are generated from it. */
export interface RouteContract<Input extends z.ZodMiniObject, Output extends z.ZodMiniType> extends Endpoint {
  /** The OpenAPI summary, and the JSDoc of the client's method. */
  description: string;
  request: Input;
  /** Types the handler and the client. Responses are not validated at run time. */
  response: Output;
  /** The status on success. @default 200 */
  status?: number;
  /** The description of each query parameter. */
  parameters?: Record<string, string>;
  /** An input for the JSDoc example of the client's method. */
  example?: z.input<Input>;
}

/** @internal */
export interface RouteContext {
  runtime: Runtime;
  request: HttpRequest;
  url: URL;
  /** The claims of the bearer token, which the gateway has verified. */
  claims?: Record<string, unknown>;
}

/** A route as the app runs it. `defineRoute` creates those whose input and output are the API's own JSON. */
export interface Route<Input extends z.ZodMiniObject = z.ZodMiniObject, Output extends z.ZodMiniType = z.ZodMiniType>
  extends RouteContract<Input, Output> {
  /** @internal */
  respond(context: RouteContext): Promise<HttpResponse>;
  /** Converts any failure of `respond`, a timeout included, to a response. */
  formatError(error: unknown): HttpResponse;
}

/**
 * The members of a route that the app uses. A route outside the client and OpenAPI has no others.
 *
 * @internal
 */
export type RouteHandler = Pick<Route, 'method' | 'path' | 'respond' | 'formatError'>;

/** @internal */
export interface RouteDefinition<Input extends z.ZodMiniObject, Output extends z.ZodMiniType>
  extends RouteContract<Input, Output> {
  /** `input` has passed validation. `subject` is the token's user on a `me` route, and empty on the others. */
  handle(runtime: Runtime, input: z.output<Input>, subject: string): Promise<z.output<Output>>;
}

function getSubject(claims: RouteContext['claims']): string {
  if (!claims?.sub) throw new HttpError(401, 'This route needs a bearer token with a sub claim');
  const subject = toId(claims.sub, 'sub');
  if (isVisitorUser(subject)) throw new HttpError(401, "sub must be an account's id, not a visitor's");
  return subject;
}

/** @internal */
export function defineRoute<Input extends z.ZodMiniObject, Output extends z.ZodMiniType>({
  handle,
  ...contract
}: RouteDefinition<Input, Output>): Route<Input, Output> {
  const { grant, request: schema, status = 200 } = contract;
  return {
    ...contract,
    async respond({ runtime, request, url, claims }) {
      const subject = grant === 'me' ? getSubject(claims) : '';
      const input = hasBody(contract) ? parseBody(await request.bytes()) : parseQuery(url.searchParams, schema);
      return createJsonResponse(status, await handle(runtime, validate(schema, input, 'body'), subject));
    },
    formatError: createProblemResponse,
  };
}
