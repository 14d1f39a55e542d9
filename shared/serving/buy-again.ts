import { compareByScore, type Scored } from '../algorithms/candidates.ts';
import { rankGivenItems } from '../algorithms/ranker/ranked-candidates.ts';
import { hasLearnedRepeats } from '../algorithms/ranker/scoring.ts';
import { awaitValue, type Task } from '../algorithms/task.ts';
import { toDay, UNDATED_DAY } from '../dataset/activity.ts';
import { type History, PURCHASED } from '../dataset/interactions.ts';
import { getEventSequence } from '../dataset/sequences.ts';
import type { CandidateSink, ListRequest } from './retrieve.ts';

/** A purchase counts half after this many later days with a purchase by the same user. */
const HALF_LIFE_PURCHASE_DAYS = 8;
/** The share of its score that an item keeps directly after it was bought. */
const MIN_READINESS = 0.25;
/** Bounds the work of the learned ranker for a long history. */
const MAX_RANKED_ITEMS = 300;

function computeMeanInterval(days: number[]): number | undefined {
  return days.length < 2 ? undefined : (days[days.length - 1] - days[0]) / (days.length - 1);
}

/**
 * Scores the purchased items by frequency, recency and interval: the sum of exponentially decayed purchases, times a
 * readiness that rises to 1 over the item's mean repurchase interval. An item bought once takes the user's whole span.
 */
function scoreByPurchaseRule(history: History, at: number): Scored[] {
  const { item, time, flags } = getEventSequence(history);
  const purchaseDays: number[] = [];
  const purchasesByItem = new Map<number, { day: number; index: number }[]>();
  for (let event = 0; event < item.length; event++) {
    if (!(flags[event] & PURCHASED)) continue;
    const day = toDay(time[event]);
    if (purchaseDays.at(-1) !== day) purchaseDays.push(day);
    purchasesByItem.getOrInsertComputed(item[event], () => []).push({ day, index: purchaseDays.length - 1 });
  }
  const datedDays = purchaseDays.filter((day) => day !== UNDATED_DAY);
  const span = Math.max(1, (datedDays.at(-1) ?? 0) - (datedDays[0] ?? 0));
  const scoreItem = (itemIndex: number): number => {
    const purchases = purchasesByItem.get(itemIndex) ?? [];
    const getWeight = (index: number): number => 0.5 ** ((purchaseDays.length - 1 - index) / HALF_LIFE_PURCHASE_DAYS);
    const frequency = purchases.reduce((sum, { index }) => sum + getWeight(index), 0);
    const days = [...new Set(purchases.map(({ day }) => day))].filter((day) => day !== UNDATED_DAY);
    const elapsedDays = Math.max(0, toDay(at) - (days.at(-1) ?? Number.NEGATIVE_INFINITY));
    const progress = Math.min(1, elapsedDays / (computeMeanInterval(days) ?? span));
    return frequency * (MIN_READINESS + (1 - MIN_READINESS) * progress);
  };
  return history.items.flatMap((id, index) =>
    history.flags[index] & PURCHASED ? { id, score: scoreItem(index) } : [],
  );
}

/**
 * Adds the items that the user bought and did not have refunded in full, most likely to be needed first. A ranker that
 * has learned repeats reorders the first `MAX_RANKED_ITEMS` of the purchase rule.
 */
export function* retrieveBuyAgain(request: ListRequest, sink: CandidateSink): Task<void> {
  const purchased = scoreByPurchaseRule(request.user.history, request.at).sort(compareByScore);
  const ranker = purchased.length > 1 && (yield* awaitValue(request.context.model.readRanker()));
  const ids = purchased.slice(0, MAX_RANKED_ITEMS).map(({ id }) => id);
  const ranked =
    ranker && hasLearnedRepeats(ranker) && (yield* rankGivenItems({ ...request, queryItems: [] }, ranker, ids));
  if (!ranked) return sink.add({ source: 'history', candidates: purchased });
  // The remaining items keep their order, below the lowest ranked one.
  const scale = Math.min(...ranked.scores) / (1 + purchased[0].score);
  const candidates = purchased.map(({ id, score }, index) => ({ id, score: ranked.scores[index] ?? scale * score }));
  sink.add({ source: 'history', candidates: candidates.sort(compareByScore) });
}
