function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** A set of integers below a fixed capacity. Every range includes `start` and excludes `end`. */
export class Bitset {
  private readonly words: Int32Array;

  private constructor(words: Int32Array) {
    this.words = words;
  }

  static createEmpty(capacity: number): Bitset {
    return new Bitset(new Int32Array(Math.ceil(capacity / 32)));
  }

  static createFull(capacity: number): Bitset {
    return new Bitset(new Int32Array(Math.ceil(capacity / 32)).fill(-1));
  }

  clone(): Bitset {
    return new Bitset(this.words.slice());
  }

  has(index: number): boolean {
    return (this.words[index >> 5] & (1 << index)) !== 0;
  }

  add(index: number): void {
    this.words[index >> 5] |= 1 << index;
  }

  delete(index: number): void {
    this.words[index >> 5] &= ~(1 << index);
  }

  /** Removes the members that `other`, which has the same capacity, lacks. */
  intersectWith(other: Bitset): void {
    for (let word = 0; word < this.words.length; word++) this.words[word] &= other.words[word];
  }

  /** Removes the members of `other` that are in the range, and maybe others that share a word with it. */
  subtractRange(other: Bitset, start: number, end: number): void {
    for (let word = start >> 5; word << 5 < end; word++) this.words[word] &= ~other.words[word];
  }

  /** Yields the members in the range, in ascending order. The set may change between two of them. */
  *iterate(start: number, end: number): Generator<number> {
    for (let index = this.findFirst(start, end); index < end; index = this.findFirst(index + 1, end)) yield index;
  }

  /** Returns the smallest member in the range, or `end`. */
  findFirst(start: number, end: number): number {
    const { words } = this;
    for (let word = start >> 5, mask = -1 << start; word << 5 < end; word++, mask = -1) {
      const bits = words[word] & mask;
      if (bits !== 0) return Math.min(end, (word << 5) + 31 - Math.clz32(bits & -bits));
    }
    return end;
  }

  /** Returns the largest member below `end`, or -1. */
  findLast(end: number): number {
    const { words } = this;
    for (let word = (end - 1) >> 5, mask = -1 >>> -end; word >= 0; word--, mask = -1) {
      const bits = words[word] & mask;
      if (bits !== 0) return (word << 5) + 31 - Math.clz32(bits);
    }
    return -1;
  }

  /** Returns the number of members in the range. */
  countRange(start: number, end: number): number {
    if (start >= end) return 0;
    const { words } = this;
    const lastWord = (end - 1) >> 5;
    let count = 0;
    let mask = -1 << start;
    for (let word = start >> 5; word < lastWord; word++, mask = -1) count += countBits(words[word] & mask);
    return count + countBits(words[lastWord] & mask & (-1 >>> -end));
  }
}
