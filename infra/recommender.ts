import { CfnOutput, Duration, Fn, Names, RemovalPolicy, Stack } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import type { Grant as RouteGrant } from '../shared/api/endpoint.ts';
import { type Alarms, createAlarms, createAlarmTopic } from './alarms.ts';
import { createApi } from './api.ts';
import { AUTHORIZED_ENDPOINTS } from './endpoints.ts';
import { createFunctions, type Functions } from './functions.ts';
import { type RecommenderProps, validateProps } from './props.ts';
import { createPublicAccess, type PublicFunctions } from './public-access.ts';
import { ScaleOut } from './scale-out.ts';
import { createSchedule } from './schedule.ts';
import { createTables, type Tables } from './tables.ts';
import { createWebhooks } from './webhooks.ts';

/**
 * A complete recommender: tables, functions, an HTTP API behind IAM, schedules and alarms.
 *
 * @example
 * const recommender = new Recommender(stack, 'Recommender', { alarmEmail: 'ops@example.com' });
 * recommender.grantRecord(storefrontRole);
 * recommender.grantRead(storefrontRole);
 */
export class Recommender extends Construct {
  /** The API's base URL, without a trailing slash. */
  readonly url: string;
  /** The API Gateway HTTP API. */
  readonly api: HttpApi;
  /** The DynamoDB tables, whether created or passed in `props.tables`. */
  readonly tables: Tables;
  /** The Lambda functions: `record`, `recommend`, `admin`, `rebuild` and `refresh`. */
  readonly functions: Functions;
  /** The Lambda function of the webhooks, if `props.webhooks` names a platform. */
  readonly webhookFunction?: LambdaFunction;
  /** The Lambda functions of the public routes, if `props.publicAccess` is set. */
  readonly publicFunctions?: PublicFunctions;
  /** Runs the rebuilds that do not fit in one function. */
  readonly stateMachine: StateMachine;
  /** The CloudWatch alarms on rebuilds, refreshes, pinned models and server errors. */
  readonly alarms: Alarms;
  /** Every alarm publishes here when it is raised and when it clears. */
  readonly alarmTopic: ITopic;

  constructor(scope: Construct, id: string, props: RecommenderProps = {}) {
    super(scope, id);
    const settings = validateProps(props);
    const { rebuildEvery = Duration.hours(6), removalPolicy = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE } = props;
    const label = Names.uniqueResourceName(this, { maxLength: 128, separator: '-' });
    const createLogGroup = (id: string, logGroupName?: string): LogGroup =>
      new LogGroup(this, id, { logGroupName, retention: props.logRetention ?? RetentionDays.ONE_MONTH, removalPolicy });

    this.tables = createTables(this, props.tables, removalPolicy);
    const functionOptions = {
      ...props,
      label,
      settings,
      tables: this.tables,
      adoptedTables: props.tables,
      createLogGroup,
    };
    this.functions = createFunctions(this, functionOptions);
    const scaleOut = new ScaleOut(this, 'ScaleOut', this.functions.rebuild, removalPolicy);
    this.stateMachine = scaleOut.stateMachine;
    // Any other prefix takes an entry in the region's log resource policy, which can be full. The stack's UUID keeps
    // the name distinct from that of a log group retained from an earlier stack.
    const stackUuid = Fn.select(2, Fn.split('/', Stack.of(this).stackId));
    const accessLogs = createLogGroup('AccessLogs', `/aws/vendedlogs/alsoliked/${label}-${stackUuid}`);
    this.api = createApi(this, { ...props, label, functions: this.functions, accessLogs });
    this.url = this.api.apiEndpoint;
    this.webhookFunction = createWebhooks(this, this.api, functionOptions, props.webhooks);
    this.publicFunctions =
      props.publicAccess && createPublicAccess(this, this.api, functionOptions, props.publicAccess);

    const schedule = createSchedule(this, 'Schedule', {
      target: this.functions.rebuild,
      every: rebuildEvery,
      description: 'Rebuilds the alsoliked model',
    });
    // It fires as soon as it exists, and a large adopted table needs the state machine at once.
    schedule.node.addDependency(scaleOut);
    const refresh = { target: this.functions.refresh, every: props.refreshEvery ?? Duration.minutes(10) };
    createSchedule(this, 'RefreshSchedule', { ...refresh, description: 'Refreshes the alsoliked lists and reports' });

    this.alarms = createAlarms(this, label, this.api, rebuildEvery, refresh);
    this.alarmTopic = createAlarmTopic(this, [props.alarmEmail ?? []].flat());
    const publish = new SnsAction(this.alarmTopic);
    for (const alarm of Object.values(this.alarms)) {
      alarm.addAlarmAction(publish, ...(props.alarmActions ?? []));
      alarm.addOkAction(publish);
    }
    new CfnOutput(this, 'AlarmTopicArn', { value: this.alarmTopic.topicArn, description: 'The topic of the alarms' });
    // `--stack` finds the URL by this name.
    new CfnOutput(this, 'AlsolikedUrl', { value: this.url, description: 'The alsoliked API' });
  }

  /** Allows `grantee` to record events, merge users and change connections. */
  grantRecord(grantee: IGrantable): Grant {
    return this.grantRoutes(grantee, 'record');
  }

  /** Allows `grantee` to read lists and predictions. */
  grantRead(grantee: IGrantable): Grant {
    return this.grantRoutes(grantee, 'read');
  }

  /** Allows `grantee` to read and change the catalog. */
  grantCatalog(grantee: IGrantable): Grant {
    return this.grantRoutes(grantee, 'catalog');
  }

  /** Allows `grantee` to read and erase users, import, export, rebuild and roll back. Includes no other grant. */
  grantAdmin(grantee: IGrantable): Grant {
    return this.grantRoutes(grantee, 'admin');
  }

  private grantRoutes(grantee: IGrantable, grant: RouteGrant): Grant {
    const resourceArns = AUTHORIZED_ENDPOINTS.filter((route) => route.grant === grant).map(({ method, path }) =>
      Stack.of(this).formatArn({
        service: 'execute-api',
        resource: this.api.apiId,
        resourceName: `$default/${method}${path}`,
      }),
    );
    return Grant.addToPrincipal({ grantee, actions: ['execute-api:Invoke'], resourceArns });
  }
}
