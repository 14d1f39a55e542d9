import { DISLIKED, getHistory, LIKED } from '../shared/dataset/interactions.ts';
import { Catalog } from '../shared/domain/catalog/catalog.ts';
import { quote } from '../shared/domain/errors.ts';
import type { Method } from '../shared/domain/settings.ts';
import { Model, type ResultList } from '../shared/library/model.ts';
import { findSortedIndex } from '../shared/math/id-index.ts';
import type { Result } from '../shared/serving/list.ts';
import type { InMemoryContext } from '../shared/training/in-memory-model.ts';
import { type ListFlags, toListOptions } from './list-options.ts';
import { formatNumber, formatTable, type OutputFlags, printEmpty, printNotice, printResult } from './output.ts';

interface ListRequest {
  kind: 'recommendations' | 'similar' | 'together';
  user?: string;
  items: string[];
  method?: Method;
  /** Explains an empty list that no restriction accounts for, instead of the reasons of `kind`. */
  emptyReason?: string;
  run: (model: Model, options: ListFlags) => ResultList;
}

export function noticeUnknownAttributes(names: string[] = []): void {
  for (const name of names)
    printNotice(`Unknown attribute ${quote(name)}: no catalog item has it. Names are case-sensitive.`);
}

function formatItems(items: Result[]): string {
  const rows = items.map(({ id, title = '', score, source, lift, because = [] }) => {
    return [id, title, formatNumber(score), source, lift === undefined ? '' : formatNumber(lift), because.join(', ')];
  });
  return formatTable(['item', 'title', 'score', 'source', 'lift', 'because'], rows);
}

/** Reruns the request with one restriction removed at a time, and names the first that accounts for the empty list. */
function findRestriction(context: InMemoryContext, options: ListFlags, { run }: ListRequest): string | undefined {
  const hasResults = (query: ListFlags, overrides?: Partial<InMemoryContext>): boolean =>
    run(new Model({ ...context, ...overrides }, () => undefined), query).length > 0;
  const unfiltered = { ...options, filter: undefined, category: undefined };
  if (hasResults(unfiltered)) return 'no candidate passes --filter and --category';
  if (hasResults({ ...unfiltered, exclude: undefined })) return '--exclude removes every candidate';
  const unrestricted = { ...unfiltered, exclude: undefined, excludeSeen: 'none' } as const;
  if (hasResults(unrestricted)) return 'the user has already seen every candidate; --exclude-seen none includes them';
  const settings = { ...context.settings, catalogOnly: false };
  if (hasResults(unrestricted, { settings })) return 'no candidate is in the catalog; --no-catalog-only includes them';
  const catalog = new Catalog(context.catalog.entries().map(({ id, parent }) => ({ id, parent })));
  return hasResults(unrestricted, { settings, catalog }) ? 'every candidate is hidden or deleted' : undefined;
}

function findMissingData({ dataset, catalog, settings }: InMemoryContext, request: ListRequest): string {
  const { interactions, baskets } = dataset;
  const { kind, user, items, method } = request;
  const minSupport = `${settings.minSupport} (--min-support)`;
  if (
    items.length > 0 &&
    user === undefined &&
    items.every((id) => findSortedIndex(interactions.items, catalog.getProductId(id)) < 0)
  ) {
    return `the file has no event for ${items.map(quote).join(', ')}`;
  }
  if (kind === 'together') {
    if (baskets.columnIndices.length === 0) return 'the file has no purchases with an order id; try "similar"';
    return `no other item shares at least ${minSupport} orders with the given items; --fill adds popular items`;
  }
  if (interactions.users.length === 0) {
    return `the file has no user ids${baskets.columnIndices.length > 0 ? ', only orders; "bought-together" uses those' : ''}`;
  }
  if (!interactions.flags.some((flags) => flags & LIKED)) {
    return `no event is positive: a rating counts from ${settings.likeThreshold} (--like-threshold)`;
  }
  if (user !== undefined && items.length === 0) {
    const { flags } = getHistory(interactions, findSortedIndex(interactions.users, user));
    if (flags.length === 0) return `the file has no event of user ${quote(user)}`;
    if (flags.every((flag) => flag & DISLIKED)) return `user ${quote(user)} has only dislikes`;
  }
  if (method === 'social') return 'nobody whom the user follows (--connections) likes another item';
  if (method === 'content') return 'no other item in the catalog (--items) has similar content';
  if (method === 'slope-one' && !interactions.rating) return 'slope-one needs ratings, and the file has none';
  return `no other item has at least ${minSupport} users in common with ${kind === 'similar' ? 'this item' : 'the history'}`;
}

/** Prints a list. An empty one comes with its reason, which `--json` writes to standard error. */
export function printList(context: InMemoryContext, flags: ListFlags & OutputFlags, request: ListRequest): void {
  const options = toListOptions(flags);
  const items = request.run(new Model(context, () => undefined), options);
  const { unknownAttributes } = items;
  noticeUnknownAttributes(unknownAttributes);
  if (items.length > 0) printResult(flags, { items, unknownAttributes }, () => formatItems(items));
  else {
    const reason =
      findRestriction(context, options, request) ?? request.emptyReason ?? findMissingData(context, request);
    printEmpty(flags, { items, unknownAttributes }, `No items: ${reason}.`);
  }
}
