import { createApp } from '../shared/api/app.ts';
import { createLambdaHandler } from '../shared/api/lambda.ts';
import { restrictOrigins } from '../shared/api/public/access.ts';
import { createPublicRecordRoutes } from '../shared/api/public/record-routes.ts';
import { readDeployment } from '../shared/services/environment.ts';
import { readPublicAccess } from '../shared/services/public-access.ts';
import { createRuntime } from '../shared/services/runtime.ts';

const access = readPublicAccess();
const app = createApp(createRuntime(readDeployment('request')), createPublicRecordRoutes(access));

export const handler = createLambdaHandler(restrictOrigins(app, access.origins));
