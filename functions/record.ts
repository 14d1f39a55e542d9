import { createApp } from '../shared/api/app.ts';
import { createLambdaHandler } from '../shared/api/lambda.ts';
import { personalizeEventRoutes } from '../shared/api/personalize/events.ts';
import type { FunctionRoutes } from '../shared/api/route-types.ts';
import { connectionRoutes } from '../shared/api/routes/connections.ts';
import { eventRoutes } from '../shared/api/routes/events.ts';
import { importRoutes } from '../shared/api/routes/imports.ts';
import { impressionRoutes } from '../shared/api/routes/impressions.ts';
import { mergeRoutes } from '../shared/api/routes/merges.ts';
import { readDeployment } from '../shared/services/environment.ts';
import { createRuntime } from '../shared/services/runtime.ts';

const routes: FunctionRoutes<'record'> = {
  ...eventRoutes,
  ...impressionRoutes,
  ...mergeRoutes,
  ...connectionRoutes,
  ...importRoutes,
};

export const handler = createLambdaHandler(
  createApp(createRuntime(readDeployment('request')), { ...routes, ...personalizeEventRoutes }),
);
