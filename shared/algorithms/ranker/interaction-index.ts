import { DISLIKED } from '../../dataset/interactions.ts';
import { computePrefixSums, createRange } from '../../math/csr-matrix.ts';
import { getStepDistance, type TrainingSequences } from './steps.ts';

/** Only a user's newest events that cover this many distinct items count, which bounds the pairs per user. */
const MAX_ITEMS_PER_USER = 2048;

/** The liked events of `TrainingSequences`, indexed by user and by item. */
export interface InteractionIndex {
  /** By user: the first event that counts. */
  firstEvents: Int32Array;
  /** CSR of each user's distinct liked items. */
  likeOffsets: Int32Array;
  likedItems: Int32Array;
  /** CSR of each item's events, in ascending order, with the user of each. */
  eventOffsets: Int32Array;
  eventIndices: Int32Array;
  eventUsers: Int32Array;
  /** By user: 1 / √(distinct liked items). */
  userWeight: Float32Array;
  /** By item: distinct users. */
  userCounts: Int32Array;
  /** By item: 1 / √(sum of `userWeight` over its users). */
  inverseNorm: Float32Array;
  /** By item: its position, from 0, by descending `userCounts`. */
  popularityRank: Int32Array;
  /** By event, for ordered data: the cumulative `getStepDistance`. */
  positions: Int32Array;
  /** By event, for ordered data: 1 / √(events in its step), or 0 for a dislike. */
  stepWeights: Float32Array;
}

/** The part of an `InteractionIndex` that is by item. */
export type ItemIndex = Pick<InteractionIndex, 'userCounts' | 'inverseNorm' | 'popularityRank'>;

/** Indexes items by their distinct users, and by the sums of those users' `userWeight`. */
export function createItemIndex(userCounts: Int32Array, squaredNorms: Float32Array): ItemIndex {
  const popularityRank = new Int32Array(userCounts.length);
  const byPopularity = createRange(0, userCounts.length).sort((a, b) => userCounts[b] - userCounts[a] || a - b);
  for (let rank = 0; rank < userCounts.length; rank++) popularityRank[byPopularity[rank]] = rank;
  const inverseNorm = squaredNorms.map((squaredNorm) => squaredNorm && 1 / Math.sqrt(squaredNorm));
  return { userCounts, inverseNorm, popularityRank };
}

function indexSteps(sequences: TrainingSequences): Pick<InteractionIndex, 'positions' | 'stepWeights'> {
  const { userOffsets, item, flags, isOrdered } = sequences;
  const positions = new Int32Array(isOrdered ? item.length : 0);
  const stepWeights = new Float32Array(positions.length);
  for (let user = 0; isOrdered && user < userOffsets.length - 1; user++) {
    const end = userOffsets[user + 1];
    for (let stepStart = userOffsets[user], event = stepStart + 1; event <= end; event++) {
      const distance = event < end ? getStepDistance(sequences, event) : 1;
      if (event < end) positions[event] = positions[event - 1] + distance;
      if (distance === 0) continue;
      for (const weight = 1 / Math.sqrt(event - stepStart); stepStart < event; stepStart++) {
        if (!(flags[stepStart] & DISLIKED)) stepWeights[stepStart] = weight;
      }
    }
  }
  return { positions, stepWeights };
}

/** Indexes the liked events of `sequences`. */
export function buildInteractionIndex(sequences: TrainingSequences): InteractionIndex {
  const { userOffsets, item, flags, itemCount } = sequences;
  const userCount = userOffsets.length - 1;
  const firstEvents = new Int32Array(userCount);
  const likeOffsets = new Int32Array(userCount + 1);
  const likedItems = new Int32Array(item.length);
  const eventOffsets = new Int32Array(itemCount + 1);
  const userWeight = new Float32Array(userCount);
  const userCounts = new Int32Array(itemCount);
  const squaredNorms = new Float32Array(itemCount);
  const lastUser = new Int32Array(itemCount).fill(-1);
  for (let user = 0, likeCount = 0; user < userCount; user++) {
    let event = userOffsets[user + 1];
    while (event > userOffsets[user] && likeCount - likeOffsets[user] < MAX_ITEMS_PER_USER) {
      if (flags[--event] & DISLIKED) continue;
      eventOffsets[item[event] + 1]++;
      if (lastUser[item[event]] === user) continue;
      lastUser[item[event]] = user;
      likedItems[likeCount++] = item[event];
    }
    firstEvents[user] = event;
    likeOffsets[user + 1] = likeCount;
    userWeight[user] = 1 / Math.sqrt(Math.max(1, likeCount - likeOffsets[user]));
    for (let like = likeOffsets[user]; like < likeCount; like++) {
      userCounts[likedItems[like]]++;
      squaredNorms[likedItems[like]] += userWeight[user];
    }
  }

  const nextEntries = computePrefixSums(eventOffsets).slice();
  const eventIndices = new Int32Array(eventOffsets[itemCount]);
  const eventUsers = new Int32Array(eventIndices.length);
  for (let user = 0; user < userCount; user++) {
    for (let event = firstEvents[user]; event < userOffsets[user + 1]; event++) {
      if (flags[event] & DISLIKED) continue;
      const entry = nextEntries[item[event]]++;
      eventIndices[entry] = event;
      eventUsers[entry] = user;
    }
  }

  return {
    firstEvents,
    likeOffsets,
    likedItems,
    eventOffsets,
    eventIndices,
    eventUsers,
    userWeight,
    ...createItemIndex(userCounts, squaredNorms),
    ...indexSteps(sequences),
  };
}
