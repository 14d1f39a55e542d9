import { personalizeEventRoutes } from './events.ts';
import { personalizeItemRoutes } from './items.ts';
import { personalizeListRoutes } from './lists.ts';

/** The route of every operation in `PERSONALIZE_ENDPOINTS`. A Lambda function imports only the module that it serves. */
export const PERSONALIZE_ROUTES = { ...personalizeListRoutes, ...personalizeEventRoutes, ...personalizeItemRoutes };
