import pMap from 'p-map';
import type { Connection } from '../domain/connections.ts';
import { createSequenceGenerator } from '../domain/events/clock.ts';
import { type Event, isExpired, isRefund, splitRatedPurchase } from '../domain/events/event.ts';
import { type Impression, isImpressionExpired } from '../domain/events/impression.ts';
import type { StoredEvent } from '../storage/event-rows.ts';
import { type Identities, isErasedAndInactive, readIdentities } from './identity.ts';
import type { Runtime } from './runtime.ts';

export interface RecordCounts {
  stored: number;
  /** Of erased users, or expired. */
  skipped: number;
}

export interface WriteOptions {
  /** Labels the rows, so that exactly this import can be undone. */
  importId?: string;
  /** If false, a record that exists already is left as it is. */
  overwrite?: boolean;
}

/** How one kind of record is stored under the ids that own it. */
interface RecordWriter<Entry> {
  getUsers(entry: Entry): string[];
  /** Returns the entry to store: the same object if no id changes, and undefined if it must not be stored. */
  assignOwner(entry: Entry, identities: Identities): Promise<Entry | undefined> | Entry | undefined;
  put(entries: Entry[]): Promise<void>;
  remove(entries: Entry[]): Promise<void>;
}

const generateSequence = createSequenceGenerator();

/**
 * Stores `entries` and returns how many were not erased. A merge or an erasure writes its marker before it moves rows.
 * So the owners' markers are read again after the write: a change that they do not show yet will find these rows, and
 * rows that one of them has reassigned are moved here.
 */
async function writeUnderOwners<Entry>(
  runtime: Runtime,
  entries: Entry[],
  writer: RecordWriter<Entry>,
): Promise<number> {
  let current = entries;
  for (let isWritten = false; ; isWritten = true) {
    const identities = await readIdentities(runtime, current.flatMap(writer.getUsers));
    const assigned = await pMap(current, (entry) => writer.assignOwner(entry, identities), { concurrency: 8 });
    const needsWrite = (_: unknown, index: number): boolean => !isWritten || assigned[index] !== current[index];
    if (!assigned.some(needsWrite)) return current.length;
    await writer.put(assigned.filter(needsWrite).filter((entry) => entry !== undefined));
    if (isWritten) await writer.remove(current.filter(needsWrite));
    current = assigned.filter((entry) => entry !== undefined);
  }
}

export function getEventUsers({ user }: Pick<Event, 'user'>): string[] {
  return user === undefined ? [] : [user];
}

/** Returns an event or an impression under the id that owns it, or undefined if it is erased. */
export function assignEventOwner<Value extends Pick<Event, 'user' | 'at'>>(
  event: Value,
  identities: Identities,
): Value | undefined {
  if (event.user === undefined) return event;
  const user = identities.getOwnerAt(event.user, event.at);
  if (user === undefined) return undefined;
  return user === event.user ? event : { ...event, user };
}

/** Gives each refund that has no user to the buyer of its order, from `events` or from storage. */
export async function assignRefundBuyers({ ratings }: Runtime, events: Event[]): Promise<Event[]> {
  const lacksBuyer = (event: Event): boolean => event.user === undefined && isRefund(event);
  if (!events.some(lacksBuyer)) return events;
  const orders = await ratings.readOrders(events.filter(lacksBuyer).map(({ order = '' }) => order));
  const purchases = events.filter((event) => event.user !== undefined && event.type === 'purchase' && !isRefund(event));
  const buyers = new Map(purchases.map(({ order, user }) => [order, user]));
  return events.map((event) =>
    lacksBuyer(event) ? { ...event, user: buyers.get(event.order) ?? orders.get(event.order ?? '')?.buyers[0] } : event,
  );
}

/** Stores events as they are, under the ids that own them. Returns how many were not erased. */
export function storeEvents(runtime: Runtime, events: StoredEvent[], overwrite = true): Promise<number> {
  const { ratings } = runtime;
  return writeUnderOwners<StoredEvent>(runtime, events, {
    getUsers: getEventUsers,
    assignOwner: assignEventOwner,
    async put(entries) {
      const parts = entries.flatMap(splitRatedPurchase);
      const existing = overwrite ? undefined : await ratings.findEvents(parts);
      await ratings.putEvents(parts.filter((_, index) => !existing?.has(index)));
    },
    remove: (entries) => ratings.deleteEvents(entries.flatMap(splitRatedPurchase), { keepsCopy: false }),
  });
}

/** Stores new events. Those with equal times keep the order of their arrival. */
export async function recordEvents(
  runtime: Runtime,
  events: Event[],
  { importId, overwrite }: WriteOptions = {},
): Promise<RecordCounts> {
  const { settings } = runtime;
  const now = Date.now();
  const retained = await assignRefundBuyers(
    runtime,
    events.filter((event) => !isExpired(event, settings, now)),
  );
  const annotated = retained.map((event) => ({
    ...event,
    sequence: event.sequence ?? generateSequence(),
    ratingScale: event.rating === undefined ? undefined : settings.ratingScale,
    importId,
  }));
  const stored = await storeEvents(runtime, annotated, overwrite);
  return { stored, skipped: events.length - stored };
}

/** Stores impressions, expired ones too, under the ids that own them. Returns how many were not erased. */
export function storeImpressions(runtime: Runtime, impressions: Impression[]): Promise<number> {
  return writeUnderOwners<Impression>(runtime, impressions, {
    getUsers: getEventUsers,
    assignOwner: assignEventOwner,
    put: (entries) => runtime.ratings.putImpressions(entries),
    remove: (entries) => runtime.ratings.deleteImpressions(entries, { keepsCopy: false }),
  });
}

/** Stores new impressions, less expired ones. */
export async function recordImpressions(runtime: Runtime, impressions: Impression[]): Promise<RecordCounts> {
  const now = Date.now();
  const retained = impressions.filter((impression) => !isImpressionExpired(impression, runtime.settings, now));
  const stored = await storeImpressions(runtime, retained);
  return { stored, skipped: impressions.length - stored };
}

export function getConnectionUsers({ user, friend }: Connection): string[] {
  return [user, friend];
}

export async function recordConnections(
  runtime: Runtime,
  connections: Connection[],
  { importId, overwrite = true }: WriteOptions = {},
): Promise<RecordCounts> {
  const { ratings } = runtime;
  const stored = await writeUnderOwners(
    runtime,
    connections.filter(({ user, friend }) => user !== friend),
    {
      getUsers: getConnectionUsers,
      async assignOwner(connection, identities) {
        for (const id of getConnectionUsers(connection))
          if (await isErasedAndInactive(runtime, identities, id)) return undefined;
        const [user, friend] = getConnectionUsers(connection).map((id) => identities.getAccount(id));
        if (user === friend) return undefined;
        return user === connection.user && friend === connection.friend ? connection : { user, friend };
      },
      async put(entries) {
        const existing = overwrite ? undefined : await ratings.findConnections(entries);
        await ratings.putConnections(
          entries.filter((_, index) => !existing?.has(index)),
          importId,
        );
      },
      remove: (entries) => ratings.deleteConnections(entries),
    },
  );
  return { stored, skipped: connections.length - stored };
}
