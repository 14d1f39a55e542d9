import { createApp } from '../shared/api/app.ts';
import { createLambdaHandler } from '../shared/api/lambda.ts';
import { createWebhookRoutes } from '../shared/api/routes/webhooks.ts';
import { getVariable, readDeployment } from '../shared/services/environment.ts';
import { createRuntime } from '../shared/services/runtime.ts';
import { createSecretReader } from '../shared/storage/secrets.ts';

const secretReferences: Record<string, string> = JSON.parse(getVariable('WEBHOOK_SECRETS'));
const routes = createWebhookRoutes((name) =>
  secretReferences[name] ? createSecretReader(secretReferences[name]) : undefined,
);

export const handler = createLambdaHandler(createApp(createRuntime(readDeployment('request')), routes));
