import { configuration, isSignedIn } from './configuration.ts';
import { deleteVisitorId, getVisitorId } from './visitor.ts';

const TIMEOUT_MS = 10_000;

/** A query string, or the fields of a JSON body. */
type Input = string[][] | Record<string, unknown>;

function getIdentity(): Record<string, string> {
  const { token, user } = configuration;
  if (token) return {};
  if (user) return { user: `${user.id}`, expires: `${user.expires}`, signature: user.signature };
  const visitor = getVisitorId();
  return visitor ? { visitor } : {};
}

/**
 * Calls a public route, or its `/v1/me` equivalent, and never rejects: a failure is a console warning and undefined.
 * Repeats the request with a new visitor id if the service has retired the current one, and as a visitor if it
 * rejects the customer's credentials.
 */
export async function sendRequest<Body>(route: string, input: Input, retryCount = 2): Promise<Body | undefined> {
  const { url, token, user, consent } = configuration;
  const isQuery = Array.isArray(input);
  const identity = getIdentity();
  if (!(isQuery || consent)) return undefined;
  try {
    const query = isQuery ? `?${new URLSearchParams([...input, ...Object.entries(identity)])}` : '';
    // A text/plain body needs no preflight, and `keepalive` lets the request outlive the page.
    const response = await fetch(`${url?.replace(/\/+$/, '')}/v1/${token ? 'me' : 'public'}/${route}${query}`, {
      ...(!isQuery && { method: 'POST', body: JSON.stringify({ ...input, ...identity }), keepalive: true }),
      headers: token ? { authorization: `Bearer ${token}` } : {},
      credentials: 'omit',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const body = await response.json();
    if (!response.ok) console.warn('alsoliked:', response.status, body.detail);
    if (response.status === 401) {
      if (isSignedIn() && configuration.token === token && configuration.user === user) {
        configuration.token = configuration.user = null;
      }
    } else if (body.visitorRetired) deleteVisitorId(identity.visitor);
    else return response.ok ? body : undefined;
    return retryCount > 0 ? await sendRequest(route, input, retryCount - 1) : undefined;
  } catch (error) {
    console.warn('alsoliked:', error);
    return undefined;
  }
}
