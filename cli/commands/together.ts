import { createModelCommand, type FileModelFlags, loadContext, reportUnknownIds } from '../file-model.ts';
import { addListOptions, type ListFlags } from '../list-options.ts';
import { printList } from '../list-output.ts';
import { collectValues } from '../parsers.ts';

export const togetherCommand = addListOptions(
  createModelCommand('bought-together', 'list what is bought with a product or a cart'),
)
  .requiredOption('--item <id>', 'an item in the cart; repeatable', collectValues)
  .action(async (file: string | undefined, flags: FileModelFlags & ListFlags & { item: string[] }) => {
    const context = await loadContext(file, flags);
    reportUnknownIds(context, 'item', flags.item);
    printList(context, flags, {
      kind: 'together',
      items: flags.item,
      run: (model, options) => model.boughtTogether(flags.item, options),
    });
  });
