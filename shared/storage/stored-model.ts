import { LRUCache } from 'lru-cache';
import type { ItemRow, ListKind } from '../algorithms/model-rows.ts';
import type { ItemStatistics } from '../algorithms/ranker/item-statistics.ts';
import type { RankerParameters } from '../algorithms/ranker/scoring.ts';
import type { ModelMetadata, ModelSource } from '../algorithms/serving-context.ts';
import { ServingWorkspace } from '../algorithms/serving-workspace.ts';
import type { MaybePromise } from '../algorithms/task.ts';
import type { ActivityTable } from '../dataset/activity.ts';
import type { TrainingSettings } from '../domain/training-settings.ts';
import { createRange } from '../math/csr-matrix.ts';
import { IdIndex } from '../math/id-index.ts';
import { NO_NEIGHBORS, NO_RANKING, type Ranking, toRanking } from '../math/neighbor-list.ts';
import type { ModelRow, PublishedModel } from './control.ts';
import { type FlatLists, flattenLists, selectLists } from './flat-lists.ts';
import { decodeLists, type ListName, type Lists } from './list-codec.ts';
import { ROW_NAMES } from './model-keys.ts';
import type { ModelOverlay } from './model-overlay.ts';
import { ModelReader } from './model-reader.ts';
import type { Table } from './table.ts';

const CACHE_BYTES = 128 * 2 ** 20;
/** The size of a cache entry besides its payload: its key, its typed array and allocator metadata. */
const OVERHEAD_BYTES = 500;

/** One published model, read row by row into a bounded cache. */
export class StoredModel implements ModelSource {
  readonly published: PublishedModel;
  readonly metadata: ModelMetadata;
  /** A format 1 model records only its measure. */
  readonly trainingSettings: Partial<TrainingSettings>;
  readonly workspace = new ServingWorkspace();
  readonly items: IdIndex;
  /** What refreshes have added to the model. */
  overlay?: ModelOverlay;
  private readonly users = new IdIndex();
  private readonly reader: ModelReader;
  /** The length of the first popular page, which is the prefix of `items`. Item rows refer to those ids by index. */
  private readonly commonIdCount: number;
  private readonly rowCache = new LRUCache<string, FlatLists>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (row) => OVERHEAD_BYTES + row.byteLength,
  });
  /** Never evicted: every backfill reads the rankings, and their size is bounded by the item count. */
  private readonly rankingCache = new Map<string, Ranking>();
  private readonly activityCache = new Map<string, ActivityTable>();
  private readonly recentPopular: Ranking;
  private ranker?: RankerParameters;
  private itemStatistics?: ItemStatistics;

  private constructor(
    reader: ModelReader,
    published: PublishedModel,
    trainingSettings: Partial<TrainingSettings>,
    [firstPopularPage, recentPopular = NO_RANKING]: (Ranking | undefined)[],
  ) {
    this.reader = reader;
    this.published = published;
    this.metadata = published.metadata;
    this.trainingSettings = trainingSettings;
    this.recentPopular = recentPopular;
    this.items = new IdIndex(firstPopularPage?.ids);
    this.commonIdCount = this.items.ids.length;
    if (firstPopularPage) this.rankingCache.set(ROW_NAMES.popular(0), firstPopularPage);
  }

  /**
   * Reads in one call what a first request needs besides item rows: the first popular page, which any item row refers
   * to, the popular pages at `pageIndices`, the backfill's recent ranking, and the ranker's rows.
   */
  static async load(table: Table<ModelRow>, published: PublishedModel, pageIndices: number[]): Promise<StoredModel> {
    const { settings, metadata, hasRanker } = published;
    const reader = new ModelReader(table, published);
    await reader.prefetch([
      ...(metadata.popularPages > 0 ? [ROW_NAMES.recentPopular, ...[0, ...pageIndices].map(ROW_NAMES.popular)] : []),
      ...(hasRanker ? [ROW_NAMES.ranker, ROW_NAMES.itemStatistics] : []),
    ]);
    const trainingSettings = settings ?? { measure: metadata.tuning ? 'auto' : (await reader.readSummary()).measure };
    const rankings = metadata.popularPages > 0 ? await reader.readInitialRankings() : [];
    return new StoredModel(reader, published, trainingSettings, rankings);
  }

  readItemRows(ids: readonly string[], listKinds: readonly ListKind[]): MaybePromise<ItemRow[]> {
    const decode = (bytes: Uint8Array): Lists => decodeLists(bytes, this.items, this.commonIdCount);
    const rows = this.getLists(ids.map(ROW_NAMES.item), listKinds, (names) =>
      this.reader.readImmutableRows(names, decode),
    );
    const { overlay } = this;
    if (!overlay?.hasContent || !listKinds.includes('content')) return rows;
    const addContent = (storedRows: ItemRow[]): ItemRow[] =>
      storedRows.map((row, index) => overlay.addContentNeighbors(ids[index], row, this.items));
    return rows instanceof Promise ? rows.then(addContent) : addContent(rows);
  }

  async readUserLists(ids: readonly string[], listKind: ListKind): Promise<Ranking[]> {
    // An erasure deletes a user's row, so it is not immutable.
    const rows = await this.getLists(ids.map(ROW_NAMES.user), [listKind], (names) =>
      this.reader.readRows(names, (bytes) => decodeLists(bytes, this.users)),
    );
    return rows.map((lists) => toRanking(lists[listKind] ?? NO_NEIGHBORS, this.users.ids));
  }

  readPopularPages(startPage: number, endPage: number): MaybePromise<Ranking[]> {
    return this.getRankings(Array.from(createRange(startPage, endPage), ROW_NAMES.popular));
  }

  async readRanker(): Promise<RankerParameters | undefined> {
    if (this.published.hasRanker) this.ranker ??= await this.reader.readRanker();
    return this.ranker;
  }

  async readItemStatistics(): Promise<ItemStatistics | undefined> {
    if (this.published.hasRanker)
      this.itemStatistics ??= await this.reader.readItemStatistics(this.items, this.commonIdCount);
    return this.itemStatistics;
  }

  async readTrending(): Promise<Ranking> {
    return (await this.overlay?.readTrending()) ?? (await this.getRankings([ROW_NAMES.trending]))[0];
  }

  readRecentPopular(): Ranking {
    return this.recentPopular;
  }

  async readActivity(type: string): Promise<ActivityTable> {
    const table =
      this.activityCache.get(type) ?? this.activityCache.getOrInsert(type, await this.reader.readActivity(type));
    return this.overlay?.addActivity(type, table) ?? table;
  }

  /** A rebuild that finds the neighbors unchanged still rewrites the trending row. */
  invalidateTrending(): void {
    this.rankingCache.delete(ROW_NAMES.trending);
  }

  private async getRankings(names: string[]): Promise<Ranking[]> {
    const cached = names.map((name) => this.rankingCache.get(name));
    const missingNames = names.filter((_, index) => !cached[index]);
    const fetched = await this.reader.readRankings(missingNames);
    for (const [index, ranking] of fetched.entries()) this.rankingCache.set(missingNames[index], ranking);
    return names.map((name, index) => cached[index] ?? fetched[missingNames.indexOf(name)]);
  }

  /** Absent rows are cached too, as rows with no lists. */
  private getLists(
    names: string[],
    listNames: readonly ListName[],
    readRows: (names: string[]) => Promise<(Lists | undefined)[]>,
  ): MaybePromise<Lists[]> {
    const cached = names.map((name) => this.rowCache.get(name));
    if (cached.every((row) => row !== undefined)) return cached.map((row) => selectLists(row, listNames));
    const missingNames = [...new Set(names.filter((_, index) => !cached[index]))];
    return readRows(missingNames).then((rows) => {
      const fetched = new Map(rows.map((lists = {}, index) => [missingNames[index], flattenLists(lists)]));
      for (const [name, row] of fetched) this.rowCache.set(name, row);
      return names.map((name, index) => selectLists(cached[index] ?? (fetched.get(name) as FlatLists), listNames));
    });
  }
}
