import { setTimeout as sleep } from 'node:timers/promises';
import type { AnswerOf, Client } from '../../shared/client/index.ts';
import { describeProgress, describeStatus } from '../describe-status.ts';
import { printProgress, printResult } from '../output.ts';
import { createServiceClient, createServiceCommand, type ServiceFlags } from '../service-options.ts';

/** Starts a rebuild and polls the status until its model is live. Throws if the rebuild fails. */
export async function rebuildAndWait(client: Client): Promise<AnswerOf<'status'>> {
  const { after } = await client.rebuild();
  for (let delayMs = 25; ; delayMs = Math.min(1000, delayMs * 1.2)) {
    await sleep(delayMs);
    const status = await client.status();
    if (status.model && status.model.version > after) return status;
    if (!status.rebuilding) throw new Error(`The rebuild failed: ${status.lastError ?? 'a rollback cancelled it'}`);
    printProgress(() => `Rebuilding: ${status.progress ? describeProgress(status.progress) : 'starting'}`);
  }
}

/** `alsoliked rebuild`. */
export const rebuildCommand = createServiceCommand('rebuild', 'build a new model, and wait for it').action(
  async (flags: ServiceFlags) =>
    printResult(flags, await rebuildAndWait(await createServiceClient(flags)), describeStatus),
);
