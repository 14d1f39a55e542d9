import { expect, test } from 'vitest';
import { expireCaches, getIds, startLettersService, startService } from '../support/service.ts';

const HOME = { id: 'home', type: 'popular', parameters: { n: 3 } };
const createExperiment = (variant) => ({ id: 'e', variants: [{ id: 'a' }, { id: 'b', ...variant }] });
const put = (service, ...placements) => service.request('PUT', '/v1/placements', { placements });
const validationService = await startService();

test('a placement is saved, served within 5 seconds, replaced and deleted', async () => {
  const { client, request } = await startLettersService();
  expect((await request('GET', '/v1/lists?placement=home')).status).toBe(404);
  await client.putPlacements({ placements: [HOME] });
  expireCaches();
  expect(getIds((await client.lists({ placement: ['home'] })).lists[0])).toEqual(['A', 'B', 'C']);

  const { replaced } = await client.putPlacements({ placements: [{ ...HOME, parameters: { n: 1 } }] });
  expect(replaced).toEqual([{ ...HOME, revision: 1 }]);
  expireCaches();
  expect(getIds((await client.lists({ placement: ['home'] })).lists[0])).toEqual(['A']);

  expect(await client.deletePlacements({ placement: ['home', 'other'] })).toEqual({ removed: 1 });
  expireCaches();
  expect((await request('GET', '/v1/lists?placement=home')).status).toBe(404);
});

test('a stale revision gets 409 and stores nothing, and a repeated request is idempotent', async () => {
  const service = await startService();
  await put(service, { ...HOME, revision: 0 });
  const edit = { ...HOME, revision: 1, rotation: false };
  expect((await put(service, edit)).body.placements).toEqual([{ ...edit, revision: 2 }]);
  expect((await put(service, edit)).body.placements).toEqual([{ ...edit, revision: 2 }]);
  for (const revision of [0, 1, 3]) {
    expect(await put(service, { ...HOME, id: 'other' }, { ...HOME, revision })).toMatchObject({
      status: 409,
      body: { field: 'placements[1].revision' },
    });
  }
  expect((await service.request('DELETE', '/v1/placements?placement=home&revision=1')).status).toBe(409);
  expect((await service.client.getPlacements()).placements).toEqual([{ ...edit, revision: 2 }]);

  await service.client.deletePlacements({ placement: ['home'], revision: 2 });
  expect((await put(service, { ...HOME, revision: 2 })).status).toBe(409);
  await put(service, HOME);
  expect((await put(service, edit)).status).toBe(409);
});

test('of concurrent edits to one revision exactly one is stored, and edits to other placements all are', async () => {
  const service = await startService();
  await put(service, HOME);
  const edits = [4, 5, 6].map((n) => put(service, { ...HOME, revision: 1, parameters: { n } }));
  await Promise.all(['x', 'y'].map((id) => put(service, { ...HOME, id })));
  expect((await Promise.all(edits)).map(({ status }) => status).sort()).toEqual([200, 409, 409]);
  expect(getIds((await service.client.getPlacements()).placements)).toEqual(['home', 'x', 'y']);
});

const pin = { item: 'A', position: 1 };
const promotion = { filter: ['brand=Acme'], share: 0.6 };
test.each([
  [{ id: 'a.b' }, 'id'],
  [{ type: 'constructor' }, 'type'],
  [{ pin: [] }, 'pin'],
  [{ parameters: { n: 0 } }, 'parameters.n'],
  [{ parameters: { method: 'social' } }, 'parameters.method'],
  [{ parameters: { days: 0 } }, 'parameters.days'],
  [{ parameters: { type: 'purchaze' } }, 'parameters.type'],
  [{ parameters: { user: 'u1' } }, 'parameters.user'],
  [{ parameters: { filter: ['a=1', 'price<cheap'] } }, 'parameters.filter[1]'],
  [{ parameters: { filter: ['a=$item.'] } }, 'parameters.filter[0]'],
  [{ parameters: { boost: ['brand=Acme'] } }, 'parameters.boost[0]'],
  [{ pins: [{ ...pin, position: 4 }] }, 'pins[0].position'],
  [{ pins: [pin, { ...pin, item: 'B' }] }, 'pins[1].position'],
  [{ pins: [pin, { ...pin, position: 2, startsAt: '2027-01-01' }] }, 'pins[1].item'],
  [{ pins: [{ ...pin, startsAt: '2027-02-30' }] }, 'pins[0].startsAt'],
  [{ pins: [{ ...pin, startsAt: '2027-02-02', endsAt: '2027-02-01' }] }, 'pins[0].endsAt'],
  [{ promotions: [{ ...promotion, share: 25 }] }, 'promotions[0].share'],
  [{ promotions: [{ ...promotion, filter: ['Acme'] }] }, 'promotions[0].filter[0]'],
  [{ promotions: [promotion, promotion] }, 'promotions[1].share'],
  [{ promotions: [promotion], exploration: { share: 0.5 } }, 'promotions[0].share'],
  [{ experiment: createExperiment({ id: 'a' }) }, 'experiment.variants[1].id'],
  [{ experiment: createExperiment({ weight: -1 }) }, 'experiment.variants[1].weight'],
  [{ experiment: createExperiment({ type: 'best' }) }, 'experiment.variants[1].type'],
  [{ experiment: createExperiment({ parameters: { filter: ['x'] } }) }, 'experiment.variants[1].parameters.filter[0]'],
])('%j is rejected at %s, when saved and when previewed', async (fields, field) => {
  const placement = { ...HOME, ...fields };
  const { status, body } = await put(validationService, placement);
  expect([status, body.field]).toEqual([400, `placements[0].${field}`]);
  expect(body.detail.startsWith(`${body.field} `)).toBe(true);
  const preview = await validationService.request('POST', '/v1/lists/preview', { placement });
  expect(preview.body.field).toBe(`placement.${field}`);
});

test('placement ids and experiment ids are unique', async () => {
  const experiment = createExperiment({});
  expect((await put(validationService, HOME, HOME)).body.field).toBe('placements[1].id');
  const { body } = await put(validationService, { ...HOME, experiment }, { ...HOME, id: 'other', experiment });
  expect(body.field).toBe('placements[0].experiment.id');
});

test('every change to an experiment starts a new run, even one that reverts another', async () => {
  const service = await startService();
  const saveRun = async (placement) => (await put(service, placement)).body.placements[0].experiment.run;
  const original = { ...HOME, experiment: createExperiment({ type: 'trending' }) };
  const runs = [await saveRun(original)];
  expect(await saveRun({ ...original, pins: [] })).toBe(runs[0]);
  runs.push(await saveRun({ ...original, pins: [pin] }));
  runs.push(await saveRun({ ...HOME, experiment: createExperiment({ type: 'trending', weight: 2 }) }));
  runs.push(await saveRun(original));
  expect(new Set(runs).size).toBe(4);
  const { experimentRuns } = await service.client.getPlacements();
  expect(experimentRuns.map(({ run, endedAt }) => [run, endedAt === undefined])).toEqual(
    runs.map((run, index) => [run, index === 3]),
  );

  const { placement } = await service.client.adoptVariant({ placement: 'home', variant: 'b' });
  expect(placement).toEqual({ ...HOME, type: 'trending', revision: 6 });
  expect((await service.client.getPlacements()).experimentRuns[3].endedAt).toBeDefined();
});
