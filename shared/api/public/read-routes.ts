import * as z from 'zod/mini';
import { PUBLIC_ENDPOINTS } from '../../deployment/public-access.ts';
import { serveBrowserPage, serveVisitorPage } from '../../services/browser-page.ts';
import type { PublicAccess } from '../../services/public-access.ts';
import { createProblemResponse } from '../problem.ts';
import type { RouteHandler } from '../route.ts';
import { browserPageQuery, toListRequests } from '../routes/browser-page.ts';
import { definePublicRoute } from './access.ts';
import { identityInput, verifySignedUser } from './identity.ts';

const WIDGET_HEADERS = {
  'content-type': 'text/javascript; charset=utf-8',
  'cache-control': 'public, max-age=3600, stale-while-revalidate=86400',
  'cross-origin-resource-policy': 'cross-origin',
  'x-content-type-options': 'nosniff',
};

/** Creates the public routes that write nothing. `widgetSource` is the bundle of widget/script.ts. */
export function createPublicReadRoutes(access: PublicAccess, widgetSource: string): Record<string, RouteHandler> {
  return {
    lists: definePublicRoute(
      PUBLIC_ENDPOINTS.lists,
      z.extend(browserPageQuery, identityInput.shape),
      async (runtime, query) => {
        const requests = toListRequests(query);
        const account = await verifySignedUser(access, query);
        return account === undefined && query.visitor !== undefined
          ? serveVisitorPage(runtime, requests, query.visitor)
          : serveBrowserPage(runtime, requests, account);
      },
    ),
    widget: {
      ...PUBLIC_ENDPOINTS.widget,
      respond: async () => ({ status: 200, headers: WIDGET_HEADERS, body: widgetSource }),
      formatError: createProblemResponse,
    },
  };
}
