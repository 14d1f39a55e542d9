import type { Catalog } from '../domain/catalog/catalog.ts';
import type { Settings } from '../domain/settings.ts';
import type { ColumnTotals } from '../math/column-totals.ts';
import { type CsrMatrix, getDegree } from '../math/csr-matrix.ts';
import { getHighDegreeThreshold } from '../math/high-degree-threshold.ts';
import { type AggregatedEvents, aggregateEvents } from './aggregate-events.ts';
import type { EventLog } from './event-log.ts';
import { type InteractionMatrix, LIKED, RATED } from './interactions.ts';

/** The sums by item that normalize its similarities, over the training users and over the baskets. */
export interface ItemTotals {
  users: ColumnTotals;
  baskets: ColumnTotals;
}

/** The training data. Plain data, so that it can be sent to a worker thread or stored in S3. */
export interface Dataset {
  settings: Settings;
  interactions: InteractionMatrix;
  /** Orders by items. May hold empty rows, which are not baskets. */
  baskets: CsrMatrix;
  /** The minimum item count of a training user: `minUserSupport`, resolved to a number. */
  minUserItems: number;
  /** The maximum item count of a training user under `auto`, which excludes crawlers. */
  maxUserItems?: number;
  /** Where this holds only the users and baskets of some items: the totals that also count the others. */
  totals?: ItemTotals;
}

/** Resolves `minUserSupport`. A percentage is of the items that have an interaction, which `countItems` counts. */
export function computeMinUserItems({ minUserSupport }: Settings, countItems: () => number): number {
  if (typeof minUserSupport === 'number') return minUserSupport;
  return Math.ceil((Number.parseFloat(minUserSupport) * countItems()) / 100 - 1e-9);
}

function countItemsWithInteractions({ items, itemIndices }: InteractionMatrix): number {
  const hasInteraction = new Uint8Array(items.length);
  for (let pair = 0; pair < itemIndices.length; pair++) hasInteraction[itemIndices[pair]] = 1;
  return hasInteraction.reduce((sum, one) => sum + one, 0);
}

function computeMaxUserItems({ measure }: Settings, interactions: InteractionMatrix): number | undefined {
  if (measure !== 'auto') return undefined;
  const limit = getHighDegreeThreshold(interactions.itemIndices.length);
  const crawlers = interactions.users.filter((_, user) => getDegree(interactions, user) > limit);
  // No limit applies if most users exceed it.
  return 2 * crawlers.length <= interactions.users.length ? limit : undefined;
}

/** Creates a dataset from aggregated events, and resolves the limits on a user's item count. */
export function createDataset(
  { interactions, baskets }: Omit<AggregatedEvents, 'orders'>,
  settings: Settings,
): Dataset {
  return {
    settings,
    interactions,
    baskets,
    minUserItems: computeMinUserItems(settings, () => countItemsWithInteractions(interactions)),
    maxUserItems: computeMaxUserItems(settings, interactions),
  };
}

/** Aggregates `log` into a dataset. Its items are the products that have events or a catalog entry. */
export function buildDataset(log: EventLog, settings: Settings, now: number, catalog?: Catalog): Dataset {
  return createDataset(
    aggregateEvents(log, { settings, now, getProductId: catalog?.getProductId, extraItems: catalog?.products() }),
    settings,
  );
}

/** Whether the user's item count is within `minUserItems` and `maxUserItems`. */
export function isTrainingUser({ interactions, minUserItems, maxUserItems }: Dataset, user: number): boolean {
  const itemCount = getDegree(interactions, user);
  return itemCount >= Math.max(1, minUserItems) && (maxUserItems === undefined || itemCount <= maxUserItems);
}

function hasFlagOnEveryPair(flags: Uint8Array, flagMask: number): boolean {
  for (let pair = 0; pair < flags.length; pair++) if (!(flags[pair] & flagMask)) return false;
  return true;
}

function includesEveryPair(dataset: Dataset, flagMask: number): boolean {
  return (
    hasFlagOnEveryPair(dataset.interactions.flags, flagMask) &&
    dataset.interactions.users.every(
      (_, user) => isTrainingUser(dataset, user) || getDegree(dataset.interactions, user) === 0,
    )
  );
}

/** Returns every pair, without a copy. `values` is `interactions.rating`, or undefined for a binary matrix. */
function viewAsMatrix(
  { users, items, rowOffsets, itemIndices, transposed }: InteractionMatrix,
  values: Float64Array | undefined,
): CsrMatrix {
  return {
    rowCount: users.length,
    columnCount: items.length,
    rowOffsets,
    columnIndices: itemIndices,
    values,
    transposed: transposed?.values && !values ? { ...transposed, values: undefined } : transposed,
  };
}

/**
 * Builds the user × item matrix of the pairs that have any flag in `flagMask`. Only training users have entries. Treat
 * it as read-only: it may share the dataset's arrays.
 */
export function buildUserMatrix(dataset: Dataset, flagMask: number, getValue?: (pair: number) => number): CsrMatrix {
  const { interactions } = dataset;
  const [rowCount, columnCount] = [interactions.users.length, interactions.items.length];
  if (!getValue && includesEveryPair(dataset, flagMask)) return viewAsMatrix(interactions, undefined);
  const rowOffsets = new Int32Array(interactions.rowOffsets.length);
  const columnIndices = new Int32Array(interactions.itemIndices.length);
  const values = getValue && new Float64Array(columnIndices.length);
  let entryCount = 0;
  for (let user = 0; user < interactions.users.length; user++) {
    const end = isTrainingUser(dataset, user) ? interactions.rowOffsets[user + 1] : 0;
    for (let pair = interactions.rowOffsets[user]; pair < end; pair++) {
      if (!(interactions.flags[pair] & flagMask)) continue;
      if (values) values[entryCount] = getValue(pair);
      columnIndices[entryCount++] = interactions.itemIndices[pair];
    }
    rowOffsets[user + 1] = entryCount;
  }
  return {
    rowCount,
    columnCount,
    rowOffsets,
    columnIndices: columnIndices.subarray(0, entryCount),
    values: values?.subarray(0, entryCount),
  };
}

/** Maps the `strength` of engagement or a like onto the rating scale. */
function computeImpliedRating(strength: number, [low, high]: Settings['ratingScale']): number {
  return low + Math.min(1, strength) * (high - low);
}

function isBinary(values: Float32Array): boolean {
  for (let index = 0; index < values.length; index++) if (values[index] !== 1 && values[index] !== 0) return false;
  return true;
}

/** Builds the input of the named measures: all ratings, low ones included, and likes, but no dislikes. Treat it as read-only. */
export function buildRatingMatrix(dataset: Dataset): CsrMatrix {
  const { rating, strength, flags } = dataset.interactions;
  const { ratingScale } = dataset.settings;
  if (rating && includesEveryPair(dataset, RATED)) return viewAsMatrix(dataset.interactions, rating);
  const getValue = (pair: number): number => {
    if (!rating) return strength[pair];
    return flags[pair] & RATED ? rating[pair] : computeImpliedRating(strength[pair], ratingScale);
  };
  return buildUserMatrix(dataset, LIKED | RATED, !rating && isBinary(strength) ? undefined : getValue);
}
