import pMap from 'p-map';
import { readApiError } from '../shared/client/errors.ts';
import { type AnswerOf, type Client, createClient } from '../shared/client/index.ts';
import { sendWithRetries } from '../shared/client/transport.ts';
import type { Item } from '../shared/domain/catalog/item.ts';
import type { DASHBOARD_ROUTES } from './protocol.ts';
import { splitIntoQueryBatches } from './query-batches.ts';

export type Status = AnswerOf<'status'>;
export type Model = NonNullable<Status['model']>;
export type Result = AnswerOf<'popular'>['items'][number];
export type Listing = NonNullable<AnswerOf<'getItems'>['listings']>[number];

/** A catalog entry, or only an id where there is none, with its listing state. */
export interface ItemDetails extends Item {
  hasEntry?: boolean;
  listing?: Listing;
}
export type ItemLookup = (id: string) => ItemDetails;

export interface ResultList {
  results: Result[];
  getItem: ItemLookup;
}

/** Includes the access token, which `alsoliked dashboard` puts in the path. */
export const BASE_URL = new URL('.', location.href).href.slice(0, -1);
const LOOKUP_CONCURRENCY = 4;
const SAMPLE_USER_COUNT = 16;

export const api: Pick<Client, (typeof DASHBOARD_ROUTES)[number] | 'pages'> = createClient({ url: BASE_URL });

/** Requests a path that the serving command handles itself. The short timeout reports a stopped server promptly. */
export function fetchFromHost<Body>(path: string): Promise<Body> {
  return sendWithRetries({ url: BASE_URL, timeLimitMs: 3000 }, { method: 'GET', path });
}

/** Sends one POST, without retries, to a path that the serving command handles itself. */
export async function postToHost<Body>(
  path: string,
  query: Record<string, string>,
  { file, signal }: { file?: File; signal?: AbortSignal } = {},
): Promise<Body> {
  const url = `${BASE_URL}${path}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { method: 'POST', body: file, signal }).catch(() => {
    const fileAdvice = file ? ` If ${file.name} has changed since you chose it, choose it again.` : '';
    throw new Error(`The request could not be sent. Check that the server is running.${fileAdvice}`);
  });
  if (!response.ok) throw await readApiError(response);
  return response.json();
}

export async function fetchItems(ids: string[]): Promise<ItemLookup> {
  const batches = splitIntoQueryBatches(ids);
  const responses = await pMap(batches, (item) => api.getItems({ item }), { concurrency: LOOKUP_CONCURRENCY });
  const entries = new Map(responses.flatMap(({ items }) => items.map((item) => [item.id, item])));
  const listings = new Map(responses.flatMap(({ listings = [] }) => listings.map((listing) => [listing.id, listing])));
  return (id) => {
    const listing = listings.get(id);
    return { id, title: listing?.title, ...entries.get(id), hasEntry: entries.has(id), listing };
  };
}

export function getProductId({ id, listing }: ItemDetails): string {
  return listing?.product ?? id;
}

/** Adds the catalog entries of a list's results and of the items in their `because`. */
export async function fetchResultList(response: Promise<{ items: Result[] }>): Promise<ResultList> {
  const { items: results } = await response;
  const getItem = await fetchItems(results.flatMap(({ id, because = [] }) => [id, ...because]));
  // A product without its own entry is returned with a variant's `data`.
  const dataById = new Map(results.map(({ id, data }) => [id, data]));
  return { results, getItem: (id) => ({ data: dataById.get(id), ...getItem(id) }) };
}

export async function fetchSampleUsers(): Promise<string[]> {
  const { events } = await api.export({ kind: 'events' });
  const users = [...new Set(events.flatMap(({ user }) => user ?? []))].slice(0, SAMPLE_USER_COUNT);
  return users.sort(new Intl.Collator('en', { numeric: true }).compare);
}
