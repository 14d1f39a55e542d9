import type { RequestOf, RouteName } from '../api/route-types.ts';
import type { CallOptions } from './transport.ts';

/** The arguments of a route's method. `input` is optional where all of its fields are. */
export type MethodArguments<Name extends RouteName> =
  Record<string, never> extends RequestOf<Name>
    ? [input?: RequestOf<Name>, options?: CallOptions]
    : [input: RequestOf<Name>, options?: CallOptions];
