import type { CandidateSet, Reasons, Scored, Source } from '../algorithms/candidates.ts';
import type { ItemMetadata } from './catalog-view.ts';

/** One item of a list. */
export interface Result extends Scored, Reasons, ItemMetadata {
  source: Source;
}

/** One page of results, best first. */
export interface List {
  items: Result[];
  /** Present when there is another page. */
  cursor?: string;
  /** Present when a filter or boost names an attribute that no catalog entry has. */
  unknownAttributes?: string[];
}

/** An item that has passed the filter stage. */
export interface Candidate extends Scored, Pick<CandidateSet, 'source' | 'explain'> {
  /** The id as retrieved. A model built before an item got its parent has the variant's id, not the product's. */
  retrievedId: string;
  /** The product of the factors of the boosts that match the item. */
  boostFactor: number;
}
