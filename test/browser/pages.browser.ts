import { execSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { ENDPOINTS } from '../../shared/api/endpoints.generated.ts';
import { runJson } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import {
  expectText,
  expectTitles,
  getButton,
  getCard,
  getHorizontalOverflow,
  isInViewport,
  openPage,
  PHONE,
  waitUntilLoaded,
} from './chromium.ts';
import { startLettersService } from './services.ts';

const { url, client } = await startDev();
const getTitles = async (response) => (await response).items.map(({ title }) => title);
const [user, item, title] = ['customer-70', 'gooseneck-kettle', 'Gooseneck Kettle'];

describe('Overview', () => {
  test('shows the counts, and charts accuracy beside the popular baseline', async () => {
    const { model } = await client.status();
    const { recall, popular } = model.tuning.validation;
    const page = await openPage(url);
    expect(await getCard(page, 'Model data').locator('dd').allTextContents()).toEqual(
      [model.users, model.items, model.events, model.baskets].map((value) => value.toLocaleString('en')),
    );
    expect(await getCard(page, 'Accuracy').getByRole('img').getAttribute('aria-label')).toContain(
      `${recall.toFixed(3)}, against ${popular.recall.toFixed(3)}`,
    );
    const isPainted = (canvas) =>
      canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    await expect.poll(() => getCard(page, 'Accuracy').locator('canvas').evaluate(isPainted)).toBe(true);
  });

  test('describes the measure without jargon', async () => {
    const page = await openPage(url);
    await expectText(getCard(page, 'Live model')).toMatch(/Measure\s+Tuned automatically on your data/);
  });

  test('gives the next step for an empty store', async () => {
    const page = await openPage((await startDev('--empty')).url);
    await expectText(getCard(page, 'Live model')).toContain('Add events, then rebuild');
    await page.getByRole('link', { name: 'Import a file of events' }).click();
    await expectText(page.getByRole('heading', { level: 1 })).toBe('Import');
  });

  test('dates the accuracy metrics of an earlier model', async () => {
    const page = await openPage(url);
    const accuracy = getCard(page, 'Accuracy');
    await expectText(accuracy).toMatch(/Version 1, measured \w+ \d+, \d{4}/);
    expect(await accuracy.innerText()).not.toContain('may not hold');
    await getButton(page, 'Rebuild now').click();
    await expectText(accuracy).toMatch(/Version 1, measured[\s\S]*may not hold for the live model, version 2/);
  });

  test('rolls back only on confirmation, and only to the version that the dialog names', async () => {
    const service = await startLettersService();
    const page = await openPage(service.url, '', { expectedError: /409/ });
    const liveModel = getCard(page, 'Live model');
    await getButton(page, 'Rebuild now').click();
    await expectText(liveModel).toContain('Version 2');
    await getButton(page, 'Roll back').click();
    await page.keyboard.press('Escape');
    await getButton(page, 'Roll back').click();
    await runJson('rebuild', '--url', service.url);
    await getButton(page, 'Roll back to version 1').click();
    await expectText(liveModel).toMatch(/Version 3[\s\S]*Cannot roll back to version 1/);
    expect((await service.client.status()).pinned).toBe(false);
    await getButton(page, 'Roll back').click();
    await getButton(page, 'Roll back to version 2').click();
    await expectText(liveModel).toMatch(/Pinned\s+Version 2[\s\S]*Unpin and rebuild/);
  });
});

describe('Explore', () => {
  test("finds a user, and shows their history beside two methods' lists, with reasons", async () => {
    const page = await openPage(url, 'explore');
    await page.getByRole('searchbox').fill(user);
    await page.keyboard.press('Enter');
    const { items } = await client.recommendations({ user });
    await expectTitles(page, 'Recommended').toEqual(await getTitles({ items }));
    const { events } = await client.getUser({ user });
    const { listings } = await client.getItems({ item: events.map(({ item }) => item) });
    await expectTitles(page, 'History').toHaveLength(new Set(listings.map(({ product }) => product)).size);
    const [reason] = await getTitles(client.getItems({ item: [items[0].because[0]] }));
    await expectText(getCard(page, 'Recommended').getByRole('link').first()).toContain(`Because of ${reason}`);
    await page.getByLabel('Compare with').selectOption('content');
    await expectTitles(page, 'Content').toEqual(await getTitles(client.recommendations({ user, method: 'content' })));
    await expectTitles(page, 'Item-based').toEqual(await getTitles({ items }));
  });

  test('finds an item by its title, shows what goes with it, and hides it', async () => {
    const page = await openPage(url, 'explore');
    await page.getByRole('searchbox').fill('gooseneck');
    await getCard(page, 'Matches').getByRole('link', { name: title }).click();
    await expectTitles(page, 'Similar items').toEqual(await getTitles(client.similarItems({ item })));
    await expectTitles(page, 'Bought together').toEqual(
      await getTitles(client.boughtTogether({ item: [item], fill: false })),
    );
    await getButton(page, 'Hide').click();
    await expect.poll(() => getTitles(client.popular())).not.toContain(title);
    await getButton(page, 'Show again').click();
    await expect.poll(() => getTitles(client.popular())).toContain(title);
  });
});

test('Play follows each pick, and records nothing', async () => {
  const page = await openPage(url, 'play');
  const methods = new Set();
  page.on('request', (request) => methods.add(request.method()));
  const list = 'Recommended for you';
  const pick = (name) => getCard(page, 'Products').getByRole('button', { name }).click();
  await pick(title);
  await expectTitles(page, list).toEqual(await getTitles(client.recommendations({ item: [item] })));
  await page.getByRole('searchbox').fill('pizza');
  await pick('Pizza Stone');
  await expectTitles(page, list).toEqual(await getTitles(client.recommendations({ item: [item, 'pizza-stone'] })));
  await getButton(page, 'Start over').click();
  await expectTitles(page, list).toEqual(await getTitles(client.popular()));
  expect([...methods]).toEqual(['GET']);
});

describe('API', () => {
  test('lists every route, the event types and the meaning of each event field', async () => {
    const page = await openPage(url, 'api');
    expect(await page.locator('details').count()).toBe(Object.keys(ENDPOINTS).length);
    await expectText(getCard(page, 'Event types')).toMatch(
      /purchase\s+Bought the item weight 1[\s\S]*refund\s+Cancels/,
    );
    await page.getByText('/v1/events', { exact: true }).click();
    const fields = page.locator('details[open] dd');
    await expect.poll(() => fields.count()).toBeGreaterThan(10);
    // The first child node of each entry is its description, and the second is its type.
    expect(
      await fields.evaluateAll((entries) => entries.filter((entry) => !entry.firstChild.textContent.trim())),
    ).toEqual([]);
  });

  test('has a request to copy for each route, which the service accepts from a shell', async () => {
    const service = await startLettersService();
    await service.client.putItems({ items: [{ id: "it's $HOME", title: 'Shell syntax' }] });
    await service.client.record({
      events: ['u1', 'u2', 'u3', 'u4', 'u5', 'u6'].map((user) => ({ user, item: "it's $HOME", rating: 5 })),
    });
    await runJson('rebuild', '--url', service.url);
    const page = await openPage(service.url, 'api?operation=similarItems', {
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    await expectText(page.locator('details[open] pre')).toContain('HOME');
    await getButton(page, 'Copy').click();
    await getButton(page, 'Copied').waitFor();
    const commands = await page.locator('.example-request pre').allTextContents();
    expect(commands).toContain(await page.evaluate(() => navigator.clipboard.readText()));
    const env = {
      ...process.env,
      JWT: `e30.${Buffer.from('{"sub":"example-user"}').toString('base64url')}.`,
      no_proxy: '*',
    };
    const experiment = { id: 'example-experiment', variants: [{ id: 'control' }, { id: 'example-variant' }] };
    for (const command of commands) {
      await service.client.putPlacements({ placements: [{ id: 'example-placement', type: 'popular', experiment }] });
      const output = execSync(`${command} --silent --write-out ' %{http_code}'`, { env, encoding: 'utf8' });
      expect(output, command).toMatch(/ 20[02]$/);
    }
  });
});

test('the keyboard alone finds an item and plays from it, and the focus is always visible', async () => {
  const page = await openPage(url);
  const tabTo = async (target) => {
    await target.waitFor();
    for (let pressCount = 0; !(await target.evaluate((element) => element === document.activeElement)); pressCount++) {
      expect(pressCount).toBeLessThan(60);
      await page.keyboard.press('Tab');
    }
    expect(await target.evaluate((element) => getComputedStyle(element).outlineStyle)).toBe('solid');
  };
  await tabTo(page.getByRole('link', { name: 'Explore' }));
  await page.keyboard.press('Enter');
  await tabTo(page.getByRole('searchbox'));
  await page.keyboard.type('gooseneck\n');
  await tabTo(page.getByRole('link', { name: 'Play from here' }));
  await page.keyboard.press('Enter');
  const list = getCard(page, 'Recommended for you');
  await tabTo(list.locator('.row').first());
  await page.keyboard.press('Space');
  await expectText(list).toContain('From 2 picked');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expectText(list).toContain('until you pick one');
});

test.each([
  '',
  'placements',
  'placements?id=home',
  'placements?id=product',
  'reports',
  'experiments',
  'experiments?id=synthetic-home-test',
  'explore',
  `explore?user=${user}&versus=social`,
  `explore?item=${item}`,
  `play?item=${item}`,
  'import',
  'api?operation=status',
])('#/%s fits a phone, and every control has a name', async (view) => {
  const page = await openPage(url, view, PHONE);
  expect(await getHorizontalOverflow(page)).toBe(0);
  expect(await page.locator('body').ariaSnapshot()).not.toMatch(/- (button|link|searchbox|textbox|combobox|img)(:|$)/m);
});

test('on a phone, the list stays in view while products are picked', async () => {
  const page = await openPage(url, 'play', PHONE);
  await getCard(page, 'Products').getByRole('button').last().click();
  await waitUntilLoaded(page);
  const { y, height } = await getCard(page, 'Recommended for you').boundingBox();
  expect(y).toBeGreaterThanOrEqual(0);
  expect(y + height).toBeLessThan(PHONE.viewport.height / 2);
});

test('on a phone in landscape, the list and the products are side by side', async () => {
  const page = await openPage(url, 'play', { viewport: { width: 844, height: 340 } });
  const product = getCard(page, 'Products').getByRole('button').nth(12);
  await product.click();
  await waitUntilLoaded(page);
  const [listBox, productBox] = [await getCard(page, 'Recommended for you').boundingBox(), await product.boundingBox()];
  expect(listBox.x + listBox.width).toBeLessThanOrEqual(productBox.x);
  expect(listBox.height).toBeGreaterThan(280);
  expect(await isInViewport(getCard(page, 'Recommended for you'))).toBe(true);
});
