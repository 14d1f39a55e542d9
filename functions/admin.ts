import { createApp } from '../shared/api/app.ts';
import { createLambdaHandler } from '../shared/api/lambda.ts';
import { personalizeItemRoutes } from '../shared/api/personalize/items.ts';
import type { FunctionRoutes } from '../shared/api/route-types.ts';
import { itemRoutes } from '../shared/api/routes/items.ts';
import { modelRoutes } from '../shared/api/routes/model.ts';
import { openApiRoutes } from '../shared/api/routes/openapi.ts';
import { placementRoutes } from '../shared/api/routes/placements.ts';
import { reportRoutes } from '../shared/api/routes/reports.ts';
import { userRoutes } from '../shared/api/routes/users.ts';
import { getVariable, readDeployment } from '../shared/services/environment.ts';
import { createRuntime } from '../shared/services/runtime.ts';
import { createRebuildLauncher } from '../shared/storage/launcher.ts';

const routes: FunctionRoutes<'admin'> = {
  ...openApiRoutes,
  ...itemRoutes,
  ...placementRoutes,
  ...userRoutes,
  ...modelRoutes,
  ...reportRoutes,
};
const launchRebuild = createRebuildLauncher(getVariable('REBUILD_FUNCTION'), 'request');
const runtime = createRuntime({ ...readDeployment('request'), launchRebuild });

export const handler = createLambdaHandler(createApp(runtime, { ...routes, ...personalizeItemRoutes }));
