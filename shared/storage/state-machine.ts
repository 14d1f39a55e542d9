import { SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import type { Run } from './control.ts';
import { getClientConfig, RETRY_POLICIES, sendWithRetries } from './retry.ts';

export function createExecutionStarter(stateMachineArn: string): (run: Run) => Promise<void> {
  const client = new SFNClient(getClientConfig(RETRY_POLICIES.rebuild));
  return async (run) => {
    // The name makes the call idempotent.
    const name = `model-${run.version}-${run.startedAt}`;
    const input = { stateMachineArn, name, input: JSON.stringify({ run }) };
    await sendWithRetries('Step Functions', RETRY_POLICIES.rebuild, (options) =>
      client.send(new StartExecutionCommand(input), options),
    );
  };
}
