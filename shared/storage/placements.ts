import { randomUUID } from 'node:crypto';
import { InputError } from '../domain/errors.ts';
import type { ExperimentRun } from '../domain/placements/experiment.ts';
import type { Placement } from '../domain/placements/placement.ts';
import { type Codec, createArrayCodec, createRecordCodec } from '../domain/record-codec.ts';
import { DamagedDataError, UnavailableError } from './errors.ts';
import { CHUNK_BYTES, packJson, unpackJson } from './packing.ts';
import { backOff, type Key, type Table } from './table.ts';

/** All placements. They share one row, so that a request for several is atomic and a refresh is one read. */
export interface PlacementSet {
  /** The last allocated revision. It is shared, so a deleted and recreated placement never repeats a revision. */
  lastRevision: number;
  placements: ReadonlyMap<string, Placement>;
  /** Oldest first. */
  experimentRuns: ExperimentRun[];
}

interface PlacementRow extends Key {
  d: Uint8Array;
  /** A unique id of the last write, for compare-and-swap. */
  stamp: string;
}

const ROW_KEY = { pk: 'placements', sk: 'all' };
const MAX_ATTEMPTS = 10;

/** A placement is stored as the API's JSON, whose field names are fixed. */
const PLACEMENTS_CODEC: Codec<ReadonlyMap<string, Placement>> = {
  encode: (placements) => [...placements.values()],
  decode: (stored) => new Map((stored as Placement[]).map((placement) => [placement.id, placement])),
};
const RUN_CODEC = createRecordCodec<ExperimentRun>({
  experiment: 'experiment',
  run: 'run',
  placement: 'placement',
  variants: [
    'variants',
    createArrayCodec(createRecordCodec<ExperimentRun['variants'][number]>({ id: 'id', weight: 'weight' })),
  ],
  startedAt: 'startedAt',
  endedAt: 'endedAt',
});
const SET_CODEC = createRecordCodec<PlacementSet>({
  lastRevision: 'lastRevision',
  placements: ['placements', PLACEMENTS_CODEC],
  experimentRuns: ['experimentRuns', createArrayCodec(RUN_CODEC)],
});

function decodeRow(row: PlacementRow | undefined): PlacementSet {
  if (!row) return { lastRevision: 0, placements: new Map(), experimentRuns: [] };
  try {
    return SET_CODEC.decode(unpackJson(row.d));
  } catch (error) {
    const cause = (error as Error).message;
    throw new DamagedDataError(
      `The placements row is corrupt or in an unknown format (${cause}): restore the Catalog table`,
    );
  }
}

/** Reads and writes the placements row of the Catalog table. */
export class PlacementStore {
  private readonly table: Table<PlacementRow>;

  constructor(table: Table<PlacementRow>) {
    this.table = table;
  }

  async read(): Promise<PlacementSet> {
    return decodeRow(await this.table.get(ROW_KEY));
  }

  /** Applies a pure change by compare-and-swap. A change that returns its argument writes nothing. */
  async update(change: (set: PlacementSet) => PlacementSet): Promise<{ before: PlacementSet; after: PlacementSet }> {
    let row = await this.table.get(ROW_KEY);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const before = decodeRow(row);
      const after = change(before);
      if (after === before) return { before, after };
      const d = packJson(SET_CODEC.encode(after));
      if (d.length > CHUNK_BYTES) {
        throw new InputError(`placements would exceed ${CHUNK_BYTES} bytes, compressed: delete some`, 'placements');
      }
      const stamp = randomUUID();
      const condition = row
        ? { ConditionExpression: 'stamp = :stamp', ExpressionAttributeValues: { ':stamp': row.stamp } }
        : { ConditionExpression: 'attribute_not_exists(stamp)' };
      if (await this.table.put({ ...ROW_KEY, d, stamp }, condition)) return { before, after };
      await backOff(attempt);
      row = await this.table.get(ROW_KEY);
      // A write whose response was lost has been retried, and fails its own condition.
      if (row?.stamp === stamp) return { before, after };
    }
    throw new UnavailableError(`The placements update conflicted with concurrent writes in ${MAX_ATTEMPTS} attempts`);
  }
}
