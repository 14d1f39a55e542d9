import { isbot } from 'isbot';
import * as z from 'zod/mini';
import { PUBLIC_ENDPOINTS } from '../../deployment/public-access.ts';
import { idSchema } from '../../domain/catalog/item.ts';
import { InputError } from '../../domain/errors.ts';
import { DAY_MS, LIMITS } from '../../domain/limits.ts';
import { decodeRecommendationId } from '../../domain/recommendation-id.ts';
import type { PublicAccess } from '../../services/public-access.ts';
import type { RecordCounts } from '../../services/record.ts';
import type { Runtime } from '../../services/runtime.ts';
import { isVisitorRetired, mergeVisitor } from '../../services/visitors.ts';
import type { HttpRequest } from '../http.ts';
import type { RouteHandler } from '../route.ts';
import { recordLiveEvents } from '../routes/events.ts';
import { recordLiveImpressions } from '../routes/impressions.ts';
import { definePublicRoute } from './access.ts';
import { identityInput, verifySignedUser } from './identity.ts';

const MAX_CLOCK_SKEW_MS = 60_000;

/** Neither schema has `at`: an event is dated on arrival, and an impression by its `recommendationId`. */
const publicEvent = z.strictObject({
  type: z.enum(['view', 'click', 'cart', 'remove_from_cart']),
  item: idSchema,
  recommendationId: z.nullish(z.string()),
});
const publicImpression = z.strictObject({ recommendationId: z.string(), items: z.array(idSchema) });
const checkBatchSize = z.maxLength(LIMITS.publicBatch);

interface PublicRecordCounts extends RecordCounts {
  /** Nothing was stored, because the user agent is a known crawler. */
  crawler?: true;
  /** Nothing was stored. The page must replace its visitor id. */
  visitorRetired?: true;
}

/** Headless Chrome counts as Chrome, so that a shop's own browser tests can record events. */
function isCrawler({ headers }: HttpRequest): boolean {
  return isbot(headers.get('user-agent')?.replace('HeadlessChrome', 'Chrome'));
}

/** Returns a predicate: whether an id is that of a list from the last day, of a placement that exists. */
async function createListValidator(runtime: Runtime): Promise<(recommendationId: string) => boolean> {
  const { placements } = await runtime.currentPlacements.get();
  return (recommendationId) => {
    const origin = decodeRecommendationId(recommendationId);
    if (!origin || !placements.has(origin.placement)) return false;
    const ageMs = Date.now() - origin.servedAt;
    return ageMs >= -MAX_CLOCK_SKEW_MS && ageMs <= DAY_MS;
  };
}

/** Creates the public routes that record events and impressions. */
export function createPublicRecordRoutes(access: PublicAccess): Record<string, RouteHandler> {
  /** Calls `record` with the signed user or else the visitor. A request with both merges the visitor first. */
  async function recordAs(
    { runtime, request }: { runtime: Runtime; request: HttpRequest },
    identity: z.output<typeof identityInput>,
    entryCount: number,
    record: (user: string) => Promise<RecordCounts>,
  ): Promise<PublicRecordCounts> {
    const account = await verifySignedUser(access, identity);
    const { visitor } = identity;
    const user = account ?? visitor;
    if (user === undefined) throw new InputError('visitor is required, unless there is a signed user', 'visitor');
    const nothingStored = { stored: 0, skipped: entryCount };
    if (isCrawler(request)) return { ...nothingStored, crawler: true };
    if (account === undefined && (await isVisitorRetired(runtime, user)))
      return { ...nothingStored, visitorRetired: true };
    if (account !== undefined && visitor !== undefined) await mergeVisitor(runtime, visitor, account);
    const { stored } = await record(user);
    return { stored, skipped: entryCount - stored };
  }

  return {
    events: definePublicRoute(
      PUBLIC_ENDPOINTS.events,
      z.strictObject({ ...identityInput.shape, events: z.array(publicEvent).check(checkBatchSize) }),
      (runtime, { events, ...identity }, request) =>
        recordAs({ runtime, request }, identity, events.length, async (user) => {
          const isCurrentList = await createListValidator(runtime);
          const inputs = events.map(({ type, item, recommendationId }) => ({
            user,
            type,
            item,
            recommendationId: recommendationId && isCurrentList(recommendationId) ? recommendationId : undefined,
          }));
          return recordLiveEvents(runtime, inputs);
        }),
    ),

    impressions: definePublicRoute(
      PUBLIC_ENDPOINTS.impressions,
      z.strictObject({ ...identityInput.shape, impressions: z.array(publicImpression).check(checkBatchSize) }),
      (runtime, { impressions, ...identity }, request) =>
        recordAs({ runtime, request }, identity, impressions.length, async (user) => {
          const isCurrentList = await createListValidator(runtime);
          const current = impressions.filter(({ recommendationId }) => isCurrentList(recommendationId));
          return recordLiveImpressions(
            runtime,
            current.map((impression) => ({ ...impression, user })),
          );
        }),
    ),
  };
}
