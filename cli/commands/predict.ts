import { InputError } from '../../shared/domain/errors.ts';
import type { Method } from '../../shared/domain/settings.ts';
import { Model } from '../../shared/library/model.ts';
import {
  createModelCommand,
  type FileModelFlags,
  loadContext,
  reportUnknownIds,
  resolveFileUser,
} from '../file-model.ts';
import { createMethodOption } from '../list-options.ts';
import { printResult } from '../output.ts';

export const predictCommand = createModelCommand('predict', 'predict the rating that a user would give an item')
  .requiredOption('--user <id>', 'the user')
  .requiredOption('--item <id>', 'the item')
  .addOption(createMethodOption())
  .action(async (file: string | undefined, flags: FileModelFlags & { user: string; item: string; method?: Method }) => {
    const context = await loadContext(file, flags);
    if (!context.model.metadata.hasRatings)
      throw new InputError(`${file ?? flags.model} has no ratings to predict from: try recommend`);
    const user = resolveFileUser(context, flags.user);
    reportUnknownIds(context, 'user', [user]);
    reportUnknownIds(context, 'item', [flags.item]);
    const rating = new Model(context).predict(user, flags.item, { method: flags.method });
    printResult(flags, { rating }, () => rating.toFixed(6));
  });
