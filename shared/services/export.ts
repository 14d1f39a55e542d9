import { InputError } from '../domain/errors.ts';
import { isExpired } from '../domain/events/event.ts';
import { isImpressionExpired } from '../domain/events/impression.ts';
import type { EndedRun } from '../domain/placements/experiment.ts';
import { omitRevision, type Placement } from '../domain/placements/placement.ts';
import type { StoredEvent } from '../storage/event-rows.ts';
import type { RecordPage } from '../storage/record-pages.ts';
import { exportItemPage, type ItemPage, isItemCursor } from './export-items.ts';
import { isErasedAndInactive, readIdentities } from './identity.ts';
import { getPlacements } from './placements.ts';
import { rescaleRating } from './rating-scale.ts';
import { assignEventOwner, getConnectionUsers, getEventUsers } from './record.ts';
import type { Runtime } from './runtime.ts';
import { getCandidateIds } from './user-ids.ts';

export type ExportKind = 'events' | 'items' | 'connections' | 'merges' | 'erasures' | 'impressions' | 'placements';

/** Selects a page. A `segment` has no items and no placements. */
interface ExportRequest {
  kind?: ExportKind;
  segment?: number;
  cursor?: string;
}

type UserPage = Omit<RecordPage, 'erasures'>;

interface PlacementPage {
  placements: Placement[];
  endedRuns: EndedRun[];
}

type ExportPage = RecordPage & ItemPage & PlacementPage;

const EMPTY_PAGE = {
  events: [],
  impressions: [],
  items: [],
  connections: [],
  merges: [],
  erasures: [],
  placements: [],
  endedRuns: [],
};

/** Returns an event as the API takes it: on the present rating scale, and without storage's own fields. */
export function toPublicEvent({ settings }: Runtime, event: StoredEvent): StoredEvent {
  return { ...rescaleRating(event, settings.ratingScale), ratingScale: undefined, importId: undefined };
}

/** Leaves out the records that an unfinished erasure has yet to delete. */
async function omitErased(
  runtime: Runtime,
  page: UserPage,
  unmarkedUsers?: ReadonlySet<string | undefined>,
): Promise<UserPage> {
  const { events, impressions, connections, merges, cursor } = page;
  const connectedUsers = new Set(connections.flatMap(getConnectionUsers));
  const users = [
    ...connectedUsers,
    ...merges.map(({ into }) => into),
    ...[...events, ...impressions].filter(({ user }) => !unmarkedUsers?.has(user)).flatMap(getEventUsers),
  ];
  const identities = await readIdentities(runtime, users);
  const erasedUsers = new Set<string>();
  for (const user of connectedUsers) if (await isErasedAndInactive(runtime, identities, user)) erasedUsers.add(user);
  return {
    events: events.filter((event) => assignEventOwner(event, identities)).map((event) => toPublicEvent(runtime, event)),
    impressions: impressions.filter((impression) => assignEventOwner(impression, identities)),
    connections: connections.filter(({ user, friend }) => !erasedUsers.has(user) && !erasedUsers.has(friend)),
    merges: merges.filter(({ into, at = 0 }) => at > identities.getErasureTime(into)),
    cursor,
  };
}

/** Returns one page of the Ratings table, or of one `segment` of it. */
async function exportTablePage(runtime: Runtime, { kind, segment, cursor }: ExportRequest): Promise<ExportPage> {
  const now = Date.now();
  const stored = await runtime.recordPager.readTablePage(cursor, segment);
  const events = stored.events.filter((event) => !isExpired(event, runtime.settings, now));
  const impressions = stored.impressions.filter((entry) => !isImpressionExpired(entry, runtime.settings, now));
  const page = {
    ...EMPTY_PAGE,
    ...(await omitErased(runtime, { ...stored, events, impressions }, stored.unmarkedUsers)),
    erasures: stored.erasures,
  };
  return kind ? { ...EMPTY_PAGE, [kind]: page[kind], cursor: page.cursor } : page;
}

async function exportPlacements(runtime: Runtime): Promise<PlacementPage> {
  const { placements, experimentRuns } = await getPlacements(runtime);
  const endedRuns = experimentRuns.filter((run): run is EndedRun => run.endedAt !== undefined);
  return { placements: placements.map(omitRevision), endedRuns };
}

/** Returns one page of every record, or of one `kind`. A page may be empty; the last has no cursor. */
export async function exportPage(runtime: Runtime, request: ExportRequest): Promise<ExportPage> {
  const { kind, segment, cursor } = request;
  if (segment !== undefined) {
    if (kind !== 'items' && kind !== 'placements') return exportTablePage(runtime, request);
    throw new InputError(`segment cannot be given with kind=${kind}: only users' records are in segments`, 'segment');
  }
  if (kind === 'placements') return { ...EMPTY_PAGE, ...(await exportPlacements(runtime)) };
  const page =
    kind === 'items' || isItemCursor(cursor)
      ? { ...EMPTY_PAGE, ...(await exportItemPage(runtime, cursor)) }
      : await exportTablePage(runtime, request);
  if (kind || page.cursor) return page;
  // The items follow the table, and the last page has the placements.
  const withItems = isItemCursor(cursor) ? page : { ...page, ...(await exportItemPage(runtime)) };
  return withItems.cursor ? withItems : { ...withItems, ...(await exportPlacements(runtime)) };
}

/** Returns one page of all that is stored on a person, expired records included, and the id that it is stored under. */
export async function readUserPage(
  runtime: Runtime,
  user: string,
  cursor?: string,
): Promise<UserPage & { user: string }> {
  const [primaryId, ...otherIds] = getCandidateIds(user);
  const ids = [...(await runtime.ratings.filterStoredUsers(otherIds)), primaryId];
  const identities = await readIdentities(runtime, ids);
  const accounts = [...new Set(ids.map((id) => identities.getAccount(id)))];
  const page = await runtime.recordPager.readUserPage(accounts, cursor);
  // An alias row has no time. Its marker has one for each period in which the account held the id.
  const ownerships = await runtime.markers.readOwnerships(page.merges.map(({ from }) => from));
  const merges = page.merges.flatMap(({ from, into }) =>
    (ownerships.get(from)?.changes ?? []).flatMap(({ at, account }) =>
      account === into ? [{ from, into, at: at || undefined }] : [],
    ),
  );
  return { user: accounts[0], ...(await omitErased(runtime, { ...page, merges })) };
}
