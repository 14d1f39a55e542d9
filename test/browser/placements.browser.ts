import { describe, expect, test } from 'vitest';
import { runJson } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { startRemoteDashboard } from '../support/remote-dashboard.ts';
import { expectText, expectTitles, getButton, getCard, getHorizontalOverflow, openPage, PHONE } from './chromium.ts';

const { url, client } = await startDev('--empty');
const titles = ['Apron', 'Bowl', 'Cup', 'Dish', 'Egg timer', 'Fork'];
await client.putItems({
  items: titles.map((title, index) => ({
    id: title[0],
    title,
    attributes: { brand: index < 4 ? 'Acme' : 'Zenith', price: 10 * (index + 1) },
  })),
});
// Popularity follows the alphabetical order.
await client.record({
  events: titles.flatMap((_, user) => titles.slice(0, user + 1).map((title) => ({ user: `u${user}`, item: title[0] }))),
});
await runJson('rebuild', '--url', url);
const remote = await startRemoteDashboard(url);

const getGroup = (page, name) => page.getByRole('group', { name, exact: true });
const getPlacement = async (id) => (await client.getPlacements()).placements.find((placement) => placement.id === id);
const putPlacement = (id, fields = {}) =>
  client.putPlacements({ placements: [{ id, type: 'popular', parameters: { n: 3 }, ...fields }] });

async function openEditor(id, fields = {}, options = {}) {
  await putPlacement(id, fields);
  return openPage(url, `placements?id=${id}`, options);
}

async function pinProduct(page, title) {
  await page.getByLabel('Find a product to pin').fill(title);
  await getCard(page, 'Pins').getByRole('button', { name: title }).click();
}

async function saveChanges(page) {
  await getButton(page, 'Save').click();
  await expectText(getCard(page, 'Changes')).toContain('Saved.');
}

test('creates a placement on a deployed stack from a phone, and previews each rule before it is saved', async () => {
  const page = await openPage(remote.url, 'placements', PHONE);
  await page.getByRole('link', { name: 'New placement' }).click();
  await page.getByLabel('Placement name').fill('summer sale');
  await page.getByLabel('Kind of list').selectOption('popular');
  await page.getByLabel('Number of products').fill('4');
  await expectTitles(page, 'Preview').toEqual(['Apron', 'Bowl', 'Cup', 'Dish']);
  await getButton(page, 'Add a filter').click();
  await getGroup(page, 'Filter 1').getByLabel('Attribute').selectOption('price');
  await getGroup(page, 'Filter 1').getByLabel('Comparison').selectOption('is above');
  await getGroup(page, 'Filter 1').getByLabel('Value').fill('10');
  await expectTitles(page, 'Preview').toEqual(['Bowl', 'Cup', 'Dish', 'Egg timer']);
  await getButton(page, 'Add a promotion').click();
  await page.getByLabel('Share of list').fill('50');
  await getGroup(page, 'Condition 1').getByLabel('Attribute').selectOption('brand');
  await getGroup(page, 'Condition 1').getByLabel('Value').fill('Zenith');
  await expectTitles(page, 'Preview').toContain('Fork');
  await page.getByRole('checkbox', { name: 'Rotate' }).uncheck();
  await page.getByRole('checkbox', { name: 'Explore' }).check();
  expect(await getHorizontalOverflow(page)).toBe(0);
  expect(await getPlacement('summer-sale')).toBeUndefined();
  await getButton(page, 'Save').click();
  await expectText(page.getByRole('heading', { level: 1 })).toBe('summer-sale');
  expect(await getPlacement('summer-sale')).toEqual({
    id: 'summer-sale',
    revision: expect.any(Number),
    type: 'popular',
    parameters: { n: 4, filter: ['price>10'] },
    promotions: [{ filter: ['brand=Zenith'], share: 0.5 }],
    rotation: false,
    exploration: { share: 0.15 },
  });
  await getButton(page, 'Delete').click();
  await getButton(page, 'Delete the placement').click();
  await expectText(page.getByRole('heading', { level: 1 })).toBe('Placements');
  expect(await getPlacement('summer-sale')).toBeUndefined();
});

test("a pin covers whole days in the browser's time zone, including the last", async () => {
  const page = await openEditor('pins', {}, { timezoneId: 'America/New_York' });
  await pinProduct(page, 'Fork');
  await expectTitles(page, 'Preview').toEqual(['Fork', 'Apron', 'Bowl']);
  await page.getByLabel('First day').pressSequentially('07012090');
  await page.getByLabel('Last day').fill('2090-07-03');
  for (const [day, firstTitle] of [
    ['2090-06-30', 'Apron'],
    ['2090-07-03', 'Fork'],
    ['2090-07-04', 'Apron'],
  ]) {
    await page.getByLabel('Date').fill(day);
    await expectText(getCard(page, 'Preview').locator('.title').first()).toBe(firstTitle);
  }
  await saveChanges(page);
  expect((await getPlacement('pins')).pins).toEqual([
    { item: 'F', position: 1, startsAt: '2090-07-01T04:00:00.000Z', endsAt: '2090-07-04T04:00:00.000Z' },
  ]);
});

test('previews for a shopper and a product in view, and saves relative and proportional rules', async () => {
  const page = await openEditor('relative');
  await page.getByLabel('Shopper', { exact: true }).fill('u1');
  await expectTitles(page, 'Preview').toEqual(['Cup', 'Dish', 'Egg timer']);
  await getButton(page, 'Add a filter').click();
  await getGroup(page, 'Filter 1').getByLabel('Attribute').selectOption('brand');
  await getGroup(page, 'Filter 1').getByLabel('Comparison').selectOption('is the same as the product in view');
  await page.getByLabel('Choose the product in view').fill('fork');
  await getCard(page, 'Preview').getByRole('button', { name: 'Fork' }).click();
  await expectText(getCard(page, 'Preview').locator('ol .title').first()).toBe('Egg timer');
  await getButton(page, 'Add a boost').click();
  await getGroup(page, 'Boost 1').getByLabel('Attribute').selectOption('price');
  await getGroup(page, 'Boost 1').getByLabel('Comparison').selectOption('in proportion to its value');
  await saveChanges(page);
  expect((await getPlacement('relative')).parameters).toEqual({
    n: 3,
    filter: ['brand=$item.brand'],
    boost: ['2:price'],
  });
});

test("explains a rejected rule with the editor's labels, and keeps the edits across a reload", async () => {
  const page = await openEditor('invalid', {}, { expectedError: /400/ });
  await pinProduct(page, 'Fork');
  await page.getByLabel('First day').fill('2090-07-09');
  await page.getByLabel('Last day').fill('2090-07-03');
  await page.reload();
  await getButton(page, 'Save').click();
  await expectText(getCard(page, 'Changes').getByRole('alert')).toMatch(/^Pin 1, last day/);
  expect((await getPlacement('invalid')).pins).toBeUndefined();
});

test('a new placement cannot replace one with the same name', async () => {
  const page = await openPage(url, 'placements?new=1', { expectedError: /409/ });
  await page.getByLabel('Placement name').fill('taken');
  await putPlacement('taken');
  await getButton(page, 'Save').click();
  await expectText(page.getByRole('alert')).toContain('already a placement named taken');
  expect((await getPlacement('taken')).type).toBe('popular');
});

test('a variant stores only its differences, and a later change warns that it restarts the experiment', async () => {
  const page = await openEditor('split', { pins: [{ item: 'F', position: 1 }] });
  await getButton(page, 'Set up an experiment').click();
  await expectText(getCard(page, 'Experiment')).toContain('The variants show the same list');
  await getGroup(page, 'Variant 2').getByRole('button', { name: 'Edit its list' }).click();
  await getButton(page, 'Remove pin 1').click();
  await expectTitles(page, 'Preview').toEqual(['Apron', 'Bowl', 'Cup']);
  await getCard(page, 'Preview').getByLabel('Variant').selectOption('control');
  await expectTitles(page, 'Preview').toEqual(['Fork', 'Apron', 'Bowl']);
  await saveChanges(page);
  const { experiment } = await getPlacement('split');
  expect(experiment.variants).toEqual([{ id: 'control' }, { id: 'variant-2', pins: [] }]);
  await page.getByLabel('Number of products').fill('2');
  await getButton(page, 'Save').click();
  await getButton(page, 'Save and restart').click();
  await expect.poll(async () => (await getPlacement('split')).experiment.run).not.toBe(experiment.run);
});

test('the preview shows the variant that the service assigns, also to an e-mail address', async () => {
  const variants = [...'abcdefgh'].map((id, index) => ({ id, parameters: { n: index + 1 } }));
  const page = await openEditor('assigned', { experiment: { id: 'assignment', variants } });
  const user = 'ada@example.com';
  const getAssignedVariant = async () => (await client.lists({ placement: ['assigned'], user })).lists[0].variant;
  await expect.poll(() => getAssignedVariant().catch(() => undefined)).toBeDefined();
  await page.getByLabel('Shopper', { exact: true }).fill(user);
  await expectText(getCard(page, 'Preview').locator('header .tag')).toBe(await getAssignedVariant());
});

describe('after a concurrent change', () => {
  async function provokeConflict(id, changePlacement) {
    const page = await openEditor(id, {}, { expectedError: /409/ });
    await pinProduct(page, 'Fork');
    // Makes the change while the save is in flight, so that no poll detects it first.
    await page.route('**/v1/placements', async (route) => {
      if (route.request().method() !== 'PUT') return route.continue();
      await changePlacement();
      await route.continue();
      await page.unrouteAll();
    });
    await getButton(page, 'Save').click();
    return page;
  }
  const otherFields = { parameters: { n: 5 }, pins: [{ item: 'E', position: 2 }] };

  test('both sets of changes can be combined', async () => {
    const page = await provokeConflict('combined', () => putPlacement('combined', otherFields));
    await expectText(page.getByRole('alert')).toMatch(/They changed: .*number of products.*You changed: pins/);
    expect(await getPlacement('combined')).toMatchObject(otherFields);
    await getButton(page, 'Combine the changes').click();
    await saveChanges(page);
    expect(await getPlacement('combined')).toMatchObject({
      parameters: { n: 5 },
      pins: [{ item: 'E' }, { item: 'F' }],
    });
  });

  test('the local changes can be discarded', async () => {
    const page = await provokeConflict('discarded', () => putPlacement('discarded', otherFields));
    await getButton(page, 'Discard mine').click();
    await expectTitles(page, 'Pins').toEqual(['Egg timer']);
    expect(await page.getByRole('alert').allTextContents()).toEqual([]);
  });

  test('a deleted placement can be restored', async () => {
    const page = await provokeConflict('deleted', () => client.deletePlacements({ placement: ['deleted'] }));
    await getButton(page, 'Keep my version').click();
    await saveChanges(page);
    expect((await getPlacement('deleted')).pins).toMatchObject([{ item: 'F' }]);
  });
});
