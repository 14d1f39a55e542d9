import type { ListKind } from './model-rows.ts';

/**
 * The number that identifies each kind of list in stored rows. Never change or reuse one. It is apart from the
 * registry, so that reading a row needs no algorithm's code. `ranking` is a popularity or trending ranking.
 */
export const LIST_TAGS: Readonly<Record<ListKind, number>> = {
  similar: 0,
  rank: 1,
  together: 2,
  content: 3,
  predict: 4,
  slope: 5,
  peers: 6,
  rated: 7,
  ranking: 8,
  edges: 9,
};

/** Throws if `kind` is not in `LIST_TAGS`. */
export function getListTag(kind: ListKind): number {
  if (!Object.hasOwn(LIST_TAGS, kind)) throw new Error(`The list kind "${kind}" has no storage tag`);
  return LIST_TAGS[kind];
}
