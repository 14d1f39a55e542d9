import { browserPageRoutes } from './browser-page.ts';
import { connectionRoutes } from './connections.ts';
import { eventRoutes } from './events.ts';
import { importRoutes } from './imports.ts';
import { impressionRoutes } from './impressions.ts';
import { itemRoutes } from './items.ts';
import { listRoutes } from './lists.ts';
import { mergeRoutes } from './merges.ts';
import { modelRoutes } from './model.ts';
import { openApiRoutes } from './openapi.ts';
import { placementListRoutes } from './placement-lists.ts';
import { placementRoutes } from './placements.ts';
import { reportRoutes } from './reports.ts';
import { userRoutes } from './users.ts';

/**
 * Every route, by the name of its client method. A Lambda function imports only the modules that it serves, which
 * keeps the other functions' code out of its bundle. After a change, run `node scripts/generate-routes.ts`.
 */
export const ROUTES = {
  ...eventRoutes,
  ...impressionRoutes,
  ...mergeRoutes,
  ...connectionRoutes,
  ...listRoutes,
  ...placementListRoutes,
  ...browserPageRoutes,
  ...placementRoutes,
  ...openApiRoutes,
  ...itemRoutes,
  ...userRoutes,
  ...importRoutes,
  ...modelRoutes,
  ...reportRoutes,
};
