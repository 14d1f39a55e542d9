import { ArnFormat, Duration, Names, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Policy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import {
  DefinitionBody,
  DistributedMap,
  Fail,
  JitterType,
  JsonPath,
  StateMachine,
  TaskInput,
  Timeout,
} from 'aws-cdk-lib/aws-stepfunctions';
import { LambdaInvoke, type LambdaInvokeProps } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import { Construct } from 'constructs';
import { STEP_ERROR_NAMES } from '../shared/deployment/contract.ts';
import { SCALE_OUT_CONCURRENCY } from '../shared/domain/settings.ts';
import { acknowledge } from './acknowledge.ts';
import { createInvokeStatement } from './functions.ts';

/** The state machine for a rebuild that does not fit in one function. Every step invokes the rebuild function. */
export class ScaleOut extends Construct {
  readonly stateMachine: StateMachine;

  private readonly rebuild: LambdaFunction;

  constructor(scope: Construct, id: string, rebuild: LambdaFunction, removalPolicy: RemovalPolicy) {
    super(scope, id);
    this.rebuild = rebuild;
    const bucket = new Bucket(this, 'Work', {
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      encryption: BucketEncryption.S3_MANAGED,
      enforceSSL: true,
      lifecycleRules: [{ expiration: Duration.days(2), abortIncompleteMultipartUploadAfter: Duration.days(1) }],
      removalPolicy,
      autoDeleteObjects: removalPolicy === RemovalPolicy.DESTROY,
    });

    // The function and the state machine call each other. A name known in advance breaks that cycle.
    const stateMachineName = Names.uniqueResourceName(this, { maxLength: 80, separator: '-' });
    const arn = Stack.of(this).formatArn({
      service: 'states',
      resource: 'stateMachine',
      resourceName: stateMachineName,
      arnFormat: ArnFormat.COLON_RESOURCE_NAME,
    });
    this.stateMachine = new StateMachine(this, 'Machine', {
      stateMachineName,
      definitionBody: this.createDefinition(),
      timeout: Duration.days(1),
    });

    rebuild.addEnvironment('WORK_BUCKET', bucket.bucketName).addEnvironment('STATE_MACHINE', arn);
    const policy = new Policy(this, 'Policy', {
      statements: [
        new PolicyStatement({ actions: ['states:StartExecution'], resources: [arn] }),
        new PolicyStatement({ actions: ['s3:GetObject', 's3:PutObject'], resources: [bucket.arnForObjects('runs/*')] }),
        new PolicyStatement({ actions: ['s3:ListBucket'], resources: [bucket.bucketArn] }),
        // A run starts the next one itself when a request came in meanwhile.
        createInvokeStatement(rebuild),
      ],
    });
    rebuild.role?.attachInlinePolicy(policy);

    acknowledge(policy, 'IAM5', 'Objects under runs/ are named at run time.');
    acknowledge(
      this.stateMachine,
      'IAM5',
      "It may invoke versions of one function, and manage its own Maps' executions.",
    );
    acknowledge(bucket, 'S1', 'Only the rebuild function uses this scratch space, and its objects expire in two days.');
    acknowledge(this.stateMachine, 'SF1', 'The function logs each step, and the execution history keeps the rest.');
    acknowledge(this.stateMachine, 'SF2', 'A chain of calls to one function has nothing to trace.');
  }

  private createStep(
    name: string,
    fields: Record<string, unknown>,
    result: Partial<LambdaInvokeProps> = {},
  ): LambdaInvoke {
    const task = new LambdaInvoke(this, name, {
      lambdaFunction: this.rebuild,
      payload: TaskInput.fromObject({ step: name.toLowerCase(), run: JsonPath.objectAt('$.run'), ...fields }),
      // Just past the function's own limit, so that a lost response cannot stall the run.
      taskTimeout: Timeout.duration(Duration.minutes(16)),
      retryOnServiceExceptions: false,
      resultPath: JsonPath.DISCARD,
      ...result,
    });
    const { leaseLost, damagedData, invalidInput, unavailable } = STEP_ERROR_NAMES;
    const jittered = { backoffRate: 2, maxDelay: Duration.minutes(2), jitterStrategy: JitterType.FULL };
    task.addRetry({ errors: [leaseLost, damagedData, invalidInput], maxAttempts: 0 });
    task.addRetry({ errors: ['Lambda.TooManyRequestsException', unavailable], maxAttempts: 12, ...jittered });
    task.addRetry({ errors: ['States.ALL'], maxAttempts: 3, ...jittered });
    return task;
  }

  private createMapState(name: string, itemsPath = '$.next.tasks'): DistributedMap {
    return new DistributedMap(this, `${name}All`, {
      itemsPath,
      itemSelector: { run: JsonPath.objectAt('$.run'), task: JsonPath.objectAt('$$.Map.Item.Value') },
      maxConcurrency: SCALE_OUT_CONCURRENCY,
      resultPath: JsonPath.DISCARD,
      // A child returns one number, so that a thousand results fit in the state's 256 KB.
    }).itemProcessor(this.createStep(name, { task: JsonPath.objectAt('$.task') }, { outputPath: '$.run.version' }));
  }

  private createDefinition(): DefinitionBody {
    const listsTasks = { resultSelector: { tasks: JsonPath.objectAt('$.Payload.tasks') }, resultPath: '$.next' };
    const countTasks = JsonPath.objectAt('$.Payload.countTasks');
    const listsCountTasks = { ...listsTasks, resultSelector: { ...listsTasks.resultSelector, countTasks } };
    const previousTasks = { tasks: JsonPath.objectAt('$.next.tasks') };
    const states = [
      this.createStep('Plan', {}, listsTasks),
      this.createMapState('Scan'),
      this.createStep('Group', previousTasks, listsTasks),
      this.createMapState('Merge'),
      this.createStep('Sample', previousTasks, listsTasks),
      this.createMapState('Index'),
      this.createStep('Prepare', {}, listsCountTasks),
      this.createMapState('Count', '$.next.countTasks'),
      this.createMapState('Write'),
      this.createStep('Publish', {}),
    ];
    const failureHandler = this.createStep('Fail', { error: JsonPath.objectAt('$.error') }).next(
      new Fail(this, 'Failed'),
    );
    for (const [index, state] of states.entries()) {
      state.addCatch(failureHandler, { resultPath: '$.error' });
      states[index - 1]?.next(state);
    }
    return DefinitionBody.fromChainable(states[0]);
  }
}
