import pMap from 'p-map';
import type { Catalog } from '../../domain/catalog/catalog.ts';
import { type ActivityRecord, getRecordsBefore, type RemovedRow } from '../../storage/activity-rows.ts';
import { SETTLE_MS } from '../../storage/change-feed.ts';
import { CONCURRENCY } from '../../storage/table.ts';
import type { Runtime } from '../runtime.ts';

/** Bound the memory of one refresh. A larger import is left to the next rebuild. */
const MAX_PARTITIONS = 200_000;
const MAX_REMOVED_ROWS = 100_000;
/** So is a user with more rows, usually a crawler, whose partition every refresh would otherwise read. */
const MAX_PARTITION_ROWS = 10_000;

/** Totals that a refresh brings up to date, by the difference that each changed user makes to them. */
export interface DeltaTracker {
  /** The stored totals include the changes before this time. */
  cursorTime: number;
  /** Called once, if anything has changed. */
  start(catalog: Catalog): DeltaAccumulator;
}

export interface DeltaAccumulator {
  /** Takes all the records of one user, or of one guest's order: as of `cursorTime`, and as of the refresh. */
  addPartition(before: ActivityRecord[], after: ActivityRecord[]): void;
  /** Stores the totals. */
  finish(): Promise<void>;
}

interface ChangedPartition {
  lastChangeTime: number;
  removedRows: RemovedRow[];
}

async function readChangedPartitions(
  { changeFeed }: Runtime,
  startTime: number,
): Promise<{ partitions: Map<string, ChangedPartition>; isComplete: boolean }> {
  const partitions = new Map<string, ChangedPartition>();
  let removedRowCount = 0;
  for await (const { time, partitions: keys, removedRows } of changeFeed.readChanges(startTime)) {
    for (const pk of keys) {
      const partition = partitions.getOrInsertComputed(pk, () => ({ lastChangeTime: time, removedRows: [] }));
      partition.lastChangeTime = Math.max(partition.lastChangeTime, time);
    }
    for (const row of removedRows) partitions.get(row.pk)?.removedRows.push({ row, removedAt: time });
    removedRowCount += removedRows.length;
    if (partitions.size > MAX_PARTITIONS || removedRowCount > MAX_REMOVED_ROWS)
      return { partitions, isComplete: false };
  }
  return { partitions, isComplete: true };
}

/**
 * Brings `trackers` up to `endTime`, reading only the partitions that the change feed names. Those that are not read
 * by `readDeadline` are left to the next rebuild, so that a backlog cannot stop every later refresh.
 */
export async function applyChanges(
  runtime: Runtime,
  trackers: DeltaTracker[],
  { endTime, readDeadline }: { endTime: number; readDeadline: number },
): Promise<void> {
  if (trackers.length === 0) return;
  const startTime = Math.min(...trackers.map(({ cursorTime }) => cursorTime));
  const { partitions, isComplete } = await readChangedPartitions(runtime, startTime);
  if (partitions.size === 0) return;
  const catalog = await runtime.catalog.read();
  const accumulators = trackers.map((tracker) => tracker.start(catalog));
  let readCount = 0;
  async function readPartition([pk, { lastChangeTime, removedRows }]: [string, ChangedPartition]): Promise<void> {
    if (Date.now() > readDeadline) return;
    const rows = await runtime.eventScanner.readPartition(pk, MAX_PARTITION_ROWS, lastChangeTime > endTime - SETTLE_MS);
    readCount++;
    if (!rows) return;
    const after = getRecordsBefore(endTime, rows, removedRows);
    for (const [index, { cursorTime }] of trackers.entries()) {
      if (lastChangeTime >= cursorTime)
        accumulators[index].addPartition(getRecordsBefore(cursorTime, rows, removedRows), after);
    }
  }
  await pMap(partitions, readPartition, { concurrency: CONCURRENCY });
  for (const accumulator of accumulators) await accumulator.finish();
  const isPartial = !isComplete || readCount < partitions.size;
  const message = isPartial ? 'Refreshed in part: the other changes wait for the next rebuild' : 'Refreshed';
  runtime.telemetry.log(isPartial ? 'ERROR' : 'INFO', message, { partitionCount: readCount });
}
