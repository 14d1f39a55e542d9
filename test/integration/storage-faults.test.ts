import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { CONNECTION_RESET, createServiceError } from '../support/dynamodb-proxy.ts';
import { holdCalls, runUntilKilled } from '../support/faults.ts';
import {
  advanceClock,
  expireCaches,
  getIds,
  readExampleEvents,
  startLettersService,
  startService,
} from '../support/service.ts';

const manyEvents = Array.from({ length: 60 }, (_, item) => ({ user: 'busy', item, at: 1_700_000_000 + item }));
const READS = [
  '/v1/recommendations?user=u5',
  '/v1/recommendations?user=u4&method=user-based',
  '/v1/similar-items?item=A',
  '/v1/popular?user=u1',
  '/v1/users?user=u1',
];

async function startServiceWithVisitor() {
  const service = await startService();
  const events = ['visitor', 'account', 'tablet'].flatMap((user) =>
    ['A', 'B'].map((item) => ({ user, item: user[0] + item })),
  );
  await service.client.import({ events });
  await service.client.connect({
    connections: [
      { user: 'visitor', friend: 'other' },
      { user: 'other', friend: 'account' },
    ],
  });
  await service.client.merge({ from: 'tablet', into: 'visitor' });
  return service;
}

const MERGE = ['POST', '/v1/users/merge', { from: 'visitor', into: 'account' }];
/** Omits the change feed, and the timestamps and counters, which differ between runs. */
const readComparableRows = async (service) =>
  (await service.rows('ratings'))
    .filter(({ sk }) => sk[0] !== 'C')
    .map(({ erased, m, s, revision, owners, ...row }) =>
      JSON.stringify({ ...row, owners: owners?.map(([, account]) => account) }),
    )
    .sort();
/** `sequence` is the time of arrival, which differs between services. */
const normalizeEvents = (events) => events.map(({ sequence, ...event }) => JSON.stringify(event)).sort();

test.each([
  ['an import', [], ['POST', '/v1/import', { events: [...manyEvents, { user: 'tablet', item: 'C' }] }]],
  ['a merge', [], MERGE],
  ['an erasure', [MERGE], ['DELETE', '/v1/users?user=account']],
  ['an erasure by a merged id', [MERGE], ['DELETE', '/v1/users?user=tablet']],
])('%s that is killed at any call is finished by sending it again', async (_, earlier, request) => {
  const outcomes = [];
  for (let fatalCall = 0, killed = true; killed; fatalCall++) {
    const service = await startServiceWithVisitor();
    for (const step of earlier) await service.request(...step);
    killed = await runUntilKilled(service, fatalCall, () => service.request(...request));
    if (killed) expect((await service.request(...request)).status).toBe(200);
    outcomes.push(await readComparableRows(service));
  }
  expect(outcomes.length).toBeGreaterThan(4);
  for (const [fatalCall, rows] of outcomes.entries()) expect(rows, `call ${fatalCall}`).toEqual(outcomes.at(-1));
});

/** Processes the first `processedCount` entries of each batch, and returns the rest as unprocessed. */
function leaveUnprocessed(processedCount: number) {
  return async ({ name, input }, proceed) => {
    if (!name.startsWith('Batch')) return proceed();
    const [[table, request]] = Object.entries(input.RequestItems);
    const entries = request.Keys ?? request;
    const part = (some) => ({ [table]: request.Keys ? { ...request, Keys: some } : some });
    const response = processedCount
      ? await proceed({ RequestItems: part(entries.slice(0, processedCount)) })
      : { output: {} };
    const left = entries.length > processedCount ? part(entries.slice(processedCount)) : {};
    return { ...response, output: { ...response.output, UnprocessedKeys: left, UnprocessedItems: left } };
  };
}

/** Pages of one row, with an empty page that is not the last between every two. */
function insertEmptyPages() {
  const paused = new Set();
  return ({ name, input }, proceed) => {
    if (name !== 'Query' && name !== 'Scan') return proceed();
    const key = JSON.stringify([input.ExclusiveStartKey, input.ProjectionExpression]);
    if (!input.ExclusiveStartKey || paused.delete(key)) return proceed({ ...input, Limit: 1 });
    paused.add(key);
    return Promise.resolve({ output: { Items: [], LastEvaluatedKey: input.ExclusiveStartKey } });
  };
}

describe('under DynamoDB faults', async () => {
  const items = ['B', 'C'].map((id) => ({ id, title: `Title ${id}`, hidden: id === 'B' }));
  const healthy = await startLettersService({}, items);
  const startColdService = () => startService({ measure: 'cosine' }, healthy);
  const getResponse = async (service, target) => {
    if (!target.startsWith('/v1/users')) return (await service.request('GET', target)).body.items;
    const events = [];
    for await (const page of service.clientWith({}).pages('getUser', { user: 'u1' })) events.push(...page.events);
    return normalizeEvents(events);
  };

  test.each([
    ['partly processed batches', () => leaveUnprocessed(1)],
    ['empty pages', insertEmptyPages],
  ])('%s change no response and lose nothing', async (_, fault) => {
    const service = await startService({ measure: 'cosine' });
    service.intercept = fault();
    await service.request('POST', '/v1/import', { events: readExampleEvents('letters') });
    for (const item of items) await service.request('PUT', '/v1/items', { items: [item] });
    await service.runRebuild();
    for (const target of READS)
      expect(await getResponse(service, target), target).toEqual(await getResponse(healthy, target));
    expect(normalizeEvents(await service.exported())).toEqual(normalizeEvents(await healthy.exported()));
  });

  const TRANSIENT_ERRORS = [
    createServiceError('ProvisionedThroughputExceededException'),
    createServiceError('ThrottlingException'),
    createServiceError('InternalServerError', 500),
    CONNECTION_RESET,
  ];

  test.each(TRANSIENT_ERRORS)('%s on the first attempt of every call changes no response', async (error) => {
    for (const target of READS) {
      const service = await startColdService();
      const attempted = new Set();
      service.intercept = (call, proceed) => {
        const key = JSON.stringify(call);
        return attempted.has(key) ? proceed() : attempted.add(key) && Promise.reject(error);
      };
      expect(await getResponse(service, target)).toEqual(await getResponse(healthy, target));
    }
  });

  test.each(READS)(
    'an outage from any call of %s gives 503 with Retry-After, and the next response is right',
    async (target) => {
      for (let firstFailingCall = 0, failed = true; failed; firstFailingCall++) {
        const service = await startColdService();
        const error = TRANSIENT_ERRORS[firstFailingCall % TRANSIENT_ERRORS.length];
        let callCount = 0;
        service.intercept = (_, proceed) => (callCount++ >= firstFailingCall ? Promise.reject(error) : proceed());
        const { status, headers } = await service.request('GET', target);
        failed = callCount > firstFailingCall;
        expect([status, headers['retry-after']]).toEqual(failed ? [503, '1'] : [200, undefined]);
        service.intercept = undefined;
        // A retry may join a shared load of the model or the catalog that the outage is about to fail.
        const retried = await vi.waitUntil(() => getResponse(service, target), { timeout: 30_000 });
        expect(retried).toEqual(await getResponse(healthy, target));
      }
    },
  );

  test.each([
    ['model pointer', ({ input }) => input.Key?.pk === 'control'],
    ['catalog', ({ input }) => input.TableName === healthy.tables.catalog],
  ])('a warm process serves its cached %s for five minutes while refreshes fail', async (_, isRefresh) => {
    const service = await startColdService();
    const expected = await getResponse(service, READS[0]);
    service.intercept = (call, proceed) => (isRefresh(call) ? Promise.reject(TRANSIENT_ERRORS[2]) : proceed());
    for (const elapsedMs of [5000, 280_000]) {
      advanceClock(elapsedMs);
      expect(await getResponse(service, READS[0])).toEqual(expected);
    }
    expect(service.logs.join()).toContain('serving the cached copy');
    advanceClock(20_000);
    expect((await service.request('GET', READS[0])).status).toBe(503);
    service.intercept = undefined;
    expect(await getResponse(service, READS[0])).toEqual(expected);
  });

  test('a batch that makes no progress is never acknowledged, and no list is truncated', async () => {
    const service = await startColdService();
    service.intercept = leaveUnprocessed(0);
    const responses = await Promise.all([
      service.request('POST', '/v1/events', { events: manyEvents }),
      service.request('GET', '/v1/recommendations?user=u4'),
    ]);
    expect(responses.map(({ status }) => status)).toEqual([503, 503]);
  });

  test('a call that hangs gets 503 before the function times out', async () => {
    const service = await startColdService();
    service.timeLimitMs = 600;
    service.intercept = () => new Promise(() => undefined);
    expect(await service.request('GET', READS[0])).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
  });

  test.each([
    ['cart', 'BatchWrite'],
    ['view', 'Put'],
  ])('a %s event whose response to %s is lost is sent again, and stored once', async (type, callName) => {
    const service = await startService();
    let lost = false;
    service.intercept = async ({ name, input }, proceed) => {
      const response = await proceed();
      if (name !== callName || input.Item?.k || lost) return response;
      lost = true;
      throw CONNECTION_RESET;
    };
    await service.clientWith({}).record({ events: [{ user: 'u', item: 'A', type }] });
    expect([lost, (await service.exported()).length]).toEqual([true, 1]);
  });
});

test.each([
  ['times out before its write', 'Query', { timeLimitMs: 700, frozenMs: 0 }],
  ['times out with its write on the wire', 'Put', { timeLimitMs: 700, frozenMs: 0 }],
  ['is frozen past its deadline', 'Query', { timeLimitMs: 29_000, frozenMs: 60_000 }],
])('a catalog update that %s does not overwrite a newer one', async (_, heldCallName, { timeLimitMs, frozenMs }) => {
  const service = await startLettersService({}, [{ id: 'B', title: 'B' }]);
  const slowProcess = await startService({ measure: 'cosine' }, service);
  slowProcess.timeLimitMs = timeLimitMs;
  const { reached, release } = holdCalls(slowProcess, ({ name }) => name === heldCallName);
  const outdated = slowProcess.request('PUT', '/v1/items', { items: [{ id: 'B', title: 'Old', hidden: false }] });
  await (frozenMs ? reached : outdated);
  advanceClock(frozenMs);
  await service.client.putItems({ items: [{ id: 'B', hidden: true }] });
  release();
  expect((await outdated).status).toBe(503);
  // Work that had not been aborted would write within this time.
  await sleep(300);
  expireCaches();
  expect(getIds(await service.client.similarItems({ item: 'A', fill: false }))).toEqual(['C', 'D']);
});
