import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import type { ClientOptions } from '../shared/client/transport.ts';
import { InputError } from '../shared/domain/errors.ts';

// Loaded only when a command calls AWS.

const TIMEOUT_MS = 10_000;
const URL_OUTPUT = 'AlsolikedUrl';

function describeLookupError({ name, code, message, syscall }: NodeJS.ErrnoException): string {
  if (name === 'TimeoutError' || syscall || /^E[A-Z_]+$/.test(code ?? '')) {
    return `AWS cannot be reached (${code ?? 'timeout'}). Check the network, --region and AWS_ENDPOINT_URL, or give --url`;
  }
  if (name === 'CredentialsProviderError') return `${message}. Sign in to AWS, or set AWS_PROFILE`;
  return `${message}. Check --stack, --region and your AWS profile`;
}

/** One `Recommender` construct of a deployed stack. */
export interface StackRecommender {
  stackName: string;
  url: string;
  /** The start of the logical id of each of its resources. */
  logicalIdPrefix: string;
}

/** Returns the options of an SDK client whose calls time out. */
export function createClientConfig(region: string | undefined): { region?: string; requestHandler: object } {
  const requestHandler = { connectionTimeout: TIMEOUT_MS, requestTimeout: TIMEOUT_MS, throwOnRequestTimeout: true };
  return { region, requestHandler };
}

/** Finds the recommenders by the outputs of a CloudFormation stack. Throws an InputError if there is none. */
export async function findRecommenders(stackName: string, region: string | undefined): Promise<StackRecommender[]> {
  const { Stacks } = await new CloudFormationClient(createClientConfig(region))
    .send(new DescribeStacksCommand({ StackName: stackName }))
    .catch((error) => {
      throw new InputError(`Cannot look up the stack ${stackName}: ${describeLookupError(error)}`);
    });
  const recommenders = (Stacks?.[0]?.Outputs ?? []).flatMap(({ OutputKey = '', OutputValue: url }) =>
    OutputKey.includes(URL_OUTPUT) && url ? [{ stackName, url, logicalIdPrefix: OutputKey.split(URL_OUTPUT)[0] }] : [],
  );
  if (recommenders.length === 0) throw new InputError(`The stack ${stackName} has no recommender`);
  return recommenders;
}

/** Returns the URL of a stack's only recommender. */
export async function findStackUrl(stackName: string, region: string | undefined): Promise<string> {
  const urls = (await findRecommenders(stackName, region)).map(({ url }) => url);
  if (urls.length === 1) return urls[0];
  throw new InputError(`The stack ${stackName} has several recommenders: give --url, one of ${urls.join(', ')}`);
}

/** The operator's own credentials and region, resolved as the AWS CLI resolves them. */
export async function resolveOperatorAccess(
  region: string | undefined,
): Promise<Pick<ClientOptions, 'credentials' | 'region'>> {
  const { config } = new CloudFormationClient({ region });
  return { region: await config.region(), credentials: () => config.credentials() };
}
