import { compareIds } from '../math/id-index.ts';

/** The values of a result's `source`, in order of precedence. Only placements give the last three. */
export const SOURCES = [
  'history',
  'collaborative',
  'content',
  'social',
  'trending',
  'popular',
  'catalog',
  'pinned',
  'promoted',
  'exploration',
] as const;
export type Source = (typeof SOURCES)[number];

/** An item or a user with its score. */
export interface Scored {
  id: string;
  /** Comparable only within one source. */
  score: number;
}

/** The explanation of a score. */
export interface Reasons {
  /** The user's items that contributed most to this result, strongest first. */
  because?: string[];
  support?: number;
  confidence?: number;
  lift?: number;
}

/** The candidates of one source. */
export interface CandidateSet {
  source: Source;
  /** Best first. Iterated at most once, and only until the page is full. */
  candidates: Iterable<Scored>;
  /**
   * Called only for returned items. `isVisible` tells which items the explanation may name. Where one ranking mixes
   * sources, it returns the item's own.
   */
  explain?: (id: string, isVisible: (id: string) => boolean) => Reasons & { source?: Source };
}

/** Orders by descending score, then by ascending id. */
export function compareByScore(a: Scored, b: Scored): number {
  return b.score - a.score || compareIds(a.id, b.id);
}
