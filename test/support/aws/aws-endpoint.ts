import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type Server } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { formatAccountArn, formatArn } from './template.ts';

/** A call from a function, as IAM would see it. */
export interface AwsCall {
  caller: string;
  action: string;
  resources: string[];
  /** The JSON body, for the services that take one. */
  input: Record<string, unknown>;
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface AwsResponse {
  status: number;
  headers?: IncomingHttpHeaders;
  body: Buffer | string;
}

export interface Statement {
  Action: string | string[];
  Resource: string | string[];
  Condition?: {
    'ForAllValues:StringEquals'?: { 'dynamodb:Attributes'?: string[] };
    'ForAllValues:StringLike'?: { 'dynamodb:LeadingKeys'?: string[] };
  };
}

function classifyRequest({ method, url = '', headers }: IncomingMessage, body: Buffer, service: string) {
  const path = decodeURIComponent(url.split('?')[0]);
  if (service === 's3') {
    return {
      action: method === 'PUT' ? 'PutObject' : 'GetObject',
      resources: [formatArn('s3', path.slice(1))],
      input: {},
    };
  }
  const input = JSON.parse(body.toString());
  if (service === 'lambda')
    return { action: 'InvokeFunction', resources: [formatArn(service, path.split('/')[3])], input };
  const action = String(headers['x-amz-target']).split('.')[1];
  if (service === 'states') return { action, resources: [input.stateMachineArn], input };
  if (service === 'ssm') return { action, resources: [formatAccountArn(service, `parameter${input.Name}`)], input };
  if (service === 'secretsmanager') {
    return { action, resources: [formatAccountArn(service, `secret:${input.SecretId}-??????`)], input };
  }
  const tables = input.TableName ? [input.TableName] : Object.keys(input.RequestItems);
  return { action, resources: tables.map((table) => formatArn(service, table)), input };
}

/** The attribute names in an UpdateItem call, as `dynamodb:Attributes` sees them. */
function listAttributes({
  Key,
  UpdateExpression,
  ConditionExpression,
  ExpressionAttributeNames,
}: AwsCall['input']): string[] {
  const words = `${UpdateExpression ?? ''} ${ConditionExpression ?? ''}`.match(/(?<![:#\w])\w+\b(?!\()/g) ?? [];
  const names = words.filter((word) => !/^(SET|REMOVE|ADD|DELETE|AND|OR|NOT|BETWEEN|IN)$/i.test(word));
  return [...Object.keys(Key ?? {}), ...Object.values(ExpressionAttributeNames ?? {}), ...names];
}

function matchesPattern(pattern: string, text: string): boolean {
  return pattern.endsWith('*') ? text.startsWith(pattern.slice(0, -1)) : pattern === text;
}

/** The partition keys of the rows in a write, as `dynamodb:LeadingKeys` sees them. */
function listLeadingKeys(input: AwsCall['input']): string[] {
  return Array.from(JSON.stringify(input).matchAll(/"pk":\{"S":"([^"]*)"/g), ([, key]) => key);
}

function meetsCondition({ Condition }: Statement, input: AwsCall['input']): boolean {
  const attributes = Condition?.['ForAllValues:StringEquals']?.['dynamodb:Attributes'];
  const keys = Condition?.['ForAllValues:StringLike']?.['dynamodb:LeadingKeys'];
  if (keys && !listLeadingKeys(input).every((key) => keys.some((pattern) => matchesPattern(pattern, key))))
    return false;
  return !attributes || listAttributes(input).every((name) => attributes.includes(name));
}

export function isAllowed(statements: Statement[], { action, resources, input }: AwsCall): boolean {
  return resources.every((arn) =>
    statements
      .filter((statement) => meetsCondition(statement, input))
      .some(
        ({ Action, Resource }) =>
          [Action].flat().includes(action) && [Resource].flat().some((pattern) => matchesPattern(pattern, arn)),
      ),
  );
}

export function createAwsError(status: number, type: string, message = type): AwsResponse {
  return { status, body: JSON.stringify({ __type: type, message }) };
}

export function forwardCall(endpoint: string, { method, url, headers, body }: AwsCall): Promise<AwsResponse> {
  const { 'transfer-encoding': _chunked, expect: _expect, ...forwardedHeaders } = headers;
  return new Promise((resolve, reject) => {
    request(
      endpoint + url,
      { method, headers: { ...forwardedHeaders, 'content-length': body.length } },
      async (response) => {
        resolve({ status: response.statusCode ?? 500, headers: response.headers, body: await buffer(response) });
      },
    )
      .on('error', reject)
      .end(body);
  });
}

/** The pattern endpoint that the functions' SDK clients are result. */
export function createAwsEndpoint(handleCall: (call: AwsCall) => Promise<AwsResponse>): Server {
  return createServer({ keepAliveTimeout: 0 }, async (incoming, response) => {
    try {
      const { method = '', url = '', headers } = incoming;
      const [, caller, service] = /Credential=(\w+)\/\d+\/[\w-]+\/(\w+)/.exec(headers.authorization ?? '') ?? [];
      const body = await buffer(incoming);
      const { action, ...details } = classifyRequest(incoming, body, service);
      const result = await handleCall({
        caller,
        action: `${service}:${action}`,
        ...details,
        method,
        url,
        headers,
        body,
      });
      response.writeHead(result.status, result.headers).end(result.body);
    } catch {
      // The caller was killed part of the way through, or the stack is closing.
      response.destroy();
    }
  });
}
