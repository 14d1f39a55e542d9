// Derives the route manifest, the client's method signatures and the OpenAPI document from the route definitions.
// The client and the construct cannot import the definitions, which contain the handlers.

import { writeFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { buildOpenApiDocument } from '../shared/api/openapi.ts';
import type { Route } from '../shared/api/route.ts';
import { ROUTES } from '../shared/api/routes/index.ts';

const HEADER = `// Generated from shared/api/routes by \`node scripts/generate-routes.ts\`. Do not edit.
// biome-ignore-all format: generated code
`;

function formatLiteral(value: unknown): string {
  return inspect(value, { depth: null, compact: true, breakLength: Infinity }).replace(/\[ | \]/g, (text) =>
    text.trim(),
  );
}

function renderEndpoint([name, { method, path, grant, servedBy }]: [string, Route]): string {
  return `  ${name}: ${formatLiteral({ method, path, grant, servedBy })},`;
}

function renderMethod([name, { method, path, grant, description, example }]: [string, Route]): string {
  const comment = [
    `${description}.`,
    '',
    `\`${method} ${path}\`, with ${grant === 'me' ? 'a JWT' : `the ${grant} grant`}.`,
    ...(example ? ['', '@example', `await client.${name}(${formatLiteral(example)});`] : []),
  ];
  const signature = `${name}(...args: MethodArguments<'${name}'>): Promise<AnswerOf<'${name}'>>;`;
  return ['  /**', ...comment.map((line) => `   * ${line}`.trimEnd()), '   */', `  ${signature}`].join('\n');
}

/** Returns the content of each generated file, by its path from the project's root. */
export function renderGeneratedFiles(): Record<string, string> {
  const routes = Object.entries<Route>(ROUTES);
  return {
    'shared/api/endpoints.generated.ts': `${HEADER}
import type { Endpoint } from './endpoint.ts';

export const ENDPOINTS = {
${routes.map(renderEndpoint).join('\n')}
} as const satisfies Record<string, Endpoint>;
`,
    'shared/client/methods.generated.ts': `${HEADER}
import type { AnswerOf } from '../api/route-types.ts';
import type { MethodArguments } from './method-arguments.ts';

export interface RouteMethods {
${routes.map(renderMethod).join('\n\n')}
}
`,
    'docs/openapi.json': `${JSON.stringify(buildOpenApiDocument(ROUTES), null, 1)}\n`,
  };
}

if (import.meta.main) {
  for (const [path, content] of Object.entries(renderGeneratedFiles())) writeFileSync(path, content);
}
