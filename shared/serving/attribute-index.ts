import type { Catalog, CatalogIndex } from '../domain/catalog/catalog.ts';
import { splitCategory } from '../domain/catalog/category.ts';
import type { Entry } from '../domain/catalog/entry.ts';
import { hashText } from '../math/hash.ts';
import { type KeyedIds, type RangeComparator, RangeIndex } from '../math/range-index.ts';
import { getAttribute, getValues, toNumber, toTime } from './attribute-values.ts';

/** The interpretation of a value under which it is indexed. The key of a text is its hash. */
type KeyType = 'text' | 'number' | 'time';

/** The entries whose own value of `name` has a key in the range of `compare`, and the item `id`, if given. */
export interface Lookup {
  name: string;
  type: KeyType;
  compare: RangeComparator;
  id?: string;
}

function getTexts(entry: Entry, name: string): string[] {
  // An id needs no index, because its lookup names the item.
  if (name === 'id') return getAttribute([entry], name)?.map(String) ?? [];
  const texts = getValues([entry], name).map(String);
  return name === 'category' ? [...new Set(texts.concat(entry.categories ?? []))].flatMap(splitCategory) : texts;
}

/** The ids of the catalog's entries, by the keys of their own values of one attribute. */
class AttributeIndex implements CatalogIndex {
  readonly ranges: RangeIndex;
  private readonly name: string;
  private readonly type: KeyType;

  constructor(catalog: Catalog, name: string, type: KeyType) {
    this.name = name;
    this.type = type;
    const pairs: KeyedIds = { keys: [], ids: [] };
    for (const entry of catalog.entries()) {
      for (const key of this.computeKeys(entry)) {
        pairs.keys.push(key);
        pairs.ids.push(entry.id);
      }
    }
    this.ranges = new RangeIndex(pairs);
  }

  update(id: string, before: Entry | undefined, after: Entry | undefined): void {
    const [oldKeys, newKeys] = [before, after].map((entry) => (entry ? this.computeKeys(entry) : []));
    if (oldKeys.length === newKeys.length && oldKeys.every((key, index) => key === newKeys[index])) return;
    for (const key of oldKeys) this.ranges.delete(key, id);
    for (const key of newKeys) this.ranges.add(key, id);
  }

  private computeKeys(entry: Entry): number[] {
    const { name, type } = this;
    if (type === 'text') return getTexts(entry, name).map((text) => hashText(text));
    const keys = getValues([entry], name).map((value) => (type === 'number' ? toNumber(value) : toTime(name, value)));
    return keys.filter((key) => !Number.isNaN(key));
  }
}

/** Returns undefined for a `name` that no entry has, so that a query cannot create indexes without bound. */
function getRanges(catalog: Catalog, name: string, type: KeyType): RangeIndex | undefined {
  if (!catalog.hasAttribute(name)) return undefined;
  return catalog.getIndex(`${type}:${name}`, () => new AttributeIndex(catalog, name, type)).ranges;
}

/** Returns the lookup of the value `text`. That of a category finds every path that has its last level. */
export function createTextLookup(name: string, text: string): Lookup {
  const key = hashText(name === 'category' ? (splitCategory(text).at(-1) ?? text) : text);
  return { name, type: 'text', compare: (otherKey) => otherKey - key, ...(name === 'id' && { id: text }) };
}

/** Returns the ids that any of `lookups` finds, in groups. An id may repeat. */
export function lookUpIds(catalog: Catalog, lookups: Lookup[]): (readonly string[])[] {
  return lookups.flatMap(({ name, type, compare, id }) => [
    ...(getRanges(catalog, name, type)?.findIds(compare) ?? []),
    id === undefined ? [] : [id],
  ]);
}

/** Returns the catalog's largest numeric value of the attribute `name`, or 0 if none is positive. */
export function getMaxValue(catalog: Catalog, name: string): number {
  return Math.max(0, getRanges(catalog, name, 'number')?.getMaxFiniteKey() ?? 0);
}
