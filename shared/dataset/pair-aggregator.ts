import { getRetentionMs } from '../domain/events/event.ts';
import { type EventClass, getEventClass, INSTANT_LIMITS } from '../domain/events/history-limits.ts';
import type { Settings } from '../domain/settings.ts';
import { type EventLog, NONE, UNDATED } from './event-log.ts';
import { DISLIKED, type Interactions, LIKED, PURCHASED, RATED } from './interactions.ts';
import { applyRefunds, type RefundResult } from './refunds.ts';

const [ENGAGEMENT, VIEW, CART, PURCHASE, LIKE, RATING, DISLIKE, UNDO, REMOVE_FROM_CART] = [0, 1, 2, 3, 4, 5, 6, 7, 8];
const KIND_BY_TYPE = new Map([
  ['view', VIEW],
  ['cart', CART],
  ['purchase', PURCHASE],
  ['like', LIKE],
  ['rating', RATING],
  ['dislike', DISLIKE],
  ['undo', UNDO],
  ['remove_from_cart', REMOVE_FROM_CART],
]);
/** Precedes every time, `UNDATED` included. */
const NO_TIME = UNDATED - 1;
const NO_ROW = -1;
const MIN_INSTANT_LIMIT = Math.min(...Object.values(INSTANT_LIMITS));
/** The maximum relative gain of a long view, which keeps its strength below that of a wish list. */
const LONG_VIEW_GAIN = 1;
const HALF_GAIN_SECONDS = 60;

/** Aggregates the events of one (user, item) pair at a time. The public fields hold the result for the last pair. */
export class PairAggregator {
  flags = 0;
  strength = 0;
  rating = Number.NaN;
  at = NO_TIME;
  /** The rows that count: engagement with a positive weight, likes, and the explicit feedback that is in effect. */
  readonly countedRows: number[] = [];
  /** The weight of each of `countedRows`. It is infinite for explicit feedback, which sets `strength` itself. */
  readonly countedWeights: number[] = [];
  /** 1 for each row that is a purchase in an order and was neither undone nor refunded. */
  readonly inBasket?: Uint8Array;
  /** The rows of all purchases so far that were refunded in full. */
  readonly refundedRows: number[] = [];
  private readonly log: EventLog;
  private readonly settings: Settings;
  private readonly kinds: number[];
  private readonly weights: number[];
  private readonly retentionStarts: number[];
  /** For each type, the time of the current user's oldest event that counts. Absent if no limit applies. */
  private oldestTimes?: number[];

  constructor(log: EventLog, settings: Settings, now: number) {
    const { eventWeights } = settings;
    this.log = log;
    this.settings = settings;
    this.kinds = log.types.map((type) => KIND_BY_TYPE.get(type) ?? ENGAGEMENT);
    this.weights = log.types.map((type) => (Object.hasOwn(eventWeights, type) ? eventWeights[type] : 0));
    this.retentionStarts = log.types.map((type) => now - getRetentionMs(type, settings));
    this.inBasket = log.order && new Uint8Array(log.length);
  }

  /** Applies `INSTANT_LIMITS` to the user whose rows are `rows[start..end)`, as storage does to a history. */
  startUser(rows: Int32Array, start: number, end: number): void {
    this.oldestTimes = undefined;
    const { at, type, types } = this.log;
    if (!at || end - start <= MIN_INSTANT_LIMIT) return;
    const classes = types.map(getEventClass);
    const rowsByClass = Map.groupBy(rows.subarray(start, end), (row) => classes[type ? type[row] : 0]);
    const findOldestTime = (eventClass: EventClass): number => {
      const instants = Float64Array.from(new Set(rowsByClass.get(eventClass)?.map((row) => at[row]))).sort();
      return instants.at(-INSTANT_LIMITS[eventClass]) ?? NO_TIME;
    };
    const timeByClass = new Map<EventClass, number>();
    const getOldestTime = (eventClass: EventClass): number =>
      timeByClass.getOrInsertComputed(eventClass, findOldestTime);
    this.oldestTimes = classes.map((eventClass) => Math.max(getOldestTime(eventClass), getOldestTime('feedback')));
  }

  /** Call before aggregating lines that have no user. */
  startGuests(): void {
    this.oldestTimes = undefined;
  }

  /** Aggregates `rows[start..end)`. Returns false if none of those events counts. */
  aggregate(rows: Int32Array, start: number, end: number): boolean {
    const { log, kinds } = this;
    let undoRow = NO_ROW;
    let cartRemovalRow = NO_ROW;
    let hasRefund = false;
    for (let index = start; index < end; index++) {
      const row = rows[index];
      const type = log.type ? log.type[row] : 0;
      const kind = kinds[type];
      if (log.quantity && log.quantity[row] < 0) hasRefund ||= kind === PURCHASE;
      else if (kind < UNDO || this.getTime(row, type) === NO_TIME) continue;
      else if (kind === UNDO && this.isAfter(row, undoRow)) undoRow = row;
      else if (kind === REMOVE_FROM_CART && this.isAfter(row, cartRemovalRow)) cartRemovalRow = row;
    }
    const refunds = hasRefund ? this.netRefunds(rows.subarray(start, end)) : undefined;

    // Assigning to `length` would free both arrays' storage, for every pair.
    while (this.countedRows.pop() !== undefined) this.countedWeights.pop();
    let newestTime = NO_TIME;
    let purchased = 0;
    let engagement = 0;
    let explicitFeedbackRow = NO_ROW;
    for (let index = start; index < end; index++) {
      const row = rows[index];
      const type = log.type ? log.type[row] : 0;
      const kind = kinds[type];
      const time = this.getTime(row, type);
      if (kind >= UNDO || time === NO_TIME || (log.quantity && log.quantity[row] <= 0)) continue;
      if (!this.isAfter(row, undoRow) || (kind === CART && !this.isAfter(row, cartRemovalRow))) continue;
      if (time > newestTime) newestTime = time;
      if (kind >= LIKE) {
        if (this.isAfter(row, explicitFeedbackRow)) explicitFeedbackRow = row;
        if (kind === LIKE) this.countRow(row, Number.POSITIVE_INFINITY);
        continue;
      }
      // The views and carts that led to a refunded purchase are no evidence either.
      if (refunds && (kind === PURCHASE ? refunds.rows.has(row) : time <= refunds.lastRefundTime)) continue;
      const seconds = kind === VIEW && log.seconds ? log.seconds[row] : 0;
      const weight = this.weights[type] * (1 + (LONG_VIEW_GAIN * seconds) / (seconds + HALF_GAIN_SECONDS));
      if (weight > engagement) engagement = weight;
      if (weight > 0) this.countRow(row, weight);
      if (kind === PURCHASE) {
        purchased = PURCHASED;
        if (this.inBasket && log.order?.[row] !== NONE) this.inBasket[row] = 1;
      }
    }

    this.at = newestTime;
    this.setFeedback(explicitFeedbackRow, engagement);
    this.flags |= purchased;
    return newestTime !== NO_TIME;
  }

  /** Returns the flags and the strength of pairs that have `ratings` and no other event. */
  classifyRatings(ratings: Float64Array): Pick<Interactions, 'flags' | 'strength'> {
    const flags = new Uint8Array(ratings.length);
    const strength = new Float32Array(ratings.length);
    for (let pair = 0; pair < ratings.length; pair++) {
      flags[pair] = this.getRatingFlags(ratings[pair]);
      strength[pair] = this.getRatingStrength(ratings[pair]);
    }
    return { flags, strength };
  }

  /** Returns 1 or 0, for arithmetic in place of a branch: likes are unpredictable. */
  private isLiked(rating: number): number {
    return +(rating >= this.settings.likeThreshold);
  }

  private getRatingFlags(rating: number): number {
    return RATED | (DISLIKED + this.isLiked(rating) * (LIKED - DISLIKED));
  }

  private getRatingStrength(rating: number): number {
    const { ratingScale } = this.settings;
    return (this.isLiked(rating) * (rating - ratingScale[0])) / (ratingScale[1] - ratingScale[0]);
  }

  private countRow(row: number, weight: number): void {
    this.countedRows.push(row);
    this.countedWeights.push(weight);
  }

  /** Sets `flags`, `strength` and `rating` from the newest like, dislike or rating, or else from `engagement`. */
  private setFeedback(explicitFeedbackRow: number, engagement: number): void {
    const { log } = this;
    const type = explicitFeedbackRow !== NO_ROW && log.type ? log.type[explicitFeedbackRow] : 0;
    const kind = explicitFeedbackRow === NO_ROW ? ENGAGEMENT : this.kinds[type];
    this.rating = kind === RATING && log.rating ? log.rating[explicitFeedbackRow] : Number.NaN;
    if (kind === RATING || kind === DISLIKE) {
      this.countRow(explicitFeedbackRow, Number.POSITIVE_INFINITY);
      this.strength = kind === RATING ? this.getRatingStrength(this.rating) : 0;
      this.flags = kind === RATING ? this.getRatingFlags(this.rating) : DISLIKED;
    } else {
      this.strength = kind === LIKE ? this.weights[type] : engagement;
      this.flags = this.strength > 0 ? LIKED : 0;
    }
  }

  /** Returns the event's time, or `NO_TIME` if it has expired or is past `INSTANT_LIMITS`. */
  private getTime(row: number, type: number): number {
    const time = this.log.at ? this.log.at[row] : UNDATED;
    if (this.oldestTimes && time < this.oldestTimes[type]) return NO_TIME;
    return time !== UNDATED && time < this.retentionStarts[type] ? NO_TIME : time;
  }

  /** Compares by time, then by sequence, then by row. Every row is after `NO_ROW`. */
  private isAfter(row: number, other: number): boolean {
    if (other === NO_ROW) return true;
    const { at, sequence } = this.log;
    return ((at ? at[row] - at[other] : 0) || (sequence ? sequence[row] - sequence[other] : 0) || row - other) > 0;
  }

  private netRefunds(pairRows: Int32Array): Pick<RefundResult, 'lastRefundTime'> & { rows: Set<number> } {
    const { log } = this;
    const orderRows = [...pairRows].filter((row) => {
      const type = log.type ? log.type[row] : 0;
      return this.kinds[type] === PURCHASE && this.getTime(row, type) !== NO_TIME;
    });
    const { refundedRows, lastRefundTime } = applyRefunds(log, orderRows);
    for (const row of refundedRows) this.refundedRows.push(row);
    return { rows: new Set(refundedRows), lastRefundTime };
  }
}
