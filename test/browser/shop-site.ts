import { createServer } from 'node:http';
import { afterAll, expect, onTestFinished } from 'vitest';
import { listenOnLoopback } from '../../cli/local/server.ts';
import { browser } from './chromium.ts';

/** Starts a shop's own web server, on another origin than the service. It serves `pages`, by path. */
export async function startShopSite() {
  const pages = new Map<string, string>();
  const server = createServer(({ url }, response) => {
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' });
    response.end(
      `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">${pages.get(url) ?? ''}`,
    );
  });
  const origin = await listenOnLoopback(server, 0);
  afterAll(() => {
    server.closeAllConnections();
    server.close();
  });
  return { origin, pages };
}

/** Opens a page with empty storage. `requests` lists its API calls. The test fails on an uncaught error or a dialog. */
export async function createShopPage(options = {}) {
  const page = await browser.newPage(options);
  const errors = [];
  const requests = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('dialog', (dialog) => errors.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on('request', (request) => {
    const { pathname, searchParams } = new URL(request.url());
    const route = /^\/v1\/\w+\/(\w+)$/.exec(pathname)?.[1];
    if (route) requests.push({ route, query: searchParams, body: JSON.parse(request.postData() ?? '{}') });
  });
  await page.addInitScript(() => {
    window.layoutShift = 0;
    new PerformanceObserver((list) => {
      for (const { value } of list.getEntries()) window.layoutShift += value;
    }).observe({ type: 'layout-shift', buffered: true });
  });
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  return { page, getRequests: (route) => requests.filter((request) => request.route === route) };
}

export const waitForLists = (page) =>
  page.waitForFunction(() => !document.querySelector('alsoliked-list:not([state=ready], [state=empty])'));
