import { Duration, Stack } from 'aws-cdk-lib';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Schedule, ScheduleExpression, ScheduleTargetInput } from 'aws-cdk-lib/aws-scheduler';
import { LambdaInvoke } from 'aws-cdk-lib/aws-scheduler-targets';
import type { Construct } from 'constructs';
import { acknowledge } from './acknowledge.ts';

/** Invokes `target` at an interval of `every`, under a role of its own. */
export function createSchedule(
  scope: Construct,
  id: string,
  { target, every, description }: { target: IFunction; every: Duration; description: string },
): Schedule {
  const conditions = { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } };
  const role = new Role(scope, `${id}Role`, {
    assumedBy: new ServicePrincipal('scheduler.amazonaws.com', { conditions }),
  });
  acknowledge(role, 'IAM5', 'It may invoke the versions of one function, and nothing else.');
  const schedule = new Schedule(scope, id, {
    description,
    schedule: ScheduleExpression.rate(every),
    // The next run is as good as a late one.
    target: new LambdaInvoke(target, {
      role,
      input: ScheduleTargetInput.fromObject({}),
      retryAttempts: 3,
      maxEventAge: Duration.minutes(15),
    }),
  });
  schedule.node.addDependency(role);
  return schedule;
}
