import type * as z from 'zod/mini';
import type { ApiFunction } from './endpoint.ts';
import type { ENDPOINTS } from './endpoints.generated.ts';
import type { Route } from './route.ts';
import type { ROUTES } from './routes/index.ts';

/** The name of a route: that of its client method and of its OpenAPI operation. */
export type RouteName = keyof typeof ROUTES;

/**
 * The input of a route's client method.
 *
 * @example
 * const query: RequestOf<'recommendations'> = { user: 'u1', n: 4 };
 */
export type RequestOf<Name extends RouteName> = z.input<(typeof ROUTES)[Name]['request']>;

/**
 * The response body of a route, to which its client method resolves.
 *
 * @example
 * type Result = AnswerOf<'recommendations'>['items'][number];
 */
export type AnswerOf<Name extends RouteName> = z.output<(typeof ROUTES)[Name]['response']>;

/** The routes that a Lambda function must include. */
export type FunctionRoutes<FunctionName extends ApiFunction> = {
  [Name in RouteName as (typeof ENDPOINTS)[Name]['servedBy'] extends FunctionName ? Name : never]: Route;
};
