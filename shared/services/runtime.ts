import type { Catalog } from '../domain/catalog/catalog.ts';
import type { ItemStatistics } from '../domain/reports/item-statistics.ts';
import type { Settings } from '../domain/settings.ts';
import { getCoveragePages } from '../serving/coverage.ts';
import { ModelOverlay } from '../storage/model-overlay.ts';
import type { PlacementSet } from '../storage/placements.ts';
import { StoredModel } from '../storage/stored-model.ts';
import { openStores, type Stores, type TableNames } from '../storage/stores.ts';
import type { DatabaseClient } from '../storage/table.ts';
import type { WorkBucket } from '../storage/work-bucket.ts';
import { createItemStatisticsLoader } from './refresh/current-reports.ts';
import { describeError, type Telemetry } from './telemetry.ts';
import { TtlCache } from './ttl-cache.ts';

export { runWithDeadline } from '../storage/deadline.ts';

export interface Deployment {
  connection: DatabaseClient;
  tables: TableNames;
  settings: Settings;
  telemetry: Telemetry;
  /** Starts the rebuild function without waiting. Set only in functions with the permission to. */
  launchRebuild?: () => Promise<void>;
  /** Where rebuilds keep snapshots. Without it, each scans the whole table. */
  snapshotBucket?: WorkBucket;
}

/** The state of one process, shared by its requests. */
export interface Runtime extends Deployment, Stores {
  currentModel: TtlCache<StoredModel | undefined>;
  currentCatalog: TtlCache<Catalog>;
  itemStatistics: TtlCache<ItemStatistics>;
  currentPlacements: TtlCache<PlacementSet>;
  /** Set on a copy, for a request that only a visitor id authenticates. Reading a history then follows no merge. */
  isVisitorRequest?: boolean;
}

export function createRuntime(deployment: Deployment): Runtime {
  const stores = openStores(deployment.connection, deployment.tables, deployment.settings);
  let model: StoredModel | undefined;
  let lastCheckedAt: number | undefined;
  async function loadLiveModel(isConsistent: boolean): Promise<StoredModel | undefined> {
    const { live, checkedAt, refresh } = await stores.control.poll(isConsistent);
    const cached = live?.version === model?.published.version ? model : undefined;
    const pageIndices = getCoveragePages(deployment.settings, live?.metadata.popularPages ?? 0);
    const [current, overlay] = await Promise.all([
      cached ?? (live && StoredModel.load(stores.modelRows, live, pageIndices)),
      live && refresh?.version === live.version
        ? ModelOverlay.load(stores, { ...refresh, checkedAt }, cached?.overlay)
        : undefined,
    ]);
    if (checkedAt !== lastCheckedAt) cached?.invalidateTrending();
    if (current) current.overlay = overlay;
    [model, lastCheckedAt] = [current, checkedAt];
    return current;
  }
  const createRefreshErrorLogger = (name: string) => (error: Error) =>
    deployment.telemetry.log('ERROR', `Refreshing the ${name} failed; serving the cached copy`, describeError(error));
  return {
    ...deployment,
    ...stores,
    currentPlacements: new TtlCache(() => stores.placements.read(), createRefreshErrorLogger('placements')),
    currentModel: new TtlCache(loadLiveModel, createRefreshErrorLogger('model pointer')),
    itemStatistics: new TtlCache(createItemStatisticsLoader(stores), createRefreshErrorLogger('item statistics')),
    currentCatalog: new TtlCache(
      (isConsistent) => stores.catalog.read(isConsistent),
      createRefreshErrorLogger('catalog'),
    ),
  };
}
