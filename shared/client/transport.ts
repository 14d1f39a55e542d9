import { AwsV4Signer } from 'aws4fetch';
import { ApiError, readApiError } from './errors.ts';

type ValueOrProvider<Value> = Value | (() => Value | Promise<Value>);

/** AWS credentials, with which requests are signed (SigV4). */
export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  /** Present in temporary credentials. */
  sessionToken?: string;
}

/** Options for one call: the last argument of each method. */
export interface CallOptions {
  /** The timeout of a call, including its retries. @default 10000 */
  timeLimitMs?: number;
  /** Aborts the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** Options for `createClient`. */
export interface ClientOptions extends Pick<CallOptions, 'timeLimitMs'> {
  /** The service's base URL: the construct's `url`, or the one that `alsoliked dev` prints. */
  url: string;
  /** For IAM routes: keys, or a provider such as the AWS SDK's `fromNodeProviderChain()`. The local stack needs none. */
  credentials?: ValueOrProvider<Credentials>;
  /** Needed only with a custom domain; otherwise it is read from the URL. */
  region?: string;
  /** For the `/v1/me` routes: a JWT, or a function that returns a current one. */
  token?: ValueOrProvider<string>;
  /** Replaces the global `fetch`. */
  fetch?: typeof fetch;
}

export interface Call {
  method: string;
  /** With the query, if any. */
  path: string;
  body?: string;
}

const DEFAULT_TIMEOUT_MS = 10_000;
const BASE_DELAY_MS = 50;
const MAX_DELAY_MS = 3000;

async function resolveValue<Value>(source: ValueOrProvider<Value>): Promise<Value> {
  return source instanceof Function ? source() : source;
}

/** Returns the region in an API Gateway URL, or undefined for a custom domain. */
export function parseRegion(url: string): string | undefined {
  return /\.execute-api\.([a-z0-9-]+)\.amazonaws\.com/.exec(new URL(url).hostname)?.[1];
}

export async function buildRequest(
  options: ClientOptions,
  { method, path, body }: Call,
): Promise<[string, RequestInit]> {
  const url = options.url.replace(/\/+$/, '') + path;
  const headers: Record<string, string> = body === undefined ? {} : { 'content-type': 'application/json' };
  if (options.token && (path.startsWith('/v1/me/') || !options.credentials)) {
    headers.authorization = `Bearer ${await resolveValue(options.token)}`;
  } else if (options.credentials) {
    const region = options.region ?? parseRegion(url);
    if (!region) throw new TypeError('Give the client a region: its URL does not name one');
    const { accessKeyId, secretAccessKey, sessionToken } = await resolveValue(options.credentials);
    const signing = { accessKeyId, secretAccessKey, sessionToken, region, service: 'execute-api' };
    const signed = await new AwsV4Signer({ url, method, headers, body, ...signing }).sign();
    return [url, { method, headers: signed.headers, body }];
  }
  return [url, { method, headers, body }];
}

/** Retries a 429, a 5xx or a lost connection with exponential backoff and jitter, until the timeout. */
export async function sendWithRetries<Body>(
  options: ClientOptions,
  call: Call,
  { timeLimitMs, signal }: CallOptions = {},
): Promise<Body> {
  const timeoutMs = timeLimitMs ?? options.timeLimitMs ?? DEFAULT_TIMEOUT_MS;
  const deadline = Date.now() + timeoutMs;
  const timeout = AbortSignal.timeout(timeoutMs);
  const abortSignal = signal ? AbortSignal.any([signal, timeout]) : timeout;
  const sendRequest = options.fetch ?? fetch;
  for (let attempt = 0; ; attempt++) {
    const [url, request] = await buildRequest(options, call);
    let delayMs = (0.5 + Math.random() / 2) * Math.min(MAX_DELAY_MS, BASE_DELAY_MS * 2 ** attempt);
    let failure: ApiError;
    try {
      const response = await sendRequest(url, { ...request, signal: abortSignal });
      if (response.ok) return await response.json();
      failure = await readApiError(response);
      delayMs = Math.max(delayMs, 1000 * Number(response.headers.get('retry-after')) || 0);
    } catch (cause) {
      signal?.throwIfAborted();
      if (cause instanceof SyntaxError) throw new ApiError(`${options.url} is not an alsoliked service`, 200);
      const reason = timeout.aborted ? `did not respond within ${timeoutMs} ms` : 'cannot be reached';
      failure = new ApiError(`${options.url} ${reason}`, 0, undefined, { cause });
    }
    if (!failure.retryable || Date.now() + delayMs >= deadline) throw failure;
    await new Promise((resolve) => setTimeout(resolve, delayMs));
  }
}
