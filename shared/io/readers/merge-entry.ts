import { type ItemPatch, isJsonObject, itemSchema, toItemPatch } from '../../domain/catalog/item.ts';
import { validate } from '../../domain/validate.ts';
import type { JsonRecord } from '../formats/json.ts';

/** A path implies its ancestors, which some platforms list as well. */
function omitAncestors(paths: unknown[]): unknown[] {
  const ancestors = new Set(
    paths.flatMap((path) => Array.from(String(path).matchAll(/ > /g), ({ index }) => String(path).slice(0, index))),
  );
  return paths.filter((path) => !ancestors.has(String(path)));
}

/** Applies a row's entry to the item so far: categories add up, objects merge by key, and other fields are replaced. */
export function mergeEntry(previous: ItemPatch | undefined, entry: JsonRecord): ItemPatch {
  const before: JsonRecord = previous ?? {};
  const changes = Object.entries(entry).filter(([field, value]) => value !== undefined && value !== before[field]);
  if (previous && changes.length === 0) return previous;
  const merged = { ...before };
  for (const [field, value] of changes) {
    const old = before[field];
    if (field === 'categories') merged[field] = omitAncestors([old ?? [], value].flat());
    else merged[field] = isJsonObject(old) && isJsonObject(value) ? { ...old, ...value } : value;
  }
  return toItemPatch(validate(itemSchema, merged, 'item'));
}
