import pMap from 'p-map';
import { createSnapshot, limitItemStatistics } from '../../evaluation/online/snapshot.ts';
import { mergeTraffic, type Traffic } from '../../evaluation/online/traffic.ts';
import { createRange } from '../../math/csr-matrix.ts';
import { DamagedDataError } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import { describeError } from '../telemetry.ts';
import { scanTraffic } from './scan.ts';

const SEGMENT_COUNT = 8;

/** Stores the reports and the item statistics of a scan that began at `now`, unless there has never been traffic. */
export async function publishReports(runtime: Runtime, parts: Traffic[], now: number): Promise<void> {
  const { settings, telemetry, reportStore, itemStatisticsStore } = runtime;
  const traffic = mergeTraffic(parts);
  let isDamaged = false;
  const previous = await reportStore.read().catch((error) => {
    if (!(error instanceof DamagedDataError)) throw error;
    telemetry.log('ERROR', 'The stored reports are unreadable, so expired days are dropped', describeError(error));
    isDamaged = true;
    return undefined;
  });
  if (!previous && !isDamaged && traffic.days.size === 0) return;
  const { placements, experimentRuns } = await runtime.placements.read();
  await reportStore.write(createSnapshot(traffic, previous, { settings, now, placements, experimentRuns }), now);
  await itemStatisticsStore.write(limitItemStatistics(traffic.items, placements), now);
}

/**
 * Updates the reports alone, for a scheduled run while a rollback pins the model. It needs no lease, because the
 * result of an earlier scan never replaces that of a later one. Does nothing if the table has over `maxRowCount` rows.
 */
export async function refreshReports(runtime: Runtime, maxRowCount = Number.POSITIVE_INFINITY): Promise<void> {
  if ((await runtime.placements.read()).placements.size === 0) return;
  if ((await runtime.ratings.reportedRows()) > maxRowCount) {
    runtime.telemetry.log('INFO', 'The reports are not updated: the table is too large for one invocation', {
      maxRowCount,
    });
    return;
  }
  const now = Date.now();
  const catalog = await runtime.catalog.read();
  const { eventScanner } = runtime;
  function scanSegment(segment: number): Promise<Traffic> {
    const rows = eventScanner.scanSegment({ segment, segmentCount: SEGMENT_COUNT, isConsistent: false });
    return scanTraffic(runtime, catalog, { now, pages: eventScanner.decodeActivity(rows, now) });
  }
  await publishReports(runtime, await pMap(createRange(0, SEGMENT_COUNT), scanSegment), now);
}
