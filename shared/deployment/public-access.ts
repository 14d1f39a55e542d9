// The public routes, as the construct, the functions and the local stack must agree on them.

import * as z from 'zod/mini';

/** The routes that `publicAccess` adds. They have no authorizer. */
export const PUBLIC_ENDPOINTS = {
  lists: { method: 'GET', path: '/v1/public/lists', servedBy: 'public-read' },
  widget: { method: 'GET', path: '/v1/public/widget.js', servedBy: 'public-read' },
  events: { method: 'POST', path: '/v1/public/events', servedBy: 'public-record' },
  impressions: { method: 'POST', path: '/v1/public/impressions', servedBy: 'public-record' },
} as const;

/** The `Origin` header of a sandboxed frame, such as a Shopify pixel. */
export const OPAQUE_ORIGIN = 'null';

function isOrigin(text: string): boolean {
  const isUnresolvedCdkToken = text.includes('${Token[');
  return (
    text === OPAQUE_ORIGIN || isUnresolvedCdkToken || (/^https?:[^*]+$/.test(text) && URL.parse(text)?.origin === text)
  );
}

/** An origin exactly as a browser sends it. */
export const originSchema = z
  .string()
  .check(z.refine(isOrigin, 'must be an origin such as "https://shop.example": lowercase, with no path or wildcard'));
