import { type Command, Option } from 'commander';
import { FILE_OPTIONS, type ReadOptions } from '../shared/io/index.ts';

/** The parsed flags of `addFileOptions`. */
export type FileFlags = Omit<ReadOptions, 'notice' | 'progress'>;

/** `--encoding` and `--sheet` also apply to another file option that names FILE, or where there is no FILE. */
function shareFileOptions(command: Command): void {
  const [file] = command.args;
  const flags = command.opts();
  for (const prefix of ['item', 'connection']) {
    const path = flags[`${prefix}s`];
    if (file !== undefined && file !== path) continue;
    command.setOptionValue(`${prefix}Encoding`, flags[`${prefix}Encoding`] ?? flags.encoding);
    command.setOptionValue(`${prefix}Sheet`, flags[`${prefix}Sheet`] ?? flags.sheet);
  }
}

/** The flags of every command that reads a file. */
export function addFileOptions(command: Command): Command {
  return command
    .optionsGroup('Reading files:')
    .option('--columns <pairs>', 'which column of FILE holds which field, such as user=Buyer,item=SKU')
    .option('--item-columns <pairs>', 'the same for the --items file, such as id=SKU,title=Name')
    .option('--connection-columns <pairs>', 'the same for the --connections file, such as user=From,friend=To')
    .option('--event-types <pairs>', 'map or ignore event types, such as page_view=view,*=ignore')
    .addOption(new Option('--date-order <order>', 'how to read 01/02/2024').choices(['dmy', 'mdy', 'ymd']))
    .addOption(new Option('--decimal-mark <mark>', 'how to read 1,234 and 1.234').choices(['point', 'comma']))
    .option('--encoding <name>', 'the text encoding of FILE, such as windows-1252 or utf-16 (default: utf-8)')
    .option('--item-encoding <name>', 'the same for the --items file')
    .option('--connection-encoding <name>', 'the same for the --connections file')
    .option('--sheet <name>', 'the worksheet of FILE (default: the first visible one)')
    .option('--item-sheet <name>', 'the same for the --items file')
    .option('--connection-sheet <name>', 'the same for the --connections file')
    .option('--baskets', 'each row of FILE lists the items of one order')
    .addOption(new Option('--zero-rating <meaning>', 'what a rating of 0 or -1 means').choices(['unrated', 'dislike']))
    .option('--allow-negative', 'accept a file in which almost every rating is a dislike')
    .option('--exact-ids', 'take ids as written: no trimming, no hashing of e-mail addresses')
    .option('--skip-bad-rows', 'leave bad rows out instead of rejecting the file')
    .optionsGroup('Options:')
    .hook('preAction', shareFileOptions);
}

/** One set of options serves the events, items and connections files: each reader takes its own columns from it. */
export function toReadOptions(flags: FileFlags): ReadOptions {
  return Object.fromEntries(FILE_OPTIONS.map((option) => [option, flags[option]]));
}
