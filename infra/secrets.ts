import { ArnFormat, Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { IParameter } from 'aws-cdk-lib/aws-ssm';
import { secretReferenceSchema } from '../shared/deployment/secret-reference.ts';
import { validate } from '../shared/domain/validate.ts';

/**
 * A secret in Secrets Manager or Parameter Store: a construct, `secretsmanager:NAME`, `ssm:/NAME`, or a complete ARN.
 * Its whole text is the secret.
 */
export type SecretSource = ISecret | IParameter | string;

interface SecretLocation {
  service: 'ssm' | 'secretsmanager';
  /** The name or ARN that the function requests. */
  id: string;
  arn: string;
}

/** Matches the suffix that Secrets Manager appends to a name in its ARN. */
const ARN_SUFFIX = '-??????';
const READ_ACTIONS = { ssm: 'ssm:GetParameter', secretsmanager: 'secretsmanager:GetSecretValue' };

function locateSecret(stack: Stack, source: SecretSource, propName: string): SecretLocation {
  if (typeof source === 'object' && 'parameterArn' in source) {
    return { service: 'ssm', id: source.parameterArn, arn: source.parameterArn };
  }
  if (typeof source === 'object' && 'secretArn' in source) {
    const { secretFullArn, secretArn, secretName } = source;
    return { service: 'secretsmanager', id: secretFullArn ?? secretName, arn: secretFullArn ?? secretArn + ARN_SUFFIX };
  }
  const [scheme, id, arnService] = validate(secretReferenceSchema, source, propName).split(':');
  if (scheme === 'arn') return { service: arnService as SecretLocation['service'], id: source, arn: source };
  if (scheme === 'ssm') {
    const arn = stack.formatArn({ service: 'ssm', resource: 'parameter', resourceName: id.replace(/^\//, '') });
    return { service: 'ssm', id, arn };
  }
  const components = { resource: 'secret', resourceName: id + ARN_SUFFIX, arnFormat: ArnFormat.COLON_RESOURCE_NAME };
  return { service: 'secretsmanager', id, arn: stack.formatArn({ service: 'secretsmanager', ...components }) };
}

/** Allows `lambda` to read one secret, and returns the reference that `createSecretReader` takes. */
export function grantSecret(lambda: LambdaFunction, source: SecretSource, propName: string): string {
  const { service, id, arn } = locateSecret(Stack.of(lambda), source, propName);
  lambda.addToRolePolicy(new PolicyStatement({ actions: [READ_ACTIONS[service]], resources: [arn] }));
  if (typeof source === 'object' && 'encryptionKey' in source) source.encryptionKey?.grantDecrypt(lambda);
  return `${service}:${id}`;
}
