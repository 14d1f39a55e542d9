import { ScanCommand } from '@aws-sdk/lib-dynamodb';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { createAwsError } from '../support/aws/aws-endpoint.ts';
import { startControlPlane } from '../support/aws/control-plane.ts';
import { deployLocally } from '../support/aws/deployment.ts';
import { startGateway } from '../support/aws/gateway.ts';
import { runCommand, runExpectingFailure } from '../support/command.ts';
import { readExampleEvents } from '../support/service.ts';

const aws = await deployLocally({ webhooks: { shopify: 'ssm:/shopify' } });
aws.secrets.set('/shopify', 'secret');
const gateway = await startGateway(aws);
const controlPlane = await startControlPlane(aws.stack, gateway.url);
vi.stubEnv('AWS_ENDPOINT_URL', controlPlane.url);

afterEach(() => {
  controlPlane.resetState();
  gateway.reject = aws.intercept = undefined;
});
afterAll(async () => {
  vi.unstubAllEnvs();
  gateway.close();
  controlPlane.close();
  await aws.close();
  expect(aws.denied).toEqual([]);
});

/** Expects exit code 1, and returns the fix of each failed check by its name. */
async function findFixes() {
  const { code, stdout } = await runCommand('doctor', '--stack', 'Shop', '--json');
  expect(code).toBe(1);
  return Object.fromEntries(
    JSON.parse(stdout).checks.flatMap(({ name, passed, fix }) => (passed ? [] : [[name, fix]])),
  );
}

const readTables = () =>
  Promise.all(
    Object.values(aws.tables).map(async (TableName) => (await aws.database.send(new ScanCommand({ TableName }))).Items),
  );
const containing = (text) => expect.stringContaining(text);

test('a healthy stack passes every check, before and after its first rebuild, and no row changes', async () => {
  for (const modelText of ['None has been built yet', 'Version 1']) {
    const rowsBefore = await readTables();
    const { code, stdout } = await runCommand('doctor', '--stack', 'Shop');
    expect(stdout.match(/(?<=^ok +)\w[^:]+/gm), stdout).toEqual([
      ...['read', 'record', 'catalog', 'admin'].map((grant) => `${grant} grant`),
      'repeated parameters',
      'model',
      'shopify webhook',
      'schedule',
      'alarm subscriptions',
      'Lambda quotas',
    ]);
    expect([code, stdout]).toEqual([0, containing(modelText)]);
    expect(await readTables()).toEqual(rowsBefore);
    await aws.client.import({ events: readExampleEvents('letters') });
    await aws.functions.rebuild.invoke({});
  }
});

test.each([
  [
    { scheduleState: 'DISABLED', subscriptionArns: [], concurrency: 10 },
    ['Enable it', 'Set alarmEmail', 'request-service-quota-increase'],
  ],
  [
    { scheduleTarget: 'arn:aws:lambda:::other', subscriptionArns: ['PendingConfirmation'], reservedConcurrency: 0 },
    ['Set its target', 'Open the link', 'delete-function-concurrency'],
  ],
  [
    { deniedService: 'scheduler', areAlarmActionsEnabled: false, codeBytes: 990 },
    ['scheduler:GetSchedule', 'enable-alarm-actions', 'Delete unused'],
  ],
])('an account with %j gets the fix of each fault', async (state, fixes) => {
  Object.assign(controlPlane.state, state);
  const [schedule, alarms, quotas] = fixes.map((fix) => containing(fix));
  expect(await findFixes()).toEqual({ schedule, 'alarm subscriptions': alarms, 'Lambda quotas': quotas });
});

test('a missing grant, a rejected signature and an unreadable secret are told apart', async () => {
  gateway.reject = ({ url }) => (/^\/v1\/connections|item=.*&item=/.test(url) ? 403 : undefined);
  aws.functions.webhooks.kill();
  aws.intercept = async (call, proceed) =>
    call.action === 'ssm:GetParameter' ? createAwsError(400, 'ParameterNotFound') : proceed(call);
  expect(await findFixes()).toEqual({
    'record grant': containing('grantRecord'),
    'repeated parameters': containing('signature was rejected'),
    'shopify webhook': containing('webhooks.shopify'),
  });
});

test('a function that cannot write to its table fails its grant', async () => {
  aws.intercept = async (call, proceed) =>
    call.action === 'dynamodb:BatchWriteItem' ? createAwsError(400, 'AccessDeniedException') : proceed(call);
  expect(await findFixes()).toEqual({ 'record grant': containing('log of the record function') });
});

test('without --stack, or if it cannot be looked up, there is one clear message', async () => {
  expect(await runExpectingFailure('doctor')).toContain('--stack');
  controlPlane.state.deniedService = 'cloudformation';
  expect(await runExpectingFailure('doctor', '--stack', 'Shop')).toContain('Cannot look up the stack Shop');
});
