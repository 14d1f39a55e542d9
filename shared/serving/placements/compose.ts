import type { Scored, Source } from '../../algorithms/candidates.ts';
import type { ServingContext } from '../../algorithms/serving-context.ts';
import type { Task } from '../../algorithms/task.ts';
import type { ItemCounts } from '../../domain/reports/item-statistics.ts';
import type { Random } from '../../math/random.ts';
import type { List, Result } from '../list.ts';
import type { ListTypeQuery } from '../list-types.ts';
import { buildList, buildListIds, type PipelineOptions } from '../pipeline.ts';
import type { ProductTest } from '../ranking-index.ts';
import { getBandit } from './bandit.ts';
import type { ListPlan } from './plan.ts';

/** The arms that the bandit takes from each source. More arms take proportionally longer to test. */
const ARMS_PER_SOURCE = 20;
/** Keeps a product such as 0.1 × 30 from being rounded up to 4. */
const ROUNDING_TOLERANCE = 1e-9;

/** A result with the zero-based index at which it is inserted. */
export interface Insertion {
  index: number;
  result: Result;
}

/** What one list of a page is composed from. */
interface ListInputs {
  plan: ListPlan;
  pins: Insertion[];
  /** The items that the page has elsewhere. */
  usedIds: string[];
  /** Rotation's factor for each ignored product. */
  penalties: ReadonlyMap<string, number>;
  itemCounts?: ReadonlyMap<string, ItemCounts>;
  random: Random;
}

/** Returns the index of the `rank`th of `count` evenly spaced slots among `length`. */
function getSpacedIndex(rank: number, count: number, length: number): number {
  return Math.floor(((rank + 0.5) * length) / count);
}

function insertAll(results: Result[], insertions: Insertion[]): void {
  for (const { index, result } of insertions.toSorted((a, b) => a.index - b.index)) results.splice(index, 0, result);
}

/** Runs the pipeline for the plan's query with `overrides`. */
function* runPlan(
  context: ServingContext,
  plan: ListPlan,
  overrides: Partial<ListPlan['query']>,
  options: PipelineOptions,
): Task<List> {
  const query = { ...plan.query, ...overrides };
  const restrictions = [plan.restriction, ...(options.restrictions ?? [])];
  const list = yield* buildList(context, plan.type, query as ListTypeQuery<never>, { ...options, restrictions });
  // A reranked list has all its candidates, whatever `n` is.
  return { ...list, items: list.items.slice(0, query.n) };
}

/**
 * Returns the pins that may be shown. A pin overrides the placement's filters and the user's history, but never the
 * item's visibility, a dislike, an exclusion, the request's own conditions or `usedIds`.
 */
export function* resolvePins(context: ServingContext, plan: ListPlan, usedIds: string[]): Task<Insertion[]> {
  const { catalog } = context;
  // The pipeline tests only the product, which stays visible while any variant is.
  const pins = plan.pins.filter(({ item }) => catalog.getUnlistedReason(item) === undefined);
  if (pins.length === 0) return [];
  const { items } = yield* runPlan(
    context,
    plan,
    {
      filter: [],
      category: [],
      boost: [],
      maxPerCategory: undefined,
      fill: false,
      excludeSeen: 'none',
      exclude: [...plan.query.exclude, ...usedIds, ...[plan.query.item ?? []].flat()],
    },
    { candidates: { source: 'pinned', candidates: pins.map(({ item }) => ({ id: item, score: 0 })) } },
  );
  const positions = new Map(pins.toReversed().map(({ item, position }) => [catalog.getProductId(item), position]));
  return items.map((result) => ({ index: (positions.get(catalog.getProductId(result.id)) ?? 1) - 1, result }));
}

/** Fills one list's slots in order of precedence: pins, promotions, exploration, and then the list's own results. */
class ListComposer {
  private readonly context: ServingContext;
  private readonly inputs: ListInputs;
  private readonly exclude: string[];
  private readonly unpinnedCount: number;
  private readonly insertions: Insertion[] = [];

  constructor(context: ServingContext, inputs: ListInputs) {
    this.context = context;
    this.inputs = inputs;
    this.exclude = [...inputs.plan.query.exclude, ...inputs.usedIds];
    this.unpinnedCount = inputs.plan.query.n - inputs.pins.length;
  }

  *compose(): Task<List> {
    const { promotions, explorationShare } = this.inputs.plan;
    const unknownAttributes: string[] = [];
    if (promotions.length > 0) {
      const organicIds = yield* this.listIds(this.freeCount);
      for (const { filter, share } of promotions) {
        unknownAttributes.push(...(yield* this.promote(filter, share, organicIds)));
      }
    }
    if (explorationShare > 0) yield* this.explore(explorationShare);
    const { items, unknownAttributes: ownUnknownAttributes = [] } = yield* this.run({ n: this.freeCount });
    insertAll(items, this.insertions);
    insertAll(items, this.inputs.pins);
    const names = [...new Set([...ownUnknownAttributes, ...unknownAttributes])];
    return { items, ...(names.length > 0 && { unknownAttributes: names }) };
  }

  private get freeCount(): number {
    return this.unpinnedCount - this.insertions.length;
  }

  private run(overrides: Partial<ListPlan['query']>, options: PipelineOptions = {}): Task<List> {
    const { plan, pins, penalties } = this.inputs;
    const precedingIds = [...pins, ...this.insertions].map(({ result }) => result.id);
    const sharedOptions = { precedingIds, ...(plan.rotation && { penalties }) };
    return runPlan(this.context, plan, { exclude: this.exclude, ...overrides }, { ...sharedOptions, ...options });
  }

  private *listIds(n: number, exclude = this.exclude, exclusion?: ProductTest): Task<string[]> {
    return (yield* this.run({ n, exclude }, { exclusion })).items.map(({ id }) => id);
  }

  /** Spreads `results` over the list, but never below the rank that one has in `organicIds`. */
  private insert(results: Result[], source: Source, organicIds: string[] = []): void {
    for (const [rank, result] of results.entries()) {
      const spacedIndex = getSpacedIndex(rank, results.length, this.unpinnedCount);
      const organicIndex = organicIds.indexOf(result.id);
      const index = organicIndex < 0 ? spacedIndex : Math.min(spacedIndex, organicIndex);
      this.insertions.push({ index, result: { ...result, source } });
    }
  }

  /** Returns the unknown attributes of `filter`. */
  private *promote(filter: string[], share: number, organicIds: string[]): Task<string[]> {
    const n = Math.min(Math.ceil(share * this.inputs.plan.query.n - ROUNDING_TOLERANCE), this.freeCount);
    const { items, unknownAttributes = [] } = yield* this.run({ n }, { restrictions: [{ filter }] });
    this.insert(items, 'promoted', organicIds);
    return unknownAttributes;
  }

  private *explore(share: number): Task<void> {
    const { plan, itemCounts, random } = this.inputs;
    // Stochastic rounding gives a short list its exact share on average.
    const n = Math.min(Math.floor(share * plan.query.n + random()), this.freeCount);
    if (n === 0) return;
    const bandit = getBandit(itemCounts);
    const incumbentIds = yield* this.listIds(this.freeCount - n);
    const exclude = [...this.exclude, ...incumbentIds];
    const retired = bandit.createRetirementTest(this.context.catalog);
    const newIds = yield* this.listNewIds(exclude, retired);
    const armIds = new Set([...newIds, ...(yield* this.listIds(ARMS_PER_SOURCE, exclude, retired))]);
    const candidates = Array.from(armIds, (id): Scored => ({ id, score: bandit.sampleRate(id, random) }));
    candidates.sort((a, b) => b.score - a.score);
    const { items } = yield* this.run(
      { n, boost: [], fill: false },
      { candidates: { source: 'exploration', candidates } },
    );
    this.insert(items, 'exploration');
  }

  /** Returns the newest items that meet the plan's conditions. */
  private *listNewIds(exclude: string[], exclusion: ProductTest): Task<string[]> {
    const { plan } = this.inputs;
    if (!plan.newItemRestriction) return [];
    const { user, item, at, filter, category } = plan.query;
    const query = { user, item, at, filter, category, exclude, n: ARMS_PER_SOURCE, fill: false };
    const restrictions = [plan.restriction, plan.newItemRestriction];
    return yield* buildListIds(this.context, 'new-arrivals', query as ListTypeQuery<never>, {
      restrictions,
      exclusion,
    });
  }
}

/** Builds one list of a page. */
export function composeList(context: ServingContext, inputs: ListInputs): Task<List> {
  return new ListComposer(context, inputs).compose();
}
