import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ApiError, type Client } from '../../shared/client/index.ts';
import { getWebhookPath, WEBHOOK_NAMES, type WebhookName } from '../../shared/domain/webhooks.ts';
import { type Check, CheckFailure } from './check.ts';

// Every request here reads, or deletes a random id that does not exist, so none leaves data behind.

const WEBHOOK_TIMEOUT_MS = 30_000;
const SIGNATURE_HEADERS: Record<WebhookName, string> = {
  shopify: 'x-shopify-hmac-sha256',
  woocommerce: 'x-wc-webhook-signature',
  segment: 'x-signature',
};

function createProbeId(): string {
  return `doctor-${randomUUID()}`;
}

function suggestRequestFix(error: Error, functionName: string, fixForDenial: string): string {
  const status = error instanceof ApiError ? error.status : 0;
  if (status === 401 || status === 403) return fixForDenial;
  if (status === 404) return 'Deploy this version of alsoliked: the stack lacks the route';
  if (status === 429) return 'Raise the throttle prop, or run this again when there is less traffic';
  if (status === 0) return 'Check the network and your AWS credentials, and that the API has not been deleted';
  return `Read the log of the ${functionName} function. If it shows AccessDenied, check the policy of each table's KMS key, and deploy again`;
}

function createGrantCheck(grant: string, functionName: string, sendRequests: () => Promise<unknown>): Check {
  const fixForDenial = `Call grant${grant} on the construct for the role that runs this command, or allow it execute-api:Invoke on the API`;
  return {
    name: `${grant.toLowerCase()} grant`,
    async run() {
      await sendRequests();
      return `These credentials reach the ${functionName} function, and it reaches its tables`;
    },
    suggestFix: (error) => suggestRequestFix(error, functionName, fixForDenial),
  };
}

/** A signature covers the query sorted by value, while the function must receive it in its own order. */
async function checkRepeatedParameters(client: Client): Promise<string> {
  const probeId = createProbeId();
  const sentIds = ['z', 'a,b', 'é +&=%'].map((prefix) => `${prefix}-${probeId}`);
  const receivedIds = (await client.getItems({ item: sentIds })).listings?.map(({ id }) => id);
  if (isDeepStrictEqual(receivedIds, sentIds)) return 'They are signed, and arrive unchanged and in order';
  throw new CheckFailure(
    `The function received ${JSON.stringify(receivedIds)}, expected ${JSON.stringify(sentIds)}`,
    'Have any proxy between this machine and the API forward the query string unchanged',
  );
}

async function checkModel(client: Client): Promise<string> {
  const { model, lastError, pinned } = await client.status();
  if (lastError) {
    throw new CheckFailure(`The last rebuild failed: ${lastError}`, 'Correct the cause, then run "alsoliked rebuild"');
  }
  if (pinned) throw new CheckFailure('A rollback holds scheduled rebuilds back', 'Run "alsoliked rebuild"');
  return model ? `Version ${model.version} was up to date at ${model.checkedAt}` : 'None has been built yet';
}

/** Sends an invalid signature, which the function can reject only after it has read the secret. */
function createWebhookCheck(url: string, name: WebhookName): Check {
  const fix = `Create the secret that webhooks.${name} names, as text, in the stack's region. The webhooks function's log has the cause`;
  return {
    name: `${name} webhook`,
    async run() {
      const { status } = await fetch(url + getWebhookPath(name), {
        method: 'POST',
        headers: { [SIGNATURE_HEADERS[name]]: 'invalid' },
        body: '{}',
        signal: AbortSignal.timeout(WEBHOOK_TIMEOUT_MS),
      });
      if (status === 404) return undefined;
      if (status === 401) return 'The function reads its secret, and rejects an invalid signature';
      throw new CheckFailure(`The route responded with ${status}, expected 401`, fix);
    },
    suggestFix: (error) => suggestRequestFix(error, 'webhooks', fix),
  };
}

/** Creates the checks that call the API at `url`, for which `client` signs. */
export function createApiChecks(client: Client, url: string): Check[] {
  return [
    createGrantCheck('Read', 'recommend', () => client.recommendations({ user: createProbeId(), n: 1 })),
    createGrantCheck('Record', 'record', () => client.disconnect({ user: createProbeId(), friend: [createProbeId()] })),
    createGrantCheck('Catalog', 'admin', () => client.deleteItems({ item: [createProbeId()], purge: true })),
    createGrantCheck('Admin', 'admin', () => client.getUser({ user: createProbeId() })),
    {
      name: 'repeated parameters',
      run: () => checkRepeatedParameters(client),
      suggestFix: (error) =>
        suggestRequestFix(
          error,
          'admin',
          'This needs the catalog grant. If that passes, the signature was rejected: remove any proxy that rewrites the query string',
        ),
    },
    {
      name: 'model',
      run: () => checkModel(client),
      suggestFix: (error) => suggestRequestFix(error, 'admin', 'This needs the admin grant'),
    },
    ...WEBHOOK_NAMES.map((name) => createWebhookCheck(url, name)),
  ];
}
