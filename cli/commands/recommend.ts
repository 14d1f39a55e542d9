import type { Method } from '../../shared/domain/settings.ts';
import {
  createModelCommand,
  type FileModelFlags,
  loadContext,
  reportUnknownIds,
  resolveFileUser,
} from '../file-model.ts';
import { addListOptions, createMethodOption, type ListFlags } from '../list-options.ts';
import { printList } from '../list-output.ts';
import { collectValues } from '../parsers.ts';

interface Flags extends FileModelFlags, ListFlags {
  user?: string;
  item?: string[];
  method?: Method;
}

export const recommendCommand = addListOptions(createModelCommand('recommend', "recommend items from a file's events"))
  .option('--user <id>', 'for this user')
  .option('--item <id>', 'add to, or stand in for, the history; repeatable', collectValues)
  .addOption(createMethodOption())
  .action(async (file: string | undefined, flags: Flags) => {
    const { item: items = [], method } = flags;
    const context = await loadContext(file, flags);
    const user = flags.user && resolveFileUser(context, flags.user);
    reportUnknownIds(context, 'user', [user]);
    reportUnknownIds(context, 'item', items);
    printList(context, flags, {
      kind: 'recommendations',
      user,
      items,
      method,
      run: (model, options) => model.recommend(user, { ...options, item: items, method }),
    });
  });
