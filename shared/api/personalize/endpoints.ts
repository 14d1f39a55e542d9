import type { Endpoint } from '../endpoint.ts';

const READ = { method: 'POST', grant: 'read', servedBy: 'recommend' } as const;
const RECORD = { method: 'POST', grant: 'record', servedBy: 'record' } as const;
const CATALOG = { method: 'POST', grant: 'catalog', servedBy: 'admin' } as const;

/**
 * Every operation of Amazon Personalize's runtime and events APIs, by its name there. Those with no counterpart have
 * a route too, which rejects them by name. None is in the typed client or the OpenAPI document.
 */
export const PERSONALIZE_ENDPOINTS = {
  GetRecommendations: { ...READ, path: '/personalize/recommendations' },
  GetPersonalizedRanking: { ...READ, path: '/personalize/personalize-ranking' },
  GetActionRecommendations: { ...READ, path: '/personalize/action-recommendations' },
  PutEvents: { ...RECORD, path: '/personalize/events' },
  PutActionInteractions: { ...RECORD, path: '/personalize/action-interactions' },
  PutItems: { ...CATALOG, path: '/personalize/items' },
  PutUsers: { ...CATALOG, path: '/personalize/users' },
  PutActions: { ...CATALOG, path: '/personalize/actions' },
} satisfies Record<string, Endpoint>;
