import { quote } from '../../shared/domain/errors.ts';
import { describeStatus } from '../describe-status.ts';
import { formatCount, printResult } from '../output.ts';
import { collectValues } from '../parsers.ts';
import { createServiceClient, createServiceCommand, type ServiceFlags } from '../service-options.ts';

function describeErasure({ user, eventCount }: { user: string; eventCount: number }): string {
  if (eventCount === 0) return `No events were stored for ${quote(user)}, so none were deleted. Check the id.`;
  return `Erased ${quote(user)}: deleted ${formatCount(eventCount)} event${eventCount === 1 ? '' : 's'}.`;
}

/** `alsoliked status`. */
export const statusCommand = createServiceCommand('status', 'show the live model and the state of the rebuild').action(
  async (flags: ServiceFlags) => printResult(flags, await (await createServiceClient(flags)).status(), describeStatus),
);

/** `alsoliked rollback`. */
export const rollbackCommand = createServiceCommand(
  'rollback',
  'bring back the previous model, until the next "rebuild"',
).action(async (flags: ServiceFlags) =>
  printResult(flags, await (await createServiceClient(flags)).rollback(), describeStatus),
);

/** `alsoliked erase`. */
export const eraseCommand = createServiceCommand('erase', 'erase users, merged ids included')
  .requiredOption('--user <id>', 'an id or an e-mail address; repeatable', collectValues)
  .action(async (flags: ServiceFlags & { user: string[] }) => {
    const client = await createServiceClient(flags);
    const users: { user: string; eventCount: number }[] = [];
    for (const user of new Set(flags.user))
      users.push({ user, eventCount: (await client.eraseUser({ user })).eventCount });
    const eventCount = users.reduce((sum, erased) => sum + erased.eventCount, 0);
    printResult(flags, { erased: true, eventCount, users }, () => users.map(describeErasure).join('\n'));
  });
