import pMap from 'p-map';
import type { ItemStatistics } from '../algorithms/ranker/item-statistics.ts';
import type { RankerParameters } from '../algorithms/ranker/scoring.ts';
import { type ActivityTable, decodeActivityTable, NO_ACTIVITY } from '../dataset/activity.ts';
import type { TrendCounts } from '../dataset/popularity.ts';
import type { Summary } from '../dataset/summary.ts';
import { createRange } from '../math/csr-matrix.ts';
import { IdIndex } from '../math/id-index.ts';
import { NO_NEIGHBORS, type Ranking, toRanking } from '../math/neighbor-list.ts';
import { decodeRanker } from '../training/ranker-codec.ts';
import { CONTROL_KEY, createDamagedModelError, decodeControl, type ModelLocation, type ModelRow } from './control.ts';
import { ModelReplacedError } from './errors.ts';
import { decodeLists } from './list-codec.ts';
import { getModelKey, ROW_NAMES } from './model-keys.ts';
import { unpack, unpackJson } from './packing.ts';
import { TREND_COUNTS_CODEC } from './refresh-codec.ts';
import { decodeStatistics } from './statistics-codec.ts';
import { decodeSummary } from './summary-codec.ts';
import { CONCURRENCY, GET_BATCH, splitIntoChunks, type Table } from './table.ts';

type Decoder<Value> = (bytes: Uint8Array) => Value;

function decodeRanking(bytes: Uint8Array): Ranking {
  const idIndex = new IdIndex();
  return toRanking(decodeLists(bytes, idIndex).ranking ?? NO_NEIGHBORS, idIndex.ids);
}

function decodePayloads<Value>(payloads: (Uint8Array | undefined)[], decode: Decoder<Value>): (Value | undefined)[] {
  try {
    return payloads.map((bytes) => bytes && decode(bytes));
  } catch (error) {
    throw createDamagedModelError(error);
  }
}

/** Reads one model's rows, without caching. Throws ModelReplacedError once a later model may have replaced a row. */
export class ModelReader {
  private readonly table: Table<ModelRow>;
  private readonly location: ModelLocation;
  private readonly prefetched = new Map<string, Uint8Array | undefined>();

  constructor(table: Table<ModelRow>, location: ModelLocation) {
    this.table = table;
    this.location = location;
  }

  /** Reads the rows in one call, and keeps each, undecoded, for its next read. */
  async prefetch(names: string[]): Promise<void> {
    const distinctNames = [...new Set(names)];
    const payloads = await this.fetchPayloads(distinctNames);
    for (const [index, name] of distinctNames.entries()) this.prefetched.set(name, payloads[index]);
  }

  async readSummary(): Promise<Summary> {
    const [summary] = await this.readRequiredRows([ROW_NAMES.summary], decodeSummary);
    return summary;
  }

  async readRanker(): Promise<RankerParameters> {
    const [parameters] = await this.readRequiredRows([ROW_NAMES.ranker], (bytes) => decodeRanker(unpack(bytes)));
    return parameters;
  }

  /** The item indices of the result refer to `items`, whose first `commonCount` ids are the first popular page. */
  async readItemStatistics(items: IdIndex, commonCount: number): Promise<ItemStatistics> {
    const decode = (bytes: Uint8Array): ItemStatistics => decodeStatistics(bytes, items, commonCount);
    const [statistics] = await this.readRequiredRows([ROW_NAMES.itemStatistics], decode);
    return statistics;
  }

  readRankings(names: string[]): Promise<Ranking[]> {
    return this.readRequiredRows(names, decodeRanking);
  }

  /** The second is absent if the validated window is all time, and in a format 1 model. */
  async readInitialRankings(): Promise<[firstPopularPage: Ranking, recentPopular: Ranking | undefined]> {
    const names = [ROW_NAMES.popular(0), ROW_NAMES.recentPopular];
    const [firstPopularPage, recentPopular] = await this.readRows(names, decodeRanking);
    if (!firstPopularPage) throw createDamagedModelError(`row ${names[0]} is missing`);
    return [firstPopularPage, recentPopular];
  }

  /** The row is absent if no event has the type, and in a format 1 model. */
  async readActivity(type: string): Promise<ActivityTable> {
    const decode = (bytes: Uint8Array): ActivityTable => decodeActivityTable(unpackJson(bytes));
    const [table = NO_ACTIVITY] = await this.readRows([ROW_NAMES.activity(type)], decode);
    return table;
  }

  /** Returns undefined for a format 1 model. */
  async readTrendCounts(): Promise<TrendCounts | undefined> {
    return (await this.readRows([ROW_NAMES.trendCounts], (bytes) => TREND_COUNTS_CODEC.decode(unpackJson(bytes))))[0];
  }

  /** Returns undefined for a format 1 model, and for one without content neighbors. */
  async readDescribedProducts(): Promise<string[] | undefined> {
    return (await this.readRows([ROW_NAMES.describedProducts], unpackJson<string[]>))[0];
  }

  /** Returns undefined for an absent row. */
  async readRows<Value>(names: string[], decode: Decoder<Value>): Promise<(Value | undefined)[]> {
    return decodePayloads(await this.readPayloads(names), decode);
  }

  /**
   * As `readRows`, for rows that never change within a version. An eventually consistent read, at half the cost, that
   * returns this model's version is therefore correct. The other rows are read again consistently.
   */
  async readImmutableRows<Value>(names: string[], decode: Decoder<Value>): Promise<(Value | undefined)[]> {
    const { slot, version } = this.location;
    const keys = names.map((name) => getModelKey(slot, name));
    const rows = (await this.table.getAll(keys, false)).filter(({ v, chunks }) => v === version && !chunks);
    const payloadsByKey = new Map(rows.map(({ pk, d = new Uint8Array() }) => [pk, d]));
    const remaining = (
      await this.fetchPayloads(names.filter((_, index) => !payloadsByKey.has(keys[index].pk)))
    ).values();
    return decodePayloads(
      keys.map(({ pk }) => payloadsByKey.get(pk) ?? remaining.next().value),
      decode,
    );
  }

  private async readRequiredRows<Value>(names: string[], decode: Decoder<Value>): Promise<Value[]> {
    return (await this.readRows(names, decode)).map((value, index) => {
      if (value === undefined) throw createDamagedModelError(`row ${names[index]} is missing`);
      return value;
    });
  }

  private async readPayloads(names: string[]): Promise<(Uint8Array | undefined)[]> {
    if (!names.every((name) => this.prefetched.has(name))) return this.fetchPayloads(names);
    const payloads = names.map((name) => this.prefetched.get(name));
    for (const name of names) this.prefetched.delete(name);
    return payloads;
  }

  private async fetchPayloads(names: string[]): Promise<(Uint8Array | undefined)[]> {
    const { slot } = this.location;
    const firstChunks = await this.readKeys(names.map((name) => getModelKey(slot, name)));
    return pMap(firstChunks, async (first, index) => {
      if (!first?.chunks) return first && (first.d ?? new Uint8Array());
      const rest = await this.readKeys(
        Array.from(createRange(1, first.chunks), (chunk) => getModelKey(slot, names[index], chunk)),
      );
      return Buffer.concat([first, ...rest].map((row) => row?.d ?? new Uint8Array()));
    });
  }

  /**
   * A row older than this model is absent, and a newer one means that the slot has been reused. A missing row could
   * be either, so the control row is read along with every batch.
   */
  private async readKeys(keys: { pk: string }[]): Promise<(ModelRow | undefined)[]> {
    const { version } = this.location;
    const readBatch = async (batch: { pk: string }[]): Promise<(ModelRow | undefined)[]> => {
      const rowsByKey = new Map((await this.table.getAll([...batch, CONTROL_KEY])).map((row) => [row.pk, row]));
      const { live, previous } = decodeControl(rowsByKey.get(CONTROL_KEY.pk));
      if (live?.version !== version && previous?.version !== version) throw new ModelReplacedError();
      return batch.map(({ pk }) => {
        const row = rowsByKey.get(pk);
        if (row && row.v > version) throw new ModelReplacedError();
        return row && row.v < version ? undefined : row;
      });
    };
    return (await pMap(splitIntoChunks(keys, GET_BATCH - 1), readBatch, { concurrency: CONCURRENCY })).flat();
  }
}
