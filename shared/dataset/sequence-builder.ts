import { compareIds } from '../math/id-index.ts';
import { type EventLog, NONE, UNDATED } from './event-log.ts';
import { DISLIKED, type EventSequence, LIKED, PURCHASED, sliceEvents, type UserSequences } from './interactions.ts';
import type { PairAggregator } from './pair-aggregator.ts';
import { allocateEvents, SAME_STEP, VIEWED } from './sequences.ts';

/** An event of the current user. */
interface PendingEvent {
  /** The index of its pair in the user's row. */
  item: number;
  time: number;
  /** `NONE` unless it is a purchase in an order. */
  order: number;
  sequence: number;
  row: number;
  strength: number;
  flags: number;
}

function compareArrival(a: PendingEvent, b: PendingEvent): number {
  return a.sequence - b.sequence || a.row - b.row;
}

/** Merges the lines of one pair in one order, and its other events with equal times, into the last of them. */
function mergeDuplicates(events: PendingEvent[]): PendingEvent[] {
  const merged: PendingEvent[] = [];
  for (const event of events.sort((a, b) => a.order - b.order || a.time - b.time || compareArrival(a, b))) {
    const previous = merged.at(-1);
    if (previous?.order === event.order && (event.order !== NONE || previous.time === event.time)) {
      merged.pop();
      event.strength = Math.max(event.strength, previous.strength);
      event.flags |= previous.flags;
    }
    merged.push(event);
  }
  return merged;
}

/** Collects the events that count, one user at a time, into `UserSequences`. */
export class SequenceBuilder {
  private readonly log: EventLog;
  private readonly flagsByType: number[];
  private readonly events: EventSequence;
  private readonly userOffsets = [0];
  private pending: PendingEvent[] = [];

  constructor(log: EventLog) {
    this.log = log;
    this.flagsByType = log.types.map((type) => (type === 'purchase' ? PURCHASED : type === 'view' ? VIEWED : 0));
    this.events = allocateEvents(log.length);
  }

  /** Adds the events of the pair that `aggregator` last aggregated. `item` is the pair's index in the user's row. */
  addPair(item: number, { flags, strength, countedRows, countedWeights }: PairAggregator): void {
    if (!(flags & (LIKED | DISLIKED))) return;
    const { log } = this;
    const events = countedRows.map((row, index): PendingEvent => {
      const typeFlags = this.flagsByType[log.type ? log.type[row] : 0];
      return {
        item,
        time: log.at ? log.at[row] : UNDATED,
        order: log.order && typeFlags === PURCHASED ? log.order[row] : NONE,
        sequence: log.sequence ? log.sequence[row] : 0,
        row,
        // Explicit feedback overrides the weight of the pair's other events.
        strength: Math.min(strength, countedWeights[index]),
        flags: typeFlags | (flags & DISLIKED),
      };
    });
    for (const event of events.length > 1 ? mergeDuplicates(events) : events) this.pending.push(event);
  }

  /** Call it once for each user, after that user's pairs. */
  finishUser(): void {
    const { events } = this;
    let index = this.userOffsets[this.userOffsets.length - 1];
    let previous: PendingEvent | undefined;
    for (const event of this.pending.sort(this.compareEvents)) {
      const isSameStep =
        previous && (event.time === UNDATED || (event.order !== NONE && event.order === previous.order));
      events.item[index] = event.item;
      events.time[index] = event.time;
      events.strength[index] = event.strength;
      events.flags[index++] = event.flags | (isSameStep ? SAME_STEP : 0);
      previous = event;
    }
    this.userOffsets.push(index);
    this.pending = [];
  }

  finish(): UserSequences {
    const userOffsets = Int32Array.from(this.userOffsets);
    return { ...sliceEvents(this.events, 0, userOffsets[userOffsets.length - 1]), userOffsets };
  }

  /** At equal times, each order's lines are adjacent and last. Arrival orders only dated events outside an order. */
  private readonly compareEvents = (a: PendingEvent, b: PendingEvent): number => {
    if (a.time !== b.time) return a.time - b.time;
    if (a.order !== b.order) return compareIds(this.log.orders[a.order] ?? '', this.log.orders[b.order] ?? '');
    return a.order === NONE && a.time !== UNDATED ? compareArrival(a, b) : a.item - b.item;
  };
}
