import { DAY_MS } from '../../domain/limits.ts';
import { computeMaximum } from '../../math/statistics.ts';
import type { InteractionIndex } from './interaction-index.ts';
import type { TrainingSequences } from './steps.ts';

/** The bytes of one item's statistics. The numbers are part of the stored format. All are 0 for an item without events. */
export const STATISTIC = {
  /** log2(1 + distinct users). */
  popularity: 0,
  /** log2(1 + distinct users), each decayed by the age of their newest event with a short half-life. */
  shortPopularity: 1,
  /** The same, with a long half-life. */
  longPopularity: 2,
  /** log2 of the typical number of items that its users like. */
  userActivity: 3,
  /** log2(1 + 64 × smoothed repeat events per user). */
  repeatRate: 4,
  /** Mean of log2(1 + days between a user's events of the item). */
  repeatInterval: 5,
  /** Mean of log2(1 + days from an event to the model's newest event). */
  eventAge: 6,
  /** 8 × smoothed mean strength. */
  strength: 7,
  /** From the sum of the squared cosines of its edges. This and the next are set by neighborhood-statistics.ts. */
  density: 8,
  /** From the sum of `walk` × the source's users over the edges that lead to it, divided by 1 + its own users. */
  inflow: 9,
} as const;

export const STATISTIC_COUNT = 10;
/** The value of one unit of a stored byte. */
export const STATISTIC_UNIT = 1 / 12;
const USER_COUNTS = Float64Array.from({ length: 256 }, (_, code) => 2 ** (code * STATISTIC_UNIT) - 1);
/** The half-lives are the ages that these shares of the events are younger than. */
const SHORT_SHARE = 0.03;
const LONG_SHARE = 0.2;
const MAX_SAMPLED_TIMES = 20_000;
/** Pseudo-count with which a per-item mean is shrunk to the global mean. */
const PRIOR_COUNT = 4;

/** What the ranker needs about candidates. A serving process holds all of it. */
export interface ItemStatistics {
  /** Statistic s of item i is at i × `STATISTIC_COUNT` + s. Items past the end count as having no events. */
  codes: Uint8Array;
  /** All liked items, by descending mean of overall and recent popularity. */
  popularItems: Int32Array;
  /** The time of the newest training event. */
  newestTime: number;
}

/** Returns the number of distinct users who like `item`, to within 3% of 1 + that number. */
export function getUserCount({ codes }: ItemStatistics, item: number): number {
  const index = item * STATISTIC_COUNT + STATISTIC.popularity;
  return index < codes.length ? USER_COUNTS[codes[index]] : 0;
}

/** The times by which events are decayed. */
export interface TimeScale {
  /** No event is later. */
  newestTime: number;
  /** The short one and the long one, in milliseconds. */
  halfLives: number[];
}

/** Chooses the half-lives from `time`, which has the times of the events or of a sample of them. */
export function computeTimeScale(time: Float64Array, newestTime: number): TimeScale {
  const length = Math.min(time.length, MAX_SAMPLED_TIMES);
  const ages = Float64Array.from(
    { length },
    (_, index) => newestTime - time[Math.floor((index * time.length) / length)],
  );
  ages.sort();
  const halfLives = [SHORT_SHARE, LONG_SHARE].map((share) => Math.max(DAY_MS, ages[Math.floor(length * share)] ?? 0));
  return { newestTime, halfLives };
}

// Offsets into the sums of one item.
const USERS = 0;
const USER_WEIGHT = 1;
const EVENTS = 2;
const STRENGTH = 3;
const SHORT_USERS = 4;
const LONG_USERS = 5;
const LOG_AGE = 6;
const REPEATS = 7;
const LOG_INTERVAL = 8;
const STRIDE = 9;

/** Sums the statistics of items over disjoint sets of users. */
export class ItemStatisticsBuilder {
  /** The sums of another builder with the same arguments may be added to these. */
  readonly sums: Float64Array;
  private readonly itemCount: number;
  private readonly newestTime: number;
  private readonly halfLives: number[];

  constructor(itemCount: number, { newestTime, halfLives }: TimeScale) {
    this.itemCount = itemCount;
    this.sums = new Float64Array(itemCount * STRIDE);
    this.newestTime = newestTime;
    this.halfLives = halfLives;
  }

  /** Adds the users of `sequences`, of which `index` is the index. */
  add({ time, strength, isOrdered }: TrainingSequences, index: InteractionIndex): void {
    const { sums, newestTime } = this;
    const [shortHalfLife, longHalfLife] = this.halfLives;
    const { eventOffsets, eventIndices, eventUsers, userWeight } = index;
    for (let item = 0, offset = 0; item < this.itemCount; item++, offset += STRIDE) {
      const end = eventOffsets[item + 1];
      sums[offset + EVENTS] += end - eventOffsets[item];
      for (let entry = eventOffsets[item], userRepeatCount = 0; entry < end; entry++) {
        const event = eventIndices[entry];
        sums[offset + STRENGTH] += strength[event];
        if (entry + 1 < end && eventUsers[entry + 1] === eventUsers[entry]) {
          // A user's n-th repeat counts 1 / n, so that one user cannot dominate.
          const weight = 1 / ++userRepeatCount;
          sums[offset + REPEATS] += weight;
          sums[offset + LOG_INTERVAL] += weight * Math.log2(1 + (time[eventIndices[entry + 1]] - time[event]) / DAY_MS);
          continue;
        }
        userRepeatCount = 0;
        sums[offset + USERS]++;
        sums[offset + USER_WEIGHT] += userWeight[eventUsers[entry]];
        if (!isOrdered) continue;
        const age = newestTime - time[event];
        sums[offset + SHORT_USERS] += 2 ** (-age / shortHalfLife);
        sums[offset + LONG_USERS] += 2 ** (-age / longHalfLife);
        sums[offset + LOG_AGE] += Math.log2(1 + age / DAY_MS);
      }
    }
  }

  finish(): ItemStatistics {
    const { sums, itemCount, newestTime } = this;
    const globalRepeatRate = this.sumOverItems(EVENTS) / Math.max(1, this.sumOverItems(USERS)) - 1;
    const globalStrength = this.sumOverItems(STRENGTH) / this.sumOverItems(EVENTS);
    const codes = new Uint8ClampedArray(itemCount * STATISTIC_COUNT);
    const likedItems: number[] = [];
    for (let item = 0, offset = 0; item < itemCount; item++, offset += STRIDE) {
      const userCount = sums[offset + USERS];
      if (userCount === 0) continue;
      likedItems.push(item);
      const setStatistic = (statistic: number, value: number): void => {
        codes[item * STATISTIC_COUNT + statistic] = value / STATISTIC_UNIT;
      };
      const repeatCount = sums[offset + REPEATS];
      const repeatRate = (repeatCount + PRIOR_COUNT * Math.log1p(globalRepeatRate)) / (userCount + PRIOR_COUNT);
      const meanStrength =
        (sums[offset + STRENGTH] + PRIOR_COUNT * globalStrength) / (sums[offset + EVENTS] + PRIOR_COUNT);
      setStatistic(STATISTIC.popularity, Math.log2(1 + userCount));
      setStatistic(STATISTIC.shortPopularity, Math.log2(1 + sums[offset + SHORT_USERS]));
      setStatistic(STATISTIC.longPopularity, Math.log2(1 + sums[offset + LONG_USERS]));
      setStatistic(STATISTIC.userActivity, 2 * Math.log2(userCount / sums[offset + USER_WEIGHT]));
      setStatistic(STATISTIC.repeatRate, Math.log2(1 + 64 * repeatRate));
      setStatistic(STATISTIC.repeatInterval, repeatCount && sums[offset + LOG_INTERVAL] / repeatCount);
      setStatistic(STATISTIC.eventAge, sums[offset + LOG_AGE] / userCount);
      setStatistic(STATISTIC.strength, 8 * meanStrength);
    }
    const getScore = (item: number): number =>
      codes[item * STATISTIC_COUNT + STATISTIC.popularity] + codes[item * STATISTIC_COUNT + STATISTIC.shortPopularity];
    likedItems.sort(
      (a, b) => getScore(b) - getScore(a) || sums[b * STRIDE + USERS] - sums[a * STRIDE + USERS] || a - b,
    );
    return { codes: new Uint8Array(codes.buffer), popularItems: Int32Array.from(likedItems), newestTime };
  }

  private sumOverItems(offset: number): number {
    let total = 0;
    for (let index = offset; index < this.sums.length; index += STRIDE) total += this.sums[index];
    return total;
  }
}

/** Computes the statistics that need no edges, for every item of `sequences`, of which `index` is the index. */
export function computeItemStatistics(sequences: TrainingSequences, index: InteractionIndex): ItemStatistics {
  const newestTime = computeMaximum(sequences.time, 0);
  const builder = new ItemStatisticsBuilder(sequences.itemCount, computeTimeScale(sequences.time, newestTime));
  builder.add(sequences, index);
  return builder.finish();
}
