import type { NeighborList } from './neighbor-list.ts';

/**
 * Sparse accumulator (Gilbert, Moler and Schreiber, 1992): a weighted sum of neighbor lists, in time proportional to
 * their lengths.
 */
export class SparseAccumulator {
  /** By item index. Meaningful only for the first `count` entries of `touched`. */
  total = new Float64Array();
  touched = new Int32Array();
  count = 0;
  private isTouched = new Uint8Array();

  /** Clears the sum, and ensures capacity for indices below `itemCount`. */
  reset(itemCount: number): void {
    if (itemCount > this.total.length) {
      const capacity = Math.max(itemCount, this.total.length * 2);
      this.total = new Float64Array(capacity);
      this.touched = new Int32Array(capacity + 1);
      this.isTouched = new Uint8Array(capacity);
    } else {
      for (let position = 0; position < this.count; position++) {
        this.total[this.touched[position]] = 0;
        this.isTouched[this.touched[position]] = 0;
      }
    }
    this.count = 0;
  }

  /** Adds `weight` × each of the first `length` scores to its item's total. */
  add({ index, score }: NeighborList, weight: number, length = index.length): void {
    const { total, touched, isTouched } = this;
    let { count } = this;
    for (let position = 0; position < length; position++) {
      const item = index[position];
      // Branchless append: always written, and counted only for a new item.
      touched[count] = item;
      count += 1 - isTouched[item];
      isTouched[item] = 1;
      total[item] += weight * score[position];
    }
    this.count = count;
  }

  /** Excludes `item` from `top`. Call it after the last `add`. */
  drop(item: number): void {
    this.total[item] = 0;
  }

  /** The `k` items with the highest positive totals, best first. Ties go to the lower id. */
  top(k: number, ids: readonly string[]): number[] {
    const { total, touched } = this;
    const ranksBefore = (a: number, b: number): boolean =>
      total[a] > total[b] || (total[a] === total[b] && ids[a] < ids[b]);
    const best: number[] = [];
    let minScore = Number.MIN_VALUE;
    for (let position = 0; position < this.count; position++) {
      const item = touched[position];
      if (!(total[item] >= minScore)) continue;
      if (best.length === k && !ranksBefore(item, best[k - 1])) continue;
      let slot = Math.min(best.length, k - 1);
      for (; slot > 0 && ranksBefore(item, best[slot - 1]); slot--) best[slot] = best[slot - 1];
      best[slot] = item;
      if (best.length === k) minScore = total[best[k - 1]];
    }
    return best;
  }
}
