import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { HttpError, type HttpResponse } from '../../shared/api/http.ts';
import { recordLiveEvents } from '../../shared/api/routes/events.ts';
import type { Catalog } from '../../shared/domain/catalog/catalog.ts';
import { parseVisitorId, VISITOR_ATTRIBUTE } from '../../shared/domain/visitors.ts';
import type { Runtime } from '../../shared/services/runtime.ts';
import { readBuiltFile } from '../local/built-files.ts';
import { readBody } from '../local/gateway.ts';
import { getPath, type Responder } from '../local/server.ts';
import {
  type Page,
  type Product,
  renderCartPage,
  renderConfirmationPage,
  renderDocument,
  renderHomePage,
  renderProductPage,
  SHOP_PATH,
} from './pages.ts';

const CART_COOKIE = 'demo_shop_cart';
/** Keeps the cookie under a browser's limit. */
const MAX_CART_SIZE = 12;
/** The events of one page view share a rebuild. */
const REBUILD_DELAY_MS = 2000;
const HEADERS = {
  'content-security-policy': "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

function createTextResponse(mediaType: string, body: string): HttpResponse {
  return { status: 200, headers: { ...HEADERS, 'content-type': `${mediaType}; charset=utf-8` }, body };
}

function redirectWithCart(query: string, cart: Product[]): HttpResponse {
  const value = new URLSearchParams(cart.slice(-MAX_CART_SIZE).map(({ id }) => ['item', id]));
  const cookie = `${CART_COOKIE}=${value}; Path=${SHOP_PATH}; SameSite=Strict; HttpOnly`;
  return { status: 303, headers: { location: `${SHOP_PATH}?${query}`, 'set-cookie': cookie }, body: '' };
}

function findProduct(catalog: Catalog, id: string): Product | undefined {
  const entry = catalog.get(id);
  if (!entry || catalog.getUnlistedReason(id)) return undefined;
  const { title = id, categories: [category = 'Other'] = [], attributes, data } = entry;
  const icon = String((data as { icon?: unknown } | undefined)?.icon ?? '');
  return { id, title, category, icon, price: Number(attributes?.price) || 0 };
}

function requireProduct(catalog: Catalog, id: string | null): Product {
  const product = findProduct(catalog, id ?? '');
  if (!product) throw new HttpError(404, 'item is not a listed product of the demo shop');
  return product;
}

function readCart({ headers }: IncomingMessage, catalog: Catalog): Product[] {
  const value = new RegExp(`(?:^|; )${CART_COOKIE}=([^;]*)`).exec(headers.cookie ?? '')?.[1];
  return new URLSearchParams(value).getAll('item').flatMap((id) => findProduct(catalog, id) ?? []);
}

function selectPage(query: URLSearchParams, catalog: Catalog, cart: Product[]): Page {
  if (query.has('item')) return renderProductPage(requireProduct(catalog, query.get('item')));
  if (query.has('cart')) return renderCartPage(cart);
  if (query.has('ordered')) return renderConfirmationPage();
  return renderHomePage(catalog.products().flatMap((id) => findProduct(catalog, id) ?? []));
}

/** Records a guest order as a shop's server would: under the visitor of the cart attribute, if there is one. */
async function recordOrder(runtime: Runtime, cart: Product[], visitorId: string | null): Promise<void> {
  const line = { user: parseVisitorId(visitorId), order: `shop-${randomUUID()}`, type: 'purchase', quantity: 1 };
  await recordLiveEvents(
    runtime,
    cart.map(({ id, price }) => ({ ...line, item: id, price })),
  );
}

/**
 * Serves the demo storefront under `SHOP_PATH`, and passes every other request to `next`. Each order, event or
 * impression from a page starts a rebuild, so that the reports follow within seconds.
 */
export function withStorefront(runtime: Runtime, next: Responder): Responder {
  const assets = new Map([
    [`${SHOP_PATH}shop.css`, createTextResponse('text/css', readBuiltFile('storefront/shop.css'))],
    [`${SHOP_PATH}shop.js`, createTextResponse('text/javascript', readBuiltFile('storefront/shop.js'))],
    [SHOP_PATH.slice(0, -1), { status: 308, headers: { location: SHOP_PATH }, body: '' }],
  ]);
  let isRebuildScheduled = false;
  function scheduleRebuild(): void {
    if (isRebuildScheduled) return;
    isRebuildScheduled = true;
    setTimeout(() => {
      isRebuildScheduled = false;
      void runtime.launchRebuild?.();
    }, REBUILD_DELAY_MS);
  }

  async function respondToShop(request: IncomingMessage): Promise<HttpResponse> {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
    const catalog = await runtime.currentCatalog.get();
    const cart = readCart(request, catalog);
    const form = new URLSearchParams((await readBody(request)).toString());
    const otherProducts = cart.filter(({ id }) => id !== form.get('item'));
    switch (`${request.method} ${pathname.slice(SHOP_PATH.length)}`) {
      case 'GET ':
        return createTextResponse('text/html', renderDocument(selectPage(searchParams, catalog, cart), cart.length));
      case 'POST cart':
        return redirectWithCart('cart', [...otherProducts, requireProduct(catalog, form.get('item'))]);
      case 'POST remove':
        return redirectWithCart('cart', otherProducts);
      case 'POST checkout':
        await recordOrder(runtime, cart, form.get(VISITOR_ATTRIBUTE));
        scheduleRebuild();
        return redirectWithCart(cart.length > 0 ? 'ordered' : 'cart', []);
      default:
        throw new HttpError(404, `The demo storefront has no such page: open ${SHOP_PATH}`);
    }
  }

  return async (request) => {
    const path = getPath(request);
    const respond = path.startsWith(SHOP_PATH) ? respondToShop : next;
    const response = assets.get(path) ?? (await respond(request));
    if (request.method === 'POST' && path.startsWith('/v1/public/') && response.status === 200) scheduleRebuild();
    return response;
  };
}
