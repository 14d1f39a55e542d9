import { expect, test } from 'vitest';
import { toVisitorUser } from '../../shared/domain/visitors.ts';
import { LETTERS } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { signUser, USER_SECRET } from '../support/public-routes.ts';
import { getHorizontalOverflow, PHONE } from './chromium.ts';
import { createShopPage, startShopSite, waitForLists } from './shop-site.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
/** Longer than the time for which a card must be visible. */
const DWELL_MS = 1200;

process.env.ALSOLIKED_USER_SECRET = USER_SECRET;
const site = await startShopSite();
const { url, client } = await startDev(LETTERS, '--origin', site.origin);
await client.putItems({
  items: [
    ...[...'ABCDEZ'].map((id) => ({
      id,
      title: `Letter ${id}`,
      attributes: { price: 12.5 },
      data: { url: `/products/${id}` },
    })),
    {
      id: 'X',
      title: MARKUP,
      categories: ['unsafe'],
      data: { url: ' JavaScript:alert(1)', image: 'javascript:alert(1)', note: MARKUP },
    },
  ],
});
const stable = { rotation: false, parameters: { n: 5, excludeSeen: 'none' } };
await client.putPlacements({
  placements: [
    { id: 'home', type: 'popular', ...stable },
    { id: 'product', type: 'similar-items', ...stable, parameters: { n: 2 } },
    { id: 'history', type: 'recently-viewed', rotation: false },
    { id: 'unsafe', type: 'popular', parameters: { category: ['unsafe'] } },
  ],
});

const HOME_LIST = '<alsoliked-list placement="home" heading="For you"></alsoliked-list>';
const HISTORY_LIST = '<alsoliked-list placement="history"></alsoliked-list>';
const formatSnippet = (attributes) => `<style>alsoliked-list:not(:defined){display:flow-root;height:22rem}</style>
  <script async src="${url}/v1/public/widget.js" data-currency="USD" ${attributes}></script>`;

async function visitPage(page, body, attributes = 'data-consent') {
  const path = `/page-${site.pages.size}`;
  site.pages.set(path, formatSnippet(attributes) + body);
  await page.goto(site.origin + path);
  await waitForLists(page);
}

const getTitles = (page) => page.locator('[part=title]').allTextContents();
const getVisitorId = (page) => page.evaluate(() => alsoliked.getVisitorId());
const getStoredItems = async (user) => (await client.getUser({ user })).events.map(({ item }) => item).sort();
const getImpressedItems = (requests) => requests.flatMap(({ body }) => body.impressions.map(({ items }) => items));

test('a first visit on another origin leads to attributed revenue', async () => {
  await client.putPlacements({ placements: [{ id: 'journey', type: 'popular', ...stable }] });
  const { page } = await createShopPage();
  await visitPage(page, '<alsoliked-list placement="journey"></alsoliked-list>', '');
  await page.evaluate(() => alsoliked.configure({ consent: true }));
  const visitor = toVisitorUser(await getVisitorId(page));
  // The response is delayed, so that the click's request is still pending when the page unloads.
  const session = await page.context().newCDPSession(page);
  await session.send('Network.enable');
  await session.send('Network.emulateNetworkConditions', {
    offline: false,
    latency: 300,
    downloadThroughput: -1,
    uploadThroughput: -1,
  });
  await page.getByRole('link', { name: 'Letter B $12.50' }).click();
  await page.waitForURL(`${site.origin}/products/B`);
  await expect.poll(() => getStoredItems(visitor)).toEqual(['B']);

  await client.merge({ from: visitor, into: 'buyer' });
  await client.record({ events: [{ user: 'buyer', item: 'B', order: '1001', quantity: 2, price: 12.5 }] });
  await client.rebuild();
  await expect
    .poll(async () => (await client.placementReport({})).placements.find(({ id }) => id === 'journey'))
    .toMatchObject({ impressions: 1, clicks: 1, orders: 1, revenue: 25 });
});

test('elements with different items share one request, and an attribute change loads one list', async () => {
  const { page, getRequests } = await createShopPage();
  await visitPage(page, `<alsoliked-list id="p" placement="product" item="A"></alsoliked-list>${HOME_LIST}`);
  expect(getRequests('lists').map(({ query }) => query.getAll('context'))).toEqual([['["A"]', '[]']]);
  const titles = await getTitles(page);
  expect([titles.length, new Set(titles).size]).toEqual([7, 7]);
  await page.locator('#p').evaluate((element) => element.setAttribute('item', 'B'));
  await expect.poll(() => getTitles(page.locator('#p'))).toContain('Letter A');
  expect(
    getRequests('lists')
      .slice(1)
      .map(({ query }) => query.getAll('context')),
  ).toEqual([['["B"]']]);
});

test('nothing is stored or sent before consent, or after it is withdrawn', async () => {
  const { page, getRequests } = await createShopPage();
  const getStorage = async () => [
    await page.evaluate(() => localStorage.length + sessionStorage.length),
    await page.context().cookies(),
  ];
  await visitPage(
    page,
    `<script>ids = []; document.addEventListener('alsoliked:visitor', (e) => ids.push(e.detail))</script>${HOME_LIST}`,
    'data-view="A" data-consent="false"',
  );
  await page.evaluate(() => alsoliked.track({ type: 'cart', item: 'B' }));
  await page.waitForTimeout(DWELL_MS);
  expect([getRequests('events'), getRequests('impressions'), getRequests('lists')[0].query.has('visitor')]).toEqual([
    [],
    [],
    false,
  ]);
  expect(await getStorage()).toEqual([0, []]);

  await page.evaluate(() => alsoliked.configure({ consent: true }));
  const id = await getVisitorId(page);
  await expect.poll(() => getStoredItems(toVisitorUser(id))).toEqual(['A', 'B']);
  await expect.poll(() => getRequests('impressions')).toHaveLength(1);

  await page.evaluate(() => {
    alsoliked.configure({ consent: false });
    alsoliked.track({ type: 'view', item: 'C' });
  });
  await page.waitForTimeout(200);
  expect([getRequests('events').length, await getStorage()]).toEqual([1, [0, []]]);
  expect((await page.evaluate(() => ids)).slice(-2)).toEqual([id, null]);
});

test.each([
  ['below the viewport', 'margin-top:300vh'],
  ['display:none', 'display:none'],
  ['visibility:hidden', 'visibility:hidden'],
  ['transparent', 'opacity:0'],
])('a list that is %s has an impression only once it is visible', async (_, style) => {
  const { page, getRequests } = await createShopPage();
  await visitPage(page, `<div style="${style}">${HOME_LIST}</div>`);
  await page.waitForTimeout(DWELL_MS);
  expect(getRequests('impressions')).toEqual([]);
  await page.evaluate(() => document.querySelector('div').removeAttribute('style'));
  await expect.poll(() => getImpressedItems(getRequests('impressions')).map((items) => items.length)).toEqual([5]);
});

test('on a phone nothing overflows or shifts, the keyboard reaches every card, and the impression has those seen', async () => {
  const { page, getRequests } = await createShopPage(PHONE);
  await page.route(/widget\.js|\/lists/, (route) => setTimeout(() => route.continue(), 300));
  await visitPage(page, `<h1>Shop</h1>${HOME_LIST}<p>Below the list</p>`);
  await expect.poll(() => getImpressedItems(getRequests('impressions')).map((items) => items.length)).toEqual([2]);
  expect([await page.evaluate(() => layoutShift), await getHorizontalOverflow(page)]).toEqual([0, 0]);

  const user = toVisitorUser(await getVisitorId(page));
  const lastLink = page.getByRole('list', { name: 'For you' }).getByRole('link').last();
  const item = (await lastLink.getAttribute('href')).at(-1);
  for (let count = 0; count < 5; count++) await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.waitForURL(`${site.origin}/products/${item}`);
  await expect.poll(() => getStoredItems(user)).toEqual([item]);
  const getReportedItems = async () => (await client.getUser({ user })).impressions.flatMap(({ items }) => items);
  await expect.poll(getReportedItems).toContain(item);
  const reported = await getReportedItems();
  expect(new Set(reported).size).toBe(reported.length);
});

test('titles and URLs stay text, in the default card and in a template', async () => {
  const { page } = await createShopPage();
  await visitPage(page, '<alsoliked-list placement="unsafe"></alsoliked-list>');
  expect(await getTitles(page)).toEqual([MARKUP]);
  expect(await page.locator('alsoliked-list [href], alsoliked-list img').count()).toBe(0);
  const template = '<template><a><img><b data-field="title"></b><i data-field="note"></i></a></template>';
  await visitPage(page, `<alsoliked-list placement="unsafe">${template}</alsoliked-list>`);
  expect(await page.locator('b, i').allTextContents()).toEqual([MARKUP, MARKUP]);
  expect(await page.locator('alsoliked-list [href], alsoliked-list [src]').count()).toBe(0);
});

test("the page's styles apply to a template, and through properties and parts to the default card", async () => {
  const { page } = await createShopPage();
  const style = '<style>b, ::part(title) { color: rgb(1, 2, 3) } body { --alsoliked-accent: rgb(4, 5, 6) }</style>';
  const template = '<template><a><b data-field="price"></b></a></template>';
  await visitPage(
    page,
    `${style}<alsoliked-list placement="product" item="Z">${template}</alsoliked-list>${HOME_LIST}`,
  );
  const getColor = (selector) =>
    page
      .locator(selector)
      .first()
      .evaluate((element) => getComputedStyle(element).color);
  expect(await Promise.all(['b', '[part=title]', '[part=price]'].map(getColor))).toEqual([
    'rgb(1, 2, 3)',
    'rgb(1, 2, 3)',
    'rgb(4, 5, 6)',
  ]);
  await page.getByRole('link', { name: '$12.50', exact: true }).first().click();
  await page.waitForURL(/products/);
});

test.each([
  ['refuses connections', (route) => route.abort()],
  ['returns an HTML error', (route) => route.fulfill({ status: 502, body: '<h1>Bad Gateway</h1>' })],
  ['returns other JSON', (route) => route.fulfill({ json: { lists: [{ items: 1 }] } })],
])('if the service %s, the page shows its fallback and nothing shifts', async (_, handler) => {
  const { page } = await createShopPage();
  await page.route(/public\/(lists|events)/, handler);
  const body = `<alsoliked-list placement="home" heading="For you"><p>Our sale</p></alsoliked-list>
    <p style="margin-bottom:100vh">Below the list</p><alsoliked-list id="last" placement="home"></alsoliked-list>`;
  await visitPage(page, body, 'data-consent data-view="A"');
  expect([await page.getByText('Our sale').isVisible(), await page.getByRole('heading').count()]).toEqual([true, 0]);
  expect(await page.evaluate(() => [layoutShift, document.querySelector('#last').offsetHeight])).toEqual([0, 0]);
});

const formatSignedUser = ({ user, expires, signature }) =>
  `data-consent data-user="${user}" data-expires="${expires}" data-signature="${signature}"`;
const createToken = (sub) => `e30.${Buffer.from(JSON.stringify({ sub })).toString('base64url')}.unverified`;

test.each([
  ['signed', (page, user) => visitPage(page, HISTORY_LIST, formatSignedUser(signUser(user)))],
  [
    'jwt',
    async (page, user) => {
      await visitPage(page, HISTORY_LIST);
      await page.evaluate((token) => alsoliked.configure({ token }), createToken(user));
    },
  ],
])('a %s customer gets the visit before sign-in, and the next person sees none of it', async (user, signIn) => {
  const { page } = await createShopPage();
  await client.record({ events: [{ user, item: 'Z', type: 'view' }] });
  await visitPage(page, HISTORY_LIST, 'data-consent data-view="A"');
  const firstId = await getVisitorId(page);
  await expect.poll(() => getStoredItems(toVisitorUser(firstId))).toEqual(['A']);
  await signIn(page, user);
  await expect.poll(() => getTitles(page)).toContain('Letter Z');
  await expect.poll(() => page.evaluate(() => localStorage.length)).toBe(0);

  // As if the browser had closed before it deleted the id.
  await page.evaluate((id) => localStorage.setItem('alsoliked:visitor', id), firstId);
  await visitPage(page, HISTORY_LIST, 'data-consent data-view="C"');
  expect((await getTitles(page)).filter((title) => title !== 'Letter C')).toEqual([]);
  await expect.poll(async () => getStoredItems(toVisitorUser(await getVisitorId(page)))).toEqual(['C']);
  expect(await getStoredItems(user)).toEqual(['A', 'Z']);
});

test('with an expired signature, or without storage, the page acts as a visitor', async () => {
  const { page } = await createShopPage();
  await page.addInitScript(() => {
    Object.defineProperty(window, 'localStorage', {
      get() {
        throw new DOMException('Access is denied', 'SecurityError');
      },
    });
  });
  await visitPage(page, HOME_LIST, `${formatSignedUser(signUser('expired', -60))} data-view="A"`);
  expect(await getTitles(page)).toHaveLength(5);
  await expect.poll(async () => getStoredItems(toVisitorUser(await getVisitorId(page)))).toEqual(['A']);
});
