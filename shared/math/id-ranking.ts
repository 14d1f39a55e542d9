/** As many decimal digits as fit in a key. */
const MAX_UNITS_PER_KEY = 9;

/**
 * Packs code units into an order-preserving 32-bit key: each is a digit from 1 up, and digit 0 marks the end of the id.
 */
interface KeyEncoding {
  /** The code unit that digit 0 would be. */
  zero: number;
  base: number;
  unitsPerKey: number;
}

function encodeKey(id: string, depth: number, { zero, base, unitsPerKey }: KeyEncoding): number {
  let key = 0;
  for (let index = depth; index < depth + unitsPerKey; index++) {
    key = (Math.imul(key, base) + (index < id.length ? id.charCodeAt(index) - zero : 0)) | 0;
  }
  return key;
}

/** The result of `rankIds`. */
export interface IdRanking {
  /** Each id once, in `compareIds` order. */
  sorted: string[];
  /** For each input id, its index in `sorted`. */
  ranks: Int32Array;
}

/** Most-significant-digit radix sort on packed keys, which is several times as fast as a string comparison sort. */
class IdSorter implements IdRanking {
  readonly sorted: string[] = [];
  readonly ranks: Int32Array;
  private readonly entries: BigUint64Array;
  /** Each entry's position in `ids`, then its key. */
  private readonly words: Int32Array;
  private readonly ids: readonly string[];

  constructor(ids: readonly string[]) {
    this.ids = ids;
    this.ranks = new Int32Array(ids.length);
    this.entries = new BigUint64Array(ids.length);
    this.words = new Int32Array(this.entries.buffer);
    for (let index = 0; index < ids.length; index++) this.words[2 * index] = index;
  }

  /** Sorts and ranks the entries in [`start`, `end`), whose ids share a prefix of length `depth`. */
  sortRun(start: number, end: number, depth: number): void {
    const encoding = this.chooseEncoding(start, end, depth);
    this.setKeys(start, end, depth, encoding);
    this.entries.subarray(start, end).sort();
    for (let index = start; index < end;) index = this.rankEqualKeys(index, end, depth + encoding.unitsPerKey);
  }

  private getId(index: number): string {
    return this.ids[this.words[2 * index]];
  }

  private chooseEncoding(start: number, end: number, depth: number): KeyEncoding {
    let minCode = 0xffff;
    let maxCode = 0;
    for (let index = start; index < end; index++) {
      const id = this.getId(index);
      for (let unit = Math.min(id.length, depth + MAX_UNITS_PER_KEY) - 1; unit >= depth; unit--) {
        const code = id.charCodeAt(unit);
        if (code < minCode) minCode = code;
        if (code > maxCode) maxCode = code;
      }
    }
    const base = Math.max(0, maxCode - minCode) + 2;
    return { zero: minCode - 1, base, unitsPerKey: Math.min(MAX_UNITS_PER_KEY, Math.floor(32 / Math.log2(base))) };
  }

  private setKeys(start: number, end: number, depth: number, encoding: KeyEncoding): void {
    for (let index = start; index < end; index++)
      this.words[2 * index + 1] = encodeKey(this.getId(index), depth, encoding);
  }

  /** Ranks the run of entries that have the same key as `start`. Returns the end of the run. */
  private rankEqualKeys(start: number, limit: number, depth: number): number {
    const { words } = this;
    let end = start + 1;
    while (end < limit && words[2 * end + 1] === words[2 * start + 1]) end++;
    if (end > start + 1 && this.getId(start).length >= depth) this.sortRun(start, end, depth);
    else {
      const rank = this.sorted.push(this.getId(start)) - 1;
      for (let index = start; index < end; index++) this.ranks[words[2 * index]] = rank;
    }
    return end;
  }
}

/** Sorts and deduplicates `ids`, and returns the rank of each. */
export function rankIds(ids: readonly string[]): IdRanking {
  const sorter = new IdSorter(ids);
  sorter.sortRun(0, ids.length, 0);
  return sorter;
}
