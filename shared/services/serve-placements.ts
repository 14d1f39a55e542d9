import { quote } from '../domain/errors.ts';
import type { PageContext, PageQuery } from '../domain/placements/page-query.ts';
import { hasExploration, type Placement } from '../domain/placements/placement.ts';
import { encodeRecommendationId } from '../domain/recommendation-id.ts';
import { parseFilter } from '../serving/conditions.ts';
import { checkNested, checkPlacement } from '../serving/placements/check-placement.ts';
import { buildPage, type PlacementList } from '../serving/placements/page.ts';
import { getVariant } from '../serving/placements/variants.ts';
import { needsFriends } from '../serving/user-profile.ts';
import { NotFoundError } from './errors.ts';
import { assignRun } from './experiment-runs.ts';
import type { Runtime } from './runtime.ts';
import { serve } from './serve.ts';

/** One list of `GET /v1/lists`. */
export interface ServedList extends PlacementList {
  placement: string;
  recommendationId: string;
}

interface Page<List> {
  lists: List[];
  model: number | null;
}

async function servePage(runtime: Runtime, placements: Placement[], page: PageContext): Promise<Page<PlacementList>> {
  // An invalid filter is an error of the request, and not of one list.
  for (const filter of page.filter ?? []) parseFilter(filter, page.item?.length ? { itemInView: [] } : {});
  const definitions = placements.flatMap((placement) => [placement, ...(placement.experiment?.variants ?? [])]);
  const method = definitions.map(({ parameters }) => parameters?.method).find(needsFriends);
  const itemStatistics = placements.some(hasExploration) ? await runtime.itemStatistics.get() : undefined;
  const inputs = { placements, itemStatistics, random: Math.random };
  return serve(
    runtime,
    function* buildLists(context) {
      return { lists: yield* buildPage(context, inputs, page) };
    },
    { user: page.user, method },
    { withImpressions: true },
  );
}

/**
 * Serves one list for each distinct id of `query.placement`, in that order. A list that cannot be built is empty and
 * has an `error`. Throws `NotFoundError` if none of the placements exists.
 */
export async function servePlacements(runtime: Runtime, query: PageQuery): Promise<Page<ServedList>> {
  const stored = (await runtime.currentPlacements.get()).placements;
  const ids = [...new Set(query.placement)];
  const placements = ids.flatMap((id) => stored.get(id) ?? []);
  const describeMissing = (id: string): string => `placement ${quote(id)} does not exist`;
  if (placements.length === 0) throw new NotFoundError(describeMissing(ids[0]), 'placement');
  const { variant } = query;
  const hasVariant = ({ experiment }: Placement): unknown => experiment?.variants.some(({ id }) => id === variant);
  if (variant !== undefined) getVariant(placements.find(hasVariant) ?? placements[0], variant);

  const { lists, model } = await servePage(runtime, placements, query);
  const listById = new Map(placements.map(({ id }, index) => [id, lists[index]]));
  const toServedList = (placement: string): ServedList => {
    const list = listById.get(placement) ?? { items: [], error: describeMissing(placement) };
    // A requested variant is not a random assignment, so its impressions stay out of the experiment.
    const experimentRun = list.variant === variant ? undefined : stored.get(placement)?.experiment?.run;
    const recommendationId = encodeRecommendationId({ placement, experimentRun, variant: list.variant });
    return { placement, recommendationId, ...list };
  };
  return { lists: ids.map(toServedList), model };
}

/** Builds the list that `placement` would give if it were saved. Stores nothing. */
export async function previewPlacement(
  runtime: Runtime,
  placement: Placement,
  page: PageContext,
): Promise<PlacementList & { model: number | null }> {
  checkNested('placement', () => checkPlacement(placement, runtime.settings));
  if (page.variant !== undefined) getVariant(placement, page.variant);
  const { placements, experimentRuns } = await runtime.currentPlacements.get();
  const draft = assignRun(placement, placements.get(placement.id), experimentRuns);
  const { lists, model } = await servePage(runtime, [draft], page);
  return { ...lists[0], model };
}
