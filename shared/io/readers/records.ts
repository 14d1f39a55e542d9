import type { ItemPatch } from '../../domain/catalog/item.ts';
import type { Connection, Merge } from '../../domain/connections.ts';
import type { Cancellation } from '../../domain/events/cancellation.ts';
import type { Erasure } from '../../domain/events/erasure.ts';
import type { Event } from '../../domain/events/event.ts';
import type { Impression } from '../../domain/events/impression.ts';
import type { EndedRun } from '../../domain/placements/experiment.ts';
import type { Placement } from '../../domain/placements/placement.ts';

/** The kinds of record in an export, in the order of a JSON export. */
export const RECORD_KINDS = [
  'events',
  'items',
  'connections',
  'merges',
  'erasures',
  'impressions',
  'placements',
  'endedRuns',
] as const;
/** One of `RECORD_KINDS`. */
export type Kind = (typeof RECORD_KINDS)[number];

/** Part of a file's content.  */
export interface Records {
  events: Event[];
  items: ItemPatch[];
  connections: Connection[];
  merges: Merge[];
  erasures: Erasure[];
  impressions: Impression[];
  placements: Placement[];
  endedRuns: EndedRun[];
  cancellations: Cancellation[];
  /** The rows of the file that these came from, with those left out. */
  rows: number;
  /** How many of `rows` were bad, cancelled or ignored. */
  leftOutRows: number;
}

/** Creates an empty batch for a reader to append to. */
export function createEmptyRecords(): Records {
  return {
    events: [],
    items: [],
    connections: [],
    merges: [],
    erasures: [],
    impressions: [],
    placements: [],
    endedRuns: [],
    cancellations: [],
    rows: 0,
    leftOutRows: 0,
  };
}
