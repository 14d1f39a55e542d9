import { convertEach } from '../convert-each.ts';
import { InputError, quote } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import type { Catalog } from './catalog.ts';
import { applyChange, type CatalogChange, type Entry } from './entry.ts';
import { findOversizedField, HIDE_ORIGINS, type ItemPatch, isJsonObject } from './item.ts';

/** Whether `attributes` and `data` are replaced whole (PUT) or merged key by key (PATCH). */
export type UpdateMode = 'replace' | 'merge';

/** Why a catalog update may ignore a patch. */
export const SKIP_REASONS = ['deleted', 'not-in-catalog'] as const;
type SkipReason = (typeof SKIP_REASONS)[number];

/** The result of `planUpdate`. */
export interface UpdatePlan {
  /** At most one per id, holding only the fields that differ from the stored entry. */
  changes: CatalogChange[];
  /** Patches that were ignored. */
  skipped: { id: string; reason: SkipReason }[];
  /** Ids that a feed marked as available, but that an origin of higher priority keeps hidden. */
  stillHidden: string[];
}

function mergeKeys(stored: unknown, given: Record<string, unknown>): Record<string, unknown> {
  const merged = Object.entries({ ...(isJsonObject(stored) && stored), ...given });
  return Object.fromEntries(merged.filter(([key]) => given[key] !== null));
}

/** An origin may override only a hide whose origin has the same or a lower priority. */
function resolveVisibility(before: Entry | undefined, patch: ItemPatch): Pick<ItemPatch, 'hidden' | 'hiddenBy'> {
  const { hidden } = patch;
  if (hidden === undefined) return {};
  const origin = patch.hiddenBy ?? 'manual';
  if (before?.hidden) {
    // A format 1 hide has no origin: any origin may claim it, and showing it takes an explicit value.
    const storedOrigin = before.hiddenBy ?? (hidden ? 'absence' : 'feed');
    if (HIDE_ORIGINS.indexOf(origin) < HIDE_ORIGINS.indexOf(storedOrigin)) return {};
  } else if (!hidden && origin === 'absence') return {};
  return { hidden, hiddenBy: hidden ? origin : null };
}

function isManualVisibilityPatch({ id: _, hidden, hiddenBy, ...rest }: ItemPatch): boolean {
  const isManual = (hiddenBy ?? 'manual') === 'manual';
  return hidden !== undefined && isManual && Object.values(rest).every((value) => value === undefined);
}

function resolveChange(
  before: Entry | undefined,
  patch: ItemPatch,
  mode: UpdateMode,
  createdAt: string,
): CatalogChange | SkipReason {
  const { id, hidden: _hidden, hiddenBy: _hiddenBy, ...fields } = patch;
  if (patch.deleted) return patch;
  if (before?.deleted && patch.deleted !== false && !(mode === 'replace' && patch.title)) return 'deleted';
  const change: CatalogChange = { id, ...fields, ...resolveVisibility(before, patch) };
  if ((!before || before.placeholder) && isManualVisibilityPatch(patch)) {
    if (patch.hidden) return { ...change, placeholder: true };
    return before ? { id, removed: true } : 'not-in-catalog';
  }
  if (!before || before.deleted || before.placeholder) {
    if (patch.createdAt === undefined) change.createdAt = createdAt;
    change.placeholder = null;
  }
  for (const field of mode === 'merge' ? (['attributes', 'data'] as const) : []) {
    const given = patch[field];
    if (isJsonObject(given)) Reflect.set(change, field, mergeKeys(before?.[field], given));
  }
  const field = mode === 'merge' && findOversizedField(change);
  if (!field) return change;
  const size = `over ${LIMITS.itemFieldBytes} bytes as JSON`;
  throw new InputError(`${field} of item ${quote(id)} would be ${size} once merged: remove keys with null`, field);
}

/** Returns the smallest change that turns `before` into `after`, or undefined if they are equal. */
function diffEntries(id: string, before: Entry | undefined, after: Entry | undefined): CatalogChange | undefined {
  if (!after) return before && { id, removed: true };
  if (!before) return after;
  const changedFields = (Object.keys({ ...before, ...after }) as (keyof Entry)[]).filter(
    (field) => JSON.stringify(before[field]) !== JSON.stringify(after[field]),
  );
  if (changedFields.length === 0) return undefined;
  if (before.deleted || after.deleted) return { parent: null, ...after };
  return { id, ...Object.fromEntries(changedFields.map((field) => [field, after[field] ?? null])) };
}

/** Resolves `patches`, in order, against `catalog`, which is not modified. `now` is the default `createdAt`. */
export function planUpdate(catalog: Catalog, patches: ItemPatch[], mode: UpdateMode, now: number): UpdatePlan {
  const createdAt = new Date(now).toISOString();
  const plan: UpdatePlan = { changes: [], skipped: [], stillHidden: [] };
  const updatedEntries = new Map<string, Entry | undefined>();
  convertEach(patches, 'items', (patch) => {
    const { id } = patch;
    const before = updatedEntries.has(id) ? updatedEntries.get(id) : catalog.getEntry(id);
    const change = resolveChange(before, patch, mode, createdAt);
    if (typeof change === 'string') {
      plan.skipped.push({ id, reason: change });
      return;
    }
    const after = applyChange(before, change);
    updatedEntries.set(id, after);
    if (patch.hidden === false && after?.hidden) plan.stillHidden.push(id);
  });
  for (const [id, after] of updatedEntries) {
    const change = diffEntries(id, catalog.getEntry(id), after);
    if (change) plan.changes.push(change);
  }
  return plan;
}
