import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';

export const PHONE = { viewport: { width: 360, height: 740 } };
/** Resolves to 127.0.0.1, to simulate DNS rebinding. */
export const REBOUND_HOSTNAME = 'rebound.test';

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const candidates = process.env.PATH.split(delimiter).flatMap((directory) =>
    names.map((name) => join(directory, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error('Install Chromium, or set CHROMIUM to the path of its executable');
  return executablePath;
}

export const browser = await chromium.launch({
  executablePath: findChromium(),
  args: [
    '--disable-gpu',
    '--disable-quic',
    `--host-resolver-rules=MAP ${REBOUND_HOSTNAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost`,
  ],
});
afterAll(() => browser.close());

export function waitUntilLoaded(page) {
  return page.waitForFunction(() => document.querySelector('h1') && !document.querySelector('[aria-busy=true]'));
}

/**
 * Opens `view`. The test fails if the page throws, opens a native dialog, sends a request to another origin, or logs
 * an error that does not match `expectedError`.
 */
export async function openPage(url, view = '', { expectedError = undefined, ...options } = {}) {
  const page = await browser.newPage(options);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !expectedError?.test(message.text())) errors.push(message.text());
  });
  page.on('dialog', (dialog) => errors.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on('request', (request) => request.url().startsWith(url) || errors.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(`${url}/#/${view}`);
  await waitUntilLoaded(page);
  return page;
}

export const getCard = (page, name) => page.getByRole('region', { name, exact: true });
export const getButton = (page, name) => page.getByRole('button', { name, exact: true });

/** These poll until the assertion passes. */
export const expectTitles = (page, name) => expect.poll(() => getCard(page, name).locator('.title').allTextContents());
export const expectText = (locator) => expect.poll(() => locator.innerText());

export const getHorizontalOverflow = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);

export const isInViewport = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });
