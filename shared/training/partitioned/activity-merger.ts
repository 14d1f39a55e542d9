import { type Activity, mergeActivity, UNDATED_DAY } from '../../dataset/activity.ts';

/** The windows that end on the newest day and stay exact when days are rounded. */
const EXACT_WINDOW_DAYS = [0, 1, 2, 3, 7, 14, 21, 28, 30, 60, 90, 180, 365];

function countValues(activity: Activity): number {
  return activity.values().reduce((sum, { triples }) => sum + triples.length, 0);
}

/** Adds activity tables. Past `maxValueCount`, it rounds each day up to the newest that is in the same exact windows. */
export class ActivityMerger {
  /** Whether the result of `merge` has rounded days. */
  isRounded = false;
  private parts: Activity[] = [];
  private pendingValueCount = 0;
  private readonly newestDay: number;
  private readonly maxValueCount: number;

  /** `newestDay` is the newest day of all the tables to be added. */
  constructor(newestDay: number, maxValueCount: number) {
    this.newestDay = newestDay;
    this.maxValueCount = maxValueCount;
  }

  /** `isRounded` is that of the merger that gave `activity`, if any. */
  add(activity: Activity, isRounded: boolean): void {
    this.isRounded ||= isRounded;
    this.parts.push(activity);
    this.pendingValueCount += countValues(activity);
    if (this.pendingValueCount > this.maxValueCount) this.merge();
  }

  /** Returns the sum of the tables so far, which does not depend on their order. */
  merge(): Activity {
    this.parts = [mergeActivity(this.parts, this.isRounded ? (day) => this.roundDay(day) : undefined)];
    this.pendingValueCount = 0;
    if (this.isRounded || countValues(this.parts[0]) <= this.maxValueCount) return this.parts[0];
    this.isRounded = true;
    return this.merge();
  }

  private roundDay(day: number): number {
    const shorterWindow = EXACT_WINDOW_DAYS.findLast((days) => days < this.newestDay - day);
    return shorterWindow === undefined || day === UNDATED_DAY ? day : this.newestDay - shorterWindow - 1;
  }
}
