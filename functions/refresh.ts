import { readDeployment } from '../shared/services/environment.ts';
import { createRefreshHandler } from '../shared/services/refresh/handler.ts';
import { createRuntime } from '../shared/services/runtime.ts';

export const handler = createRefreshHandler(createRuntime(readDeployment('rebuild')));
