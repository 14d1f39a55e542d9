import { randomUUID } from 'node:crypto';
import type { ModelMetadata } from '../algorithms/serving-context.ts';
import type { TrainingSettings } from '../domain/training-settings.ts';
import { CONTROL_CODEC } from './control-codec.ts';
import { DamagedDataError, UnavailableError } from './errors.ts';
import { packJson, unpackJson } from './packing.ts';
import { backOff } from './retry.ts';
import type { Key, Table } from './table.ts';

/** A row of the Similarities table. docs/storage.md describes the format. */
export interface ModelRow extends Key {
  /** The model's version; on the control row, the last allocated version. */
  v: number;
  d: Uint8Array;
  /** The number of rows that the data spans, if more than one. */
  chunks?: number;
  /** On the control row: a unique id of its last write, for compare-and-swap. */
  stamp?: string;
}

/** The location of one model's rows. */
export interface ModelLocation {
  version: number;
  slot: number;
}

export interface PublishedModel extends ModelLocation {
  /** When its scan began. */
  startedAt: number;
  /** A hash of the inputs of its item and user rows. */
  fingerprint: string;
  /** A hash of the code that trained it. Absent in format 1. */
  codeHash?: string;
  /** Absent in format 1. */
  settings?: TrainingSettings;
  /** The run that measured `metadata.tuning`, which later models reuse. Absent in format 1. */
  tunedBy?: Pick<Run, 'version' | 'startedAt'>;
  /** Whether it has the rows of the learned ranker. */
  hasRanker?: boolean;
  metadata: ModelMetadata;
}

export interface Progress {
  step: string;
  done?: number;
  total?: number;
}

/** One attempt at a rebuild. */
export interface Run extends ModelLocation {
  requested: boolean;
  startedAt: number;
}

export interface Lease extends Run {
  /** The id of the invocation, which Lambda gives to its retries too. */
  holder: string;
  expiresAt: number;
  progress?: Progress;
  /** Why a step last failed. A Map state reports only that too many of its children did. */
  stepError?: string;
}

/** The rows that one run scanned, which are in the work bucket. */
export interface SnapshotManifest extends Pick<Run, 'version' | 'startedAt'> {
  /** A hash of the code, the settings and the table's name. */
  fingerprint: string;
  segmentCount: number;
  /** When the table itself was last scanned. */
  fullScanAt: number;
}

/** What refreshes have added to one model. A serving process reads a document again when its time changes. */
export interface RefreshState {
  /** The model's version. */
  version: number;
  popularityAt?: number;
  contentAt?: number;
  /** The catalog's last change that the content neighbors reflect. */
  catalogSequence?: number;
}

/** The pointer and the lease share a row, so that publishing can depend on the lease without a transaction. */
export interface Control {
  lastVersion: number;
  live?: PublishedModel;
  previous?: PublishedModel;
  /** Set by a rollback: scheduled rebuilds are skipped. */
  pinned?: boolean;
  lease?: Lease;
  /** Set while a requested rebuild has yet to start. */
  requestedAt?: number;
  /** When a rebuild last found the live model to be up to date, or published it. */
  checkedAt?: number;
  lastError?: string;
  snapshot?: SnapshotManifest;
  refresh?: RefreshState;
}

export const SLOTS = [0, 1, 2];
export const CONTROL_KEY = { pk: 'control' };
const MAX_ATTEMPTS = 10;

export function createDamagedModelError(cause: unknown): DamagedDataError {
  const reason = cause instanceof Error ? cause.message : cause;
  return new DamagedDataError(
    `A model row is corrupt or in an unknown format (${reason}): request a rebuild to replace it`,
  );
}

export function decodeControl(row: ModelRow | undefined): Control {
  try {
    return row ? CONTROL_CODEC.decode(unpackJson(row.d)) : { lastVersion: 0 };
  } catch (error) {
    throw createDamagedModelError(error);
  }
}

/** A damaged control row loses the model pointer but keeps the version counter, so a rebuild can still run. */
function recoverControl(row: ModelRow | undefined): Control {
  try {
    return decodeControl(row);
  } catch (error) {
    return { lastVersion: row?.v ?? 0, lastError: (error as Error).message };
  }
}

function isSameRow(first: ModelRow | undefined, second: ModelRow | undefined): boolean {
  return first && second ? Buffer.compare(first.d, second.d) === 0 : first === second;
}

export class ControlStore {
  private lastPolled?: { row: ModelRow | undefined; control: Control };
  private readonly table: Table<ModelRow>;

  constructor(table: Table<ModelRow>) {
    this.table = table;
  }

  async read(): Promise<Control> {
    return decodeControl(await this.table.get(CONTROL_KEY));
  }

  /**
   * Returns the last result again if an eventually consistent read, at half the cost, finds the same row. A different
   * row may be an older one, so it is read again consistently, as it is if `isConsistent` is true.
   */
  async poll(isConsistent: boolean): Promise<Control> {
    const { lastPolled } = this;
    if (!isConsistent && lastPolled && isSameRow(lastPolled.row, await this.table.get(CONTROL_KEY, false))) {
      return lastPolled.control;
    }
    const row = await this.table.get(CONTROL_KEY);
    this.lastPolled = { row, control: decodeControl(row) };
    return this.lastPolled.control;
  }

  async readOrRecover(): Promise<Control> {
    return recoverControl(await this.table.get(CONTROL_KEY));
  }

  /** Applies a pure change by compare-and-swap. A change that returns its argument writes nothing. */
  async update(change: (control: Control) => Control): Promise<{ before: Control; after: Control }> {
    let row = await this.table.get(CONTROL_KEY);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const before = recoverControl(row);
      const after = change(before);
      if (after === before) return { before, after };
      const stamp = randomUUID();
      const condition = row?.stamp
        ? { ConditionExpression: 'stamp = :stamp', ExpressionAttributeValues: { ':stamp': row.stamp } }
        : { ConditionExpression: 'attribute_not_exists(stamp)' };
      const d = packJson(CONTROL_CODEC.encode(after));
      if (await this.table.put({ ...CONTROL_KEY, v: after.lastVersion, d, stamp }, condition)) return { before, after };
      await backOff(attempt);
      row = await this.table.get(CONTROL_KEY);
      // A write whose response was lost has been retried, and fails its own condition.
      if (row?.stamp === stamp) return { before, after };
    }
    throw new UnavailableError(`The control row update conflicted with concurrent writes in ${MAX_ATTEMPTS} attempts`);
  }
}
