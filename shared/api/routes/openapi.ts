import * as z from 'zod/mini';
import document from '../../../docs/openapi.json' with { type: 'json' };
import { defineRoute } from '../route.ts';
import { emptyInput } from '../schemas.ts';

export const openApiRoutes = {
  openapi: defineRoute({
    method: 'GET',
    path: '/openapi.json',
    grant: 'read',
    servedBy: 'admin',
    description: "Read the API's OpenAPI document",
    request: emptyInput,
    response: z.looseObject({ openapi: z.string() }),
    // The generated file: building the document here would bundle every function's handlers into this one.
    handle: async () => document,
  }),
};
