import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { UnavailableError } from './errors.ts';
import { getClientConfig, RETRY_POLICIES, sendWithRetries, type Workload } from './retry.ts';

/** Returns a function that invokes the rebuild function asynchronously. */
export function createRebuildLauncher(functionName: string, workload: Workload): () => Promise<void> {
  const policy = RETRY_POLICIES[workload];
  const client = new LambdaClient(getClientConfig(policy));
  const input = { FunctionName: functionName, InvocationType: 'Event', Payload: '{}' } as const;
  return async () => {
    await sendWithRetries('Lambda', policy, (options) => client.send(new InvokeCommand(input), options)).catch(
      (cause: Error) => {
        throw new UnavailableError(`The rebuild function could not be invoked: ${cause.message}`, { cause });
      },
    );
  };
}
