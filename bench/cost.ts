import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { Event } from '../shared/domain/events/event.ts';
import { DAY_MS, MINUTE_MS } from '../shared/domain/limits.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { SETTLE_MS } from '../shared/storage/change-feed.ts';
import { splitIntoChunks } from '../shared/storage/table.ts';
import type { AwsCall, AwsResponse } from '../test/support/aws/aws-endpoint.ts';
import { deployLocally, type LocalAws } from '../test/support/aws/deployment.ts';
import { loadShop, openBenchStores, putShopItems } from './deployed.ts';
import type { Measurement } from './measurement.ts';
import { createUsage, measureUsage, type Usage } from './meter.ts';
import { computeBucketCost, computeCost, computeRequestCost, GB, PRICES } from './prices.ts';
import { generateUuid, Shop } from './shop.ts';
import { createShopScanHandler } from './shop-table.ts';

/** Requests and events are a month's. Each request's list is displayed, and reported as an impression. */
interface Size {
  items: number;
  requests: number;
  events: number;
}

const SMALL: Size = { items: 5000, requests: 500_000, events: 200_000 };
const SIZES: Size[] = [
  SMALL,
  { items: 25_000, requests: 5_000_000, events: 1_000_000 },
  { items: 100_000, requests: 30_000_000, events: 5_000_000 },
];
const MONTHS_KEPT = 12;
const YEAR_EVENTS = SMALL.events * MONTHS_KEPT;
/** The history that is loaded into the local database, in which capacity units are counted. */
const STORED_EVENTS = YEAR_EVENTS / 10;
const MONTH_HOURS = 730;
const REBUILDS = MONTH_HOURS / 6;
/** Weekly. Each is measured with a training of the ranker, which is about as frequent. */
const FULL_REBUILDS = 4;
const REFRESH_INTERVAL_MS = 10 * MINUTE_MS;
const REFRESHES = (MONTH_HOURS * 3_600_000) / REFRESH_INTERVAL_MS;
const IMPRESSIONS_PER_EVENT = SMALL.requests / SMALL.events;
/** The small shop's traffic of about three quarters of an hour. */
const REQUESTS_PER_PROCESS = 500;
const SAMPLE = 500;
const METRICS_PER_REBUILD = 3;
const ROW_OVERHEAD_BYTES = 100;

type Rebuilds = Record<'full rebuild' | 'rebuild after 1%', Usage>;
type Writes = Record<'event' | 'impression' | 'refresh' | 'idle refresh' | 'rebuild', Usage>;
type Requests = Record<'warm' | 'traffic' | 'uncached', Usage>;
type YearRebuilds = Record<'full rebuild of a year' | 'rebuild of a year', Usage>;
type Measured = Rebuilds & Writes & Requests & YearRebuilds;

async function repeat(times: number, workload: () => Promise<unknown>): Promise<void> {
  for (let iteration = 0; iteration < times; iteration++) await workload();
}

/** Returns `count` events of visits that end before `time`. */
function generateEvents(shop: Shop, count: number, time: number): Event[] {
  const events: Event[] = [];
  while (events.length < count)
    events.push(...shop.visit(shop.skewed(shop.users), time - REFRESH_INTERVAL_MS, 1 + shop.skewed(16)));
  return events.slice(0, count);
}

/** Measures a rebuild that scans the table, and an incremental one after `newEventCount` more events. */
async function measureRebuilds(
  aws: LocalAws,
  shop: Shop,
  newEventCount: number,
  scanRatings?: (call: AwsCall) => AwsResponse,
): Promise<[full: Usage, incremental: Usage]> {
  const measureRebuild = (): Promise<Usage> => measureUsage(aws, () => runRebuild(aws), undefined, scanRatings);
  const full = await measureRebuild();
  // In writes this small, the change feed names only the users, whose partitions are then read whole.
  const writes = splitIntoChunks(generateEvents(shop, newEventCount, Date.now()), 5);
  const { ratings } = openBenchStores(aws);
  await pMap(writes, (events) => ratings.putEvents(events), { concurrency: 4 });
  await sleep(SETTLE_MS);
  return [full, await measureRebuild()];
}

/** Rebuilds the small shop's whole year, for its durations, writes and snapshots. The Scans are generated, and report no units. */
async function measureYearRebuilds(): Promise<YearRebuilds> {
  const shop = new Shop(SMALL.items, YEAR_EVENTS);
  const aws = await deployLocally({}, { onDisk: true });
  await putShopItems(aws, shop);
  const scanRatings = createShopScanHandler(shop, IMPRESSIONS_PER_EVENT);
  const [full, incremental] = await measureRebuilds(aws, shop, Math.round(SMALL.events / REBUILDS), scanRatings);
  await aws.close();
  return { 'full rebuild of a year': full, 'rebuild of a year': incremental };
}

async function runRebuild(aws: LocalAws, idleMs = 0): Promise<void> {
  await aws.functions.rebuild.invoke({}, { idleMs });
  const [error] = await aws.idle();
  if (error) throw error;
}

/** Plays the writes and refreshes between two rebuilds, one record a request, on the functions' own clocks. */
async function measureWrites(aws: LocalAws, shop: Shop): Promise<Writes> {
  const { client, functions } = aws;
  const [event, impression, refresh] = [createUsage(), createUsage(), createUsage()];
  const runRefresh = (): Promise<unknown> => functions.refresh.invoke({}, { idleMs: REFRESH_INTERVAL_MS });
  const intervalCount = REFRESHES / REBUILDS;
  for (let interval = 1; interval <= intervalCount; interval++) {
    const events = generateEvents(
      shop,
      Math.round(SMALL.events / REFRESHES),
      Date.now() + interval * REFRESH_INTERVAL_MS,
    );
    const impressions = shop.displayLists(events, IMPRESSIONS_PER_EVENT);
    functions.record.defaults = { idleMs: Math.floor(REFRESH_INTERVAL_MS / (events.length + impressions.length)) };
    const recordEach =
      <Entry>(entries: Entry[], record: (entry: Entry) => Promise<unknown>) =>
      () =>
        pMap(entries, record, { concurrency: 1 });
    await measureUsage(
      aws,
      recordEach(events, (entry) => client.record({ events: [entry] })),
      event,
    );
    await measureUsage(
      aws,
      recordEach(impressions, (entry) => client.recordImpressions({ impressions: [entry] })),
      impression,
    );
    await measureUsage(aws, runRefresh, refresh);
  }
  // The last entries of the change feed are postdated, so one more refresh reads their users.
  await runRefresh();
  const idle = await measureUsage(aws, runRefresh);
  const rebuild = await measureUsage(aws, () => runRebuild(aws, intervalCount * REFRESH_INTERVAL_MS));
  return { event, impression, refresh, 'idle refresh': idle, rebuild };
}

async function measureRequests(aws: LocalAws, shop: Shop): Promise<Requests> {
  const { client, functions } = aws;
  const requestRandomUser = (): Promise<unknown> =>
    client.recommendations({ user: generateUuid('user', shop.skewed(shop.users)) });
  const requestRegularUser = (): Promise<unknown> => client.recommendations({ user: generateUuid('user', shop.users) });
  await openBenchStores(aws).ratings.putEvents(shop.visit(shop.users, Date.now() - DAY_MS, 50).slice(0, 50));
  await repeat(SAMPLE, requestRegularUser);
  const warm = await measureUsage(aws, () => repeat(SAMPLE, requestRegularUser));

  // The small shop's requests are seconds apart, so each finds the pointer and the catalogue too old.
  functions.recommend.defaults = { idleMs: (MONTH_HOURS * 3_600_000) / SMALL.requests };
  const measureProcesses = (count: number, requests: number): Promise<Usage> =>
    measureUsage(aws, () =>
      repeat(count, () => {
        functions.recommend.kill();
        return repeat(requests, requestRandomUser);
      }),
    );
  return {
    warm,
    traffic: await measureProcesses(4, REQUESTS_PER_PROCESS),
    uncached: await measureProcesses(40, 1),
  };
}

function countStoredRows({ requests, events }: Size): number {
  return events * MONTHS_KEPT + (requests / 30) * resolveSettings().impressionRetentionDays;
}

/** An alarm is billed for each metric that it reads. */
function countAlarmMetrics({ stack }: LocalAws): number {
  return stack
    .all<{ Metrics?: { MetricStat?: unknown }[] }>('CloudWatch::Alarm')
    .reduce((sum, [, { Metrics }]) => sum + (Metrics?.filter(({ MetricStat }) => MetricStat).length ?? 1), 0);
}

/** Scales what was measured on the small shop: scans, snapshots and time by the rows kept, writes by the items. */
function estimateMonthlyBill(
  measured: Measured,
  alarmMetricCount: number,
  { items, requests, events }: Size,
): Record<string, number> {
  const { 'full rebuild': full, rebuild, refresh, 'idle refresh': idle } = measured;
  const [byItems, byTraffic] = [items / SMALL.items, requests / SMALL.requests];
  const rowCount = countStoredRows({ items, requests, events });
  const byYearRows = rowCount / countStoredRows(SMALL);
  const byRows = (byYearRows * YEAR_EVENTS) / STORED_EVENTS;
  const sumRebuilds = (getCost: (usage: Usage) => number, [first, later] = [full, rebuild]): number =>
    FULL_REBUILDS * getCost(first) + (REBUILDS - FULL_REBUILDS) * getCost(later);
  const sumYearRebuilds = (getCost: (usage: Usage) => number): number =>
    sumRebuilds(getCost, [measured['full rebuild of a year'], measured['rebuild of a year']]);
  const scanUnits =
    FULL_REBUILDS * full.scanUnits * byRows + (REBUILDS - FULL_REBUILDS) * rebuild.scanUnits * byTraffic;
  // A consistent read unit covers 4 KB.
  const rowBytes = full.scanUnits * 4096 * byRows + rowCount * ROW_OVERHEAD_BYTES;
  const modelBytes = 3 * measured['rebuild of a year'].writeUnits * 1024 * byItems;
  const busyRefreshCost = computeCost(refresh) / refresh.invocations - computeCost(idle);
  return {
    requests: requests * computeRequestCost(measured.traffic),
    events: events * computeRequestCost(measured.event),
    impressions: requests * computeRequestCost(measured.impression),
    refreshes: REFRESHES * (computeCost(idle) + busyRefreshCost * byTraffic),
    'rebuilds, reading':
      (scanUnits + sumRebuilds((usage) => usage.readUnits - usage.scanUnits) * byItems) * PRICES.readUnit,
    'rebuilds, snapshots': sumYearRebuilds(computeBucketCost) * byYearRows,
    'rebuilds, computing': sumYearRebuilds((usage) => usage.gbSeconds) * byYearRows * PRICES.gbSecond,
    'rebuilds, writing': sumYearRebuilds((usage) => usage.writeUnits) * byItems * PRICES.writeUnit,
    storage: ((rowBytes + modelBytes) / GB) * PRICES.storedGb,
    'alarms and metrics': alarmMetricCount * PRICES.alarm + METRICS_PER_REBUILD * REBUILDS * PRICES.metricHour,
  };
}

function describeUsage(measured: Measured): string {
  const rows = Object.entries(measured).map(([name, usage]) => {
    const averageTotal = (total: number): number => Number((total / usage.invocations).toPrecision(3));
    const cells = [usage.readUnits, usage.writeUnits, usage.gbSeconds, computeCost(usage)].map(averageTotal);
    return `| ${name} | ${cells.join(' | ')} |`;
  });
  return [
    '\n| Each | Read units | Write units | GB-seconds | Dollars, less the gateway |',
    '|---|---|---|---|---|',
    ...rows,
  ].join('\n');
}

function describeBills(bills: Record<string, number>[]): string {
  const rows = Object.keys(bills[0]).map(
    (line) => `| ${line} | ${bills.map((bill) => bill[line].toFixed(2)).join(' | ')} |`,
  );
  const header = `\n| Dollars a month | ${SIZES.map(({ items }) => `${items} items`).join(' | ')} |`;
  return [header, '|---|---|---|---|', ...rows].join('\n');
}

/** Meters the shipped bundles on a shop with UUIDs for ids and a year of history, and prices what they used. */
export async function benchCost(): Promise<Measurement[]> {
  const yearRebuilds = await measureYearRebuilds();
  const shop = new Shop(SMALL.items, STORED_EVENTS);
  const aws = await deployLocally({}, { onDisk: true });
  await loadShop(aws, shop, IMPRESSIONS_PER_EVENT);
  await aws.client.putPlacements({ placements: [{ id: 'home', type: 'recommendations' }] });
  const [full, incremental] = await measureRebuilds(aws, shop, STORED_EVENTS / 100);
  const measured = {
    ...yearRebuilds,
    'full rebuild': full,
    'rebuild after 1%': incremental,
    ...(await measureWrites(aws, shop)),
    ...(await measureRequests(aws, shop)),
  };
  await aws.close();

  const alarmMetricCount = countAlarmMetrics(aws);
  const bills = SIZES.map((size) => estimateMonthlyBill(measured, alarmMetricCount, size));
  console.log(`${describeUsage(measured)}\n${describeBills(bills)}`);
  const baseline = 'Personalize, legacy, requests alone';
  const { legacy } = PRICES.personalizeRequest;
  const pricePerMillion = (workload: string, usage: Usage, goal = ''): Measurement => ({
    workload: `A million recommendations, ${workload}`,
    ours: 1e6 * computeRequestCost(usage),
    baseline,
    theirs: 1e6 * legacy,
    unit: '$',
    goal,
  });
  return [
    {
      workload: 'A rebuild after 1% new events',
      ours: measured['rebuild after 1%'].readUnits,
      baseline: 'a full one',
      theirs: measured['full rebuild'].readUnits,
      unit: 'read units',
      goal: 'at most 0.2x',
    },
    pricePerMillion('warm', measured.warm, 'at most $2.20'),
    pricePerMillion('in short-lived processes', measured.traffic),
    pricePerMillion('each in a new process', measured.uncached),
    ...SIZES.map(({ items, requests }, index) => ({
      workload: `A month, ${items} items`,
      ours: Object.values(bills[index]).reduce((sum, line) => sum + line),
      baseline,
      // A campaign bills at least one request a second.
      theirs: Math.max(requests, MONTH_HOURS * 3600) * legacy,
      unit: '$',
      goal: index === 0 ? 'at most $7' : '',
    })),
  ];
}
