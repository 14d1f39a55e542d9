import type { Endpoint } from '../shared/api/endpoint.ts';
import { ENDPOINTS } from '../shared/api/endpoints.generated.ts';
import { PERSONALIZE_ENDPOINTS } from '../shared/api/personalize/endpoints.ts';

/** Every route that is behind IAM or a JWT. */
export const AUTHORIZED_ENDPOINTS: Endpoint[] = [...Object.values(ENDPOINTS), ...Object.values(PERSONALIZE_ENDPOINTS)];
