import { configuration, isSignedIn } from './configuration.ts';
import { sendRequest } from './transport.ts';
import { deleteVisitorId, readVisitorId } from './visitor.ts';

/** An event that a page may record. */
export interface PageEvent {
  type: 'view' | 'cart' | 'remove_from_cart';
  item: string | number;
  /** The list that led to the event. */
  recommendationId?: string;
}

/** The service's limit on the events or impressions of one request. */
const MAX_BATCH_SIZE = 20;

const pendingEvents: PageEvent[] = [];
/** The visible items, by recommendation id. */
const pendingImpressions = new Map<string, string[]>();
let lastMergedId: string | undefined;

/** Sends what is pending, if there is consent. Without it, the newest `MAX_BATCH_SIZE` of each kind stay in memory. */
export function flushEvents(): void {
  const { url, consent } = configuration;
  if (!url || !consent) {
    pendingEvents.splice(0, pendingEvents.length - MAX_BATCH_SIZE);
    for (const id of [...pendingImpressions.keys()].slice(0, -MAX_BATCH_SIZE)) pendingImpressions.delete(id);
    return;
  }
  const impressions = Array.from(pendingImpressions, ([recommendationId, items]) => ({ recommendationId, items }));
  pendingImpressions.clear();
  while (impressions.length) void sendRequest('impressions', { impressions: impressions.splice(0, MAX_BATCH_SIZE) });
  while (pendingEvents.length) void sendRequest('events', { events: pendingEvents.splice(0, MAX_BATCH_SIZE) });
}

/** Records a view or a change to the cart. Before consent, the event is held in memory. */
export function track({ type, item, recommendationId }: PageEvent): void {
  pendingEvents.push({ type, item, recommendationId });
  queueMicrotask(flushEvents);
}

/** Records that `items` were visible. The service counts the parts of one list as one impression. */
export function trackImpression(recommendationId: string, items: string[]): void {
  pendingImpressions.set(recommendationId, [...(pendingImpressions.get(recommendationId) ?? []), ...items]);
  setTimeout(flushEvents);
}

/** Merges what this browser did before sign-in into the customer's account, and then deletes the visitor id. */
export async function mergeVisitor(): Promise<void> {
  const visitor = configuration.url && configuration.consent && isSignedIn() && readVisitorId();
  if (!visitor || visitor === lastMergedId) return;
  lastMergedId = visitor;
  if ((await sendRequest('events', { events: [], visitor }, 0)) !== undefined) deleteVisitorId(visitor);
}

export function discardPendingEvents(): void {
  pendingEvents.length = 0;
  pendingImpressions.clear();
}
