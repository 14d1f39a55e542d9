import { hashText } from '../../math/hash.ts';

// Every sample is a Bernoulli sample of whole users, by a hash of the id. So it is the same in every rebuild, and a
// sample at a lower rate is a subset of one at a higher rate.

/** Keeps the hash independent of other uses of `hashText` on user ids. */
const SEED = 0x5a3;

/** Whether the sample at `rate`, from 0 to 1, has the user. */
export function isSampled(user: string, rate: number): boolean {
  return rate >= 1 || hashText(user, SEED) < rate * 2 ** 32;
}

/** The share of `capacity` that a lowered rate aims at, so that it is seldom lowered again. */
const TARGET_FILL = 0.95;

/** Collects parts of at most `capacity` in total, and lowers its rate whenever they exceed that (adaptive sampling). */
export class BoundedSample<Part> {
  rate = 1;
  parts: Part[] = [];
  private readonly capacity: number;
  private readonly getSize: (part: Part) => number;
  private readonly resample: (part: Part, rate: number) => Part;

  constructor(capacity: number, getSize: (part: Part) => number, resample: (part: Part, rate: number) => Part) {
    this.capacity = capacity;
    this.getSize = getSize;
    this.resample = resample;
  }

  /** Adds `part`, which is sampled at `rate`. `progress` is the share of the input that has been read, with it. */
  add(part: Part, progress: number): void {
    const { parts } = this;
    parts.push(part);
    for (let size = this.sumSizes(); size > this.capacity; size = this.sumSizes()) {
      this.rate *= (TARGET_FILL * progress * this.capacity) / size;
      for (const [index, kept] of parts.entries()) parts[index] = this.resample(kept, this.rate);
    }
  }

  private sumSizes(): number {
    return this.parts.reduce((sum, part) => sum + this.getSize(part), 0);
  }
}
