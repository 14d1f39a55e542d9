import { expect, test } from 'vitest';
import { DAY_MS } from '../../shared/domain/limits.ts';
import { encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { startDev } from '../support/dev.ts';
import { startRemoteDashboard } from '../support/remote-dashboard.ts';
import { expectText, getButton, getCard, openPage } from './chromium.ts';

const { url, client } = await startDev();
const remote = await startRemoteDashboard(url);
const getResults = (page) => getCard(page, 'Results').locator('dt + dd').allTextContents();

test('the Overview leads with attributed revenue, apart from lift, and labels the demo as synthetic', async () => {
  const { totals } = await client.placementReport();
  const page = await openPage(url);
  expect((await getResults(page)).slice(0, 2)).toEqual(
    [totals.revenue, totals.orders].map((value) => value.toLocaleString('en')),
  );
  await expectText(page.getByRole('main')).toMatch(
    /synthetic[\s\S]*Attributed revenue[\s\S]*Not lift[\s\S]*Lift[\s\S]*The model/,
  );
});

test('the report follows the date range and the placement, and updates on request', async () => {
  const at = Date.now() - 40 * DAY_MS;
  const recommendationIds = [0, 1, 2, 3].map(() => encodeRecommendationId({ placement: 'banner', servedAt: at }));
  const [user, item] = ['ada', 'pizza-stone'];
  await client.recordImpressions({
    impressions: recommendationIds.map((recommendationId) => ({ user, recommendationId, items: [item] })),
  });
  await client.record({
    events: [
      { user, item, type: 'view', recommendationId: recommendationIds[0], at: at + 1 },
      { user, item, order: 'o1', price: 12.25, quantity: 2, at: at + 2 },
    ],
  });
  const page = await openPage(remote.url, 'reports?placement=banner');
  await getButton(page, 'Update now').click();
  await expectText(page.getByRole('main')).toContain('No traffic on these days');
  await getButton(page, '90 days').click();
  await expect.poll(() => getResults(page)).toEqual(['24.50', '1', '25%', '100%']);
  const chart = getCard(page, 'Attributed revenue by day').getByRole('img');
  expect(await chart.getAttribute('aria-label')).toContain('banner: 24.50');
  const isPainted = (canvas) =>
    canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  await expect.poll(() => chart.locator('canvas').evaluate(isPainted)).toBe(true);
  await page.getByLabel('Last day').fill(new Date(at - DAY_MS).toISOString().slice(0, 10));
  await expectText(page.getByRole('main')).toContain('No traffic on these days');
});

test("the demo experiment's winner is shown with intervals, and adopted on a deployed stack", async () => {
  const { summary } = await client.experimentReport({ experiment: 'synthetic-home-test' });
  const page = await openPage(remote.url, 'experiments');
  await page.getByRole('link', { name: 'synthetic-home-test' }).click();
  await expectText(getCard(page, 'Verdict')).toContain(summary);
  await expectText(getCard(page, 'Shoppers who bought')).toMatch(
    /Lift over control\s+personal\s+\+[\d.]+ points\s+\+[\d.]+ points to \+/,
  );
  await getButton(page, 'Adopt the winner').click();
  await getButton(page, 'Adopt and end the experiment').click();
  await expectText(getCard(page, 'Verdict')).toContain('Adopted');
  const [home] = (await client.getPlacements({ placement: ['home'] })).placements;
  expect([home.type, home.experiment]).toEqual(['recommendations', undefined]);
});

test('an experiment has no winner without traffic, and a warning with a sample-ratio mismatch', async () => {
  const experiment = { id: 'uneven', variants: [{ id: 'control' }, { id: 'other', type: 'trending' }] };
  const { placements } = await client.putPlacements({ placements: [{ id: 'footer', type: 'popular', experiment }] });
  const page = await openPage(url, 'experiments?id=uneven');
  await expectText(getCard(page, 'Verdict')).toContain('No winner yet');
  const origin = { placement: 'footer', experimentRun: placements[0].experiment.run, variant: 'control' };
  const recommendationId = encodeRecommendationId({ ...origin, servedAt: Date.now() - 40 * DAY_MS });
  await client.recordImpressions({
    impressions: Array.from({ length: 80 }, (_, user) => ({ user, recommendationId, items: [] })),
  });
  await getButton(page, 'Update now').click();
  await expectText(getCard(page, 'Verdict')).toContain('do not trust these results');
  expect(await getCard(page, 'Verdict').getByRole('button').count()).toBe(0);
});
