import { Duration, Stack } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import {
  Alarm,
  type AlarmProps,
  ComparisonOperator,
  MathExpression,
  Metric,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Subscription, SubscriptionProtocol, Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { METRIC_NAMESPACE, type MetricName, type StateMetric } from '../shared/deployment/contract.ts';

export interface Alarms {
  readonly rebuildFailed: Alarm;
  readonly rebuildOverdue: Alarm;
  readonly refreshFailing: Alarm;
  readonly modelPinned: Alarm;
  readonly serverErrors: Alarm;
}

export function createAlarmTopic(scope: Construct, emails: string[]): Topic {
  const topic = new Topic(scope, 'AlarmTopic', { enforceSSL: true });
  // `enforceSSL` replaces the default topic policy, which is what lets CloudWatch publish.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  );
  for (const [index, endpoint] of [...new Set(emails)].entries()) {
    new Subscription(topic, `Email${index}`, { topic, endpoint, protocol: SubscriptionProtocol.EMAIL });
  }
  return topic;
}

export function createAlarms(
  scope: Construct,
  label: string,
  api: HttpApi,
  rebuildEvery: Duration,
  refresh: { target: IFunction; every: Duration },
): Alarms {
  // The functions write these metrics into their logs.
  const getMetric = (metricName: MetricName, statistic: string): Metric =>
    new Metric({ namespace: METRIC_NAMESPACE, metricName, dimensionsMap: { Recommender: label }, statistic });
  const createAlarm = (id: string, alarmDescription: string, props: Omit<AlarmProps, 'threshold'>): Alarm =>
    new Alarm(scope, id, { alarmDescription, threshold: 1, ...props });
  /** Follows the latest sample of `metricName`, and keeps its state until the next one. */
  const createStateAlarm = (id: string, description: string, metricName: StateMetric): Alarm =>
    createAlarm(id, description, {
      metric: new MathExpression({
        expression: 'latest - 2 * FLOOR(latest / 2)',
        usingMetrics: { latest: getMetric(metricName, 'Maximum') },
        period: Duration.minutes(1),
        label: id,
      }),
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.IGNORE,
    });
  return {
    rebuildFailed: createStateAlarm(
      'RebuildFailed',
      'The last rebuild failed, and the old model is still live. "alsoliked status" says why.',
      'RebuildFailedState',
    ),
    rebuildOverdue: createAlarm('RebuildOverdue', 'Two scheduled rebuilds in a row have not finished.', {
      metric: getMetric('RebuildSucceeded', 'Sum').with({ period: Duration.hours(1) }),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: 2 * Math.ceil(rebuildEvery.toMinutes() / 60) + 1,
      treatMissingData: TreatMissingData.BREACHING,
    }),
    // Lambda's own metric also counts a run that was out of time or memory.
    refreshFailing: createAlarm('RefreshFailing', 'Three refreshes in a row have failed. Their log says why.', {
      metric: refresh.target.metricErrors({ period: refresh.every, statistic: 'Minimum' }),
      evaluationPeriods: 3,
      treatMissingData: TreatMissingData.NOT_BREACHING,
    }),
    modelPinned: createStateAlarm(
      'ModelPinned',
      'A rollback has pinned the model. "alsoliked rebuild" releases it.',
      'ModelPinnedState',
    ),
    // Clients retry a 503, so an isolated one is not an incident.
    serverErrors: createAlarm(
      'ServerErrors',
      "The API keeps responding with 5xx. The functions' logs have the cause.",
      {
        metric: new MathExpression({
          expression: 'IF(errors > 1, 100 * errors / requests, 0)',
          usingMetrics: {
            errors: api.metricServerError({ statistic: 'Sum' }),
            requests: api.metricCount({ statistic: 'SampleCount' }),
          },
          period: Duration.minutes(5),
          label: 'Percentage of 5xx responses',
        }),
        evaluationPeriods: 3,
        datapointsToAlarm: 2,
        treatMissingData: TreatMissingData.NOT_BREACHING,
      },
    ),
  };
}
