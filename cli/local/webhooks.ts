import type { RouteHandler } from '../../shared/api/route.ts';
import { createWebhookRoutes } from '../../shared/api/routes/webhooks.ts';

/** Creates the route of each platform whose secret is in the environment, such as `ALSOLIKED_SHOPIFY_SECRET`. */
export function createLocalWebhookRoutes(): Record<string, RouteHandler> {
  return createWebhookRoutes((name) => {
    const secret = process.env[`ALSOLIKED_${name.toUpperCase()}_SECRET`]?.trim();
    return secret ? async () => secret : undefined;
  });
}
