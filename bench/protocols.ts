import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import Papa from 'papaparse';
import { DAY_MS, MINUTE_MS } from '../shared/domain/limits.ts';
import { computeMetrics } from '../shared/evaluation/metrics.ts';
import { fit } from '../shared/index.ts';
import { IdIndex } from '../shared/math/id-index.ts';
import { computeMean } from '../shared/math/statistics.ts';
import type { Measurement } from './measurement.ts';

// The published protocols for next items, sessions and baskets, through the library's `fit` and `recommend`.
// To run some of them alone: node bench/protocols.ts DIRECTORY [NAME...]

export type Row = Record<string, string>;

interface TimedEvent {
  user: string;
  item: string;
  at: number;
  order?: string;
  quantity?: number;
}

interface ProtocolCase {
  user?: string;
  /** The session. */
  item?: string[];
  at: number;
  targets: string[];
}

interface Protocol {
  training: TimedEvent[];
  cases: ProtocolCase[];
  k: number;
  excludeSeen: 'all' | 'none';
}

type Metrics = Record<'recall' | 'ndcg' | 'mrr', number>;

/** Where a file has only positions, events are a minute apart and baskets a week apart, from this time. */
const START_TIME = Date.UTC(2020, 0, 1);
const RETAIL_CUT_TIME = Date.UTC(2011, 10, 10, 12);
const TAFENG_FOLDS = ['0', '1', '2', '3', '4'];

/** Reads a CSV file with a header, which may be compressed. */
export function readCsv(path: string): Row[] {
  const bytes = readFileSync(path);
  const text = (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
  return Papa.parse<Row>(text, { header: true, skipEmptyLines: true }).data;
}

function groupByUser(events: TimedEvent[]): TimedEvent[][] {
  return Array.from(Map.groupBy(events, ({ user }) => user).values(), (list) => list.sort((a, b) => a.at - b.at));
}

function readPositions(path: string, stepMs = MINUTE_MS): TimedEvent[][] {
  return groupByUser(
    readCsv(path).map(({ user, item, order, position }) => ({
      user,
      item,
      order,
      at: START_TIME + Number(position) * stepMs,
    })),
  );
}

function getItems(events: TimedEvent[]): string[] {
  return events.map(({ item }) => item);
}

/** One case for each event from `start` on. The events from `sessionStart` up to it are passed as the session. */
function createStepCases(events: TimedEvent[], sessionStart: number, start: number, user?: string): ProtocolCase[] {
  return events.slice(start).map(({ item, at }, index) => ({
    user,
    item: getItems(events.slice(sessionStart, start + index)),
    at,
    targets: [item],
  }));
}

function holdOutLastItems(histories: TimedEvent[][], count: number): Protocol {
  return {
    training: histories.flatMap((events) => events.slice(0, -count)),
    cases: histories.flatMap((events) =>
      createStepCases(events, events.length - count, events.length - count, events[0].user),
    ),
    k: 10,
    excludeSeen: 'all',
  };
}

function splitMovies(directory: string): Protocol {
  const rows = readCsv(join(directory, 'ml-latest-small/ratings.csv.gz'));
  return holdOutLastItems(
    groupByUser(rows.map((row) => ({ user: row.userId, item: row.movieId, at: 1000 * Number(row.timestamp) }))),
    10,
  );
}

function splitSessions(directory: string): Protocol {
  const [training, test] = ['train', 'test'].map((side) => readPositions(join(directory, `diginetica/${side}.csv.gz`)));
  return {
    training: training.flat(),
    cases: test.flatMap((events) => createStepCases(events, 0, 1)),
    k: 20,
    excludeSeen: 'none',
  };
}

function splitBaskets(directory: string, fold: string): Protocol {
  const testRows = readCsv(join(directory, 'tafeng/folds.csv.gz')).filter(
    (row) => row.fold === fold && row.part === 'test',
  );
  const testUsers = new Set(testRows.map(({ user }) => user));
  const cases: ProtocolCase[] = [];
  const training = readPositions(join(directory, 'tafeng/baskets.csv.gz'), 7 * DAY_MS).flatMap((events) => {
    const { user, at } = events[events.length - 1];
    if (!testUsers.has(user)) return events;
    cases.push({ user, at, targets: getItems(events.filter((event) => event.at === at)) });
    return events.filter((event) => event.at < at);
  });
  return { training, cases, k: 10, excludeSeen: 'none' };
}

/** Reads the lines of Online Retail that have a customer, including returns. */
export function readRetailEvents(rows: Row[]): TimedEvent[] {
  return rows
    .filter((row) => row.CustomerID)
    .map((row) => ({
      user: row.CustomerID,
      item: row.StockCode,
      order: row.InvoiceNo,
      quantity: Number(row.Quantity),
      at: Date.parse(`${row.InvoiceDate}Z`),
    }));
}

function splitRetail(directory: string): Protocol {
  const events = readRetailEvents(readCsv(join(directory, 'online-retail/online-retail.csv.gz')));
  const laterSales = events.filter(({ at, quantity = 1 }) => at > RETAIL_CUT_TIME && quantity > 0);
  return {
    training: events.filter(({ at }) => at <= RETAIL_CUT_TIME),
    cases: groupByUser(laterSales).map((sales) => ({
      user: sales[0].user,
      at: RETAIL_CUT_TIME,
      targets: getItems(sales),
    })),
    k: 10,
    excludeSeen: 'none',
  };
}

function scoreLists({ cases, k }: Protocol, getList: (testCase: ProtocolCase) => string[]): Metrics {
  const ids = new IdIndex();
  const lists = cases.map((testCase) =>
    getList(testCase)
      .slice(0, k)
      .map((id) => ids.add(id)),
  );
  const relevant = cases.map(({ targets }, user) => ({
    user,
    relevantItems: [...new Set(targets)].map((id) => ids.add(id)),
  }));
  const { recall, ndcg } = computeMetrics(lists, relevant, k);
  const ranks = lists.map((list, index) => 1 + list.findIndex((item) => relevant[index].relevantItems.includes(item)));
  return {
    recall: computeMean(recall),
    ndcg: computeMean(ndcg),
    mrr: computeMean(ranks.map((rank) => rank && 1 / rank)),
  };
}

/** Returns the metrics of `auto` and of each user's most ordered items, which are followed by the strangers' list. */
function runProtocol(protocol: Protocol): { auto: Metrics; mostOrdered: Metrics } {
  const { training, k: n, excludeSeen } = protocol;
  const model = fit(training);
  const auto = scoreLists(protocol, ({ user, item, at }) =>
    model.recommend(user, { item, at, n, excludeSeen }).map(({ id }) => id),
  );
  const strangerList = model.recommend('unknown user', { n }).map(({ id }) => id);
  const salesByUser = Map.groupBy(
    training.filter(({ quantity = 1 }) => quantity > 0),
    ({ user }) => user,
  );
  const mostOrdered = scoreLists(protocol, ({ user = '' }) => {
    const groups = [...Map.groupBy(salesByUser.get(user)?.toReversed() ?? [], ({ item }) => item)];
    return [...new Set([...groups.sort((a, b) => b[1].length - a[1].length).map(([item]) => item), ...strangerList])];
  });
  return { auto, mostOrdered };
}

function compareMetrics(
  name: string,
  k: number,
  ours: Metrics,
  baseline: string,
  theirs: Partial<Metrics>,
): Measurement[] {
  return Object.entries(theirs).map(([metric, value]) => ({
    workload: name,
    ours: ours[metric as keyof Metrics],
    baseline,
    theirs: value,
    unit: `${metric}@${k}`,
    goal: 'higher',
  }));
}

function compareWithPublished(
  name: string,
  protocol: Protocol,
  baseline: string,
  theirs: Partial<Metrics>,
): Measurement[] {
  return compareMetrics(name, protocol.k, runProtocol(protocol).auto, baseline, theirs);
}

/** The share of jewelry (codes 90...) in the first six results after one jewelry item, with titles in the catalog. */
function measureLongTail(name: string, directory: string): Measurement[] {
  const rows = readCsv(join(directory, 'online-retail/online-retail.csv.gz'));
  const titledRows = rows.filter(
    (row) => row.Description.trim() && Number(row.Quantity) > 0 && Number(row.UnitPrice) > 0,
  );
  const titles = new Map(titledRows.map((row) => [row.StockCode, row.Description.trim()]));
  const model = fit(readRetailEvents(rows), {}, { items: Array.from(titles, ([id, title]) => ({ id, title })) });
  const isJewelry = (id: string): boolean => id.startsWith('90');
  const jewelry = [...titles.keys()].filter(isJewelry);
  const listsByType = {
    recommendations: jewelry.map((id) => model.recommend(undefined, { item: [id], n: 6 })),
    'similar items': jewelry.map((id) => model.similarItems(id, { n: 6 })),
  };
  return Object.entries(listsByType).map(([type, lists]) => ({
    workload: `${name}, ${type}`,
    ours: 100 * computeMean(lists.flat().map(({ id }) => Number(isJewelry(id)))),
    baseline: 'the goal',
    theirs: 75,
    unit: '%',
    goal: 'higher',
  }));
}

const PROTOCOLS: Record<string, (name: string, directory: string) => Measurement[]> = {
  'amazon-beauty': (name, directory) =>
    compareWithPublished(
      name,
      holdOutLastItems(readPositions(join(directory, 'amazon-beauty/positions.csv.gz')), 1),
      'BSARec',
      { recall: 0.1008, ndcg: 0.0611 },
    ),
  diginetica: (name, directory) =>
    compareWithPublished(name, splitSessions(directory), 'GCE-GNN', { recall: 0.5422, mrr: 0.1904 }),
  'ml-latest-small': (name, directory) =>
    compareWithPublished(name, splitMovies(directory), 'the goal', { recall: 0.175, ndcg: 0.1 }),
  ...Object.fromEntries(
    TAFENG_FOLDS.map((fold) => [
      `tafeng-${fold}`,
      (name: string, directory: string) =>
        compareWithPublished(name, splitBaskets(directory, fold), 'DNNTSP, mean of the folds', { recall: 0.1526 }),
    ]),
  ),
  'online-retail-repeats'(name, directory) {
    const protocol = splitRetail(directory);
    const {
      auto,
      mostOrdered: { recall, ndcg },
    } = runProtocol(protocol);
    return compareMetrics(name, protocol.k, auto, "the user's most ordered items", { recall, ndcg });
  },
  'online-retail-jewelry': measureLongTail,
};

/** Runs the named protocols, by default all, on the data sets in `directory`. */
export function measureProtocols(directory: string, names = Object.keys(PROTOCOLS)): Measurement[] {
  return names.flatMap((name) => PROTOCOLS[name](name, directory));
}

if (import.meta.main) {
  const [directory, ...names] = process.argv.slice(2);
  console.table(measureProtocols(directory, names.length > 0 ? names : undefined));
}
