import { DISLIKED, getHistory, type InteractionMatrix, PURCHASED } from '../dataset/interactions.ts';
import { getEventSequence, getUserSequences, SAME_STEP } from '../dataset/sequences.ts';
import { findSortedIndex } from '../math/id-index.ts';
import type { System } from './systems.ts';

/** With fewer purchases after a first order, the share of repeats would be noise. */
const MIN_PURCHASE_COUNT = 30;
/** From this share of repeats, a list that excludes them misses much of what is bought. */
const HIGH_REPEAT_SHARE = 0.15;

/** Returns the share of the purchases after a user's first order that repeat an earlier one, if there are enough. */
export function computeRepeatShare(interactions: InteractionMatrix): number | undefined {
  if (!interactions.sequences) return undefined;
  const { userOffsets, item, flags } = getUserSequences(interactions);
  let [purchaseCount, repeatCount] = [0, 0];
  for (let user = 0; user < userOffsets.length - 1; user++) {
    const purchasedItems = new Set<number>();
    let hasEarlierOrder = false;
    for (let event = userOffsets[user]; event < userOffsets[user + 1]; event++) {
      if (!(flags[event] & SAME_STEP)) hasEarlierOrder = purchasedItems.size > 0;
      if (!(flags[event] & PURCHASED)) continue;
      if (hasEarlierOrder) purchaseCount++;
      if (hasEarlierOrder && purchasedItems.has(item[event])) repeatCount++;
      purchasedItems.add(item[event]);
    }
  }
  return purchaseCount < MIN_PURCHASE_COUNT ? undefined : repeatCount / purchaseCount;
}

/** Returns the advice to use buy-again, if `repeatShare` warrants it. */
export function describeRepeats(repeatShare = 0): string | undefined {
  if (repeatShare < HIGH_REPEAT_SHARE) return undefined;
  return `Buyers repeat: ${Math.round(100 * repeatShare)}% of the purchases after a first order are of an item that the user bought before. Use buy-again, or recommendations with excludeSeen=none.`;
}

/** Returns the baseline that lists a user's items by purchases, events and recency, and then the list of `backfill`. */
export function createMostOrderedSystem(train: InteractionMatrix, backfill: System): System {
  return (testCase) => {
    const history = getHistory(train, testCase.user);
    const { item, flags } = getEventSequence(history);
    const countsByItem = new Map<number, { purchases: number; events: number }>();
    for (let event = item.length - 1; event >= 0; event--) {
      if (history.flags[item[event]] & DISLIKED) continue;
      const counts = countsByItem.getOrInsert(item[event], { purchases: 0, events: 0 });
      counts.events++;
      if (flags[event] & PURCHASED) counts.purchases++;
    }
    const ownItems = [...countsByItem]
      .sort(([, a], [, b]) => b.purchases - a.purchases || b.events - a.events)
      .map(([index]) => findSortedIndex(train.items, history.items[index]));
    return [...new Set([...ownItems, ...backfill(testCase)])];
  };
}
