import type { ServingContext, UserProfile } from '../../algorithms/serving-context.ts';
import type { Task } from '../../algorithms/task.ts';
import { InputError } from '../../domain/errors.ts';
import { assignVariant } from '../../domain/placements/experiment.ts';
import type { PageContext } from '../../domain/placements/page-query.ts';
import type { Placement, Variant } from '../../domain/placements/placement.ts';
import { decodeRecommendationId } from '../../domain/recommendation-id.ts';
import type { ItemStatistics } from '../../domain/reports/item-statistics.ts';
import type { Random } from '../../math/random.ts';
import type { List } from '../list.ts';
import { readUser } from '../user-profile.ts';
import { composeList, type Insertion, resolvePins } from './compose.ts';
import { createPlan, type ListPlan } from './plan.ts';
import { computePenalties } from './rotation.ts';
import { applyVariant } from './variants.ts';

/** One placement's list. */
export interface PlacementList extends Omit<List, 'cursor'> {
  variant?: string;
  /** Why the list could not be built for this request. `items` is then empty. */
  error?: string;
}

/** The inputs of a page besides the request and the serving context. */
interface PageInputs {
  placements: Placement[];
  /** Needed only for placements that explore. */
  itemStatistics?: ItemStatistics;
  random: Random;
}

/**
 * A user stays in the variant of their earliest recent impression of the run. Impressions move with a merge, so a
 * visitor who signs in keeps the variant although the id, and with it the hash, changes.
 */
function selectVariant(placement: Placement, user: UserProfile, page: PageContext): Variant | undefined {
  const { experiment } = placement;
  if (!experiment) return undefined;
  const findVariant = (variantId?: string): Variant | undefined =>
    experiment.variants.find(({ id }) => id === variantId);
  const requested = findVariant(page.variant);
  if (requested || page.user === undefined) return requested;
  for (const { recommendationId } of user.impressions?.toReversed() ?? []) {
    const origin = decodeRecommendationId(recommendationId);
    const shown = origin?.experimentRun === experiment.run ? findVariant(origin?.variant) : undefined;
    if (shown) return shown;
  }
  return assignVariant(placement, user.id);
}

/** Runs `task`, and records an `InputError` on `list` so that the rest of the page is still built. */
function* isolateFailure(list: PlacementList, task: () => Task<void>): Task<void> {
  try {
    yield* task();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    list.error = error.message;
  }
}

/** Builds a list for each placement, with no product twice. Pins have precedence, and then earlier lists. */
export function* buildPage(
  baseContext: ServingContext,
  { placements, itemStatistics, random }: PageInputs,
  page: PageContext,
): Task<PlacementList[]> {
  const user = yield* readUser(baseContext, page.user, true);
  const context: ServingContext = {
    ...baseContext,
    // A page runs the pipeline many times, and aggregates the history once.
    readUsers: (ids, withFriends) =>
      ids.length === 1 && ids[0] === page.user ? [user] : baseContext.readUsers(ids, withFriends),
  };
  const at = page.at ?? Date.now();
  const penalties = computePenalties(user, context.catalog, at);
  const usedIds: string[] = [];
  const lists: PlacementList[] = [];
  const planned: { list: PlacementList; id: string; plan: ListPlan; pins: Insertion[] }[] = [];

  for (const placement of placements) {
    const variant = selectVariant(placement, user, page);
    const list: PlacementList = { ...(variant && { variant: variant.id }), items: [] };
    lists.push(list);
    yield* isolateFailure(list, function* planList() {
      const plan = createPlan(applyVariant(placement, variant), { ...page, at });
      const pins = yield* resolvePins(context, plan, usedIds);
      usedIds.push(...pins.map(({ result }) => result.id));
      planned.push({ list, id: placement.id, plan, pins });
    });
  }
  for (const { list, id, plan, pins } of planned) {
    yield* isolateFailure(list, function* fillList() {
      const itemCounts = itemStatistics?.get(id);
      Object.assign(list, yield* composeList(context, { plan, pins, usedIds, penalties, itemCounts, random }));
      usedIds.push(...list.items.map((result) => result.id));
    });
  }
  return lists;
}
