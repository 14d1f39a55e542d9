import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { ItemStatistics } from '../algorithms/ranker/item-statistics.ts';
import type { RankerParameters } from '../algorithms/ranker/scoring.ts';
import { getListDefinition } from '../algorithms/registry.ts';
import { type Activity, encodeActivityTable } from '../dataset/activity.ts';
import type { TrendCounts } from '../dataset/popularity.ts';
import type { Summary } from '../dataset/summary.ts';
import { createRange } from '../math/csr-matrix.ts';
import type { IdIndex } from '../math/id-index.ts';
import { isEmptyList, type Ranking } from '../math/neighbor-list.ts';
import { encodeRanker } from '../training/ranker-codec.ts';
import type { BuiltRows } from '../training/row-blocks.ts';
import { type ModelLocation, type ModelRow, SLOTS } from './control.ts';
import { LeaseLostError } from './errors.ts';
import { encodeLists } from './list-codec.ts';
import { getModelKey, ROW_NAMES } from './model-keys.ts';
import { pack, packJson, toChunks } from './packing.ts';
import { TREND_COUNTS_CODEC } from './refresh-codec.ts';
import { encodeStatistics } from './statistics-codec.ts';
import { encodeSummary } from './summary-codec.ts';
import { CONCURRENCY, type Table } from './table.ts';

const SCAN_SEGMENT_COUNT = 8;

export interface ModelIds {
  users: string[];
  items: string[];
  /** The first popular page. It contains most neighbors, and an index into it is shorter than an id. */
  common: IdIndex;
}

function encodeRanking({ ids, score }: Ranking): Buffer {
  return encodeLists([{ name: 'ranking', list: { index: createRange(0, ids.length), score }, ids }]);
}

/** Writes one slot. No write replaces a row of a newer version, so a run that lost its lease cannot corrupt a model. */
export class ModelWriter {
  private nextWriteTime = 0;
  private readonly table: Table<ModelRow>;
  private readonly location: ModelLocation;
  private readonly unitsPerSecond: number;

  constructor(table: Table<ModelRow>, location: ModelLocation, unitsPerSecond: number) {
    this.table = table;
    this.location = location;
    this.unitsPerSecond = unitsPerSecond;
  }

  /** A row whose lists are all empty is not written. */
  async writeRows({ listKinds, rows, lists }: BuiltRows, ids: ModelIds): Promise<void> {
    const definitions = listKinds.map(getListDefinition);
    const isUserBlock = definitions[0].rowType === 'user';
    const writeRow = async (row: number, position: number): Promise<void> => {
      const namedLists = definitions
        .map(({ kind, neighborType }, kindIndex) => ({
          name: kind,
          list: lists[kindIndex][position],
          ids: ids[`${neighborType}s`],
        }))
        .filter(({ list }) => !isEmptyList(list));
      if (namedLists.length === 0) return;
      if (isUserBlock) await this.write(ROW_NAMES.user(ids.users[row]), encodeLists(namedLists));
      else await this.write(ROW_NAMES.item(ids.items[row]), encodeLists(namedLists, ids.common));
    };
    await pMap(rows, writeRow, { concurrency: 2 * CONCURRENCY });
  }

  writeRanker(parameters: RankerParameters): Promise<void> {
    return this.write(ROW_NAMES.ranker, pack(encodeRanker(parameters)));
  }

  writeItemStatistics(statistics: ItemStatistics, itemIds: string[], commonIds: IdIndex): Promise<void> {
    return this.write(ROW_NAMES.itemStatistics, encodeStatistics(statistics, itemIds, commonIds));
  }

  async writePopular(pages: Ranking[]): Promise<void> {
    await pMap(pages, (page, index) => this.write(ROW_NAMES.popular(index), encodeRanking(page)), {
      concurrency: CONCURRENCY,
    });
  }

  /** Writes one row for each event type, and the ranking of the validated window unless it is empty. */
  async writeActivity(activity: Activity, recentPopular: Ranking): Promise<void> {
    for (const [type, table] of activity)
      await this.write(ROW_NAMES.activity(type), packJson(encodeActivityTable(table)));
    if (recentPopular.ids.length > 0) await this.write(ROW_NAMES.recentPopular, encodeRanking(recentPopular));
  }

  /** Both depend on the current time, so they are rewritten even if the neighbors are unchanged. Each fits one row. */
  async writeTrendingAndSummary(trending: Ranking, summary: Summary): Promise<void> {
    await this.write(ROW_NAMES.trending, encodeRanking(trending));
    await this.write(ROW_NAMES.summary, encodeSummary(summary));
  }

  /** Writes the counts behind the trending ranking, to which refreshes add. */
  writeTrendCounts(counts: TrendCounts): Promise<void> {
    return this.write(ROW_NAMES.trendCounts, packJson(TREND_COUNTS_CODEC.encode(counts)));
  }

  /** Writes the ids of the products whose content the model knows. To a refresh, any other is new. */
  writeDescribedProducts(ids: string[]): Promise<void> {
    return this.write(ROW_NAMES.describedProducts, packJson(ids));
  }

  /**
   * Deletes the slot's rows of older versions: those of items and users that this model does not have. With
   * `unusedSlot`, deletes that slot's older user rows too.
   */
  async deleteStaleRows(unusedSlot = this.location.slot): Promise<void> {
    const { slot, version } = this.location;
    const isOlder = { ConditionExpression: 'v < :v', ExpressionAttributeValues: { ':v': version } };
    const staleRows = {
      ConsistentRead: false,
      ProjectionExpression: 'pk',
      FilterExpression: '(begins_with(pk, :slot) OR begins_with(pk, :users)) AND v < :v',
      ExpressionAttributeValues: { ':slot': String(slot), ':users': `${unusedSlot}u`, ':v': version },
      TotalSegments: SCAN_SEGMENT_COUNT,
    };
    await pMap(createRange(0, SCAN_SEGMENT_COUNT), async (Segment) => {
      for await (const keys of this.table.pages({ ...staleRows, Segment })) {
        await pMap(keys, (key) => this.table.delete(key, isOlder), { concurrency: 2 });
      }
    });
  }

  private async write(name: string, bytes: Uint8Array): Promise<void> {
    const { slot, version } = this.location;
    const chunks = toChunks(bytes);
    for (const [chunk, d] of chunks.entries()) {
      await this.throttleWrites(Math.ceil((d.length + name.length + 16) / 1024));
      const row = {
        ...getModelKey(slot, name, chunk),
        v: version,
        d,
        ...(chunks.length > 1 && { chunks: chunks.length }),
      };
      const written = await this.table.put(row, {
        ConditionExpression: 'NOT v > :v',
        ExpressionAttributeValues: { ':v': version },
      });
      if (!written) throw new LeaseLostError(`Slot ${slot} has a row of a model newer than version ${version}`);
    }
  }

  private async throttleWrites(units: number): Promise<void> {
    const now = performance.now();
    const delayMs = this.nextWriteTime - now;
    // Token bucket with a capacity of one second of writes.
    this.nextWriteTime = Math.max(this.nextWriteTime, now - 1000) + (1000 * units) / this.unitsPerSecond;
    if (delayMs > 1) await sleep(delayMs);
  }
}

/** Removes a user's own row from every model. */
export function deleteUserRows(table: Table<ModelRow>, user: string): Promise<void> {
  return table.deleteAll(SLOTS.map((slot) => getModelKey(slot, ROW_NAMES.user(user))));
}
