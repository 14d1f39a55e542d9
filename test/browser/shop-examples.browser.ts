import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Liquid } from 'liquidjs';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { listenOnLoopback } from '../../cli/local/server.ts';
import { parseVisitorId } from '../../shared/domain/visitors.ts';
import { createShopifyOrder, createWooOrder, createWooProduct, SECRET, signDelivery } from '../fixtures/webhooks.ts';
import { startDev } from '../support/dev.ts';
import { browser } from './chromium.ts';

// The shipped examples, on a page of another origin. Shopify's and WordPress's own APIs are stand-ins.

const USER_SECRET = 'user-secret';
const HOSTILE_ID = `"'></script><script>alert(1)</script>`;
const shop = { renderPage: async (_request) => '', cartAttributes: {}, cartUpdateCount: 0 };
const server = createServer(async (request, response) => {
  if (request.url === '/cart/update.js') {
    Object.assign(shop.cartAttributes, JSON.parse(await text(request)).attributes);
    shop.cartUpdateCount++;
    return void response.end('{}');
  }
  response.setHeader('content-type', 'text/html').end(`<!doctype html><body>${await shop.renderPage(request)}`);
});
const shopUrl = await listenOnLoopback(server, 0);
afterAll(() => {
  server.closeAllConnections();
  server.close();
  vi.unstubAllEnvs();
});

for (const name of ['SHOPIFY', 'WOOCOMMERCE']) vi.stubEnv(`ALSOLIKED_${name}_SECRET`, SECRET);
vi.stubEnv('ALSOLIKED_USER_SECRET', USER_SECRET);
const { url, client } = await startDev('--empty', '--origin', shopUrl, '--origin', 'null');
await client.putItems({ items: [{ id: 'TEA', title: 'Tea', data: { url: '/products/tea' } }] });
await client.putPlacements({ placements: [{ id: 'product', type: 'popular', pins: [{ item: 'TEA', position: 1 }] }] });

async function openShop(renderPage) {
  Object.assign(shop, { renderPage, cartAttributes: {}, cartUpdateCount: 0 });
  const page = await browser.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('dialog', (dialog) => errors.push('dialog') && dialog.dismiss());
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(shopUrl);
  await page.getByRole('link', { name: 'Tea' }).waitFor();
  return page;
}

async function deliver(platform, topic, payload) {
  const response = await fetch(`${url}/v1/webhooks/${platform}`, signDelivery(platform, topic, payload));
  expect(response.status, await response.text()).toBe(200);
}

async function listEvents(user) {
  const { events } = await client.getUser({ user });
  return events.map(({ type, item, recommendationId }) => `${type} ${item}${recommendationId ? ' clicked' : ''}`);
}
const expectEvents = (user, ...events) => expect.poll(() => listEvents(user)).toEqual(expect.arrayContaining(events));

const SHOPIFY_API = `<script>
  window.Shopify = {
    routes: { root: '/' },
    loadFeatures: (features, callback) => setTimeout(callback),
    customerPrivacy: { analyticsProcessingAllowed: () => document.cookie.includes('consent=yes') },
  };
</script>`;

function createThemeRenderer(customer) {
  const snippet = readFileSync('examples/shopify/alsoliked.liquid', 'utf8')
    .replace('ALSOLIKED_URL', url)
    .replace("user_secret = ''", `user_secret = '${USER_SECRET}'`);
  const theme = `${SHOPIFY_API}<alsoliked-list placement="product"></alsoliked-list>${snippet}`;
  const scope = {
    customer,
    shop: { currency: 'USD' },
    request: { page_type: 'product' },
    product: { handle: HOSTILE_ID },
  };
  return () =>
    new Liquid({ strictFilters: true }).parseAndRender(theme, { ...scope, cart: { attributes: shop.cartAttributes } });
}

function setConsent(page, value, eventName) {
  return page.evaluate(
    ([value, eventName]) => {
      // biome-ignore lint/suspicious/noDocumentCookie: the stand-ins read it synchronously
      document.cookie = `consent=${value}; path=/`;
      document.dispatchEvent(new Event(eventName));
    },
    [value, eventName],
  );
}

/** Runs the pixel in a sandboxed frame with a copy of the page's storage, as Shopify does, and publishes one event. */
async function publishToPixel(page, name, merchandise) {
  const pixel = readFileSync('examples/shopify/pixel.js', 'utf8').replace('ALSOLIKED_URL', url);
  const storage = await page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
  const event = JSON.stringify({ data: { cartLine: { merchandise } } });
  const srcdoc = `<script>
    const [local, session] = ${storage}.map((values) => ({ getItem: async (key) => values[key] ?? null }));
    const browser = { localStorage: local, sessionStorage: session };
    const analytics = { subscribe: (name, handle) => name === '${name}' && handle(${event}) };
    ${pixel}
  </script>`;
  await page.evaluate((srcdoc) => {
    document.body.append(Object.assign(document.createElement('iframe'), { sandbox: 'allow-scripts', srcdoc }));
  }, srcdoc);
}

test("Shopify: after consent a visitor's view, click and cart reach the customer through the order", async () => {
  const page = await openShop(createThemeRenderer());
  expect([await page.evaluate(() => localStorage.length), shop.cartUpdateCount]).toEqual([0, 0]);
  await setConsent(page, 'yes', 'visitorConsentCollected');
  await expect.poll(() => shop.cartUpdateCount).toBe(1);
  await page.getByRole('link', { name: 'Tea' }).click();
  await page.waitForURL('**/products/tea');
  await publishToPixel(page, 'product_added_to_cart', { sku: null, title: 'Large', product: { title: 'Candle' } });
  const browsing = [`view ${HOSTILE_ID}`, 'view TEA clicked', 'cart Candle - Large'];
  await expectEvents(parseVisitorId(shop.cartAttributes._alsoliked_visitor), ...browsing);
  expect(shop.cartUpdateCount).toBe(1);

  const note_attributes = Object.entries(shop.cartAttributes).map(([name, value]) => ({ name, value }));
  await deliver(
    'shopify',
    'orders/create',
    createShopifyOrder({ note_attributes, created_at: new Date().toISOString() }),
  );
  await expectEvents('ada@example.com', ...browsing, 'purchase MUG');
  await setConsent(page, 'no', 'visitorConsentCollected');
  await expect.poll(() => shop.cartAttributes).toEqual({ _alsoliked_visitor: '' });
});

test('Shopify: the snippet and the pixel act for a signed-in customer, under the id that orders have', async () => {
  const page = await openShop(createThemeRenderer({ email: 'Bo@Example.com' }));
  await setConsent(page, 'yes', 'visitorConsentCollected');
  await publishToPixel(page, 'product_removed_from_cart', { sku: 'MUG', product: { title: 'Enamel mug' } });
  await expectEvents('bo@example.com', `view ${HOSTILE_ID}`, 'remove_from_cart MUG');
  expect(await page.content()).not.toMatch(new RegExp(`${USER_SECRET}|example\\.com`, 'i'));
});

/** The plugin's tests need PHP 8 on the PATH. */
const testWithPhp = test.runIf(!spawnSync('php', ['--version']).error);

function runPlugin(request) {
  const input = JSON.stringify({ url, secret: USER_SECRET, skus: { 31: HOSTILE_ID }, ...request });
  return execFileSync('php', ['test/fixtures/wordpress.php', input], { encoding: 'utf8' });
}
const CONSENT_API = "<script>window.wp_has_consent = () => document.cookie.includes('consent=yes');</script>";

testWithPhp(
  "WooCommerce: a guest's order, with its partial refund, joins the visitor's view, cart and click",
  async () => {
    const page = await openShop(() => CONSENT_API + runPlugin({}));
    expect(await page.context().cookies()).toEqual([]);
    await setConsent(page, 'yes', 'wp_listen_for_consent_change');
    await page.getByRole('link', { name: 'Tea' }).click();
    const cookies = Object.fromEntries((await page.context().cookies()).map(({ name, value }) => [name, value]));
    await deliver(
      'woocommerce',
      'order.updated',
      runPlugin({ cookies, resource: 'order', payload: createWooOrder({ customer_id: 0 }) }),
    );
    const user = parseVisitorId(cookies.alsoliked_visitor);
    await expectEvents(user, `view ${HOSTILE_ID}`, 'cart 32', 'view TEA clicked');
    const quantities = (await client.getUser({ user })).events.flatMap(({ item, quantity }) =>
      item === 'MUG' ? quantity : [],
    );
    expect(quantities.sort()).toEqual([-1, 2]);
  },
);

testWithPhp('WooCommerce: the plugin acts for a signed-in customer', async () => {
  const page = await openShop(() => CONSENT_API + runPlugin({ user: 8 }));
  await setConsent(page, 'yes', 'wp_listen_for_consent_change');
  await expectEvents('8', `view ${HOSTILE_ID}`, 'cart 32');
});

testWithPhp(
  'WooCommerce: the plugin gives category paths, and the SKU of a deleted product that came from an export',
  async () => {
    await client.putItems({ items: [{ id: 'PAN', title: 'Pan' }] });
    const complete = (payload) => runPlugin({ resource: 'product', payload, skus: { 40: 'POT', 41: 'PAN' } });
    await deliver('woocommerce', 'product.updated', complete(createWooProduct({ id: 40, sku: 'POT' })));
    await deliver('woocommerce', 'product.deleted', complete({ id: 41 }));
    const { items } = await client.getItems({ item: ['POT', 'PAN'] });
    expect(items).toMatchObject([{ categories: ['Home > Pots & pans'] }, { hidden: true }]);
  },
);

testWithPhp('WooCommerce: the link of an imported product redirects to its permalink', () => {
  expect(runPlugin({})).toContain('data-item-url="/?alsoliked_item={id}"');
  const targets = [HOSTILE_ID, '32'].map((alsoliked_item) => runPlugin({ query: { alsoliked_item } }));
  expect(targets).toEqual(['/product/31/', '/product/32/']);
});
