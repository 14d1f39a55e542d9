import { Option } from 'commander';
import { pMapIterable } from 'p-map';
import type { Client } from '../../shared/client/index.ts';
import { InputError, quote } from '../../shared/domain/errors.ts';
import type { Method } from '../../shared/domain/settings.ts';
import { readUsers, toCsv } from '../../shared/io/index.ts';
import type { List, Result } from '../../shared/serving/list.ts';
import { createReadOptions } from '../file-model.ts';
import { addFileOptions, type FileFlags } from '../file-options.ts';
import { addListOptions, createMethodOption, type ListFlags, toListOptions } from '../list-options.ts';
import { noticeUnknownAttributes } from '../list-output.ts';
import { formatCount, printNotice, printProgress, printResult } from '../output.ts';
import { parseCount } from '../parsers.ts';
import { createServiceClient, createServiceCommand, type ServiceFlags } from '../service-options.ts';
import { isJsonOutput, OUT_HELP, writeOutput } from '../write-out.ts';

interface BatchFlags extends ServiceFlags, FileFlags, ListFlags {
  users?: string;
  method?: Method;
  placement?: string;
  out?: string;
  concurrency: number;
}

/** What the list of a placement has besides its items. */
interface ListOrigin {
  recommendationId?: string;
  variant?: string;
}

interface UserList extends ListOrigin {
  user: string;
  items: Result[];
}

interface BatchCounts {
  users: number;
  /** Those whose list is empty or all backfill, as an unknown user's is. */
  impersonal: number;
}

/** Leaves room for live traffic on a new account, which may run only ten functions at once. */
const CONCURRENCY = 4;
const IMPERSONAL_SOURCES: string[] = ['popular', 'trending', 'catalog', 'pinned', 'promoted', 'exploration'];
const HEADER = ['user', 'rank', 'item', 'score', 'source', 'title', 'url', 'image'];
const PLACEMENT_HEADER = [...HEADER, 'recommendationId', 'variant'];

/** An export keeps each user's events together. */
async function* listUsers(client: Client): AsyncGenerator<[id: string, written: string]> {
  let last: string | undefined;
  for await (const { events } of client.pages('export', { kind: 'events' })) {
    for (const { user } of events) {
      if (user === undefined || user === last) continue;
      last = user;
      yield [user, user];
    }
  }
}

/** Requests the user's list of `flags.placement`, or else the user's recommendations. */
async function requestList(client: Client, flags: BatchFlags, user: string): Promise<List & ListOrigin> {
  const { placement, method, n, filter, category, exclude, at } = flags;
  if (placement === undefined) return client.recommendations({ ...toListOptions(flags), method, user });
  const { lists } = await client.lists({ placement: [placement], user, n, filter, category, exclude, at });
  const [list] = lists;
  if (list.error) throw new InputError(`Placement ${quote(placement)} cannot be built for a batch: ${list.error}`);
  return list;
}

function formatList({ user, items, recommendationId, variant }: UserList): string {
  const origin = recommendationId === undefined ? [] : [recommendationId, variant];
  return toCsv(
    items.map(({ id, score, source, title, data }, index) => {
      const { url, image } = Object(data);
      const links = [url, image].map((link) => (typeof link === 'string' ? link : undefined));
      return [user, index + 1, id, score, source, title, ...links, ...origin];
    }),
  );
}

/** The header is deferred until the first list, so that a rejected filter leaves the output empty. */
async function* formatLists(
  lists: AsyncIterable<UserList>,
  flags: BatchFlags,
  counts: BatchCounts,
): AsyncGenerator<string> {
  const asJson = isJsonOutput(flags);
  const header = asJson ? '{"users":[' : toCsv([flags.placement === undefined ? HEADER : PLACEMENT_HEADER]);
  for await (const list of lists) {
    const prefix = counts.users++ === 0 ? header : asJson ? ',' : '';
    if (list.items.every(({ source }) => IMPERSONAL_SOURCES.includes(source))) counts.impersonal++;
    yield prefix + (asJson ? `\n${JSON.stringify(list)}` : formatList(list));
    printProgress(() => `Wrote lists for ${formatCount(counts.users)} users`);
  }
  yield (counts.users === 0 ? header : '') + (asJson ? '\n]}\n' : '');
}

function describeCounts({ users, impersonal }: BatchCounts): string {
  const rest = impersonal > 0 ? `, ${formatCount(impersonal)} of whom got no personal recommendation` : '';
  return `Wrote lists for ${formatCount(users)} user${users === 1 ? '' : 's'}${rest}.`;
}

/** `alsoliked batch`. */
export const batchCommand = addFileOptions(
  addListOptions(createServiceCommand('batch', 'write the top items of many users, as CSV')),
)
  .option('--users <file>', 'user ids or e-mail addresses (default: every user who has an event)')
  .addOption(createMethodOption())
  .addOption(
    new Option('--placement <id>', "write this placement's lists instead of recommendations").conflicts([
      'method',
      'boost',
      'fill',
      'excludeSeen',
      'maxPerCategory',
    ]),
  )
  .option('--out <file>', OUT_HELP)
  .option('--concurrency <count>', 'requests at once', parseCount, CONCURRENCY)
  .action(async (flags: BatchFlags) => {
    const listed = flags.users === undefined ? undefined : await readUsers(flags.users, createReadOptions(flags));
    const client = await createServiceClient(flags);
    if (!(await client.status()).model) printNotice('The service has no model yet: "alsoliked rebuild" builds one.');
    let isFirstResponse = true;
    const fetchList = async ([id, written]: [string, string]): Promise<UserList> => {
      const { items, recommendationId, variant, unknownAttributes } = await requestList(client, flags, id);
      if (isFirstResponse) noticeUnknownAttributes(unknownAttributes);
      isFirstResponse = false;
      return { user: written, recommendationId, variant, items };
    };
    const { concurrency } = flags;
    const lists = pMapIterable(listed ?? listUsers(client), fetchList, { concurrency, backpressure: 16 * concurrency });
    const counts = { users: 0, impersonal: 0 };
    await writeOutput(formatLists(lists, flags, counts), flags.out);
    if (flags.out === undefined) printNotice(describeCounts(counts));
    else printResult(flags, counts, describeCounts);
  });
