import { createHmac, randomBytes } from 'node:crypto';

export const SHOP_ORIGIN = 'https://shop.example';
export const USER_SECRET = 'a secret for the tests';
const BROWSER_AGENT = 'Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0';

export const generateVisitorId = () => randomBytes(16).toString('hex');

/** The fields with which a shop's server vouches for `user`. */
export function signUser(user, lifetimeSeconds = 3600, secret = USER_SECRET) {
  const expires = String(Math.floor(Date.now() / 1000) + lifetimeSeconds);
  return {
    user,
    expires,
    signature: createHmac('sha256', secret).update(`alsoliked:${expires}:${user}`).digest('hex'),
  };
}

/** Calls the public routes through `fetch`, as a page on `SHOP_ORIGIN` does. */
export function createPageClient(fetch, url = 'https://example.com') {
  async function send(target, options, headers) {
    const response = await fetch(`${url}/v1/public/${target}`, {
      ...options,
      headers: { origin: SHOP_ORIGIN, 'user-agent': BROWSER_AGENT, ...headers },
    });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }
  return {
    getLists: (query, headers = {}) => send(`lists?${new URLSearchParams(query)}`, {}, headers),
    post: (route, body, headers = {}) => send(route, { method: 'POST', body: JSON.stringify(body) }, headers),
  };
}
