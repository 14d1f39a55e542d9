import { type Command, Option } from 'commander';
import type { Scored } from '../../shared/algorithms/candidates.ts';
import { Model } from '../../shared/library/model.ts';
import {
  createModelCommand,
  type FileModelFlags,
  loadContext,
  reportUnknownIds,
  resolveFileUser,
} from '../file-model.ts';
import { addListOptions, createTimeOption, type ListFlags } from '../list-options.ts';
import { printList } from '../list-output.ts';
import { formatNumber, formatTable, printEmpty, printResult } from '../output.ts';
import { collectValues, parseCount } from '../parsers.ts';

interface Flags extends FileModelFlags, ListFlags {
  user?: string;
  days?: number;
  type?: string;
}

type ListMethod = (model: Model, options: ListFlags & { user?: string }, flags: Flags) => ReturnType<Model['popular']>;

async function loadUserContext(file: string | undefined, flags: Flags) {
  const context = await loadContext(file, flags);
  const user = flags.user && resolveFileUser(context, flags.user);
  reportUnknownIds(context, 'user', [user]);
  return { context, user };
}

/** `emptyReason` explains an empty list that no restriction accounts for. */
function createListCommand(name: string, description: string, emptyReason: string, method: ListMethod): Command {
  return addListOptions(createModelCommand(name, description)).action(
    async (file: string | undefined, flags: Flags) => {
      const { context, user } = await loadUserContext(file, flags);
      printList(context, flags, {
        kind: 'recommendations',
        items: [],
        emptyReason,
        run: (model, options) => method(model, { ...options, user }, flags),
      });
    },
  );
}

function printScores(flags: Flags, field: string, heading: string, entries: Scored[], emptyMessage: string): void {
  const rows = entries.map(({ id, score }) => [id, formatNumber(score)]);
  if (rows.length > 0) printResult(flags, { [field]: entries }, () => formatTable([heading, 'score'], rows));
  else printEmpty(flags, { [field]: entries }, emptyMessage);
}

const popularCommand = createListCommand(
  'popular',
  'list best-sellers, or the most viewed or liked items',
  'no positive event matches --days and --type',
  (model, options, { days, type }) => model.popular({ ...options, days, type }),
)
  .option('--days <count>', 'only the last days up to the newest event, or up to --at', parseCount)
  .option('--type <name>', 'only this event type, such as purchase or view')
  .option('--user <id>', 'exclude what this user has seen');

const buyAgainCommand = createListCommand(
  'buy-again',
  "list a user's purchases, most likely to be needed first",
  'the user has no purchase that was not refunded',
  (model, { user = '', ...options }) => model.buyAgain(user, options),
).requiredOption('--user <id>', 'for this user');

const recentlyViewedCommand = createListCommand(
  'recently-viewed',
  'list the items that a user viewed, newest first',
  'the user has no event of type view',
  (model, { user = '', ...options }) => model.recentlyViewed(user, options),
).requiredOption('--user <id>', 'for this user');

const newArrivalsCommand = createListCommand(
  'new-arrivals',
  'list the newest products of the catalog',
  'no item in the catalog (--items) has a createdAt in the past',
  (model, options) => model.newArrivals(options),
).option('--user <id>', 'exclude what this user has seen');

const topCategoriesCommand = createModelCommand('top-categories', "list a user's favorite categories")
  .requiredOption('--user <id>', 'for this user')
  .option('-n, --n <count>', 'how many (default: 10)', parseCount)
  .option('--exclude <category>', 'exclude this category; repeatable', collectValues)
  .addOption(createTimeOption())
  .action(async (file: string | undefined, flags: Flags) => {
    const { context, user = '' } = await loadUserContext(file, flags);
    const { n, exclude, at } = flags;
    const categories = new Model(context).topCategories(user, { n, exclude, at });
    const emptyMessage = 'No categories: no item that the user likes has one in the catalog (--items).';
    printScores(flags, 'categories', 'category', categories, emptyMessage);
  });

const audienceCommand = createModelCommand('audience', 'list the users most likely to want an item')
  .requiredOption('--item <id>', 'for this item')
  .option('-n, --n <count>', 'how many (default: 10)', parseCount)
  .option('--exclude <user>', 'exclude this user; repeatable', collectValues)
  .addOption(
    new Option('--exclude-seen <which>', "which of the item's own users to exclude (default: all)").choices([
      'all',
      'purchased',
      'none',
    ]),
  )
  .addOption(createTimeOption())
  .action(async (file: string | undefined, flags: Flags & { item: string }) => {
    const context = await loadContext(file, flags);
    const { item, n, excludeSeen, at } = flags;
    reportUnknownIds(context, 'item', [item]);
    const exclude = flags.exclude?.map((id) => resolveFileUser(context, id));
    const users = new Model(context).audience(item, { n, exclude, excludeSeen, at });
    printScores(flags, 'users', 'user', users, 'No users: no other user likes an item that is similar to this one.');
  });

/** The commands of the lists other than recommendations, similar items and bought-together. */
export const listCommands = [
  popularCommand,
  buyAgainCommand,
  recentlyViewedCommand,
  newArrivalsCommand,
  topCategoriesCommand,
  audienceCommand,
];
