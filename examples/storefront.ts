import { ApiError, type Client } from 'alsoliked/client';

// For a storefront hosted anywhere. Its server holds the AWS credentials, and its pages call these two routes.
// They use only Request and Response, so they fit Next.js, Hono, Deno, Bun and Cloudflare Workers.

const COOKIE = /(?:^|;\s*)visitor=([0-9a-f-]{36})(?:;|$)/;
const COOKIE_ATTRIBUTES = 'Path=/; HttpOnly; Secure; SameSite=Lax';
const YEAR_SECONDS = 365 * 86_400;
/** Purchases come from the order system, never from a browser. */
const BROWSER_TYPES = ['view', 'wishlist', 'cart', 'remove_from_cart'];

/** The request handlers that the shop's server mounts. */
export interface Storefront {
  /** `POST {"item", "type", "seconds"?, "via"?}` */
  track(request: Request): Promise<Response>;
  /** `GET`: the visitor's list. It is empty when the recommender is slow or down, so the page still loads. */
  recommended(request: Request): Promise<Response>;
  /** Call it at sign-in, and send the `Set-Cookie` header that it gives back. */
  signIn(request: Request, account: string): Promise<string>;
}

/** `getAccount` is your own session check. */
export function storefront(client: Client, getAccount: (request: Request) => string | undefined): Storefront {
  // The prefix stops a forged cookie from naming an account.
  const toUserId = (visitor: string): string => `visitor-${visitor}`;
  const getVisitor = (request: Request): string | undefined => COOKIE.exec(request.headers.get('cookie') ?? '')?.[1];

  function identifyUser(request: Request): { user: string; headers: Record<string, string> } {
    const headers = { 'cache-control': 'no-store' };
    const account = getAccount(request);
    if (account !== undefined) return { user: account, headers };
    const visitor = getVisitor(request) ?? crypto.randomUUID();
    const cookie = `visitor=${visitor}; Max-Age=${YEAR_SECONDS}; ${COOKIE_ATTRIBUTES}`;
    return { user: toUserId(visitor), headers: { ...headers, 'set-cookie': cookie } };
  }

  return {
    async track(request) {
      const { item, type, seconds, via } = (await request.json().catch(() => undefined)) ?? {};
      if (!BROWSER_TYPES.includes(type)) return new Response(`type must be one of ${BROWSER_TYPES}`, { status: 400 });
      const { user, headers } = identifyUser(request);
      try {
        await client.record({ events: [{ user, item, type, seconds, via }] });
        return new Response(null, { status: 204, headers });
      } catch (error) {
        if (error instanceof ApiError && error.status === 400) return new Response(error.message, { status: 400 });
        throw error;
      }
    },

    async recommended(request) {
      const { user, headers } = identifyUser(request);
      const { items } = await client.recommendations({ user }, { timeLimitMs: 1500 }).catch((error) => {
        console.error(error);
        return { items: [] };
      });
      return Response.json({ items }, { headers });
    },

    async signIn(request, account) {
      const visitor = getVisitor(request);
      if (visitor) await client.merge({ from: toUserId(visitor), into: account });
      // The old id now leads to the account, so whoever uses this browser after sign-out needs a new one.
      return `visitor=; Max-Age=0; ${COOKIE_ATTRIBUTES}`;
    },
  };
}
