import type { Catalog } from '../domain/catalog/catalog.ts';
import type { Settings } from '../domain/settings.ts';
import { getDegree } from '../math/csr-matrix.ts';
import { compareIds } from '../math/id-index.ts';
import { buildUserMatrix, type Dataset, isTrainingUser } from './dataset.ts';
import { DISLIKED, LIKED, RATED } from './interactions.ts';
import { countUsersPerItem } from './popularity.ts';
import type { Shard } from './shards.ts';

const MAX_VIA_COUNTS = 500;

/** Dataset statistics for `status`. Stored with the model as JSON. */
export interface Summary {
  measure: Settings['measure'];
  events: number;
  users: number;
  items: number;
  baskets: number;
  /** Users under `minUserSupport`, and items with events but fewer users than `minSupport`. */
  leftOut: { users: number; items: number };
  /** Items with events but no catalog entry. */
  uncatalogued: number;
  /** Events by label and type, the commonest first. */
  via: { via: string; type: string; count: number }[];
}

function countMatches(length: number, predicate: (index: number) => boolean): number {
  let count = 0;
  for (let index = 0; index < length; index++) if (predicate(index)) count++;
  return count;
}

/** The counts behind the summary and the popular list, which add up over disjoint sets of users. */
export interface DatasetCounts {
  userCount: number;
  trainingUserCount: number;
  basketCount: number;
  /** By item. */
  hasEvents: Uint8Array;
  support: Int32Array;
  likes: Int32Array;
  dislikes: Int32Array;
}

/** Creates the counts of no users. */
export function createDatasetCounts(itemCount: number): DatasetCounts {
  const [support, likes, dislikes] = Array.from({ length: 3 }, () => new Int32Array(itemCount));
  return {
    userCount: 0,
    trainingUserCount: 0,
    basketCount: 0,
    hasEvents: new Uint8Array(itemCount),
    support,
    likes,
    dislikes,
  };
}

/** Adds `dataset` to `counts`, and returns them. */
export function countDataset(
  dataset: Dataset,
  counts = createDatasetCounts(dataset.interactions.items.length),
): DatasetCounts {
  const { interactions, baskets, settings } = dataset;
  for (const column of [interactions.itemIndices, baskets.columnIndices])
    for (const item of column) counts.hasEvents[item] = 1;
  for (const item of buildUserMatrix(dataset, settings.measure === 'auto' ? LIKED : LIKED | RATED).columnIndices)
    counts.support[item]++;
  countUsersPerItem(interactions, LIKED, counts.likes);
  countUsersPerItem(interactions, DISLIKED, counts.dislikes);
  counts.userCount += countMatches(interactions.users.length, (user) => getDegree(interactions, user) > 0);
  counts.trainingUserCount += countMatches(interactions.users.length, (user) => isTrainingUser(dataset, user));
  counts.basketCount += countMatches(baskets.rowCount, (order) => getDegree(baskets, order) > 0);
  return counts;
}

/** Computes the `Summary` from counts. Of `dataset`, it reads only the settings and the item ids. */
export function summarizeDataset(
  { interactions, settings }: Dataset,
  { userCount, trainingUserCount, basketCount, hasEvents, support }: DatasetCounts,
  { events, via }: Pick<Shard, 'events' | 'via'>,
  catalog: Catalog,
): Summary {
  return {
    measure: settings.measure,
    events,
    users: userCount,
    items: interactions.items.length,
    baskets: basketCount,
    leftOut: {
      users: userCount - trainingUserCount,
      items: countMatches(hasEvents.length, (item) => hasEvents[item] === 1 && support[item] < settings.minSupport),
    },
    uncatalogued: countMatches(
      hasEvents.length,
      (item) => hasEvents[item] === 1 && !catalog.has(interactions.items[item]),
    ),
    via: [...via]
      .sort(([keyA, countA], [keyB, countB]) => countB - countA || compareIds(keyA, keyB))
      .slice(0, MAX_VIA_COUNTS)
      .map(([key, count]) => ({ via: key.slice(key.indexOf(' ') + 1), type: key.split(' ', 1)[0], count })),
  };
}
