import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import validateAsl from 'asl-validator';
import { App, Duration, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import { Match, Template } from 'aws-cdk-lib/assertions';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { User } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { AwsSolutionsChecks } from 'cdk-nag';
import { expect, test } from 'vitest';
import { AUTHORIZED_ENDPOINTS } from '../../infra/endpoints.ts';
import { Recommender } from '../../infra/index.ts';
import { ResolvedStack } from '../support/aws/template.ts';
import { temporaryDirectory, writeTemporaryFile } from '../support/command.ts';

let apps = 0;
const appProps = () => ({
  outdir: join(temporaryDirectory, `cdk-${apps++}`),
  context: { '@aws-cdk/core:validateAgainstDefaultRules': true },
});
const newStack = () => new Stack(new App(appProps()), 'Alsoliked');
const plain = new ResolvedStack({}, appProps());
const all = (type, stack = plain) => stack.all(type).map(([, properties]) => properties);
const BROWSER_PROPS = {
  jwt: { issuer: 'https://id.example.com', audience: ['shop'] },
  corsOrigins: ['https://example.com'],
};

test('the tables keep their logical ids and keys, since a change would replace them with empty ones', () => {
  const keys = plain
    .all('DynamoDB::Table')
    .map(([id, { KeySchema, AttributeDefinitions, TableName }]) => [
      id,
      KeySchema.map(({ AttributeName, KeyType }) => `${AttributeName} ${KeyType}`).join(', '),
      AttributeDefinitions.map(({ AttributeType }) => AttributeType).join(''),
      TableName,
    ]);
  expect(keys).toEqual([
    ['RecommenderRatings7AEA558B', 'pk HASH, sk RANGE', 'SS', undefined],
    ['RecommenderSimilaritiesA6D6350D', 'pk HASH', 'S', undefined],
    ['RecommenderCatalog21389B6B', 'pk HASH, sk RANGE', 'SS', undefined],
  ]);
});

test.each([
  [undefined, 'RetainExceptOnCreate', false],
  [RemovalPolicy.RETAIN, 'Retain', true],
  [RemovalPolicy.DESTROY, 'Delete', false],
])('with removalPolicy %s the tables are on demand, backed up and %s', (removalPolicy, DeletionPolicy, protect) => {
  const stack = newStack();
  new Recommender(stack, 'Recommender', { removalPolicy });
  const Properties = {
    BillingMode: 'PAY_PER_REQUEST',
    PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
    DeletionProtectionEnabled: protect,
  };
  const tables = Object.values(Template.fromStack(stack).findResources('AWS::DynamoDB::Table'));
  expect(tables).toMatchObject(Array(3).fill({ DeletionPolicy, Properties }));
});

test('the functions fit a new account', () => {
  const functions = all('Lambda::Function');
  expect(functions).toMatchObject(Array(5).fill({ Runtime: 'nodejs26.x', Architectures: ['arm64'] }));
  expect(Math.max(...functions.map(({ MemorySize }) => MemorySize))).toBeLessThanOrEqual(3008);
  expect(functions.filter((properties) => 'ReservedConcurrentExecutions' in properties)).toEqual([]);
  expect(all('Logs::LogGroup').map(({ RetentionInDays }) => RetentionInDays)).toEqual(Array(6).fill(30));
  expect(all('Scheduler::Schedule')).toMatchObject([
    { ScheduleExpression: 'rate(6 hours)' },
    { ScheduleExpression: 'rate(10 minutes)', Target: { Arn: expect.stringContaining('Refresh') } },
  ]);
});

test('recommend cannot write, and no role has a wildcard action or resource', () => {
  const getStatements = (role) =>
    all('IAM::Policy').flatMap(({ Roles, PolicyDocument }) =>
      Roles[0].includes(role) ? PolicyDocument.Statement : [],
    );
  const actions = new Set(getStatements('RecommendRole').flatMap(({ Action }) => Action));
  expect([...actions].filter((action) => !action.startsWith('logs:')).sort()).toEqual([
    'dynamodb:BatchGetItem',
    'dynamodb:GetItem',
    'dynamodb:Query',
  ]);
  const allStatements = getStatements('');
  expect(allStatements.flatMap(({ Action }) => Action).filter((action) => action.includes('*'))).toEqual([]);
  expect(allStatements.flatMap(({ Resource }) => Resource)).not.toContain('*');
  expect(all('IAM::Role').filter(({ ManagedPolicyArns }) => ManagedPolicyArns)).toEqual([]);
});

test('the refresh can write only the control row and its own documents', () => {
  const writes = all('IAM::Policy')
    .filter(({ Roles }) => Roles[0].includes('RefreshRole'))
    .flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
    .filter(({ Action }) => /dynamodb:(Put|Update|Delete|BatchWrite)/.test(String(Action)));
  expect(writes.map(({ Resource, Condition }) => [Resource, Condition['ForAllValues:StringLike']])).toEqual([
    [expect.stringContaining('Similarities'), { 'dynamodb:LeadingKeys': ['control'] }],
    [expect.stringContaining('Catalog'), { 'dynamodb:LeadingKeys': ['refresh-*'] }],
  ]);
});

test('every route is behind IAM and a throttle, with no browser routes and no CORS', () => {
  const expected = AUTHORIZED_ENDPOINTS.filter(({ grant }) => grant !== 'me');
  expect(all('ApiGatewayV2::Route').map(({ RouteKey, AuthorizationType }) => [RouteKey, AuthorizationType])).toEqual(
    expected.map(({ method, path }) => [`${method} ${path}`, 'AWS_IAM']),
  );
  expect(all('ApiGatewayV2::Api')[0].CorsConfiguration).toBeUndefined();
  const [stage] = all('ApiGatewayV2::Stage');
  expect(stage).toMatchObject({ StageName: '$default', DefaultRouteSettings: { ThrottlingRateLimit: 100 } });
  expect(stage.AccessLogSettings.Format).not.toMatch(/path|query/i);
});

test('a JWT authorizes the /v1/me routes and no other', () => {
  const stack = new ResolvedStack(BROWSER_PROPS, appProps());
  const routes = all('ApiGatewayV2::Route', stack);
  expect(routes).toHaveLength(AUTHORIZED_ENDPOINTS.length);
  for (const { RouteKey, AuthorizationType } of routes)
    expect(AuthorizationType, RouteKey).toBe(RouteKey.includes('/v1/me/') ? 'JWT' : 'AWS_IAM');
  expect(all('ApiGatewayV2::Api', stack)[0].CorsConfiguration.AllowOrigins).toEqual(['https://example.com']);
});

test('the four grants divide the routes between them', () => {
  const stack = newStack();
  const recommender = new Recommender(stack, 'Recommender', BROWSER_PROPS);
  const grants = ['Record', 'Read', 'Catalog', 'Admin'];
  for (const grant of grants) recommender[`grant${grant}`](new User(stack, grant));
  const policies = Object.entries(Template.fromStack(stack).findResources('AWS::IAM::Policy'));
  const [record, read, catalog, admin] = grants.map((grant) =>
    JSON.stringify(policies.find(([id]) => id.startsWith(grant))).match(/(?<=\$default\/)[^"]+/g),
  );
  expect(record).toEqual([
    'POST/v1/events',
    'POST/v1/orders/cancel',
    'POST/v1/impressions',
    'POST/v1/users/merge',
    'PUT/v1/connections',
    'DELETE/v1/connections',
    'POST/personalize/events',
    'POST/personalize/action-interactions',
  ]);
  expect(catalog.sort()).toEqual([
    'DELETE/v1/items',
    'DELETE/v1/placements',
    'GET/v1/items',
    'GET/v1/placements',
    'PATCH/v1/items',
    'POST/personalize/actions',
    'POST/personalize/items',
    'POST/personalize/users',
    'POST/v1/placements/adopt',
    'PUT/v1/items',
    'PUT/v1/placements',
  ]);
  expect(read.filter((route) => !route.startsWith('GET'))).toEqual([
    'POST/v1/rerank',
    'POST/v1/lists/preview',
    'POST/personalize/recommendations',
    'POST/personalize/personalize-ranking',
    'POST/personalize/action-recommendations',
  ]);
  expect(admin).toEqual(
    expect.arrayContaining(['GET/v1/users', 'DELETE/v1/users', 'GET/v1/export', 'POST/v1/rollback']),
  );
  expect(new Set([record, read, catalog, admin].flat()).size).toBe(all('ApiGatewayV2::Route').length);
});

test('the state machine is valid, bounded and retries throttling, and its shards expire', () => {
  const definition = JSON.parse(all('StepFunctions::StateMachine')[0].DefinitionString);
  expect(validateAsl(definition, { checkArn: false }).errors).toEqual([]);
  const maps = Object.values(definition.States).filter(({ Type }) => Type === 'Map');
  expect(maps).toMatchObject(
    Array(5).fill({ MaxConcurrency: 4, ItemProcessor: { ProcessorConfig: { Mode: 'DISTRIBUTED' } } }),
  );
  const tasks = [definition, ...maps.map(({ ItemProcessor }) => ItemProcessor)]
    .flatMap(({ States }) => Object.values(States))
    .filter(({ Type }) => Type === 'Task');
  expect(tasks).toHaveLength(11);
  for (const { Retry } of tasks) {
    const throttling = Retry.find(({ ErrorEquals }) => ErrorEquals.includes('Lambda.TooManyRequestsException'));
    expect(throttling).toMatchObject({ MaxAttempts: 12, JitterStrategy: 'FULL' });
  }
  expect(all('S3::Bucket')[0].LifecycleConfiguration.Rules).toMatchObject([{ ExpirationInDays: 2 }]);
});

test('two in one stack share no name, and pass template validation and cdk-nag', () => {
  const stack = newStack();
  Validations.of(stack.node.root).addPlugins(new AwsSolutionsChecks(stack.node.root));
  new Recommender(stack, 'Films');
  new Recommender(stack, 'Books', { ...BROWSER_PROPS, rebuildEvery: Duration.days(3), measure: 'jaccard' });
  const { Resources, Outputs } = stack.node.root.synth().getStackByName('Alsoliked').template;
  const names = Object.values(Resources).flatMap(({ Type, Properties }) =>
    Object.entries(Properties ?? {})
      .filter(
        ([key, value]) =>
          /^(Name|(Table|Function|Bucket|Alarm|LogGroup|StateMachine|Role)Name)$/.test(key) &&
          typeof value === 'string',
      )
      .map(([, name]) => `${Type} ${name}`),
  );
  expect(names.length).toBeGreaterThanOrEqual(4);
  expect(new Set(names).size).toBe(names.length);
  const metrics = Object.values(Resources).filter(({ Properties }) => Properties?.MetricName === 'RebuildSucceeded');
  expect(new Set(metrics.map(({ Properties }) => Properties.Dimensions[0].Value)).size).toBe(2);
  expect(Object.keys(Outputs).filter((name) => name.includes('AlsolikedUrl'))).toHaveLength(2);
});

test('existing tables are adopted, and alarms take actions', () => {
  const stack = newStack();
  const [ratings, catalog] = ['restored-ratings', 'restored-catalog'].map((name) =>
    Table.fromTableName(stack, name, name),
  );
  new Recommender(stack, 'Recommender', {
    tables: { ratings, catalog },
    alarmActions: [new SnsAction(new Topic(stack, 'Topic'))],
  });
  const template = Template.fromStack(stack);
  template.resourceCountIs('AWS::DynamoDB::Table', 1);
  const Variables = { RATINGS_TABLE: 'restored-ratings', CATALOG_TABLE: 'restored-catalog' };
  template.resourcePropertiesCountIs('AWS::Lambda::Function', { Environment: { Variables } }, 5);
  expect(JSON.stringify(template.findResources('AWS::IAM::Policy'))).toContain(':table/restored-ratings');
  const alarms = Object.values(template.findResources('AWS::CloudWatch::Alarm'));
  expect(alarms.map(({ Properties }) => Properties.AlarmActions.length)).toEqual([2, 2, 2, 2, 2]);
});

test("each function that uses an adopted table is granted the table's key", () => {
  const stack = newStack();
  const keyArn = 'arn:aws:kms:us-east-1:123456789012:key/example';
  const encryptionKey = Key.fromKeyArn(stack, 'Key', keyArn);
  const ratings = Table.fromTableAttributes(stack, 'Ratings', { tableName: 'restored-ratings', encryptionKey });
  new Recommender(stack, 'Recommender', { tables: { ratings, catalog: Table.fromTableName(stack, 'C', 'restored') } });
  const statements = Object.values(Template.fromStack(stack).findResources('AWS::IAM::Policy'))
    .flatMap(({ Properties }) => Properties.PolicyDocument.Statement)
    .filter(({ Action }) => Action.includes('kms:Decrypt'));
  expect(statements.filter(({ Resource }) => Resource === keyArn)).toHaveLength(5);
  const Condition = { StringEquals: { 'kms:EncryptionContext:aws:dynamodb:tableName': 'restored' } };
  expect(statements.filter(({ Resource }) => Resource !== keyArn)).toMatchObject(Array(4).fill({ Condition }));
});

test('by default every alarm publishes to a topic that CloudWatch may use', () => {
  const [[topic]] = plain.all('SNS::Topic');
  expect(all('CloudWatch::Alarm')).toMatchObject(Array(5).fill({ AlarmActions: [topic], OKActions: [topic] }));
  expect(all('SNS::TopicPolicy')[0].PolicyDocument.Statement).toContainEqual(
    expect.objectContaining({
      Effect: 'Allow',
      Action: 'sns:Publish',
      Principal: { Service: 'cloudwatch.amazonaws.com' },
    }),
  );
});

test('state alarms hold their state between samples, and one 5xx raises nothing', () => {
  const getAlarm = (name) => plain.all('CloudWatch::Alarm').find(([id]) => id.includes(name))[1];
  for (const name of ['RebuildFailed', 'ModelPinned']) expect(getAlarm(name).TreatMissingData).toBe('ignore');
  const { DatapointsToAlarm, Metrics } = getAlarm('ServerErrors');
  expect([DatapointsToAlarm, Metrics[0].Expression]).toEqual([2, expect.stringContaining('errors > 1')]);
});

test("the access log needs no entry in the region's log resource policy", () => {
  const names = all('Logs::LogGroup').flatMap(({ LogGroupName }) => LogGroupName ?? []);
  expect(names).toEqual([expect.stringMatching(/^\/aws\/vendedlogs\//)]);
});

test("the config file sets every prop of the checkout's app", async () => {
  const topicArn = 'arn:aws:sns:us-east-1:123456789012:on-call';
  const config = {
    ...BROWSER_PROPS,
    minSupport: 3,
    rebuildEvery: '12 hours',
    refreshEvery: '5 minutes',
    rebuildMemory: 512,
    servingMemory: 512,
    throttle: { rateLimit: 5, burstLimit: 10 },
    tables: { ratings: 'restored' },
    removalPolicy: 'RETAIN',
    logRetention: 7,
    alarmEmail: 'ops@example.com',
    alarmActions: [topicArn],
  };
  const { outdir, context } = appProps();
  const CDK_CONTEXT_JSON = JSON.stringify({
    ...context,
    config: writeTemporaryFile('config.json', JSON.stringify(config)),
  });
  const [, ...args] = JSON.parse(readFileSync('cdk.json', 'utf8')).app.split(' ');
  await promisify(execFile)(process.execPath, args, { env: { ...process.env, CDK_OUTDIR: outdir, CDK_CONTEXT_JSON } });
  const template = Template.fromString(readFileSync(join(outdir, 'Alsoliked.template.json'), 'utf8'));
  const Variables = { RATINGS_TABLE: 'restored', SETTINGS: Match.serializedJson(Match.objectLike({ minSupport: 3 })) };
  for (const [type, properties, count] of [
    ['Lambda::Function', { MemorySize: 512, Environment: { Variables } }, 5],
    ['Scheduler::Schedule', { ScheduleExpression: 'rate(5 minutes)' }, 1],
    ['CloudWatch::Alarm', { MetricName: 'Errors', Period: 300, EvaluationPeriods: 3 }, 1],
    ['Scheduler::Schedule', { ScheduleExpression: 'rate(12 hours)' }, 1],
    ['ApiGatewayV2::Stage', { DefaultRouteSettings: { ThrottlingRateLimit: 5 } }, 1],
    ['ApiGatewayV2::Api', { CorsConfiguration: { AllowOrigins: BROWSER_PROPS.corsOrigins } }, 1],
    ['ApiGatewayV2::Authorizer', { JwtConfiguration: { Issuer: BROWSER_PROPS.jwt.issuer } }, 1],
    ['DynamoDB::Table', { DeletionProtectionEnabled: true }, 2],
    ['Logs::LogGroup', { RetentionInDays: 7 }, 6],
    ['SNS::Subscription', { Protocol: 'email', Endpoint: 'ops@example.com' }, 1],
    ['CloudWatch::Alarm', { AlarmActions: Match.arrayWith([topicArn]) }, 5],
  ]) {
    const matching = template.findResources(`AWS::${type}`, { Properties: properties });
    expect(Object.keys(matching), type).toHaveLength(count);
  }
});

test.each([
  [{ minSuport: 3 }, 'minSuport'],
  [{ neighbours: 0 }, 'neighbours'],
  [{ rebuildEvery: Duration.minutes(1) }, 'rebuildEvery'],
  [{ refreshEvery: Duration.days(1) }, 'refreshEvery'],
  [{ rebuildMemory: 20_000 }, 'rebuildMemory'],
  [{ corsOrigins: [] }, 'corsOrigins'],
])('a bad prop is rejected by name (%#)', (props, name) => {
  expect(() => new Recommender(newStack(), 'Recommender', props)).toThrow(name);
});
