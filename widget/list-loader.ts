import { configuration } from './configuration.ts';
import { sendRequest } from './transport.ts';

export interface ListItem {
  id: string;
  title?: string;
  price?: number;
  data?: Record<string, unknown>;
}

export interface List {
  /** Absent if the list could not be built. */
  recommendationId?: string;
  items: ListItem[];
  error?: string;
}

/** The service's limits on the lists of one request, and on the items of one list's context. */
const MAX_LIST_COUNT = 10;
const MAX_CONTEXT_LENGTH = 20;

interface PendingList {
  placement: string;
  /** A JSON array of item ids. */
  context: string;
  resolve(list: List): void;
}

const pendingLists: PendingList[] = [];

async function requestLists(batch: PendingList[]): Promise<void> {
  const query = batch.flatMap(({ placement, context }) => [
    ['placement', placement],
    ['context', context],
  ]);
  const response = await sendRequest<{ lists?: List[] }>(configuration.token ? 'page' : 'lists', query);
  for (const [index, { resolve }] of batch.entries()) {
    const list = response?.lists?.[index];
    if (list?.error) console.warn('alsoliked:', list.error);
    resolve(Array.isArray(list?.items) ? list : { items: [] });
  }
}

/** Sends the pending lists together, once the document is parsed and the API's URL is known. */
export function flushLists(): void {
  if (document.readyState === 'loading') document.addEventListener('readystatechange', flushLists, { once: true });
  else while (configuration.url && pendingLists.length) void requestLists(pendingLists.splice(0, MAX_LIST_COUNT));
}

/** Loads one placement, in the same request as all others of the current task. A failure resolves to an empty list. */
export function loadList(placement: string, items: unknown[]): Promise<List> {
  setTimeout(flushLists);
  const context = JSON.stringify(items.slice(-MAX_CONTEXT_LENGTH));
  return new Promise((resolve) => pendingLists.push({ placement, context, resolve }));
}
