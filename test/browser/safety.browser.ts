import { expect, test } from 'vitest';
import { runJson, writeTemporaryFile } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { startRemoteDashboard, startServer } from '../support/remote-dashboard.ts';
import {
  browser,
  expectText,
  getButton,
  getCard,
  getHorizontalOverflow,
  openPage,
  PHONE,
  REBOUND_HOSTNAME,
  waitUntilLoaded,
} from './chromium.ts';

const createMarkup = (name) => `"'><img src=x onerror=alert(1)><script>alert(2)</script>${name}`;
const user = createMarkup('user');
const ids = [createMarkup('item'), 'javascript:alert(3)', '#/?a=b&c+d%', '__proto__', 'W'.repeat(256)];
const dev = await startDev('--empty');
await dev.client.putItems({
  items: ids.slice(0, 2).map((id, index) => ({
    id,
    title: createMarkup(`title ${index}`),
    categories: [createMarkup('category')],
    attributes: { [createMarkup('name')]: createMarkup('value') },
    data: { icon: createMarkup('icon'), image: createMarkup('image') },
  })),
});
await dev.client.record({
  events: [user, 'ann', 'bob'].flatMap((id) =>
    ids.slice(0, id === user ? 1 : undefined).map((item) => ({ user: id, item, order: id, via: '<b>via</b>' })),
  ),
});
await runJson('rebuild', '--url', dev.url);
await dev.client.putPlacements({
  placements: [
    {
      id: 'W'.repeat(48),
      type: 'popular',
      pins: [{ item: ids[0], position: 1 }],
      promotions: [{ filter: [`category=${createMarkup('category')}`], share: 0.5 }],
    },
  ],
});
const remote = await startRemoteDashboard(dev.url);

test.each([
  ['', [createMarkup('title 0'), '<b>via</b>']],
  [`placements?id=${'W'.repeat(48)}`, [createMarkup('title 0'), createMarkup('title 1')]],
  ['explore', [user, ids[2]]],
  [`explore?${new URLSearchParams({ q: '<script>' })}`, [ids[0], ids[1]]],
  [`explore?${new URLSearchParams({ user })}`, [user, `Because of ${createMarkup('title 0')}`]],
  [`explore?${new URLSearchParams({ item: ids[0] })}`, [ids[0], createMarkup('category'), createMarkup('value')]],
  [`play?${new URLSearchParams({ item: ids[1] })}`, [createMarkup('title 1'), ids[4]]],
])('titles and ids stay text and fit a phone, in view %#', async (view, texts) => {
  const page = await openPage(dev.url, view, PHONE);
  for (const text of texts) await expectText(page.getByRole('main')).toContain(text);
  expect(await page.locator('main :is(img, script, b, a:not([href^="#/"]))').count()).toBe(0);
  expect(await getHorizontalOverflow(page)).toBe(0);
});

test('the link to an odd id leads to that id', async () => {
  const page = await openPage(dev.url, 'explore');
  for (const id of ids.slice(2)) {
    await page.getByRole('link', { name: id }).first().click();
    await expectText(page.getByRole('heading', { level: 1 })).toBe(id);
    await waitUntilLoaded(page);
  }
});

test("a dropped file's name and cells stay text", async () => {
  const page = await openPage(dev.url, 'import');
  await page
    .getByLabel('Events')
    .setInputFiles(writeTemporaryFile('<b>.csv', 'user,item,rating\na,b,1\na,c,<b>bold</b>\n'));
  await expectText(page.getByRole('alert')).toMatch(/<b>\.csv.*<b>bold<\/b>/);
  await expectText(page.getByRole('table')).toContain('<b>bold</b>');
  expect(await page.locator('b').count()).toBe(0);
});

test('the page works on a deployed stack, names it, and offers no import', async () => {
  const page = await openPage(remote.url, `explore?${new URLSearchParams({ item: ids[2] })}`);
  await expectText(page.getByRole('banner')).toMatch(/Play\s+API\s+shop/);
  await expectText(getCard(page, 'Similar items')).toContain(createMarkup('title 0'));
  await getButton(page, 'Hide').click();
  await getButton(page, 'Show again').waitFor();
  expect((await dev.client.getItems({ item: [ids[2]] })).items).toMatchObject([{ hidden: true }]);
  for (const view of ['', 'explore', 'explore?user=ann', 'play', 'api']) await openPage(remote.url, view);
});

test('the printed URL opens the dashboard, and the same origin without its token does not', async () => {
  const page = await browser.newPage();
  await page.goto(remote.url);
  await getCard(page, 'Live model').waitFor();
  expect((await page.goto(new URL(remote.url).origin)).status()).toBe(401);
  await expectText(page.locator('body')).toContain('open the URL that');
  await page.close();
});

const otherSite = await startServer((_, response) =>
  response.writeHead(200, { 'content-type': 'text/html' }).end('Other'),
);

const imageRequests = [];
const imageHost = await startServer((request, response) => {
  imageRequests.push([request.url, request.headers.referer]);
  if (request.url === '/missing.svg') response.writeHead(404).end();
  else response.writeHead(200, { 'content-type': 'image/svg+xml' }).end('<svg xmlns="http://www.w3.org/2000/svg"/>');
});

test('product images load only from HTTP URLs, without a referrer, and a missing one leaves the initials', async () => {
  const images = [
    `${imageHost}/a.svg`,
    `${imageHost}/missing.svg`,
    'javascript:alert(1)',
    'data:image/svg+xml,<svg/>',
    '/v1/export',
    `${remote.url}/v1/export`,
  ];
  await dev.client.putItems({
    items: images.map((image, index) => ({ id: `photo-${index}`, title: 'Photo', data: { image } })),
  });
  const page = await browser.newPage();
  await page.goto(`${remote.url}/#/explore?q=photo`);
  await expect
    .poll(() => imageRequests.toSorted())
    .toEqual([
      ['/a.svg', undefined],
      ['/missing.svg', undefined],
    ]);
  const getImageStates = (elements) =>
    elements.map((element) => [element.src, getComputedStyle(element).opacity]).sort();
  await expect
    .poll(() => page.locator('main img').evaluateAll(getImageStates))
    .toEqual([
      [images[0], '1'],
      [images[1], '0'],
    ]);
  await page.close();
});

test.each(['127.0.0.1', 'localhost'])("another site, at %s, cannot use the operator's credentials", async (host) => {
  const page = await browser.newPage();
  await page.goto(otherSite.replace('127.0.0.1', host));
  remote.gateway.calls = [];
  const outcomes = await page.evaluate((target) => {
    const appendElement = (tag, fields) =>
      document.body.appendChild(Object.assign(document.createElement(tag), fields));
    const loadElement = (tag, fields) =>
      new Promise((resolve) => appendElement(tag, { ...fields, onload: resolve, onerror: resolve }));
    return Promise.allSettled([
      fetch(`${target}/v1/export`),
      fetch(`${target}/v1/items`, { method: 'PUT', body: '{"items":[{"id":"a","hidden":true}]}' }),
      fetch(`${target}/v1/rebuild`, { method: 'POST', mode: 'no-cors' }),
      loadElement('img', { src: `${target}/v1/export` }),
      loadElement('script', { src: `${target}/v1/export` }),
      loadElement('iframe', { src: target }),
    ]).then((all) => all.map(({ status }) => status));
  }, remote.url);
  expect(outcomes.slice(0, 2)).toEqual(['rejected', 'rejected']);
  await page.evaluate((action) => {
    document.body.appendChild(Object.assign(document.createElement('form'), { action, method: 'POST' })).submit();
  }, `${remote.url}/v1/rollback`);
  await page.getByText('are rejected').waitFor();
  expect(remote.gateway.calls).toEqual([]);
  await page.close();
});

test('a site that rebinds its DNS name to 127.0.0.1 is rejected', async () => {
  const page = await browser.newPage();
  remote.gateway.calls = [];
  for (const path of ['/', '/v1/export']) {
    expect((await page.goto(remote.url.replace('127.0.0.1', REBOUND_HOSTNAME) + path)).status()).toBe(403);
  }
  expect(remote.gateway.calls).toEqual([]);
  await page.close();
});
