export type { Problem } from '../api/problem.ts';
export type { AnswerOf, RequestOf, RouteName } from '../api/route-types.ts';
export { type Client, createClient } from './client.ts';
export { ApiError } from './errors.ts';
export type { CallOptions, ClientOptions, Credentials } from './transport.ts';
