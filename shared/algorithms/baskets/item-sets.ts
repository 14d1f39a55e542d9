import { InputError } from '../../domain/errors.ts';
import { type CsrMatrix, computeKeyOffsets } from '../../math/csr-matrix.ts';

const MAX_ITEM_SETS = 5_000_000;

/** A prefix tree of item sets. Set 0 is empty, and each child adds one item that is lower than all of its parent's. */
export class ItemSets {
  readonly item: number[] = [-1];
  readonly count: number[] = [0];
  /** A set's children are contiguous, and sorted by item. */
  readonly firstChild: number[] = [0];
  readonly endOfChildren: number[] = [0];

  add(parent: number, item: number, count: number): void {
    if (this.firstChild[parent] === 0) this.firstChild[parent] = this.item.length;
    this.endOfChildren[parent] = this.item.push(item);
    this.count.push(count);
    this.firstChild.push(0);
    this.endOfChildren.push(0);
  }

  /** Returns the child of `parent` that adds `item`, which must exist. */
  findChild(parent: number, item: number): number {
    let low = this.firstChild[parent];
    let high = this.endOfChildren[parent] - 1;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.item[middle] < item) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/**
 * A projected (conditional) database: the baskets that contain one item set, restricted to the items that can extend
 * it, with equal baskets merged.
 */
class Projection {
  basketCount = 0;
  entryCount = 0;
  rowOffsets = new Int32Array(1);
  weight = new Int32Array();
  /** For each entry: its item, as an index among the set's children, and its basket. */
  item = new Int32Array();
  basket = new Int32Array();
  private slots = new Int32Array();
  private shift = 0;

  clear(basketCount: number, entryCount: number): void {
    const bits = 33 - Math.clz32(basketCount);
    if (basketCount > this.weight.length) {
      this.rowOffsets = new Int32Array(basketCount + 1);
      this.weight = new Int32Array(basketCount);
      this.slots = new Int32Array(2 ** bits);
    }
    if (entryCount > this.item.length) {
      this.item = new Int32Array(entryCount);
      this.basket = new Int32Array(entryCount);
    }
    this.slots.fill(-1, 0, 2 ** bits);
    this.shift = 32 - bits;
    this.basketCount = 0;
    this.entryCount = 0;
  }

  /**
   * Adds the basket from `source[start]` up to `source[to]`, with items mapped by `childIndexByItem`; -1 omits an item.
   */
  add(source: Int32Array, start: number, to: number, childIndexByItem: Int32Array, weight: number): void {
    const { item, slots, entryCount } = this;
    let end = entryCount;
    let hash = 0;
    for (let entry = start; entry < to; entry++) {
      const childIndex = childIndexByItem[source[entry]];
      if (childIndex < 0) continue;
      item[end++] = childIndex;
      hash = Math.imul(hash + childIndex + 1, 0x9e3779b1);
    }
    // A single item has already been counted, and cannot extend the set further.
    if (end - entryCount < 2) return;
    let slot = hash >>> this.shift;
    while (slots[slot] >= 0 && !this.equalsBasket(slots[slot], end)) slot = (slot + 1) & (-1 >>> this.shift);
    if (slots[slot] >= 0) {
      this.weight[slots[slot]] += weight;
      return;
    }
    slots[slot] = this.basketCount;
    this.weight[this.basketCount] = weight;
    for (let entry = entryCount; entry < end; entry++) this.basket[entry] = this.basketCount;
    this.rowOffsets[++this.basketCount] = end;
    this.entryCount = end;
  }

  /** Whether the entries being added, which stop at `end`, equal the earlier `basket`. */
  private equalsBasket(basket: number, end: number): boolean {
    const { item, entryCount, rowOffsets } = this;
    if (rowOffsets[basket + 1] - rowOffsets[basket] !== end - entryCount) return false;
    for (let entry = entryCount; entry < end; entry++)
      if (item[entry] !== item[rowOffsets[basket] + entry - entryCount]) return false;
    return true;
  }
}

/**
 * Finds every set of up to `maxSize` items that is in at least `minCount` baskets. This is depth-first pattern growth
 * as in FP-growth (Han, Pei and Yin, 2000), on arrays, with the occurrence deliver and database reduction of LCM (Uno,
 * Kiyomi and Arimura, 2004). Every item must itself be frequent. It is fastest with items in descending order of
 * frequency.
 */
export function mineFrequentItemSets(baskets: CsrMatrix, minCount: number, maxSize: number): ItemSets {
  const sets = new ItemSets();
  const projections: Projection[] = [];
  const counts = new Int32Array(baskets.columnCount);
  const siblings = new Int32Array(baskets.columnCount);
  const childIndexByItem = new Int32Array(baskets.columnCount);

  function throwTooManyItemSets(): never {
    const advice = 'raise the support, or set a maximum size';
    throw new InputError(`Over ${MAX_ITEM_SETS.toLocaleString('en-US')} item sets are frequent: ${advice}`, 'support');
  }

  /**
   * Adds a child to set `first + childIndex` for each frequent one of the counted `siblings`. Returns the child count.
   */
  function addChildren(first: number, childIndex: number, siblingCount: number): number {
    let frequentCount = 0;
    for (let index = 0; index < siblingCount; index++) {
      const sibling = siblings[index];
      childIndexByItem[sibling] = -1;
      if (counts[sibling] >= minCount) siblings[frequentCount++] = sibling;
      else counts[sibling] = 0;
    }
    if (frequentCount > 1) siblings.subarray(0, frequentCount).sort();
    for (let index = 0; index < frequentCount; index++) {
      const sibling = siblings[index];
      childIndexByItem[sibling] = index;
      sets.add(first + childIndex, sets.item[first + sibling], counts[sibling]);
      counts[sibling] = 0;
    }
    return frequentCount;
  }

  /** Recursively extends each child of `set`. The children have `size` items. */
  function extendItemSet(set: number, size: number): void {
    // All the subsets of a frequent set are frequent.
    if (2 ** size > MAX_ITEM_SETS) throwTooManyItemSets();
    const { item, basket, rowOffsets, weight, entryCount } = projections[size - 1];
    const first = sets.firstChild[set];
    const children = sets.endOfChildren[set] - first;
    const next = computeKeyOffsets(item.subarray(0, entryCount), children);
    const entriesByItem = new Int32Array(entryCount);
    for (let entry = 0; entry < entryCount; entry++) entriesByItem[next[item[entry]]++] = entry;

    for (let childIndex = 1; childIndex < children; childIndex++) {
      const [start, to] = [next[childIndex - 1], next[childIndex]];
      let prefixEntryCount = 0;
      let siblingCount = 0;
      for (let index = start; index < to; index++) {
        const end = entriesByItem[index];
        const basketWeight = weight[basket[end]];
        for (let entry = rowOffsets[basket[end]]; entry < end; entry++) {
          if (counts[item[entry]] === 0) siblings[siblingCount++] = item[entry];
          counts[item[entry]] += basketWeight;
        }
        prefixEntryCount += end - rowOffsets[basket[end]];
      }
      const frequentCount = addChildren(first, childIndex, siblingCount);
      if (sets.item.length > MAX_ITEM_SETS) throwTooManyItemSets();
      if (frequentCount < 2 || size + 2 > maxSize) continue;
      projections[size] ??= new Projection();
      projections[size].clear(to - start, prefixEntryCount);
      for (let index = start; index < to; index++) {
        const end = entriesByItem[index];
        projections[size].add(item, rowOffsets[basket[end]], end, childIndexByItem, weight[basket[end]]);
      }
      extendItemSet(first + childIndex, size + 1);
    }
  }

  const itemOffsets = computeKeyOffsets(baskets.columnIndices, baskets.columnCount);
  for (let item = 0; item < baskets.columnCount; item++) {
    sets.add(0, item, itemOffsets[item + 1] - itemOffsets[item]);
    childIndexByItem[item] = item;
  }
  projections[0] = new Projection();
  projections[0].clear(baskets.rowCount, baskets.columnIndices.length);
  for (let row = 0; row < baskets.rowCount; row++) {
    projections[0].add(
      baskets.columnIndices,
      baskets.rowOffsets[row],
      baskets.rowOffsets[row + 1],
      childIndexByItem,
      1,
    );
  }
  extendItemSet(0, 1);
  return sets;
}
