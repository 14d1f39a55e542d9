// The splits of the next-item, session and next-basket protocols.

import { DAY_MS } from '../domain/limits.ts';
import { createRange } from '../math/csr-matrix.ts';
import { type EventLog, NONE, UNDATED } from './event-log.ts';

/** The values of `--split` that define their own test cases. */
export const PROTOCOLS = ['leave-one-out', 'sessions', 'last-basket'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** Whether a value of `--split` is one of `PROTOCOLS`. */
export function isProtocol(split: string | undefined): split is Protocol {
  return PROTOCOLS.some((protocol) => protocol === split);
}

/** The rows of the test set, and those that follow them and belong to neither set. */
export interface HeldOutRows {
  testRows: Set<number>;
  droppedRows: Set<number>;
}

const FIRST_STEP_TIME = Date.UTC(2020, 0, 1);
const EVENT_STEP_MS = 60_000;
const BASKET_STEP_MS = 7 * DAY_MS;

/** Returns each user's rows in order of time, position and row. Users are in order of their first row. */
function groupRowsByUser({ length, user, at, sequence }: EventLog): number[][] {
  const rowsByUser = Map.groupBy(createRange(0, length), (row) => user[row]);
  rowsByUser.delete(NONE);
  const compareRows = (a: number, b: number): number =>
    (at ? at[a] - at[b] : 0) || (sequence ? sequence[a] - sequence[b] : 0) || a - b;
  return Array.from(rowsByUser.values(), (rows) => rows.sort(compareRows));
}

/**
 * Gives times to a log that has none: a user's events are a minute apart, and baskets a week apart. A basket is an
 * order, or under `last-basket` without orders, a position.
 */
export function assignStepTimes(log: EventLog, protocol: Protocol): EventLog {
  if (log.at) return log;
  const basketKeys = log.order ?? (protocol === 'last-basket' ? log.sequence : undefined);
  const at = new Float64Array(log.length).fill(UNDATED);
  for (const rows of groupRowsByUser(log)) {
    const timesByBasket = new Map<number, number>();
    let time = FIRST_STEP_TIME;
    for (const row of rows) {
      const basket = basketKeys?.[row] ?? NONE;
      if (!timesByBasket.has(basket)) time += basket === NONE ? EVENT_STEP_MS : BASKET_STEP_MS;
      at[row] = basket === NONE ? time : timesByBasket.getOrInsert(basket, time);
    }
  }
  return { ...log, at };
}

/** Holds out, for each user with two or more products, every event from the first on their last new product. */
export function holdOutLastItems(log: EventLog, getProductId?: (id: string) => string): HeldOutRows {
  const products = getProductId ? log.items.map(getProductId) : log.items;
  const testRows = new Set<number>();
  for (const rows of groupRowsByUser(log)) {
    const firstIndices = new Map<string, number>();
    for (const [index, row] of rows.entries()) firstIndices.getOrInsert(products[log.item[row]], index);
    if (firstIndices.size > 1) for (const row of rows.slice([...firstIndices.values()].at(-1))) testRows.add(row);
  }
  return { testRows, droppedRows: new Set() };
}

/** Holds out the `fraction` of users whose last events are the newest, or without times, the last in the file. */
export function holdOutLastSessions(log: EventLog, fraction: number, hasTimes: boolean): HeldOutRows {
  const getEndTime = (rows: number[]): number => (hasTimes && log.at ? log.at[rows[rows.length - 1]] : 0);
  const sessions = groupRowsByUser(log).sort((a, b) => getEndTime(a) - getEndTime(b));
  const trainCount = Math.max(1, sessions.length - Math.ceil(sessions.length * fraction));
  return { testRows: new Set(sessions.slice(trainCount).flat()), droppedRows: new Set() };
}

/**
 * Holds out the last basket of each user who has an earlier one, or only of `testUsers`. A basket is an order, or in
 * a log without orders, the events of one time; if the log has purchases, only those.
 */
export function holdOutLastBaskets(log: EventLog, testUsers?: ReadonlySet<string>): HeldOutRows {
  const basketKeys = log.order ?? log.at ?? [];
  const purchaseType = log.types.indexOf('purchase');
  const isLine = (row: number): boolean =>
    basketKeys[row] !== NONE && (purchaseType < 0 || (log.type?.[row] ?? 0) === purchaseType);
  const heldOut: HeldOutRows = { testRows: new Set(), droppedRows: new Set() };
  for (const rows of groupRowsByUser(log)) {
    if (testUsers && !testUsers.has(log.users[log.user[rows[0]]])) continue;
    const keys = rows.filter((row) => isLine(row) && (log.quantity?.[row] ?? 1) > 0).map((row) => basketKeys[row]);
    const baskets = [...new Set(keys)];
    if (baskets.length < 2) continue;
    const isInLastBasket = (row: number): boolean => isLine(row) && basketKeys[row] === baskets[baskets.length - 1];
    const startTime = log.at?.[rows.find(isInLastBasket) ?? 0] ?? UNDATED;
    for (const row of rows) {
      if (isInLastBasket(row)) heldOut.testRows.add(row);
      else if (log.at && log.at[row] > startTime) heldOut.droppedRows.add(row);
    }
  }
  return heldOut;
}
