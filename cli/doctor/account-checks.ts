import { CloudFormationClient, paginateListStackResources } from '@aws-sdk/client-cloudformation';
import { CloudWatchClient, DescribeAlarmsCommand } from '@aws-sdk/client-cloudwatch';
import { GetAccountSettingsCommand, GetFunctionConcurrencyCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { GetScheduleCommand, SchedulerClient } from '@aws-sdk/client-scheduler';
import { paginateListSubscriptionsByTopic, SNSClient } from '@aws-sdk/client-sns';
import { createClientConfig, type StackRecommender } from '../aws.ts';
import { type Check, CheckFailure } from './check.ts';

/** Below this, a burst at the default throttle, or a scaled-out rebuild beside live traffic, is throttled by Lambda. */
const MIN_CONCURRENCY = 50;
/** The share of the code storage quota from which a deploy is likely to fail. */
const MAX_CODE_STORAGE_SHARE = 0.95;
/** The Service Quotas code of Lambda's "Concurrent executions". */
const CONCURRENCY_QUOTA_CODE = 'L-B99A9384';
const REDEPLOY_FIX =
  'It was deleted outside CloudFormation: "cdk drift" lists what differs. Create it again under the same name';

interface Account {
  config: ReturnType<typeof createClientConfig>;
  /** Returns the names of the recommender's resources of one type. `idPattern` matches their construct ids. */
  findResources(type: string, idPattern: string): Promise<string[]>;
}

function createAccount({ stackName, logicalIdPrefix }: StackRecommender, region: string | undefined): Account {
  const config = createClientConfig(region);
  const client = new CloudFormationClient(config);
  return {
    config,
    async findResources(type, idPattern) {
      // CDK appends eight hex digits to the construct's path.
      const logicalId = new RegExp(`^${logicalIdPrefix}(${idPattern})[0-9A-F]{8}$`);
      const pages = await Array.fromAsync(paginateListStackResources({ client }, { StackName: stackName }));
      const names = pages
        .flatMap(({ StackResourceSummaries = [] }) => StackResourceSummaries)
        .filter(
          ({ ResourceType, LogicalResourceId = '' }) => ResourceType === type && logicalId.test(LogicalResourceId),
        )
        .flatMap(({ PhysicalResourceId }) => PhysicalResourceId ?? []);
      if (names.length > 0) return names;
      throw new CheckFailure(`The stack has no ${type} for this recommender`, 'Run "cdk deploy"');
    },
  };
}

/** Returns the schedule's expression. `scheduleId` and `functionId` are construct ids. */
async function checkSchedule(
  { config, findResources }: Account,
  scheduleId: string,
  functionId: string,
): Promise<string> {
  const [Name] = await findResources('AWS::Scheduler::Schedule', scheduleId);
  const [functionName] = await findResources('AWS::Lambda::Function', functionId);
  const { State, ScheduleExpression, Target } = await new SchedulerClient(config).send(
    new GetScheduleCommand({ Name }),
  );
  if (State !== 'ENABLED') {
    throw new CheckFailure(`The schedule ${Name} is ${State}`, 'Enable it in the EventBridge Scheduler console');
  }
  if (!Target?.Arn?.endsWith(`:${functionName}`)) {
    const fix = `Set its target to the function ${functionName} in the EventBridge Scheduler console`;
    throw new CheckFailure(`The schedule ${Name} invokes ${Target?.Arn}`, fix);
  }
  return String(ScheduleExpression);
}

async function checkSchedules(account: Account): Promise<string> {
  const rebuildRate = await checkSchedule(account, 'Schedule', 'Rebuild');
  return `Rebuilds run at ${rebuildRate}, and refreshes at ${await checkSchedule(account, 'RefreshSchedule', 'Refresh')}`;
}

/** Returns the ARN of each subscription, which is `PendingConfirmation` until its link has been opened. */
async function listSubscriptionArns(client: SNSClient, TopicArn: string): Promise<string[]> {
  const pages = await Array.fromAsync(paginateListSubscriptionsByTopic({ client }, { TopicArn }));
  return pages.flatMap(({ Subscriptions = [] }) =>
    Subscriptions.flatMap(({ SubscriptionArn }) => SubscriptionArn ?? []),
  );
}

async function checkAlarms({ config, findResources }: Account): Promise<string> {
  const AlarmNames = await findResources('AWS::CloudWatch::Alarm', '[A-Z][A-Za-z]+');
  const { MetricAlarms = [] } = await new CloudWatchClient(config).send(new DescribeAlarmsCommand({ AlarmNames }));
  const sns = new SNSClient(config);
  const subscriptionsByTopic = new Map<string, Promise<string[]>>();
  // An action other than a topic, such as a function, needs no subscription.
  const listRecipients = (action: string): Promise<string[]> | string[] =>
    action.split(':')[2] === 'sns'
      ? subscriptionsByTopic.getOrInsertComputed(action, () => listSubscriptionArns(sns, action))
      : [action];
  for (const name of AlarmNames) {
    const alarm = MetricAlarms.find(({ AlarmName }) => AlarmName === name);
    if (!alarm) throw new CheckFailure(`The alarm ${name} does not exist`, REDEPLOY_FIX);
    if (!alarm.ActionsEnabled) {
      const fix = `Run "aws cloudwatch enable-alarm-actions --alarm-names ${name}"`;
      throw new CheckFailure(`The actions of the alarm ${name} are disabled`, fix);
    }
    const recipients = (await Promise.all((alarm.AlarmActions ?? []).map(listRecipients))).flat();
    if (recipients.some((arn) => arn.startsWith('arn:'))) continue;
    throw recipients.includes('PendingConfirmation')
      ? new CheckFailure('No subscription has been confirmed', 'Open the link in the e-mail from AWS Notifications')
      : new CheckFailure('The alarms notify nobody', 'Set alarmEmail, deploy, and open the link that AWS e-mails');
  }
  return `Each of the ${AlarmNames.length} alarms has a confirmed recipient`;
}

async function checkLambdaQuotas({ config, findResources }: Account): Promise<string> {
  const lambda = new LambdaClient(config);
  const { AccountLimit: limits = {}, AccountUsage: usage = {} } = await lambda.send(new GetAccountSettingsCommand());
  const { ConcurrentExecutions = 0, UnreservedConcurrentExecutions: available = ConcurrentExecutions } = limits;
  if (available < MIN_CONCURRENCY) {
    throw new CheckFailure(
      `The account allows ${available} concurrent executions, expected at least ${MIN_CONCURRENCY}`,
      `Run "aws service-quotas request-service-quota-increase --service-code lambda --quota-code ${CONCURRENCY_QUOTA_CODE} --desired-value 1000"`,
    );
  }
  if ((usage.TotalCodeSize ?? 0) > MAX_CODE_STORAGE_SHARE * (limits.TotalCodeSize ?? Number.POSITIVE_INFINITY)) {
    const detail = `Functions use ${usage.TotalCodeSize} of the ${limits.TotalCodeSize} bytes of code storage`;
    throw new CheckFailure(detail, 'Delete unused function versions and layers, or request a higher quota');
  }
  for (const FunctionName of await findResources('AWS::Lambda::Function', '[A-Z][A-Za-z]+')) {
    const { ReservedConcurrentExecutions } = await lambda.send(new GetFunctionConcurrencyCommand({ FunctionName }));
    if (ReservedConcurrentExecutions !== 0) continue;
    const fix = `Run "aws lambda delete-function-concurrency --function-name ${FunctionName}"`;
    throw new CheckFailure(`The function ${FunctionName} has a reserved concurrency of 0, so it cannot run`, fix);
  }
  return `${available} concurrent executions are available`;
}

/** Creates the checks that read the configuration of the account. None of them writes. */
export function createAccountChecks(recommender: StackRecommender, region: string | undefined): Check[] {
  const account = createAccount(recommender, region);
  const createCheck = (name: string, run: (account: Account) => Promise<string>, actions: string): Check => ({
    name,
    run: () => run(account),
    suggestFix({ name: errorName }) {
      if (/NotFound/.test(errorName)) return REDEPLOY_FIX;
      return /AccessDenied|Authorization/.test(errorName)
        ? `Allow these credentials cloudformation:ListStackResources, ${actions}`
        : 'Check the network and --region, and run this again';
    },
  });
  return [
    createCheck('schedule', checkSchedules, 'scheduler:GetSchedule'),
    createCheck('alarm subscriptions', checkAlarms, 'cloudwatch:DescribeAlarms, sns:ListSubscriptionsByTopic'),
    createCheck('Lambda quotas', checkLambdaQuotas, 'lambda:GetAccountSettings, lambda:GetFunctionConcurrency'),
  ];
}
