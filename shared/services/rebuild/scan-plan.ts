import { hash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import pMap from 'p-map';
import { DAY_MS } from '../../domain/limits.ts';
import type { ActivityRecord } from '../../storage/activity-rows.ts';
import { FEED_RETENTION_MS, SETTLE_MS } from '../../storage/change-feed.ts';
import type { Run, SnapshotManifest } from '../../storage/control.ts';
import { DamagedDataError } from '../../storage/errors.ts';
import {
  listPartitions,
  type PartitionChanges,
  readUpdatedSegment,
  SnapshotWriter,
} from '../../storage/row-snapshots.ts';
import type { Key } from '../../storage/table.ts';
import type { WorkBucket } from '../../storage/work-bucket.ts';
import type { Runtime } from '../runtime.ts';
import { renewLease } from './lease.ts';

// A rebuild reads the previous run's snapshot and the change feed instead of the table, and leaves a new snapshot.

/** Leaves time to read a snapshot before it or the feed expires. */
const MAX_SNAPSHOT_AGE_MS = 0.75 * FEED_RETENTION_MS;
/** A full scan also finds whatever was written to the table by other means than the service. */
const FULL_SCAN_INTERVAL_MS = 7 * DAY_MS;
/** Bounds the rows and partitions of the feed that a plan holds. */
const CHANGES_PER_MB = 500;
/** A scan costs less than a Query for each of more than this fraction of the partitions. */
const MAX_STALE_FRACTION = 0.25;
const MIN_STALE_LIMIT = 100;
const BUCKET_CONCURRENCY = 4;

interface ScanJob {
  runtime: Runtime;
  run: Run;
  codeHash: string;
  memoryMb: number;
}

/** What `commitScan` needs. */
export interface ScanCommit {
  manifest: SnapshotManifest;
  /** The feed's entries that hold copies of rows, and that this run's snapshot will make redundant. */
  consumedEntries: Key[];
}

/** Absent for a full scan. */
export type SegmentPlan = { source: SnapshotManifest; changes: PartitionChanges } | undefined;

interface ScanPlan {
  segmentPlans: SegmentPlan[];
  /** Absent where there is no bucket for snapshots. */
  commit?: ScanCommit;
}

/** One of a scan's `segments`. */
export interface ScanTask {
  segment: number;
  segments: number;
  plan?: SegmentPlan;
}

/** Says why the table must be scanned. */
class FullScanRequired extends Error {}

async function findUsableSnapshot(job: ScanJob, fingerprint: string, segmentCount: number): Promise<SnapshotManifest> {
  const { runtime, run } = job;
  const { snapshot } = await runtime.control.readOrRecover();
  if (!snapshot) throw new FullScanRequired('there is no snapshot');
  if (snapshot.fingerprint !== fingerprint) throw new FullScanRequired('the code, the settings or the table changed');
  const ageMs = run.startedAt - snapshot.startedAt;
  if (ageMs < 0 || ageMs > MAX_SNAPSHOT_AGE_MS || run.startedAt - snapshot.fullScanAt > FULL_SCAN_INTERVAL_MS)
    throw new FullScanRequired('the snapshot is too old');
  if (snapshot.segmentCount < segmentCount) throw new FullScanRequired('the table needs more segments');
  if ((await runtime.changeFeed.readCheckpoint()) !== snapshot.startedAt)
    throw new FullScanRequired('the change feed does not continue from the snapshot');
  return snapshot;
}

async function readPartitionChanges({ runtime, memoryMb }: ScanJob, snapshotTime: number): Promise<PartitionChanges> {
  const changes: PartitionChanges = new Map();
  let changeCount = 0;
  for await (const { time, partitions, writtenRows } of runtime.changeFeed.readChanges(snapshotTime - SETTLE_MS)) {
    // Rows from before `snapshotTime` may have been deleted by a change that is no longer among these.
    if (writtenRows && time >= snapshotTime) for (const row of writtenRows) changes.getOrInsert(row.pk, [])?.push(row);
    else for (const pk of partitions) changes.set(pk, null);
    changeCount += (writtenRows ?? partitions).length;
    if (changeCount > memoryMb * CHANGES_PER_MB) throw new FullScanRequired('too many rows have changed');
  }
  return changes;
}

/** Gives each changed partition to the segment that holds it, and each new one to a segment by its hash. */
async function planSegments(job: ScanJob, bucket: WorkBucket, source: SnapshotManifest): Promise<SegmentPlan[]> {
  const changes = await readPartitionChanges(job, source.startedAt);
  const staleCount = changes.values().reduce((count, rows) => count + Number(rows === null), 0);
  const plans = Array.from({ length: source.segmentCount }, () => ({ source, changes: new Map() as PartitionChanges }));
  let partitionCount = 0;
  async function claimChanges(plan: NonNullable<SegmentPlan>, segment: number): Promise<void> {
    const partitions = await listPartitions({ bucket, run: source, segment });
    if (!partitions) throw new FullScanRequired(`the index of segment ${segment} is missing or corrupt`);
    partitionCount += partitions.length;
    for (const pk of partitions) {
      const rows = changes.get(pk);
      if (rows !== undefined) plan.changes.set(pk, rows);
      changes.delete(pk);
    }
  }
  await pMap(plans, claimChanges, { concurrency: BUCKET_CONCURRENCY });
  if (staleCount > Math.max(MIN_STALE_LIMIT, MAX_STALE_FRACTION * partitionCount))
    throw new FullScanRequired('too many partitions have changed');
  for (const [pk, rows] of changes) plans[crc32(pk) % plans.length].changes.set(pk, rows);
  return plans;
}

/** Decides between an incremental and a full scan. It has at least `minSegmentCount` segments. */
export async function planScan(job: ScanJob, minSegmentCount: number): Promise<ScanPlan> {
  const { runtime, run, codeHash } = job;
  const { snapshotBucket: bucket, settings, tables, telemetry } = runtime;
  const fullScanPlans: SegmentPlan[] = Array.from({ length: minSegmentCount });
  if (!bucket) return { segmentPlans: fullScanPlans };
  const fingerprint = hash('sha256', JSON.stringify([codeHash, settings, tables.ratings]), 'base64url');
  const plans = await findUsableSnapshot(job, fingerprint, minSegmentCount)
    .then((snapshot) => planSegments(job, bucket, snapshot))
    .catch((error): SegmentPlan[] => {
      if (!(error instanceof FullScanRequired || error instanceof DamagedDataError)) throw error;
      telemetry.log('INFO', 'Scanning the whole table', { reason: error.message });
      return fullScanPlans;
    });
  const source = plans[0]?.source;
  const { version, startedAt } = run;
  const commit: ScanCommit = {
    manifest: {
      version,
      startedAt,
      fingerprint,
      segmentCount: plans.length,
      fullScanAt: source?.fullScanAt ?? startedAt,
    },
    consumedEntries: await runtime.changeFeed.listFinishedCopies(source ? source.startedAt - SETTLE_MS : 0, startedAt),
  };
  return { segmentPlans: plans, commit };
}

/** Yields the events and impressions of one segment of the planned scan, and writes that segment of the new snapshot. */
export async function* readSegment(
  { runtime, run }: Pick<ScanJob, 'runtime' | 'run'>,
  { segment, segments: segmentCount, plan }: ScanTask,
): AsyncGenerator<ActivityRecord[]> {
  const { snapshotBucket: bucket, eventScanner } = runtime;
  // A requested rebuild must see every event from before the request, and so must a snapshot.
  const isConsistent = run.requested || bucket !== undefined;
  const pages =
    bucket && plan
      ? readUpdatedSegment({ bucket, run: plan.source, segment }, plan.changes, eventScanner)
      : eventScanner.scanSegment({ segment, segmentCount, isConsistent });
  const writer = bucket && new SnapshotWriter({ bucket, run, segment });
  yield* eventScanner.decodeActivity(pages, run.startedAt, writer?.addRows.bind(writer));
  await writer?.finish();
}

/** Makes the run's snapshot the current one, once every segment is scanned, and deletes the feed's copies of its rows. */
export async function commitScan(
  { runtime, run }: Pick<ScanJob, 'runtime' | 'run'>,
  commit: ScanCommit | undefined,
): Promise<void> {
  const { changeFeed, control } = runtime;
  if (!commit) return changeFeed.deleteEntriesBefore(run.startedAt);
  const { manifest, consumedEntries } = commit;
  await control.update((current) => ({ ...renewLease(current, run, {}), snapshot: manifest }));
  await changeFeed.writeCheckpoint(run.startedAt);
  await changeFeed.deleteEntries(consumedEntries);
}
