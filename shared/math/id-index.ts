import { hashInteger, hashText } from './hash.ts';

/** Compares ids by UTF-16 code unit, as the default `sort()` does. Every tie in a ranking is broken by this order. */
export function compareIds(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Random per process, to prevent hash flooding. No result depends on it. */
const SEED = Math.floor(Math.random() * 2 ** 31);

/** Returns a short decimal id's own value, which needs no string comparison, or else a negative hash of `id`. */
function computeKey(id: string): number {
  if (id.length <= 9 && (id.length === 1 || id.charCodeAt(0) > 48)) {
    let value = 0;
    let index = 0;
    for (; index < id.length; index++) {
      const digit = id.charCodeAt(index) - 48;
      if (digit < 0 || digit > 9) break;
      value = value * 10 + digit;
    }
    if (index === id.length) return value;
  }
  return hashText(id, SEED) | 0x80000000;
}

/**
 * Assigns indices to ids in insertion order. This hash table (open addressing, linear probing) has fewer cache misses
 * than a Map on large inputs.
 */
export class IdIndex {
  readonly ids: string[] = [];
  /** Each slot is two integers: the key, and the id's index plus 1 (0 for an empty slot). */
  private slots = new Int32Array(16);

  constructor(ids: Iterable<string> = []) {
    for (const id of ids) this.add(id);
  }

  /** Returns the index of `id`, after inserting it if it is new. */
  add(id: string): number {
    const key = computeKey(id);
    const slot = this.findSlot(key, id);
    if (this.slots[slot + 1] > 0) return this.slots[slot + 1] - 1;
    // V8 keeps a long substring as a view of its parent: a copy lets a file's chunks be freed.
    const count = this.ids.push(id.length < 13 ? id : [id[0], id.slice(1)].join(''));
    this.slots[slot] = key;
    this.slots[slot + 1] = count;
    if (count * 3 > this.slots.length) this.grow();
    return count - 1;
  }

  /** Returns the index of `id`, or -1. */
  indexOf(id: string): number {
    return this.slots[this.findSlot(computeKey(id), id) + 1] - 1;
  }

  /** Returns the slot that holds `id`, or else the empty slot where it would be inserted. */
  private findSlot(key: number, id: string | undefined): number {
    const { slots, ids } = this;
    const mask = slots.length - 2;
    let slot = hashInteger(key ^ SEED) & mask;
    while (slots[slot + 1] > 0 && !(slots[slot] === key && (key >= 0 || ids[slots[slot + 1] - 1] === id))) {
      slot = (slot + 2) & mask;
    }
    return slot;
  }

  private grow(): void {
    const oldSlots = this.slots;
    this.slots = new Int32Array(oldSlots.length * 2);
    for (let oldSlot = 0; oldSlot < oldSlots.length; oldSlot += 2) {
      if (oldSlots[oldSlot + 1] === 0) continue;
      const slot = this.findSlot(oldSlots[oldSlot], undefined);
      this.slots[slot] = oldSlots[oldSlot];
      this.slots[slot + 1] = oldSlots[oldSlot + 1];
    }
  }
}

/** Binary search in `ids`, which are in `compareIds` order. Returns the index of `id`, or -1. */
export function findSortedIndex(ids: readonly string[], id: string): number {
  let low = 0;
  let high = ids.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ids[middle] < id) low = middle + 1;
    else high = middle;
  }
  return ids[low] === id ? low : -1;
}
