import { createApp } from '../shared/api/app.ts';
import { createLambdaHandler } from '../shared/api/lambda.ts';
import { personalizeListRoutes } from '../shared/api/personalize/lists.ts';
import type { FunctionRoutes } from '../shared/api/route-types.ts';
import { browserPageRoutes } from '../shared/api/routes/browser-page.ts';
import { listRoutes } from '../shared/api/routes/lists.ts';
import { placementListRoutes } from '../shared/api/routes/placement-lists.ts';
import { readDeployment } from '../shared/services/environment.ts';
import { createRuntime } from '../shared/services/runtime.ts';

const routes: FunctionRoutes<'recommend'> = { ...listRoutes, ...placementListRoutes, ...browserPageRoutes };

export const handler = createLambdaHandler(
  createApp(createRuntime(readDeployment('request')), { ...routes, ...personalizeListRoutes }),
);
