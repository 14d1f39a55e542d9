import type { Event, EventRules } from '../../domain/events/event.ts';
import { findEnclosingScale } from '../../domain/settings.ts';
import { FileOptionError } from '../option-error.ts';
import type { EventTable } from './event-schema.ts';

/** The widest scale that the settings allow. It stands for a scale that is inferred from the ratings. */
export const ANY_SCALE: [number, number] = [-1e12, 1e12];

/** A smaller file may hold only low ratings by chance. */
const MIN_EVENT_COUNT = 8;
const MAX_ZERO_SHARE = 0.25;
const MIN_POSITIVE_SHARE = 0.1;
/** Without a header, nothing but the values says that the column holds ratings. */
const MIN_POSITIVE_SHARE_WITHOUT_HEADER = 0.25;
const MAX_DISTINCT_RATINGS = 10_000;

/** Returns 0 to 1 if that contains the ratings, or else the result of `findEnclosingScale`. */
export function inferRatingScale(lowest: number, highest: number): [number, number] {
  return lowest >= 0 && highest <= 1 ? [0, 1] : findEnclosingScale(lowest, highest);
}

/** Checks the distribution of a file's ratings, to catch counts, flags and placeholders that were read as ratings. */
export class RatingValidator {
  private readonly counts = new Map<number, number>();
  /** Counts of the usual ratings, indexed by twice the rating: faster than the map. */
  private readonly halfStepCounts = new Float64Array(256);
  private eventCount = 0;

  addEvents(events: Event[]): void {
    const { counts } = this;
    this.eventCount += events.length;
    for (const { rating } of events) {
      if (rating === undefined) continue;
      const halfSteps = rating * 2;
      if (halfSteps === (halfSteps & 255)) {
        this.halfStepCounts[halfSteps]++;
        continue;
      }
      const key = counts.size < MAX_DISTINCT_RATINGS ? rating : Number(rating.toPrecision(2));
      counts.set(key, (counts.get(key) ?? 0) + 1);
    }
  }

  checkRatings(table: EventTable, rules: EventRules & { likeThreshold?: number }): void {
    const { path, options, mapper, columns } = table;
    const { counts, eventCount } = this;
    for (const [halfSteps, count] of this.halfStepCounts.entries()) {
      if (count > 0) counts.set(halfSteps / 2, count + (counts.get(halfSteps / 2) ?? 0));
    }
    if (counts.size === 0) return;
    const field = columns.rating === undefined ? 'value' : 'rating';
    const subject = `${path}, column ${table.describeField(field)}`;
    const countWhere = (test: (rating: number) => boolean): number =>
      counts.entries().reduce((sum, [rating, count]) => sum + (test(rating) ? count : 0), 0);
    const [lowest, highest] = [Math.min(...counts.keys()), Math.max(...counts.keys())];

    const [zeroCount, ratingCount] = [counts.get(0) ?? 0, countWhere(() => true)];
    if (!options.zeroRating && lowest === 0 && highest > 1 && zeroCount > Math.max(2, ratingCount * MAX_ZERO_SHARE)) {
      throw new FileOptionError(`${subject}: ${zeroCount} of ${ratingCount} ratings are 0`, [
        { option: 'zeroRating', value: 'unrated', purpose: 'If 0 means not rated' },
        { option: 'zeroRating', value: 'dislike', purpose: 'If it is the lowest rating' },
      ]);
    }

    if (
      !options.zeroRating &&
      lowest === -1 &&
      highest >= 5 &&
      countWhere((rating) => rating > -1 && rating < 1) === 0
    ) {
      throw new FileOptionError(`${subject}: some ratings are -1, and the others run from 1 up`, [
        { option: 'zeroRating', value: 'unrated', purpose: 'If -1 means not rated' },
        { option: 'zeroRating', value: 'dislike', purpose: 'If it is the lowest rating' },
      ]);
    }

    const isInferred = rules.ratingScale[1] === ANY_SCALE[1];
    const [low, high] = isInferred ? inferRatingScale(lowest, highest) : rules.ratingScale;
    // Under ANY_SCALE the default threshold is 0, so any other value was given.
    const threshold = (isInferred ? rules.likeThreshold || undefined : rules.likeThreshold) ?? (low + high) / 2;
    const dislikeCount = countWhere((rating) => rating < threshold);
    const minShare = table.header ? MIN_POSITIVE_SHARE : MIN_POSITIVE_SHARE_WITHOUT_HEADER;
    if (options.allowNegative || eventCount < MIN_EVENT_COUNT || dislikeCount <= eventCount * (1 - minShare)) return;
    const reference = String((columns[field] ?? 0) + 1);
    throw new FileOptionError(
      `${subject}: ${dislikeCount} of ${eventCount} events would be dislikes, being rated below ${threshold} on a ratingScale of ${low} to ${high}`,
      [
        // Where 0 occurs it may mean "no", which must not become a like.
        ...(lowest > 0 && field === 'rating' && !(highest <= 1 && lowest < highest)
          ? [mapper.suggest('If the column holds counts and every row is a like', { rating: '', quantity: reference })]
          : []),
        { option: 'allowNegative', value: true, purpose: 'If they are dislikes' },
      ],
    );
  }
}
