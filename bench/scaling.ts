import { getMaxEventCount } from '../shared/training/partitioned/budget.ts';
import { deployLocally, type LocalAws } from '../test/support/aws/deployment.ts';
import { OFFLINE } from '../test/support/offline.ts';
import { putShopItems } from './deployed.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { Shop } from './shop.ts';
import { createShopScanHandler } from './shop-table.ts';

// To rebuild one shop of another size: node bench/scaling.ts EVENTS ITEMS MEMORY_MB

/** A generated shop, and the `rebuildMemory` to rebuild it with. */
interface Workload {
  eventCount: number;
  itemCount: number;
  memoryMb: number;
}

/** The totals of one step over its tasks, and the largest values of one task. */
interface StepCost {
  taskCount: number;
  cpuSeconds: number;
  maxCpuSeconds: number;
  peakMb: number;
}

const MB = 2 ** 20;

/**
 * Feeds the Scans of the Ratings table from `shop`, and drops the model's item rows except that of the last item.
 * Returns the bytes that are transferred, by action and kind of object.
 */
function interceptCalls(aws: LocalAws, shop: Shop): Map<string, number> {
  const scan = createShopScanHandler(shop);
  const bytesByKind = new Map<string, number>();
  const addBytes = (key: string, bytes: number): unknown => bytesByKind.set(key, (bytesByKind.get(key) ?? 0) + bytes);
  aws.intercept = async (call, proceed) => {
    const isRatingsCall = call.input.TableName === aws.tables.ratings;
    if (isRatingsCall && call.action === 'dynamodb:Scan') return scan(call);
    const rowName = /"pk":\{"S":"\di([^"]*)/.exec(call.action === 'dynamodb:PutItem' ? call.body.toString() : '')?.[1];
    if (rowName) {
      // The body has the row in base64.
      addBytes('item rows', 0.75 * call.body.length);
      if (!rowName.includes(shop.items[shop.items.length - 1].id)) return { status: 200, body: '{}' };
    }
    const response = await proceed(call);
    if (call.action.startsWith('s3:')) {
      const key = `${call.action} ${/[a-z]+/.exec(call.resources[0].split('/').at(-1) ?? '')}`;
      addBytes(key, call.body.length + response.body.length);
    }
    return response;
  };
  return bytesByKind;
}

/**
 * Runs a scheduled rebuild with the shipped bundle and the synthesized state machine. The table's reported size is 0,
 * as after an import. Processes are reused, as by Lambda, so a step's peak includes what earlier steps left in its
 * process. Throws if no model is published, or if a process exceeds `memoryMb`.
 */
async function measureRebuild({ eventCount, itemCount, memoryMb }: Workload): Promise<Measurement[]> {
  const aws = await deployLocally({ rebuildMemory: memoryMb }, { onDisk: true });
  const shop = new Shop(itemCount, eventCount);
  await putShopItems(aws, shop);
  const bytesByKind = interceptCalls(aws, shop);
  const costs = new Map<string, StepCost>();
  aws.functions.rebuild.defaults = { resetsPeak: true };
  aws.functions.rebuild.onInvoked = (event, { ms, cpuMs, peakMb, error }) => {
    const { step = 'first invocation' } = event as { step?: string };
    const cost = costs.getOrInsert(step, { taskCount: 0, cpuSeconds: 0, maxCpuSeconds: 0, peakMb: 0 });
    cost.taskCount++;
    cost.cpuSeconds += cpuMs / 1000;
    cost.maxCpuSeconds = Math.max(cost.maxCpuSeconds, cpuMs / 1000);
    cost.peakMb = Math.max(cost.peakMb, peakMb);
    console.error(
      `${step}: ${(cpuMs / 1000).toFixed(1)} CPU s in ${(ms / 1000).toFixed(0)} s, ${peakMb.toFixed(0)} MB ${error?.errorMessage ?? ''}`,
    );
  };
  await aws.functions.rebuild.invoke({});
  const [error] = await aws.idle();
  const { model, lastError } = await aws.client.status();
  const similar = await aws.client.similarItems({ item: shop.items[itemCount - 1].id, fill: false });
  await aws.close();
  if (error || !model) throw new Error(`No model was published: ${lastError}`, { cause: error });
  const peakMb = Math.max(...costs.values().map((cost) => cost.peakMb));
  if (peakMb > memoryMb)
    throw new Error(`A process reached ${peakMb.toFixed(0)} MB, over rebuildMemory of ${memoryMb}`);
  if (similar.items.length === 0) throw new Error('An item of the lowest popularity has no neighbors');

  const size = `${model.events.toLocaleString('en')} events, ${model.items.toLocaleString('en')} items`;
  const noBaseline = { baseline: '', theirs: Number.NaN, goal: '' };
  return [
    ...[...costs].flatMap(([step, { taskCount, cpuSeconds, maxCpuSeconds, peakMb }]) => [
      {
        workload: `${size}: ${step}, peak`,
        ours: peakMb,
        unit: 'MB',
        baseline: 'rebuildMemory',
        theirs: memoryMb,
        goal: 'under 1x',
      },
      {
        workload: `${size}: ${step}, longest task`,
        ours: maxCpuSeconds,
        unit: 'CPU s',
        baseline: "Lambda's CPU in 15 minutes",
        theirs: 900 * Math.min(1, memoryMb / 1769),
        goal: 'under 1x',
      },
      { workload: `${size}: ${step}, ${taskCount} tasks`, ours: cpuSeconds, unit: 'CPU s', ...noBaseline },
    ]),
    ...[...bytesByKind].map(([key, bytes]) => ({
      workload: `${size}: ${key}`,
      ours: bytes / MB,
      unit: 'MB',
      ...noBaseline,
    })),
  ];
}

/** Rebuilds the largest histories that are not partitioned, and then one that is. */
export async function benchScaling({ quick }: BenchOptions): Promise<Measurement[]> {
  const createLargestUnpartitioned = (memoryMb: number, itemCount: number): Workload => ({
    eventCount: Math.floor(0.98 * getMaxEventCount(memoryMb, itemCount)),
    itemCount,
    memoryMb,
  });
  const workloads = [
    createLargestUnpartitioned(512, 5000),
    createLargestUnpartitioned(512, 50_000),
    ...(quick ? [] : [createLargestUnpartitioned(3008, 100_000)]),
    { eventCount: 2_000_000, itemCount: 50_000, memoryMb: 512 },
    ...(quick ? [] : [{ eventCount: 20_000_000, itemCount: 20_000, memoryMb: 512 }]),
  ];
  const measurements: Measurement[] = [];
  for (const workload of workloads) measurements.push(...(await measureRebuild(workload)));
  return measurements;
}

if (import.meta.main) {
  Object.assign(process.env, OFFLINE);
  const [eventCount, itemCount, memoryMb] = process.argv.slice(2).map(Number);
  console.table(await measureRebuild({ eventCount, itemCount, memoryMb }), ['workload', 'ours', 'unit']);
}
