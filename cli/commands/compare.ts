import { InputError } from '../../shared/domain/errors.ts';
import { Model } from '../../shared/library/model.ts';
import {
  createModelCommand,
  type FileModelFlags,
  loadContext,
  reportUnknownIds,
  resolveFileUser,
} from '../file-model.ts';
import { printResult } from '../output.ts';
import { collectValues } from '../parsers.ts';

export const compareCommand = createModelCommand('compare', 'give the similarity of two items or two users')
  .option('--item <id>', 'give it twice', collectValues)
  .option('--user <id>', 'give it twice', collectValues)
  .action(async (file: string | undefined, flags: FileModelFlags & { item?: string[]; user?: string[] }) => {
    const givenIds = flags.item ?? flags.user;
    if (givenIds?.length !== 2 || (flags.item && flags.user))
      throw new InputError('Give --item twice, or --user twice');
    const context = await loadContext(file, flags);
    const ids = flags.item ?? givenIds.map((id) => resolveFileUser(context, id));
    reportUnknownIds(context, flags.item ? 'item' : 'user', ids);
    const model = new Model(context);
    const similarity = flags.item ? model.compareItems(ids[0], ids[1]) : model.compareUsers(ids[0], ids[1]);
    printResult(flags, { similarity }, () => similarity.toFixed(6));
  });
