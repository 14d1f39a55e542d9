import { InputError, quote } from '../../shared/domain/errors.ts';
import { Model } from '../../shared/library/model.ts';
import { findSortedIndex } from '../../shared/math/id-index.ts';
import type { InMemoryContext } from '../../shared/training/in-memory-model.ts';
import {
  createModelCommand,
  type FileModelFlags,
  loadContext,
  reportUnknownIds,
  resolveFileUser,
} from '../file-model.ts';
import { addListOptions, type ListFlags } from '../list-options.ts';
import { printList } from '../list-output.ts';
import { formatNumber, formatTable, printEmpty, printResult } from '../output.ts';

interface Flags extends FileModelFlags, ListFlags {
  user?: string;
  item?: string;
}

function explainNoUsers(context: InMemoryContext, user: string): string {
  if (findSortedIndex(context.dataset.interactions.users, user) < 0)
    return `the file has no event of user ${quote(user)}`;
  if (new Model(context).similarUsers(user).length > 0) return '--exclude removes every candidate';
  return `no user with at least ${context.settings.minSupport} (--min-support) items in common has a positive similarity`;
}

function printSimilarUsers(context: InMemoryContext, flags: Flags, id: string): void {
  const user = resolveFileUser(context, id);
  reportUnknownIds(context, 'user', [user]);
  const exclude = flags.exclude?.map((excludedId) => resolveFileUser(context, excludedId));
  const users = new Model(context).similarUsers(user, { n: flags.n, exclude });
  const rows = users.map((peer) => [peer.id, formatNumber(peer.score)]);
  if (rows.length > 0) printResult(flags, { users }, () => formatTable(['user', 'score'], rows));
  else printEmpty(flags, { users }, `No similar users: ${explainNoUsers(context, user)}.`);
}

export const similarCommand = addListOptions(
  createModelCommand('similar', 'list the items like an item, or the users like a user'),
)
  .option('--item <id>', 'items like this one')
  .option('--user <id>', 'users like this one')
  .action(async (file: string | undefined, flags: Flags) => {
    const { user, item } = flags;
    if ((user === undefined) === (item === undefined)) throw new InputError('Give either --item or --user');
    const context = await loadContext(file, flags);
    if (user !== undefined) printSimilarUsers(context, flags, user);
    if (item === undefined) return;
    reportUnknownIds(context, 'item', [item]);
    printList(context, flags, {
      kind: 'similar',
      items: [item],
      run: (model, options) => model.similarItems(item, options),
    });
  });
