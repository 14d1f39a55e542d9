import type { ItemPatch } from '../../shared/domain/catalog/item.ts';
import type { Connection, Merge } from '../../shared/domain/connections.ts';
import { InputError } from '../../shared/domain/errors.ts';
import type { Cancellation } from '../../shared/domain/events/cancellation.ts';
import type { Erasure } from '../../shared/domain/events/erasure.ts';
import type { EventRules } from '../../shared/domain/events/event.ts';
import type { EndedRun } from '../../shared/domain/placements/experiment.ts';
import type { Placement } from '../../shared/domain/placements/placement.ts';
import { type ReadOptions, readConnections, readItems, streamRecords } from '../../shared/io/index.ts';
import { FileOptionError, toRejection } from '../../shared/io/option-error.ts';
import type { Records } from '../../shared/io/readers/records.ts';
import { RepeatFinder } from './repeats.ts';

/** The paths of the files of one import. */
export interface ImportFiles {
  events?: string;
  items?: string;
  connections?: string;
}

/** The validated content of the files of an import. Events and impressions are counted, and not kept in memory. */
export interface ImportPlan {
  /** Of the events file. */
  rows: number;
  /** Rows of the events file that are bad, cancelled or ignored. */
  leftOut: number;
  events: number;
  impressions: number;
  /** Whether the event at an index in the file is the same as a later one. */
  isRepeat: (index: number) => boolean;
  items: ItemPatch[];
  connections: Connection[];
  /** In time order. */
  merges: Merge[];
  erasures: Erasure[];
  placements: Placement[];
  endedRuns: EndedRun[];
  cancellations: Cancellation[];
}

/** A command on a file chooses a scale that holds it, but a service has the one that it was started with. */
function throwWithScaleHint(error: unknown): never {
  if (!(error instanceof InputError && error.field === 'rating' && error.message.includes('ratingScale'))) throw error;
  const { problem, remedies } = toRejection(error);
  throw new FileOptionError(
    `${problem}. If the rating is right, give the service a wider ratingScale setting`,
    remedies.filter(({ option }) => option !== 'skipBadRows'),
    {
      field: error.field,
      hint: 'For "alsoliked dev", that is a flag such as --rating-scale 0,10',
    },
  );
}

/** Validates every row of `files`, and returns their content without storing anything. */
export function planImport(files: ImportFiles, rules: EventRules, options: ReadOptions): Promise<ImportPlan> {
  return readPlan(files, rules, options).catch(throwWithScaleHint);
}

function deduplicate<Entry>(entries: Entry[]): Entry[] {
  return [...new Map(entries.map((entry) => [JSON.stringify(entry), entry])).values()];
}

/** Sorts `merges` by time, and drops each that repeats the previous merge of its id. */
function compactMerges(merges: Merge[]): Merge[] {
  const accounts = new Map<string, string>();
  return merges
    .toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0))
    .filter(({ from, into }) => accounts.get(from) !== into && accounts.set(from, into));
}

async function readPlan(files: ImportFiles, rules: EventRules, options: ReadOptions): Promise<ImportPlan> {
  const counts = { rows: 0, leftOut: 0, events: 0, impressions: 0 };
  const parts: Omit<Records, 'events' | 'impressions' | 'rows'>[] = [];
  const repeats = new RepeatFinder();
  for await (const { events, impressions, rows, ...part } of files.events === undefined
    ? []
    : streamRecords(files.events, rules, options)) {
    counts.rows += rows;
    counts.events += events.length;
    counts.impressions += impressions.length;
    counts.leftOut += part.leftOutRows;
    for (const event of events) repeats.add(event);
    parts.push(part);
  }
  const items = files.items === undefined ? [] : await readItems(files.items, options);
  const connections = files.connections === undefined ? [] : await readConnections(files.connections, options);
  return {
    ...counts,
    isRepeat: repeats.finish(),
    items: parts.flatMap((part) => part.items).concat(items),
    connections: deduplicate(
      parts
        .flatMap((part) => part.connections)
        .concat(connections)
        .filter(({ user, friend }) => user !== friend),
    ),
    merges: compactMerges(parts.flatMap((part) => part.merges)),
    erasures: parts.flatMap((part) => part.erasures),
    placements: parts.flatMap((part) => part.placements),
    endedRuns: parts.flatMap((part) => part.endedRuns),
    cancellations: deduplicate(parts.flatMap((part) => part.cancellations)),
  };
}
