import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import type { Config } from '../shared/deployment/config-file.ts';
import type { RecommenderProps } from './props.ts';

/** Converts a config file's JSON values to the CDK objects that the construct takes. */
export function convertConfigToProps(scope: Construct, { settings, deployment }: Config): RecommenderProps {
  const { rebuildEvery, refreshEvery, removalPolicy, tables = {}, alarmActions = [], ...plainProps } = deployment;
  return {
    ...settings,
    ...plainProps,
    rebuildEvery: rebuildEvery === undefined ? undefined : Duration.minutes(rebuildEvery),
    refreshEvery: refreshEvery === undefined ? undefined : Duration.minutes(refreshEvery),
    removalPolicy: removalPolicy && RemovalPolicy[removalPolicy],
    tables: Object.fromEntries(
      Object.entries(tables).map(([role, name]) => [role, Table.fromTableName(scope, `${role}Table`, name)]),
    ),
    alarmActions: alarmActions.map((arn, index) => new SnsAction(Topic.fromTopicArn(scope, `Topic${index}`, arn))),
  };
}
