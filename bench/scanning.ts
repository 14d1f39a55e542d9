import { paginateScan } from '@aws-sdk/lib-dynamodb';
import pMap from 'p-map';
import { Catalog } from '../shared/domain/catalog/catalog.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { createRange } from '../shared/math/csr-matrix.ts';
import { scanShard } from '../shared/services/rebuild/scan.ts';
import { createRuntime } from '../shared/services/runtime.ts';
import { createJsonTelemetry } from '../shared/services/telemetry.ts';
import { deployLocally } from '../test/support/aws/deployment.ts';
import { loadShop } from './deployed.ts';
import type { Measurement } from './measurement.ts';
import { Shop } from './shop.ts';
import { timeInterleaved } from './timing.ts';

const SEGMENTS = 8;
const EVENTS = 200_000;

/** The rebuild's read of the table, up to aggregated events, beside a parallel Scan that drops its rows. */
export async function benchScanning(): Promise<Measurement[]> {
  const aws = await deployLocally();
  await loadShop(aws, new Shop(5000, EVENTS));
  const { database: connection, tables } = aws;
  const runtime = createRuntime({
    connection,
    tables,
    settings: resolveSettings(),
    telemetry: createJsonTelemetry('bench'),
  });
  const run = { version: 1, slot: 0, requested: false, startedAt: Date.now() };
  const job = { runtime, run, codeHash: 'bench', threads: 1, memoryMb: 3008, unitsPerSecond: 1 };
  const ours = (segment: number): Promise<unknown> => scanShard(job, new Catalog(), { segment, segments: SEGMENTS });
  const scanDirectly = async (Segment: number): Promise<void> => {
    for await (const _ of paginateScan(
      { client: connection },
      { TableName: tables.ratings, Segment, TotalSegments: SEGMENTS },
    ));
  };
  const times = await timeInterleaved(
    () => pMap(createRange(0, SEGMENTS), ours),
    () => pMap(createRange(0, SEGMENTS), scanDirectly),
    3,
  );
  await aws.close();
  return [
    {
      workload: "The rebuild's read of 200,000 events",
      baseline: 'bare parallel Scan',
      goal: 'at most 1.25x',
      ...times,
    },
  ];
}
