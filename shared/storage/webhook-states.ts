import { randomUUID } from 'node:crypto';
import { REQUEST_TIMEOUT_MS } from '../deployment/contract.ts';
import type { Refund, Version } from '../domain/webhooks.ts';
import { UnavailableError } from './errors.ts';
import { hashId, ROW_KIND } from './rating-rows.ts';
import { backOff, type Key, type Table } from './table.ts';

/** What the deliveries about one resource have established. It never holds a user id. */
export interface WebhookState {
  version?: Version;
  /** The order id of an order's events, or the item id of a product. */
  id?: string;
  /** The time of an order, or of an erasure. */
  at?: number;
  status?: 'cancelled' | 'refunded';
  refunds?: Refund[];
  hasDatedRefunds?: boolean;
  /** A variant of the product has had a positive quantity. */
  hasHadStock?: boolean;
  /** Ids to hide once `hasHadStock` is set. */
  zeroStockIds?: string[];
}

/** A row of the Ratings table. docs/storage.md describes the format. */
export interface WebhookRow extends Key {
  sk: string;
  /** The JSON of a `StoredState`. */
  w?: string;
  lockToken?: string;
  lockedUntil?: number;
}

interface StoredState {
  v?: number[];
  id?: string;
  t?: number;
  s?: WebhookState['status'];
  r?: [id: string, at: number | null, lines: [item: string, quantity: number][]][];
  dated?: boolean;
  stocked?: boolean;
  zero?: string[];
}

/** Outlasts the request that holds the lock, which makes no call after its deadline. */
const LOCK_DURATION_MS = REQUEST_TIMEOUT_MS + 1000;
const LOCK_WAIT_TIMEOUT_MS = 15_000;
const MAX_BACKOFF_EXPONENT = 4;

function getRowKey(key: string): Required<Key> {
  return { pk: `w${hashId(key)}`, sk: ROW_KIND.webhookState };
}

function encodeState(state: WebhookState): string {
  const stored: StoredState = {
    v: state.version,
    id: state.id,
    t: state.at,
    s: state.status,
    r: state.refunds?.map(({ id, at, lines }) => [id, at ?? null, lines.map(({ item, quantity }) => [item, quantity])]),
    dated: state.hasDatedRefunds,
    stocked: state.hasHadStock,
    zero: state.zeroStockIds,
  };
  return JSON.stringify(stored);
}

function decodeState(row: WebhookRow | undefined): WebhookState {
  const stored: StoredState = JSON.parse(row?.w ?? '{}');
  return {
    version: stored.v,
    id: stored.id,
    at: stored.t,
    status: stored.s,
    refunds: stored.r?.map(([id, at, lines]) => ({
      id,
      at: at ?? undefined,
      lines: lines.map(([item, quantity]) => ({ item, quantity })),
    })),
    hasDatedRefunds: stored.dated,
    hasHadStock: stored.stocked,
    zeroStockIds: stored.zero,
  };
}

/** The state of each resource that a webhook has named, with a lock that serializes its deliveries. */
export class WebhookStateStore {
  private readonly table: Table<WebhookRow>;

  constructor(table: Table<WebhookRow>) {
    this.table = table;
  }

  /** Returns the states of those of `keys` that have one. */
  async readStates(keys: string[]): Promise<Map<string, WebhookState>> {
    const rowKeys = keys.map(getRowKey);
    const rows = new Map((await this.table.getAll(rowKeys)).map((row) => [row.pk, row]));
    return new Map(
      rowKeys.flatMap(({ pk }, index) => (rows.has(pk) ? [[keys[index], decodeState(rows.get(pk))]] : [])),
    );
  }

  /** Stores a state whose writers are serialized by the lock of another key. */
  putState(key: string, state: WebhookState): Promise<void> {
    return this.table.putAll([{ ...getRowKey(key), w: encodeState(state) }]);
  }

  /**
   * Runs `update` under the lock of `key`, and then stores the state that it returns, so that a failed delivery can be
   * repeated. Returns false if `update` returned undefined, which keeps the state.
   */
  async updateState(key: string, update: (state: WebhookState) => Promise<WebhookState | undefined>): Promise<boolean> {
    const rowKey = getRowKey(key);
    const token = await this.acquireLock(rowKey);
    const release = (state?: WebhookState): Promise<boolean> =>
      this.table.update(rowKey, {
        UpdateExpression: `${state ? 'SET w = :state ' : ''}REMOVE lockToken, lockedUntil`,
        ConditionExpression: 'lockToken = :token',
        ExpressionAttributeValues: { ':token': token, ...(state && { ':state': encodeState(state) }) },
      });
    try {
      const state = await update(decodeState(await this.table.get(rowKey)));
      await release(state);
      return state !== undefined;
    } catch (error) {
      // If the release fails too, the lock expires.
      await release().catch(() => undefined);
      throw error;
    }
  }

  private async acquireLock(rowKey: Key): Promise<string> {
    const token = randomUUID();
    const waitDeadline = Date.now() + LOCK_WAIT_TIMEOUT_MS;
    for (let attempt = 0; Date.now() < waitDeadline; await backOff(Math.min(++attempt, MAX_BACKOFF_EXPONENT))) {
      const now = Date.now();
      const isAcquired = await this.table.update(rowKey, {
        UpdateExpression: 'SET lockToken = :token, lockedUntil = :until',
        // The token matches when a call is retried after its response was lost.
        ConditionExpression: 'attribute_not_exists(lockToken) OR lockedUntil < :now OR lockToken = :token',
        ExpressionAttributeValues: { ':token': token, ':now': now, ':until': now + LOCK_DURATION_MS },
      });
      if (isAcquired) return token;
    }
    throw new UnavailableError(`Another delivery held this resource's lock for over ${LOCK_WAIT_TIMEOUT_MS} ms`);
  }
}
