import { RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, type ITable, Table, type TableProps } from 'aws-cdk-lib/aws-dynamodb';
import { PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { acknowledge } from './acknowledge.ts';
import type { DeploymentProps } from './props.ts';

export interface Tables {
  readonly ratings: ITable;
  readonly similarities: ITable;
  readonly catalog: ITable;
}

/** A change to one of these ids or keys would make CloudFormation replace the table with an empty one. */
export function createTables(
  scope: Construct,
  existingTables: DeploymentProps['tables'],
  removalPolicy: RemovalPolicy,
): Tables {
  const createTable = (id: string, overrides?: Partial<TableProps>): ITable =>
    new Table(scope, id, {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      // Protection would also stop CloudFormation from clearing up after a first deploy that failed.
      deletionProtection: removalPolicy === RemovalPolicy.RETAIN,
      removalPolicy,
      ...overrides,
    });
  const sortKey = { name: 'sk', type: AttributeType.STRING };
  return {
    ratings: existingTables?.ratings ?? createTable('Ratings', { sortKey, timeToLiveAttribute: 'ttl' }),
    similarities: existingTables?.similarities ?? createTable('Similarities'),
    catalog: existingTables?.catalog ?? createTable('Catalog', { sortKey }),
  };
}

/** Grants an adopted table's customer-managed key, which `table.grant` does not. */
export function grantTableKey(table: ITable, role: Role): void {
  if (table.encryptionKey) {
    table.encryptionKey.grant(role, 'kms:Decrypt', 'kms:DescribeKey');
    return;
  }
  // A table that is imported by name does not reveal its key, so the conditions identify it.
  role.addToPrincipalPolicy(
    new PolicyStatement({
      actions: ['kms:Decrypt'],
      resources: [Stack.of(role).formatArn({ service: 'kms', account: '*', resource: 'key', resourceName: '*' })],
      conditions: {
        StringLike: { 'kms:ViaService': 'dynamodb.*.amazonaws.com' },
        StringEquals: { 'kms:EncryptionContext:aws:dynamodb:tableName': table.tableName },
      },
    }),
  );
  acknowledge(role, 'IAM5', "The key is usable only through DynamoDB, and only for the adopted table's data.");
}
