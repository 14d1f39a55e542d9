import { describe, expect, test } from 'vitest';
import { runJson } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { expectText, expectTitles, getButton, getCard, openPage, PHONE, waitUntilLoaded } from './chromium.ts';

const { url, client } = await startDev('--empty');
const shirts = Array.from({ length: 45 }, (_, index) => ({ id: `shirt-${index}`, title: `Linen Shirt ${index}` }));
await client.putItems({
  items: [
    ...shirts,
    { id: 'z-exact', title: 'Shirt' },
    { id: 'z-mens', title: 'Men’s Shirt' },
    { id: 'tee', title: 'Pocket Tee' },
    { id: 'SKU-1', parent: 'tee', title: 'Pocket Tee, S' },
    { id: 'SKU-2', parent: 'tee', hidden: true, hiddenBy: 'feed' },
    { id: 'boots', title: 'Boots' },
    { id: 'SKU-3', parent: 'boots', hidden: true, hiddenBy: 'feed' },
    { id: 'coat', title: 'Coat', hidden: true },
    { id: 'SKU-4', parent: 'coat' },
    // A product without an entry of its own.
    { id: 'SKU-5', parent: 'scarf', title: 'Wool Scarf' },
    ...['Cap', 'Belt', 'Gloves', 'Socks'].map((title) => ({ id: title.toLowerCase(), title })),
  ],
});
await client.deleteItems({ item: ['socks'] });
const getTime = (day) => Date.UTC(2026, 0, day);
await client.record({
  events: [
    ...['bob', 'cy'].flatMap((user) => ['SKU-1', 'SKU-5', 'cap'].map((item) => ({ user, item, order: user }))),
    ...[
      { item: 'SKU-2', order: 'o1', at: getTime(1) },
      { item: 'SKU-5', order: 'o1', at: getTime(1) },
      ...shirts.slice(0, 12).map(({ id }) => ({ item: id, type: 'view', at: getTime(2) })),
      { item: 'belt', order: 'o2', at: getTime(3) },
      { item: 'belt', order: 'o2', type: 'refund', at: getTime(4) },
      { item: 'gloves', rating: 4, at: getTime(5) },
      { item: 'gloves', type: 'undo', at: getTime(6) },
      { item: 'SKU-3', rating: 2, at: getTime(7) },
    ].map((event) => ({ user: 'ada@example.com', ...event })),
  ],
});
await runJson('rebuild', '--url', url);

describe('a user', () => {
  test('is found by e-mail address, and has a history of products that match the reasons', async () => {
    const page = await openPage(url, 'explore');
    await page.getByRole('searchbox').fill('Ada@Example.com ');
    await page.keyboard.press('Enter');
    const recommendation = getCard(page, 'Recommended').getByRole('link', { name: /^Cap/ });
    await expectText(recommendation).toMatch(/Because of.*Pocket Tee/);
    await recommendation.hover();
    await expect
      .poll(async () => (await page.locator('.highlighted .title').allTextContents()).sort())
      .toEqual(['Pocket Tee', 'Wool Scarf']);
  });

  test('has refunds shown as refunds, and no stars for an undone rating', async () => {
    const page = await openPage(url, 'explore?user=ada%40example.com');
    const getRow = (name) => getCard(page, 'History').getByRole('link', { name });
    await expectText(getRow('Belt')).toContain('purchase, refund');
    await expectText(getRow('Boots')).toContain('★ 2');
    await expectText(getRow('Gloves')).toContain('rating 4, undo');
    expect(await getRow('Gloves').innerText()).not.toContain('★');
  });
});

describe('an item', () => {
  test.each([
    ['tee', /^Listed:/],
    ['SKU-1', /^Listed as its product/],
    ['SKU-2', /^This variant is not available: .*sold out.*product is still listed/],
    ['boots', /^Not listed: all of its variants are sold out/],
    ['coat', /^Not listed: it was hidden by hand/],
    ['SKU-4', /^Not listed, because its product is not: it was hidden by hand/],
    ['socks', /^Not listed: it was deleted/],
    ['mistyped', /^Not listed: it is not in the catalog/],
  ])('%s has its listing state explained', async (id, expected) => {
    const page = await openPage(url, `explore?item=${id}`);
    await expectText(page.getByRole('main').getByRole('status')).toMatch(expected);
  });

  test('is hidden once by a slow double-click', async () => {
    const page = await openPage(url, 'explore?item=shirt-44');
    await getButton(page, 'Hide').click();
    await getButton(page, 'Show again').waitFor();
    await waitUntilLoaded(page);
    const methods = [];
    page.on('request', (request) => methods.push(request.method()));
    await getButton(page, 'Show again').hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.getByRole('link', { name: 'Play from here' }).click();
    await getCard(page, 'Products').waitFor();
    expect(methods).not.toContain('PUT');
    expect((await client.getItems({ item: ['shirt-44'] })).items).toMatchObject([{ hidden: true }]);
  });

  test('is picked once by a double-click in Play', async () => {
    const page = await openPage(url, 'play');
    await getCard(page, 'Products').getByRole('button', { name: 'Pocket Tee' }).dblclick({ delay: 50 });
    await waitUntilLoaded(page);
    await getCard(page, 'Recommended for you').locator('.row').first().dblclick({ delay: 150 });
    await expectText(getCard(page, 'Recommended for you')).toContain('From 2 picked');
  });
});

describe('search', () => {
  test('puts the exact title first, pages through every match, and is restored by Back', async () => {
    const page = await openPage(url, 'explore', PHONE);
    await page.getByRole('searchbox').fill('Shirt ');
    await expectTitles(page, 'Matches').toHaveLength(30);
    const links = getCard(page, 'Matches').getByRole('link');
    await expectText(links.first()).toContain('z-exact');
    await getButton(page, 'Show more').click();
    await expectTitles(page, 'Matches').toHaveLength(47);
    await links.nth(40).scrollIntoViewIfNeeded();
    const getScrollOffset = () => page.evaluate(() => scrollY);
    const scrollOffset = await getScrollOffset();
    expect(scrollOffset).toBeGreaterThan(1000);
    await links.nth(40).click();
    await getCard(page, 'Similar items').waitFor();
    expect(await getScrollOffset()).toBe(0);
    await page.goBack();
    await expect.poll(getScrollOffset).toBe(scrollOffset);
  });

  test('matches a straight apostrophe to a typographic one, and counts one match in the singular', async () => {
    const page = await openPage(url, "explore?q=men's");
    await expectTitles(page, 'Matches').toEqual(['Men’s Shirt']);
    await expectText(getCard(page, 'Matches').locator('header .tag')).toBe('1 item');
  });

  test('in Play offers each listed product once', async () => {
    const page = await openPage(url, 'play?q=SKU');
    const titles = getCard(page, 'Products').locator('.title');
    await expect.poll(async () => (await titles.allTextContents()).sort()).toEqual(['Pocket Tee', 'Wool Scarf']);
  });
});
