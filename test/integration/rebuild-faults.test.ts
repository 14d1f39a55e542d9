import { DeleteCommand, PutCommand } from '@aws-sdk/lib-dynamodb';
import { expect, test } from 'vitest';
import { CONNECTION_RESET, createServiceError } from '../support/dynamodb-proxy.ts';
import { holdCalls, runUntilKilled, writesItemRow } from '../support/faults.ts';
import {
  advanceClock,
  expireCaches,
  formatScores,
  getIds,
  startLettersService,
  startService,
} from '../support/service.ts';

const LEASE_EXPIRY_MS = 901_000;
const LETTERS = ['B', 'C', 'D'];
const getSimilarItems = (service, item = 'A') => service.client.similarItems({ item, fill: false, n: 200 });
/** Makes the item a neighbor of A in the next model. */
const addNeighbor = ({ client }, item) => client.record({ events: ['u1', 'u2'].map((user) => ({ user, item })) });

test('a rebuild killed at any call leaves one whole model live, and the next run finishes the job', async () => {
  const service = await startLettersService();
  const expectedIds = [...LETTERS];
  let killedCallIndex = 0;
  for (let killed = true; killed; killedCallIndex++) {
    const before = await getSimilarItems(service);
    const item = `N${killedCallIndex % 3}`;
    // The neighbors come and go, so that the slots hold stale rows and the run's calls stay few.
    const isRemoved = expectedIds.includes(item);
    const events = ['u1', 'u2'].map((user) => ({ user, item, type: isRemoved ? 'undo' : 'like' }));
    await service.client.record({ events });
    if (isRemoved) expectedIds.splice(expectedIds.indexOf(item), 1);
    else expectedIds.push(item);

    killed = await runUntilKilled(service, killedCallIndex, () => service.runRebuild());
    expireCaches();
    const after = await getSimilarItems(service);
    if (after.model === before.model) expect(after).toEqual(before);
    else expect(getIds(after).sort()).toEqual(expectedIds.toSorted());

    advanceClock(LEASE_EXPIRY_MS);
    const { rebuilding, lastError } = await service.client.status();
    expect(rebuilding).toBe(false);
    if (killedCallIndex > 1 && after.model === before.model) expect(lastError).toContain('stopped without finishing');
    await service.runRebuild();
    expireCaches();
    expect(getIds(await getSimilarItems(service)).sort()).toEqual(expectedIds.toSorted());
    expect((await service.client.status()).lastError).toBeNull();
  }
  expect(killedCallIndex).toBeGreaterThan(25);
});

test('of two rebuilds that start together, one runs', async () => {
  const service = await startLettersService();
  await addNeighbor(service, 'N');
  const calls = await service.recordCalls(() => Promise.all([service.runRebuild(), service.runRebuild()]));
  const written = calls.filter(writesItemRow).map(({ input }) => input.Item.pk);
  expect(new Set(written).size).toBe(written.length);
  expect(await service.client.status()).toMatchObject({ model: { version: 2 }, previous: 1, lastError: null });
});

test('a schedule that fires twice writes no neighbors again, while a request always does', async () => {
  const service = await startLettersService();
  service.metrics.RebuildSucceeded = 0;
  expect((await service.recordCalls(() => service.runRebuild())).filter(writesItemRow)).toEqual([]);
  expect((await service.client.status()).model.version).toBe(1);
  expect(service.metrics.RebuildSucceeded).toBe(1);
  expect((await service.recordCalls(() => service.rebuild())).filter(writesItemRow)).not.toEqual([]);

  const changed = await startService({ measure: 'jaccard' }, service);
  expect((await changed.recordCalls(() => changed.runRebuild())).filter(writesItemRow)).not.toEqual([]);
});

test('a request that comes in during a run gets a scan of its own', async () => {
  const service = await startLettersService();
  await addNeighbor(service, 'M');
  const { reached, release } = holdCalls(service, writesItemRow);
  const running = service.runRebuild();
  await reached;
  await addNeighbor(service, 'N');
  const { after } = await service.client.rebuild();
  await service.idle();
  release();
  await running;
  await service.idle();
  const list = await getSimilarItems(service);
  expect(list.model).toBeGreaterThan(after);
  expect(getIds(list)).toContain('N');
});

test.each([
  ['writing rows', writesItemRow],
  ['publishing', ({ name, input }, wrote) => wrote && name === 'Put' && input.Item.pk === 'control'],
])('a rebuild that outlives its lease and resumes while %s corrupts nothing', async (_, shouldHold) => {
  const service = await startLettersService();
  await addNeighbor(service, 'OLD');
  const staleProcess = await startService({ measure: 'cosine' }, service);
  let wrote = false;
  const { reached, release } = holdCalls(staleProcess, (call) => {
    wrote ||= writesItemRow(call);
    return shouldHold(call, wrote);
  });
  const staleRebuild = staleProcess.runRebuild();
  await reached;
  advanceClock(LEASE_EXPIRY_MS);
  await service.client.record({ events: ['u1', 'u2'].map((user) => ({ user, item: 'OLD', type: 'undo' })) });
  await service.rebuild();
  release();
  await staleRebuild;

  const newProcess = await startService({ measure: 'cosine' }, service);
  expect(await getSimilarItems(newProcess)).toMatchObject({ model: 3, items: LETTERS.map((id) => ({ id })) });
  expect((await getSimilarItems(newProcess, 'OLD')).items).toEqual([]);
  expect(await newProcess.client.status()).toMatchObject({ rebuilding: false, lastError: null });
  expect(staleProcess.metrics.RebuildFailedState % 2).toBe(0);
});

test('a rollback during a rebuild stands, and pins the model until a rebuild is requested', async () => {
  const service = await startLettersService();
  expect((await service.request('POST', '/v1/rollback')).status).toBe(409);
  await addNeighbor(service, 'M');
  await service.rebuild();
  await addNeighbor(service, 'N');
  const { reached, release } = holdCalls(service, writesItemRow);
  const running = service.runRebuild();
  await reached;
  await service.client.rollback();
  release();
  await running;
  await service.runRebuild();
  expireCaches();
  expect(await getSimilarItems(service)).toMatchObject({ model: 1, items: LETTERS.map((id) => ({ id })) });
  expect(await service.client.status()).toMatchObject({ pinned: true, rebuilding: false, lastError: null });
  expect(service.metrics.ModelPinnedState % 2).toBe(1);
  expect(service.metrics.RebuildFailedState % 2).toBe(0);

  expect(await service.rebuild()).toMatchObject({ pinned: false, previous: 1 });
  expect(service.metrics.ModelPinnedState % 2).toBe(0);
  expect(getIds(await getSimilarItems(service))).toEqual(expect.arrayContaining(['M', 'N']));
});

test('a process whose pointer is three models old serves only from the live one', async () => {
  const service = await startLettersService();
  await getSimilarItems(service);
  const frozenAt = Date.now();
  for (const item of ['L', 'M', 'N']) {
    await addNeighbor(service, item);
    await service.runRebuild();
  }
  // Its pointer still looks fresh. A's row is cached, and B's is not.
  advanceClock(frozenAt - Date.now());
  const response = await service.client.recommendations({ user: 'u4', fill: false });
  const newProcess = await startService({ measure: 'cosine' }, service);
  expect(response.model).toBe(4);
  expect(response).toEqual(await newProcess.client.recommendations({ user: 'u4', fill: false }));
});

test.each([
  ['a corrupt item row', '0iA', (row) => ({ ...row, d: row.d.map((byte, index) => (index === 9 ? ~byte : byte)) })],
  ['an item row in an unknown format', '0iA', (row) => ({ ...row, d: Uint8Array.of(99, ...row.d.slice(1)) })],
  ['an item row with no data', '0iA', ({ pk, v }) => ({ pk, v })],
  ['a missing popular page', '0p0', () => undefined],
  ['a corrupt pointer', 'control', (row) => ({ ...row, d: row.d.slice(0, 20) })],
])('%s gives a clear error, and a requested rebuild repairs it', async (_, pk, corruptRow) => {
  const service = await startLettersService();
  const TableName = service.tables.similarities;
  const Item = corruptRow((await service.rows('similarities')).find((row) => row.pk === pk));
  await service.database.send(
    Item ? new PutCommand({ TableName, Item }) : new DeleteCommand({ TableName, Key: { pk } }),
  );
  const { status, body } = await service.request('GET', '/v1/similar-items?item=A');
  expect([status, body.detail]).toEqual([
    500,
    expect.stringMatching(/corrupt or in an unknown format.*request a rebuild/),
  ]);
  expect((await service.rebuild()).lastError).toBeNull();
  expect(formatScores(await getSimilarItems(service))).toEqual(['B 0.894', 'C 0.775', 'D 0.632']);
});

test('a rebuild that fails keeps the old model, frees the lease, and reports the error', async () => {
  const service = await startLettersService();
  service.intercept = (call, proceed) =>
    writesItemRow(call) ? Promise.reject(createServiceError('ValidationException', 400, 'invalid row')) : proceed();
  expect(await service.rebuild()).toMatchObject({
    model: { version: 1 },
    rebuilding: false,
    lastError: 'ValidationException: invalid row',
  });
  expect(service.metrics.RebuildFailedState % 2).toBe(1);
  expect(getIds(await getSimilarItems(service))).toEqual(LETTERS);
  service.intercept = undefined;
  await service.runRebuild();
  expect(service.metrics.RebuildFailedState % 2).toBe(0);
});

test('a scheduled run that finds an expired lease raises the failure state until it has published', async () => {
  const service = await startLettersService();
  await addNeighbor(service, 'N');
  await runUntilKilled(service, 3, () => service.runRebuild());
  advanceClock(LEASE_EXPIRY_MS);
  const next = await startService({ measure: 'cosine' }, service);
  const { reached, release } = holdCalls(next, writesItemRow);
  const running = next.runRebuild();
  await reached;
  expect(next.metrics.RebuildFailedState % 2).toBe(1);
  release();
  await running;
  expect(next.metrics.RebuildFailedState % 2).toBe(0);
});

/** Fails each matching call until `durationMs` after the first one, on a clock that runs 60 times as fast. */
async function rebuildDuringOutage(service, durationMs, matches, fail) {
  let outageEnd: number | undefined;
  let failedCallCount = 0;
  service.intercept = async (call, proceed) => {
    if (matches(call)) outageEnd ??= Date.now() + durationMs;
    if (!matches(call) || Date.now() >= outageEnd) return proceed();
    failedCallCount++;
    return fail(call);
  };
  const clock = setInterval(() => advanceClock(outageEnd > Date.now() ? 1200 : 0), 20);
  await service.runRebuild().finally(() => clearInterval(clock));
  service.intercept = undefined;
  expireCaches();
  return failedCallCount;
}

const THROTTLED = () => Promise.reject(createServiceError('ProvisionedThroughputExceededException'));
const SERVER_ERROR = () => Promise.reject(createServiceError('InternalServerError', 500));

test.each([
  ['throttled model writes', writesItemRow, THROTTLED],
  ['500s on model writes', writesItemRow, SERVER_ERROR],
  ['500s from the first call', () => true, SERVER_ERROR],
  ['reset connections during the scan', ({ name }) => name === 'Scan', () => Promise.reject(CONNECTION_RESET)],
])('a rebuild survives 60 s of %s', async (_, matches, fail) => {
  const service = await startLettersService();
  const items = Array.from({ length: 40 }, (_, index) => `N${index}`);
  await service.client.record({ events: items.flatMap((item) => ['u1', 'u2'].map((user) => ({ user, item }))) });
  expect(await rebuildDuringOutage(service, 60_000, matches, fail)).toBeGreaterThan(3);
  expect(await service.client.status()).toMatchObject({ model: { version: 2 }, lastError: null });
  expect(getIds(await getSimilarItems(service)).sort()).toEqual([...LETTERS, ...items].sort());
});

test('a rebuild fails once an outage outlasts its retry timeout', async () => {
  const service = await startLettersService();
  await addNeighbor(service, 'N');
  await expect(rebuildDuringOutage(service, 3_600_000, writesItemRow, THROTTLED)).rejects.toThrow('throttling');
  service.intercept = undefined;
  expect(await service.client.status()).toMatchObject({ model: { version: 1 }, rebuilding: false });
});

test('a scheduled rebuild of unchanged data writes new rows when the code has changed', async () => {
  const service = await startLettersService();
  service.codeHash = 'upgraded';
  expect((await service.recordCalls(() => service.runRebuild())).filter(writesItemRow)).not.toEqual([]);
  expect((await service.recordCalls(() => service.runRebuild())).filter(writesItemRow)).toEqual([]);
});

test('twenty rebuilds under load: no 5xx, no event lost, each response from one model', async () => {
  const service = await startLettersService();
  const client = service.clientWith({ timeLimitMs: 60_000 });
  const before = (await service.exported()).length;
  let [isRunning, acknowledged] = [true, 0];
  const seen = new Map();
  const keepRecording = async () => {
    // Each of these users changes the scores of both A's row and B's.
    for (let user = 0; isRunning; user++) {
      acknowledged += (await client.record({ events: ['A', 'B'].map((item) => ({ user, item })) })).stored;
    }
  };
  const keepReading = async (reader) => {
    while (isRunning) {
      const { status, body } = await reader.request('GET', '/v1/recommendations?user=u4&fill=false');
      expect(status).toBe(200);
      if (!seen.has(body.model)) seen.set(body.model, body.items);
      expect(body.items).toEqual(seen.get(body.model));
    }
  };
  const other = await startService({ measure: 'cosine' }, service);
  const load = Promise.all([keepRecording(), keepReading(service), keepReading(other)]);
  for (let run = 0; run < 20; run++) await service.rebuild();
  isRunning = false;
  await load;
  expect(seen.size).toBeGreaterThan(10);
  expect(await service.exported()).toHaveLength(before + acknowledged);
  // `service.rebuild` advances the clock by the timeout of a cache's refresh, which ends one that is between two calls.
  const isInterruptedRefresh = (line) => /serving the cached copy.*exceeded its deadline/.test(line);
  const errors = [...service.logs, ...other.logs].filter((line) => line.includes('ERROR'));
  expect(errors.filter((line) => !isInterruptedRefresh(line))).toEqual([]);
});
