import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateTableCommand, type CreateTableInput, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { StateMachine } from 'aws-local-stepfunctions';
import { startDatabase } from '../../../cli/local/database.ts';
import { listenOnLoopback } from '../../../cli/local/server.ts';
import type { RecommenderProps } from '../../../infra/index.ts';
import type { GatewayResult } from '../../../shared/api/lambda.ts';
import { type Client, createClient } from '../../../shared/client/index.ts';
import type { TableNames } from '../../../shared/storage/stores.ts';
import { connect, type DatabaseClient } from '../../../shared/storage/table.ts';
import { createGatewayFetch } from '../gateway-event.ts';
import {
  type AwsCall,
  type AwsResponse,
  createAwsEndpoint,
  createAwsError,
  forwardCall,
  isAllowed,
  type Statement,
} from './aws-endpoint.ts';
import { type FunctionProperties, LocalFunction } from './lambda.ts';
import { startS3 } from './s3.ts';
import { formatArn, REGION, ResolvedStack } from './template.ts';

const STEPS = ['Plan', 'Scan', 'Group', 'Merge', 'Sample', 'Index', 'Prepare', 'Count', 'Write', 'Publish', 'Fail'];

export interface LocalAws {
  stack: ResolvedStack;
  functions: Record<string, LocalFunction>;
  client: Client;
  /** Sends a request to the function that the template routes it to. */
  fetch: typeof fetch;
  /** The values in Secrets Manager and Parameter Store, by name. */
  secrets: Map<string, string>;
  database: DatabaseClient;
  tables: TableNames;
  /** The database's own address, behind the check of roles. */
  databaseUrl: string;
  /** Calls that the caller's role does not allow. */
  denied: string[];
  /** Sees every allowed call, to count it or to inject a fault. */
  intercept?: (call: AwsCall, proceed: (call: AwsCall) => Promise<AwsResponse>) => Promise<AwsResponse>;
  /** Waits for asynchronous invocations and executions, and returns their errors. */
  idle(): Promise<unknown[]>;
  close(): Promise<void>;
}

async function createTables(stack: ResolvedStack, client: DatabaseClient): Promise<void> {
  for (const [TableName, table] of stack.all<CreateTableInput>('DynamoDB::Table')) {
    const { AttributeDefinitions, KeySchema, BillingMode } = table;
    await client.send(new CreateTableCommand({ TableName, AttributeDefinitions, KeySchema, BillingMode }));
    await waitUntilTableExists({ client, minDelay: 0.02, maxDelay: 0.1, maxWaitTime: 10 }, { TableName });
  }
}

function getTableNames({ properties }: LocalFunction): TableNames {
  const { RATINGS_TABLE, SIMILARITIES_TABLE, CATALOG_TABLE } = properties.Environment.Variables;
  return { ratings: RATINGS_TABLE, similarities: SIMILARITIES_TABLE, catalog: CATALOG_TABLE };
}

function getStatements(stack: ResolvedStack, { properties }: LocalFunction): Statement[] {
  return stack
    .all<{ Roles: string[]; PolicyDocument: { Statement: Statement[] } }>('IAM::Policy')
    .filter(([, { Roles }]) => Roles.some((role) => formatArn('iam', role) === properties.Role))
    .flatMap(([, { PolicyDocument }]) => PolicyDocument.Statement);
}

function executeStateMachine(stack: ResolvedStack, rebuild: LocalFunction, input: string): Promise<unknown> {
  const [[, { DefinitionString }]] = stack.all<{ DefinitionString: string }>('StepFunctions::StateMachine');
  const task = async (taskInput: unknown) => ({
    Payload: await rebuild.invoke<null>((taskInput as { Payload: unknown }).Payload),
  });
  const overrides = {
    taskResourceLocalHandlers: Object.fromEntries(STEPS.map((step) => [step, task])),
    retryIntervalOverrides: Object.fromEntries(STEPS.map((step) => [step, 10])),
  };
  return new StateMachine(JSON.parse(DefinitionString)).run(JSON.parse(input), { overrides }).result;
}

function createRoutingFetch(stack: ResolvedStack, functions: LocalFunction[]): typeof fetch {
  const integrations = new Map(stack.all<{ IntegrationUri: string }>('ApiGatewayV2::Integration'));
  const routes = stack.all<{ RouteKey: string; Target: string }>('ApiGatewayV2::Route');
  const targets = new Map(routes.map(([, { RouteKey, Target }]) => [RouteKey, integrations.get(Target.split('/')[1])]));
  const invoke = async (event: APIGatewayProxyEventV2): Promise<GatewayResult> => {
    const target = functions.find(({ id }) => formatArn('lambda', id) === targets.get(event.routeKey)?.IntegrationUri);
    return target?.invoke(event) ?? { statusCode: 404, headers: {}, body: '{"message":"Not Found"}' };
  };
  return createGatewayFetch(invoke);
}

function createSecretResponse(secrets: Map<string, string>, { Name, SecretId }: AwsCall['input']): AwsResponse {
  const value = secrets.get(String(Name ?? SecretId));
  if (value === undefined) return createAwsError(400, Name ? 'ParameterNotFound' : 'ResourceNotFoundException');
  return { status: 200, body: JSON.stringify(Name ? { Parameter: { Value: value } } : { SecretString: value }) };
}

/** Synthesizes the construct and runs what it describes on loopback: its tables, bundles, roles and state machine. */
export async function deployLocally(props: RecommenderProps = {}, { onDisk = false } = {}): Promise<LocalAws> {
  const directory = mkdtempSync(join(tmpdir(), 'alsoliked-aws-'));
  const stack = new ResolvedStack(props, { outdir: join(directory, 'cdk.out') });
  const dynamo = await startDatabase(onDisk ? join(directory, 'tables') : undefined);
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  const database = connect('rebuild', { endpoint: dynamo.endpoint, region: REGION, credentials });
  await createTables(stack, database);
  const s3 = await startS3(stack.all('S3::Bucket').map(([id]) => id.toLowerCase()));

  const pending: Promise<unknown>[] = [];
  function runInBackground(work: Promise<unknown>, status: number): AwsResponse {
    pending.push(work.then(() => []).catch((error) => error));
    return { status, body: '{}' };
  }
  async function proceed(call: AwsCall): Promise<AwsResponse> {
    const { action, input } = call;
    if (action.startsWith('lambda:')) return runInBackground(aws.functions.rebuild.invoke(input), 202);
    if (action.startsWith('states:'))
      return runInBackground(executeStateMachine(stack, aws.functions.rebuild, String(input.input)), 200);
    if (/^(ssm|secretsmanager):/.test(action)) return createSecretResponse(aws.secrets, input);
    return action.startsWith('s3:') ? s3.handleCall(call) : forwardCall(dynamo.endpoint, call);
  }
  const awsEndpoint = createAwsEndpoint(async (call) => {
    if (isAllowed(roles.get(call.caller) ?? [], call)) return aws.intercept?.(call, proceed) ?? proceed(call);
    aws.denied.push(`${call.caller}: ${call.action} on ${call.resources}`);
    return createAwsError(400, 'AccessDeniedException');
  });
  const endpoints = { AWS_ENDPOINT_URL: await listenOnLoopback(awsEndpoint, 0) };
  const functions = stack
    .all<FunctionProperties>('Lambda::Function')
    .map(([id, properties]) => new LocalFunction(id, properties, stack.assetDirectory, endpoints));
  const roles = new Map(functions.map((lambda) => [lambda.id, getStatements(stack, lambda)]));

  const routingFetch = createRoutingFetch(stack, functions);
  const aws: LocalAws = {
    stack,
    functions: Object.fromEntries(functions.map((lambda) => [lambda.properties.Description.split(' ')[1], lambda])),
    client: createClient({ url: 'https://example.com', fetch: routingFetch, token: 'u4', timeLimitMs: 120_000 }),
    fetch: routingFetch,
    secrets: new Map(),
    database,
    tables: getTableNames(functions[0]),
    databaseUrl: dynamo.endpoint,
    denied: [],
    async idle() {
      const errors: unknown[] = [];
      while (pending.length) errors.push(await pending.shift());
      return errors.flat();
    },
    async close() {
      for (const lambda of functions) lambda.kill();
      for (const server of [awsEndpoint, dynamo.server]) server.closeAllConnections();
      await Promise.all([awsEndpoint, dynamo.server].map((server) => new Promise((done) => server.close(done))));
      await s3.close();
      rmSync(directory, { recursive: true, force: true });
    },
  };
  return aws;
}
