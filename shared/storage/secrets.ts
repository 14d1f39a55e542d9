import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { getClientConfig, RETRY_POLICIES, type SendOptions, sendWithRetries } from './retry.ts';

/** A rotated secret reaches every process within this time. */
const CACHE_TTL_MS = 60_000;

function createSecretFetcher(reference: string): (options: SendOptions) => Promise<string | undefined> {
  const config = getClientConfig(RETRY_POLICIES.request);
  const id = reference.slice(reference.indexOf(':') + 1);
  if (reference.startsWith('ssm:')) {
    const client = new SSMClient(config);
    return async (options) =>
      (await client.send(new GetParameterCommand({ Name: id, WithDecryption: true }), options)).Parameter?.Value;
  }
  const client = new SecretsManagerClient(config);
  return async (options) => (await client.send(new GetSecretValueCommand({ SecretId: id }), options)).SecretString;
}

/** Returns a cached reader of `ssm:ID` or `secretsmanager:ID`. It trims the text, and throws if none is left. */
export function createSecretReader(reference: string): () => Promise<string> {
  const fetchSecret = createSecretFetcher(reference);
  let cached: { secret: string; expiresAt: number } | undefined;
  return async () => {
    if (cached && Date.now() < cached.expiresAt) return cached.secret;
    const secret = (await sendWithRetries('The secret store', RETRY_POLICIES.request, fetchSecret))?.trim();
    if (!secret) throw new Error(`The secret ${reference} is empty or binary: expected text`);
    cached = { secret, expiresAt: Date.now() + CACHE_TTL_MS };
    return secret;
  };
}
