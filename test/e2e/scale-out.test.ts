import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeEach, describe, expect, test } from 'vitest';
import { generateDemoShop } from '../../cli/local/demo-shop.ts';
import { METHODS } from '../../shared/domain/settings.ts';
import { splitIntoChunks } from '../../shared/storage/table.ts';
import { createAwsError } from '../support/aws/aws-endpoint.ts';
import { deployLocally } from '../support/aws/deployment.ts';
import { hashLiveModelRows } from '../support/aws/model-rows.ts';

const shop = generateDemoShop(Date.now());
/** So little memory that the shop does not fit. */
const LOW_MEMORY = { memoryLimitInMB: '0.5' };

async function deployShop(props) {
  const aws = await deployLocally({ methods: [...METHODS], ...props });
  await aws.client.putItems({ items: shop.items });
  for (const events of splitIntoChunks(shop.events, 1000)) await aws.client.import({ events });
  const steps = [];
  aws.functions.rebuild.onInvoked = (event) => event.step && steps.push(event);

  /** A requested rebuild whose first invocation is given these limits, and whose calls go through `intercept`. */
  async function rebuild(limits = {}, intercept = (call, proceed) => proceed(call)) {
    steps.length = 0;
    aws.intercept = async (call, proceed) =>
      call.action.startsWith('lambda:') ? { status: 202, body: '' } : intercept(call, proceed);
    await aws.client.rebuild();
    await aws.functions.rebuild.invoke({}, limits);
    const errors = await aws.idle();
    aws.intercept = undefined;
    return { errors, status: await aws.client.status() };
  }
  return { aws, steps, rebuild };
}

test('a named measure gives the same model both ways', async ({ onTestFinished }) => {
  const { aws, steps, rebuild } = await deployShop({ measure: 'pearson', minUserSupport: '2%' });
  onTestFinished(() => aws.close());
  await rebuild(LOW_MEMORY);
  const distributed = await hashLiveModelRows(aws);
  expect(steps.at(-1).step).toBe('publish');
  await rebuild();
  expect(steps).toEqual([]);
  expect(await hashLiveModelRows(aws)).toEqual(distributed);
});

test('a history that no function can hold is partitioned, and every method serves from it', async ({
  onTestFinished,
}) => {
  const { aws, steps, rebuild } = await deployShop({});
  onTestFinished(() => aws.close());
  const { client } = aws;
  const ratings = shop.events.slice(0, 600).map(({ user, item }, index) => ({ user, item, rating: 1 + (index % 5) }));
  await client.import({ events: ratings.filter(({ user }) => user) });
  const getCounts = async () => {
    aws.functions.recommend.kill();
    const { events, users, items, baskets, leftOut } = (await client.status()).model;
    const lists = [await client.popular({ n: 50 }), await client.popular({ days: 30 }), await client.trending({})];
    return { events, users, items, baskets, leftOut, lists: lists.map((list) => list.items) };
  };
  await rebuild();
  const expected = await getCounts();

  aws.functions.rebuild.defaults = { memoryLimitInMB: '2' };
  const { errors } = await rebuild();
  expect(errors).toEqual([]);
  for (const name of ['merge', 'index', 'count'])
    expect(steps.filter(({ step }) => step === name).length, name).toBeGreaterThan(1);
  expect(await getCounts()).toEqual(expected);
  const { user } = ratings.find((rating) => rating.user);
  for (const method of ['item-based', 'user-based', 'slope-one', 'content']) {
    expect((await client.recommendations({ user, method, fill: false })).items, method).not.toEqual([]);
  }
  const item = expected.lists[0][0].id;
  expect((await client.boughtTogether({ item, fill: false })).items[0].confidence).toBeGreaterThan(0);

  const { version } = (await client.status()).model;
  await aws.functions.rebuild.invoke({});
  expect(await aws.idle()).toEqual([]);
  expect((await client.status()).model.version).toBe(version);
  expect(aws.denied).toEqual([]);
});

describe('with auto and every method', async () => {
  const { aws, steps, rebuild } = await deployShop({});
  await rebuild();
  const single = await hashLiveModelRows(aws);
  const isModelWrite = ({ action, input }) => action === 'dynamodb:PutItem' && /^\di/.test(input.Item.pk.S);
  // Every test starts from the same state: no interceptor, no running child, and `single` live with no lease.
  beforeEach(() => {
    aws.intercept = undefined;
    steps.length = 0;
  });
  afterEach(async () => {
    await aws.functions.rebuild.waitUntilIdle();
    expect(aws.denied.splice(0)).toEqual([]);
    const { rebuilding, lastError, pinned } = await aws.client.status();
    if (rebuilding || lastError || pinned) await rebuild();
  });
  const getFailureState = () =>
    aws.functions.rebuild.logs.flatMap(({ RebuildFailedState }) => RebuildFailedState ?? []).at(-1);
  afterAll(() => aws.close());

  async function expectSameModel({ errors, status }) {
    expect(errors).toEqual([]);
    const { version } = steps.find(({ step }) => step === 'plan').run;
    expect(status).toMatchObject({ rebuilding: false, lastError: null, model: { version } });
    expect(await hashLiveModelRows(aws)).toEqual(single);
    expect(getFailureState() % 2).toBe(0);
  }

  test('a table that is larger than DynamoDB reports is scanned in more segments', async () => {
    const sample = JSON.stringify({ Items: Array(9000).fill({ pk: { S: 'user' } }) });
    const replaceSample = (call, proceed) =>
      call.input.TotalSegments === 1024 ? { status: 200, body: sample } : proceed(call);
    await expectSameModel(await rebuild(LOW_MEMORY, replaceSample));
    expect(steps.filter(({ step }) => step === 'scan')).toHaveLength(16);
  });

  test('a run that finds too many events scales out, and step payloads hold only keys', async () => {
    await expectSameModel(await rebuild(LOW_MEMORY));
    expect([...new Set(steps.map(({ step }) => step))]).toEqual([
      'plan',
      'scan',
      'group',
      'sample',
      'prepare',
      'write',
      'publish',
    ]);
    expect(Math.max(...steps.map((step) => JSON.stringify(step).length))).toBeLessThan(1000);
    expect(single.rows.size).toBeGreaterThan(shop.items.length);
  });

  test('the search gives the same choice when the state machine makes it', async ({ onTestFinished }) => {
    const fresh = await deployShop({});
    onTestFinished(() => fresh.aws.close());
    await fresh.rebuild(LOW_MEMORY);
    expect(await hashLiveModelRows(fresh.aws)).toEqual(single);
  });

  test('a table that is reported to be large is not scanned first', async () => {
    const actions = [];
    const outcome = await rebuild({}, (call, proceed) => {
      actions.push(call.action);
      const largeTableResponse = { status: 200, body: JSON.stringify({ Table: { ItemCount: 13_000_000 } }) };
      return call.action === 'dynamodb:DescribeTable' ? largeTableResponse : proceed(call);
    });
    await expectSameModel(outcome);
    expect(actions.indexOf('states:StartExecution')).toBeLessThan(actions.indexOf('dynamodb:Scan'));
    expect(steps.filter(({ step }) => step === 'scan')).toHaveLength(16);
  });

  test('a run that is short of time scales out', async () => {
    let snapshotReadCount = 0;
    const outcome = await rebuild({ timeoutMs: 15_000 }, async (call, proceed) => {
      if (call.action === 's3:GetObject' && snapshotReadCount++ === 0) await sleep(5100);
      return proceed(call);
    });
    await expectSameModel(outcome);
  });

  test.each([
    ['writing rows', isModelWrite, {}],
    ['starting the state machine', ({ action }) => action === 'states:StartExecution', LOW_MEMORY],
  ])("Lambda's retry of a run that was killed while %s scales out", async (_, shouldKill, limits) => {
    const invocation = { ...limits, awsRequestId: crypto.randomUUID() };
    const kill = (call, proceed) => {
      if (!shouldKill(call)) return proceed(call);
      aws.functions.rebuild.kill();
      return createAwsError(500, 'InternalServerError');
    };
    await expect(rebuild(invocation, kill)).rejects.toThrow('Runtime exited');
    await expectSameModel(await rebuild({ awsRequestId: invocation.awsRequestId }));
  });

  test('children that are killed are run again', async () => {
    const killPoints = new Set(['s3:PutObject shard', 's3:GetObject parameters']);
    const outcome = await rebuild(LOW_MEMORY, (call, proceed) => {
      if (killPoints.delete(`${call.action} ${/shard|parameters/.exec(call.url)}`)) aws.functions.rebuild.kill();
      return proceed(call);
    });
    expect(killPoints.size).toBe(0);
    await expectSameModel(outcome);
  });

  test('a child that fails permanently leaves the old model live, frees the lease, reports the error and raises the metric', async () => {
    const before = await aws.client.status();
    const list = await aws.client.recommendations({ user: 'customer-70' });
    const { errors, status } = await rebuild(LOW_MEMORY, (call, proceed) =>
      isModelWrite(call) && call.input.Item.pk.S.endsWith(shop.items[5].id)
        ? createAwsError(400, 'ValidationException', 'invalid row')
        : proceed(call),
    );
    expect(errors).toHaveLength(1);
    expect(status).toMatchObject({ model: before.model, rebuilding: false });
    expect(status.lastError).toContain('invalid row');
    expect(getFailureState() % 2).toBe(1);
    expect(getFailureState() / 2).toBeGreaterThan(steps[0].run.startedAt);
    await aws.functions.rebuild.waitUntilIdle();
    aws.functions.recommend.kill();
    expect((await aws.client.recommendations({ user: 'customer-70' })).items).toEqual(list.items);
    await expectSameModel(await rebuild(LOW_MEMORY));
  });

  test('throttling and 5xx from S3, Step Functions and Lambda are retried within the function', async () => {
    const failureCounts = new Map();
    const failFirstAttempts = (call, proceed) => {
      failureCounts.set(call.action, (failureCounts.get(call.action) ?? 0) + 1);
      if (
        call.action.startsWith('dynamodb:') ||
        failureCounts.get(call.action) > (call.caller.includes('Admin') ? 2 : 5)
      ) {
        return proceed(call);
      }
      if (call.action.startsWith('s3:')) return { status: 503, body: '<Error><Code>SlowDown</Code></Error>' };
      return call.action.startsWith('states:')
        ? createAwsError(400, 'ThrottlingException')
        : createAwsError(429, 'TooManyRequestsException');
    };
    await expectSameModel(await rebuild(LOW_MEMORY, failFirstAttempts));
    expect(steps.filter(({ step }) => step === 'plan')).toHaveLength(1);
    aws.intercept = failFirstAttempts;
    await aws.client.rebuild();
    expect(await aws.idle()).toEqual([]);
    expect(failureCounts.get('lambda:InvokeFunction')).toBe(3);
  });

  test('a rollback during a distributed rebuild is not a failure', async () => {
    await rebuild();
    aws.intercept = (call, proceed) => {
      if (!call.action.startsWith('states:')) return proceed(call);
      steps.push(JSON.parse(call.input.input));
      return { status: 200, body: '{}' };
    };
    await aws.functions.rebuild.invoke({}, LOW_MEMORY);
    const [{ run }] = steps;
    await aws.client.rollback();
    const scan = aws.functions.rebuild.invoke({ step: 'scan', run, task: { segment: 0, segments: 8 } });
    await expect(scan).rejects.toMatchObject({ name: 'Rebuild.LeaseLost' });
    await aws.functions.rebuild.invoke({
      step: 'fail',
      run,
      error: { Error: 'States.ExceedToleratedFailureThreshold' },
    });
    expect(getFailureState() % 2).toBe(0);
    expect(await aws.client.status()).toMatchObject({ pinned: true, lastError: null });
  });

  test("a Map's own error, which names no cause, is explained by its child's", async () => {
    aws.intercept = async (call, proceed) => {
      if (call.action.startsWith('s3:') && steps.length > 0)
        return { status: 403, body: '<Error><Code>AccessDenied</Code><Message>access denied</Message></Error>' };
      if (!call.action.startsWith('states:')) return proceed(call);
      steps.splice(0, steps.length, JSON.parse(call.input.input));
      return { status: 200, body: '{}' };
    };
    await aws.functions.rebuild.invoke({}, LOW_MEMORY);
    const [{ run }] = steps;
    await expect(
      aws.functions.rebuild.invoke({ step: 'scan', run, task: { segment: 0, segments: 8 } }),
    ).rejects.toThrow();
    const error = { Error: 'States.ExceedToleratedFailureThreshold', Cause: 'The threshold was exceeded' };
    await aws.functions.rebuild.invoke({ step: 'fail', run, error });
    expect(await aws.client.status()).toMatchObject({
      rebuilding: false,
      lastError: expect.stringContaining('access denied'),
    });
  });
});
