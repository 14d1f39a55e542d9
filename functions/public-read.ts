import { readFileSync } from 'node:fs';
import { createApp } from '../shared/api/app.ts';
import { createLambdaHandler } from '../shared/api/lambda.ts';
import { restrictOrigins } from '../shared/api/public/access.ts';
import { createPublicReadRoutes } from '../shared/api/public/read-routes.ts';
import { readDeployment } from '../shared/services/environment.ts';
import { readPublicAccess } from '../shared/services/public-access.ts';
import { createRuntime } from '../shared/services/runtime.ts';

const access = readPublicAccess();
const routes = createPublicReadRoutes(access, readFileSync(new URL('widget.js', import.meta.url), 'utf8'));
const app = createApp(createRuntime(readDeployment('request')), routes);

export const handler = createLambdaHandler(restrictOrigins(app, access.origins));
