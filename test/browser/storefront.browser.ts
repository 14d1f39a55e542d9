import { expect, test } from 'vitest';
import { startDev } from '../support/dev.ts';
import { getButton, getHorizontalOverflow, PHONE } from './chromium.ts';
import { createShopPage, waitForLists } from './shop-site.ts';

const { url, client } = await startDev();

test('a purchase in the demo storefront reaches the report with no manual rebuild', async () => {
  const getHomeReport = async () => (await client.placementReport({})).placements.find(({ id }) => id === 'home');
  const before = await getHomeReport();
  const { page } = await createShopPage(PHONE);
  await page.goto(`${url}/shop/`);
  await getButton(page, 'Accept').click();
  await waitForLists(page);
  const link = page.locator('alsoliked-list').getByRole('link').first();
  const price = Number((await link.locator('[part=price]').textContent()).slice(1));
  await link.click();
  for (const button of ['Add to cart', `Buy for $${price.toFixed(2)}`]) {
    await getButton(page, button).waitFor();
    await waitForLists(page);
    expect(await page.locator('alsoliked-list').getByRole('link').count()).toBeGreaterThan(0);
    expect(await getHorizontalOverflow(page)).toBe(0);
    await getButton(page, button).click();
  }
  await page.getByRole('heading', { name: 'Thank you' }).waitFor();
  await expect.poll(getHomeReport, { timeout: 90_000, interval: 1000 }).toMatchObject({
    clicks: before.clicks + 1,
    orders: before.orders + 1,
    revenue: expect.closeTo(before.revenue + price),
  });
});
