import { DISLIKED, type EventSequence, PURCHASED } from '../../dataset/interactions.ts';
import { DAY_MS } from '../../domain/limits.ts';
import { getStepDistance } from './steps.ts';

/** Only this many of the newest events are read, which bounds the work of a request. */
export const MAX_HISTORY_EVENTS = 1500;
const STEP_DECAY = 0.9;
const COUNT_DECAY_DAYS = 60;

/** One distinct item of a history. */
export interface HistoryItem {
  item: number;
  /** Whether its newest event is a dislike. */
  isDisliked: boolean;
  /** The largest strength of its events. */
  strength: number;
  eventCount: number;
  purchaseCount: number;
  /** Steps after its newest event. */
  stepIndex: number;
  /** Sum of `getStepDistance` after its newest event. */
  distance: number;
  /** Milliseconds from its newest event to the request. */
  age: number;
  /** Milliseconds from its oldest event to the request. */
  firstAge: number;
  /** Its events, each decayed by the steps after it. */
  stepDecayedCount: number;
  /** Its events, each decayed by the time from it to the newest event of the history. */
  timeDecayedCount: number;
}

export interface HistorySummary {
  /** Newest first. */
  items: HistoryItem[];
  eventCount: number;
  stepCount: number;
  /** Events in the newest session. */
  sessionLength: number;
  /** Milliseconds from the newest event to the request. */
  idleTime: number;
  /** Milliseconds between the two newest steps. */
  previousGap: number;
}

/** Aggregates the newest events of `history` by item, for a request at time `at`. */
export function summarizeHistory(history: EventSequence, at: number): HistorySummary {
  const { item, time, strength, flags } = history;
  const last = item.length - 1;
  const first = Math.max(0, item.length - MAX_HISTORY_EVENTS);
  const entries = new Map<number, HistoryItem>();
  let [stepIndex, distance, stepWeight, sessionLength, previousGap] = [0, 0, 1, 0, 0];
  for (let event = last; event >= first; event--) {
    const age = Math.max(0, at - time[event]);
    let entry = entries.get(item[event]);
    if (!entry) {
      entry = {
        item: item[event],
        isDisliked: (flags[event] & DISLIKED) !== 0,
        strength: 0,
        eventCount: 0,
        purchaseCount: 0,
        stepIndex,
        distance,
        age,
        firstAge: age,
        stepDecayedCount: 0,
        timeDecayedCount: 0,
      };
      entries.set(item[event], entry);
    }
    entry.strength = Math.max(entry.strength, strength[event]);
    entry.eventCount++;
    if (flags[event] & PURCHASED) entry.purchaseCount++;
    entry.firstAge = age;
    entry.stepDecayedCount += stepWeight;
    entry.timeDecayedCount += 1 / (1 + (time[last] - time[event]) / (COUNT_DECAY_DAYS * DAY_MS));
    if (distance === stepIndex) sessionLength++;
    const stepDistance = event > first ? getStepDistance(history, event) : 0;
    if (stepDistance === 0) continue;
    if (stepIndex === 0) previousGap = time[event] - time[event - 1];
    stepIndex++;
    distance += stepDistance;
    stepWeight *= STEP_DECAY;
  }
  return {
    items: [...entries.values()],
    eventCount: item.length - first,
    stepCount: last < 0 ? 0 : stepIndex + 1,
    sessionLength,
    idleTime: last < 0 ? 0 : Math.max(0, at - time[last]),
    previousGap,
  };
}

/** Returns how many of the newest distinct items have their rows read. Without an order, old items are as informative. */
export function getSourceLimit(isOrdered: boolean): number {
  return isOrdered ? 200 : MAX_HISTORY_EVENTS;
}

/** Returns the items whose rows a request reads, given the item of each event of its history. */
export function getSourceItems(eventItems: readonly string[], isOrdered: boolean): string[] {
  return [...new Set(eventItems.slice(-MAX_HISTORY_EVENTS).reverse())].slice(0, getSourceLimit(isOrdered));
}
