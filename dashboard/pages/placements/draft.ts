import { useState } from 'preact/hooks';
import { isJsonObject } from '../../../shared/domain/catalog/item.ts';
import type { Placement } from '../../../shared/domain/placements/placement.ts';
import { BASE_URL } from '../../api.ts';
import { isEqual, listChanges } from './definition.ts';

/** Unsaved edits. `base` is the stored revision that they started from. */
export interface Draft {
  base: Placement;
  edited: Placement;
}

function getStorageKey(id: string): string {
  return `${BASE_URL} placement ${id}`;
}

export function readDraft(id: string): Draft | undefined {
  return JSON.parse(sessionStorage.getItem(getStorageKey(id)) ?? 'null') ?? undefined;
}

/** Keeps the draft of the placement `id` in session storage, so that it survives navigation and a reload. */
export function useDraft(id: string): [Draft | undefined, (draft?: Draft) => void] {
  const [draft, setDraft] = useState(() => readDraft(id));
  const storeDraft = (next?: Draft): void => {
    const hasChanges = next && listChanges(next.base, next.edited).length > 0;
    if (hasChanges) sessionStorage.setItem(getStorageKey(id), JSON.stringify(next));
    else sessionStorage.removeItem(getStorageKey(id));
    setDraft(hasChanges ? next : undefined);
  };
  return [draft, storeDraft];
}

/** Objects merge by key and arrays as sets. `local` wins a conflict on a scalar, and on `experiment` as a whole. */
function mergeValues(base: unknown, local: unknown, remote: unknown, key = ''): unknown {
  if (isEqual(base, local)) return remote;
  if (isEqual(base, remote) || key === 'experiment') return local;
  if (Array.isArray(local) && Array.isArray(remote)) {
    const hasEntry = (entries: unknown, entry: unknown): boolean =>
      Array.isArray(entries) && entries.some((other) => isEqual(other, entry));
    return [
      ...remote.filter((entry) => hasEntry(local, entry) || !hasEntry(base, entry)),
      ...local.filter((entry) => !hasEntry(remote, entry) && !hasEntry(base, entry)),
    ];
  }
  if (!isJsonObject(local) || !isJsonObject(remote)) return local;
  const names = Object.keys({ ...local, ...remote });
  return Object.fromEntries(
    names.map((name) => [name, mergeValues(Object(base)[name], local[name], remote[name], name)]),
  );
}

/** Applies the draft's edits to `latest` by a three-way merge. */
export function rebaseDraft({ base, edited }: Draft, latest: Placement): Draft {
  return { base: latest, edited: mergeValues(base, edited, latest) as Placement };
}
