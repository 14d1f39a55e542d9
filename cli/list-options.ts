import { type Command, Option } from 'commander';
import type { ListQuery } from '../shared/domain/list-queries.ts';
import { METHODS } from '../shared/domain/settings.ts';
import { collectValues, parseCount } from './parsers.ts';

/** The parsed flags of `addListOptions`. */
export type ListFlags = Omit<ListQuery, 'user' | 'cursor' | 'at'> & { at?: string };

/** Creates the `--method` option. */
export function createMethodOption(): Option {
  return new Option('--method <name>', 'how to score (default: item-based)').choices(METHODS);
}

/** Creates the `--at` option. */
export function createTimeOption(): Option {
  return new Option('--at <time>', 'the time that the list is for, such as 2027-03-01 (default: now)');
}

/** The parameters of the list routes, as flags. */
export function addListOptions(command: Command): Command {
  return command
    .optionsGroup('Lists:')
    .option('-n, --n <count>', 'how many (default: 10)', parseCount)
    .option('--fill', 'backfill a short list with popular items (default for recommend, similar and all-time popular)')
    .option('--no-fill', 'do not backfill a short list')
    .option('--category <name>', 'only these categories; repeat for any of several', collectValues)
    .option('--filter <condition>', 'such as "price<20" or brand=Acme; repeatable', collectValues)
    .option('--boost <rule>', 'such as 2:brand=Acme; repeatable', collectValues)
    .option('--exclude <item>', 'leave this out; repeatable', collectValues)
    .addOption(
      new Option('--exclude-seen <which>', '(default: all; none for buy-again and recently-viewed)').choices([
        'all',
        'purchased',
        'none',
      ]),
    )
    .option('--max-per-category <count>', 'at most this many from one category', parseCount)
    .addOption(createTimeOption())
    .optionsGroup('Options:');
}

/** Selects the list parameters from a command's flags. */
export function toListOptions(flags: ListFlags): ListFlags {
  const { n, fill, category, filter, boost, exclude, excludeSeen, maxPerCategory, at } = flags;
  return { n, fill, category, filter, boost, exclude, excludeSeen, maxPerCategory, at };
}
