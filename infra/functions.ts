import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Duration } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import {
  ApplicationLogLevel,
  Architecture,
  Code,
  Function as LambdaFunction,
  LoggingFormat,
  Runtime,
  SystemLogLevel,
} from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import type { ApiFunction } from '../shared/api/endpoint.ts';
import {
  FEED_PARTITION_PREFIX,
  REFRESH_PARTITION_PREFIX,
  REFRESH_TIMEOUT_MS,
  REQUEST_TIMEOUT_MS,
} from '../shared/deployment/contract.ts';
import type { Settings } from '../shared/domain/settings.ts';
import type { DeploymentProps } from './props.ts';
import { grantTableKey, type Tables } from './tables.ts';

type FunctionName = ApiFunction | 'rebuild' | 'refresh' | 'webhooks' | 'public-read' | 'public-record';
export type Functions = Record<ApiFunction | 'rebuild' | 'refresh', LambdaFunction>;

const RECORD_ACTIONS = ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'BatchWriteItem', 'UpdateItem'];
const READ_ACCESS = {
  ratings: ['GetItem', 'BatchGetItem', 'Query'],
  similarities: ['GetItem', 'BatchGetItem'],
  catalog: ['GetItem', 'Query'],
};

/** Exactly the calls that each function makes. */
const ACCESS: Record<FunctionName, Partial<Record<keyof Tables, string[]>>> = {
  record: { ratings: RECORD_ACTIONS },
  recommend: READ_ACCESS,
  'public-read': READ_ACCESS,
  // The Catalog table holds the placements.
  'public-record': { ratings: RECORD_ACTIONS, catalog: ['GetItem'] },
  admin: {
    ratings: ['GetItem', 'BatchGetItem', 'Query', 'Scan', 'PutItem', 'BatchWriteItem', 'UpdateItem'],
    similarities: ['GetItem', 'BatchGetItem', 'PutItem', 'BatchWriteItem'],
    catalog: ['GetItem', 'Query', 'PutItem', 'BatchWriteItem'],
  },
  webhooks: {
    ratings: RECORD_ACTIONS,
    // An erasure deletes the user's model rows.
    similarities: ['BatchWriteItem'],
    catalog: ['GetItem', 'Query', 'PutItem', 'BatchWriteItem'],
  },
  rebuild: {
    ratings: ['GetItem', 'Query', 'Scan', 'DescribeTable'],
    similarities: ['GetItem', 'BatchGetItem', 'Scan', 'PutItem', 'DeleteItem'],
    catalog: ['GetItem', 'Query', 'PutItem', 'BatchWriteItem'],
  },
  refresh: { ratings: ['Query'], similarities: ['GetItem', 'BatchGetItem'], catalog: ['GetItem', 'Query'] },
};

/** Built with the package, so that deploying needs no bundler and no Docker. */
const BUNDLES = join(dirname(createRequire(import.meta.url).resolve('alsoliked/package.json')), 'dist', 'functions');

export interface FunctionOptions extends Pick<DeploymentProps, 'rebuildMemory' | 'servingMemory'> {
  /** The metric dimension that identifies this recommender. */
  label: string;
  settings: Settings;
  tables: Tables;
  adoptedTables: DeploymentProps['tables'];
  createLogGroup(id: string): ILogGroup;
}

/** `memorySize` defaults to that of a function which holds the catalog, and `timeout` to that of a request. */
type FunctionFactory = (id: string, name: FunctionName, memorySize?: number, timeout?: Duration) => LambdaFunction;

/** Returns a factory of functions, each with its own log group and a role that allows its row of `ACCESS`. */
export function createFunctionFactory(scope: Construct, options: FunctionOptions): FunctionFactory {
  const { label, settings, tables } = options;
  return (id, name, memorySize = 1024, timeout = Duration.millis(REQUEST_TIMEOUT_MS)) => {
    const logGroup = options.createLogGroup(`${id}Logs`);
    const role = new Role(scope, `${id}Role`, { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    logGroup.grantWrite(role);
    for (const [tableRole, actions] of Object.entries(ACCESS[name])) {
      const table = tables[tableRole as keyof Tables];
      table.grant(role, ...actions.map((action) => `dynamodb:${action}`));
      if (table === options.adoptedTables?.[tableRole as keyof Tables]) grantTableKey(table, role);
    }
    return new LambdaFunction(scope, id, {
      description: `alsoliked ${name}`,
      code: Code.fromAsset(join(BUNDLES, name)),
      handler: 'index.handler',
      runtime: Runtime.NODEJS_26_X,
      architecture: Architecture.ARM_64,
      memorySize,
      timeout,
      role,
      logGroup,
      loggingFormat: LoggingFormat.JSON,
      applicationLogLevelV2: ApplicationLogLevel.INFO,
      // Lambda's three lines for every invocation would cost more than the DynamoDB read.
      systemLogLevelV2: SystemLogLevel.WARN,
      environment: {
        RECOMMENDER: label,
        SETTINGS: JSON.stringify(settings),
        RATINGS_TABLE: tables.ratings.tableName,
        SIMILARITIES_TABLE: tables.similarities.tableName,
        CATALOG_TABLE: tables.catalog.tableName,
      },
    });
  };
}

/** Allows `actions` only on the partitions of `table` whose keys match `keyPattern`. */
function createPartitionStatement(table: ITable, actions: string[], keyPattern: string): PolicyStatement {
  return new PolicyStatement({
    actions: actions.map((action) => `dynamodb:${action}`),
    resources: [table.tableArn],
    conditions: { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': [keyPattern] } },
  });
}

export function createFunctions(scope: Construct, options: FunctionOptions): Functions {
  const { tables, rebuildMemory = 3008, servingMemory } = options;
  const createFunction = createFunctionFactory(scope, options);
  const rebuild = createFunction('Rebuild', 'rebuild', rebuildMemory, Duration.minutes(15));
  // A rebuild aligns stored TTLs with `retentionDays`, and can change no other attribute of an event.
  rebuild.addToRolePolicy(
    new PolicyStatement({
      actions: ['dynamodb:UpdateItem'],
      resources: [tables.ratings.tableArn],
      conditions: { 'ForAllValues:StringEquals': { 'dynamodb:Attributes': ['pk', 'sk', 'ttl'] } },
    }),
  );
  rebuild.addToRolePolicy(createPartitionStatement(tables.ratings, ['BatchWriteItem'], `${FEED_PARTITION_PREFIX}*`));
  const refresh = createFunction('Refresh', 'refresh', servingMemory, Duration.millis(REFRESH_TIMEOUT_MS));
  // The next scheduled run is as good as a retry.
  refresh.configureAsyncInvoke({ retryAttempts: 0, maxEventAge: Duration.minutes(5) });
  refresh.addToRolePolicy(createPartitionStatement(tables.similarities, ['PutItem'], 'control'));
  refresh.addToRolePolicy(
    createPartitionStatement(tables.catalog, ['PutItem', 'BatchWriteItem'], `${REFRESH_PARTITION_PREFIX}*`),
  );
  const admin = createFunction('Admin', 'admin', servingMemory).addEnvironment(
    'REBUILD_FUNCTION',
    rebuild.functionName,
  );
  admin.addToRolePolicy(createInvokeStatement(rebuild));
  return {
    record: createFunction('Record', 'record', 512),
    recommend: createFunction('Recommend', 'recommend', servingMemory),
    admin,
    rebuild,
    refresh,
  };
}

/** Narrower than `grantInvoke`, which adds every version and alias. */
export function createInvokeStatement({ functionArn }: LambdaFunction): PolicyStatement {
  return new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [functionArn] });
}
