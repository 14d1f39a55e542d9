import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { listenOnLoopback } from '../../../cli/local/server.ts';
import type { ResolvedStack } from './template.ts';

/** The state of an account that an operator can change. Each field starts as in a healthy account. */
function createAccountState() {
  return {
    scheduleState: 'ENABLED',
    scheduleTarget: undefined as string | undefined,
    areAlarmActionsEnabled: true,
    subscriptionArns: ['arn:aws:sns:us-east-1:123456789012:topic:subscription'],
    concurrency: 1000,
    codeBytes: 0,
    reservedConcurrency: undefined as number | undefined,
    /** Calls to this service fail with AccessDeniedException. */
    deniedService: '',
  };
}

function formatXml(value: unknown): string {
  if (Array.isArray(value)) return value.map((member) => formatXml({ member })).join('');
  if (typeof value !== 'object' || value === null) return String(value);
  return Object.entries(value)
    .map(([name, child]) => `<${name}>${formatXml(child)}</${name}>`)
    .join('');
}

/** Responds to the read-only calls of CloudFormation, Scheduler, CloudWatch, SNS and Lambda from a stack's template. */
export async function startControlPlane(stack: ResolvedStack, apiUrl: string) {
  const listResources = (type: string): object[] =>
    stack.all(type).map(([id]) => ({ ResourceType: `AWS::${type}`, LogicalResourceId: id, PhysicalResourceId: id }));
  function getQueryResult(action: string): object {
    if (action === 'DescribeStacks') {
      return { Stacks: [{ Outputs: [{ OutputKey: stack.urlOutputKey, OutputValue: apiUrl }] }] };
    }
    if (action === 'ListStackResources') {
      const types = ['Scheduler::Schedule', 'CloudWatch::Alarm', 'Lambda::Function', 'IAM::Role'];
      return { StackResourceSummaries: types.flatMap(listResources) };
    }
    return { Subscriptions: controlPlane.state.subscriptionArns.map((SubscriptionArn) => ({ SubscriptionArn })) };
  }
  function getJsonResult(service: string, path: string): object {
    const { state } = controlPlane;
    if (service === 'scheduler') {
      const schedule = new Map(stack.all<{ Target: { Arn: string } }>('Scheduler::Schedule')).get(path.split('/')[2]);
      return { ...schedule, State: state.scheduleState, Target: { Arn: state.scheduleTarget ?? schedule?.Target.Arn } };
    }
    if (service === 'monitoring') {
      const MetricAlarms = stack.all<{ AlarmActions: string[] }>('CloudWatch::Alarm').map(([AlarmName, alarm]) => ({
        AlarmName,
        ActionsEnabled: state.areAlarmActionsEnabled,
        AlarmActions: alarm.AlarmActions.map((topic) => `arn:aws:sns:::${topic}`),
      }));
      return { MetricAlarms };
    }
    if (path.endsWith('/concurrency')) return { ReservedConcurrentExecutions: state.reservedConcurrency };
    const AccountLimit = { UnreservedConcurrentExecutions: state.concurrency, TotalCodeSize: 1000 };
    return { AccountLimit, AccountUsage: { TotalCodeSize: state.codeBytes } };
  }
  const server = createServer(async (request, response) => {
    const service = request.headers.authorization?.split('/')[3] ?? '';
    const action = new URLSearchParams(await text(request)).get('Action');
    if (service === controlPlane.state.deniedService) {
      response.writeHead(403, { 'x-amzn-errortype': 'AccessDeniedException' }).end('{"message":"Not authorized"}');
    } else if (action) {
      response.end(formatXml({ [`${action}Response`]: { [`${action}Result`]: getQueryResult(action) } }));
    } else response.end(JSON.stringify(getJsonResult(service, request.url?.split('?')[0] ?? '')));
  });
  const controlPlane = {
    url: await listenOnLoopback(server, 0),
    state: createAccountState(),
    resetState() {
      controlPlane.state = createAccountState();
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
  return controlPlane;
}
