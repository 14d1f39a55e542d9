import type { NeighborList } from '../math/neighbor-list.ts';

/** The name of a list that an algorithm stores in each item's or user's row, such as `similar`. */
export type ListKind = string;

/** An item's lists by kind. A list with no neighbors and no `extra` is absent. */
export type ItemRow = Partial<Record<ListKind, NeighborList>>;
